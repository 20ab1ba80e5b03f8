"""How a goal comes to be: set, queued, prepared, and reopened as a new phase."""

from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard.engine import caps, inputs
from goaltui.guard.engine.events import Dequeued, Prepared, Replaced
from goaltui.guard.engine.states import Move, RefusedError, allows
from goaltui.guard.engine.step import Outcome, Step
from goaltui.guard.engine.timers import scheduled
from goaltui.guard.model.budget import Caps, Spend
from goaltui.guard.model.goal import Goal, Rules, Status, Turn
from goaltui.guard.model.journal import Actor, Checkpoint, Kind
from goaltui.guard.model.options import Options
from goaltui.guard.model.request import Request
from goaltui.guard.wording import prompts, views
from goaltui.text import first_line

MOST_RULES = 200


def blank(goal_id: str, session: str, directory: str, project: str, now: float) -> Goal:
    return Goal(
        id=goal_id,
        session=session,
        directory=directory,
        project=project,
        objective="",
        created=now,
        status=Status.QUEUED,
        changed=now,
    )


def start(goal: Goal, request: Request, actor: Actor, options: Options, earlier: Goal | None) -> Outcome:
    """`earlier` is the session's latest goal."""
    step = Step(goal, goal.created, options, actor)
    if earlier and earlier.open:
        way_on = "Work on it, or call goal_block." if actor is Actor.MODEL else "/goal clear drops it."
        raise RefusedError(
            f"This session already has a goal that is {earlier.status}: "
            f"{first_line(earlier.objective, 80)}. {way_on}"
        )
    _fill_in(step, request)
    if actor is Actor.MODEL:
        _open_by_model(step, earlier)
    step.goal.free_turn = actor is Actor.USER
    step.activate(Move.START, first_line(step.goal.objective))
    step.reply = _terms(step, "set")
    if actor is Actor.MODEL:
        caps.require_allowance(step)
        step.reply += f"\n\n{prompts.opening(step.goal, options)}"
    return scheduled(step)


def enqueue(
    goal: Goal, request: Request, options: Options, ahead: Sequence[Goal], model_from: str
) -> Outcome:
    step = Step(goal, goal.created, options, Actor.USER)
    _fill_in(step, request)
    goal = step.goal
    goal.place = max((other.place for other in ahead), default=0) + 1
    goal.model_from, goal.free_turn = model_from, True
    goal.reason = "starts when no goal in its project is active or paused"
    step.log(Kind.QUEUED, first_line(goal.objective))
    step.reply = _terms(step, f"queued, number {len(ahead) + 1} in line")
    return scheduled(step)


def _fill_in(step: Step, request: Request) -> None:
    goal, options, asked = step.goal, step.options, request.caps
    goal.objective = inputs.required(request.objective, "objective", inputs.LONG_TEXT)
    goal.phase_started, goal.search_path = step.now, request.search_path
    defaults = Caps(turns=options.default_cap_turns, tokens=options.default_cap_tokens)
    goal.caps = asked if request.unbounded else _filled(asked, defaults)
    checks = _listed(request.checks, "check")
    goal.rules = Rules(
        checks=checks if step.actor is Actor.USER else (),
        model_checks=checks if step.actor is Actor.MODEL else (),
        protect=_listed(request.protect, "protected path"),
        ignore=_listed(request.ignore + options.ignore, "ignored path"),
        allow_write=_listed(request.allow_write, "writable folder"),
        reviewers=_listed(options.reviewers if request.reviewers is None else request.reviewers, "reviewer"),
    )


def _listed(values: Sequence[str], name: str) -> tuple[str, ...]:
    if len(values) > MOST_RULES:
        raise inputs.InputError(f"A goal takes at most {MOST_RULES} of one kind of flag, here: {name}.")
    return tuple(dict.fromkeys(inputs.required(value, name) for value in values))


def _open_by_model(step: Step, earlier: Goal | None) -> None:
    goal = step.goal
    if earlier:
        require_user_word(earlier, step.actor, "set a new goal")
    goal.turn = Turn(started=step.now, free=True)
    goal.briefed = goal.user_spoke = True
    if earlier and not earlier.final:
        model_checks = tuple(dict.fromkeys(earlier.rules.model_checks + goal.rules.model_checks))
        goal.rules = replace(earlier.rules, model_checks=model_checks)
        goal.caps = _filled(earlier.caps, goal.caps)
        goal.started, goal.turns, goal.spend = earlier.started, earlier.turns, earlier.spend
        goal.base_tree, goal.base_census = earlier.base_tree, earlier.base_census


def _filled(first: Caps, second: Caps) -> Caps:
    """The second can only fill a gap that the first left."""
    return replace(
        first,
        turns=second.turns if first.turns is None else first.turns,
        tokens=second.tokens if first.tokens is None else first.tokens,
    )


def require_user_word(goal: Goal, actor: Actor, wish: str) -> None:
    if actor is Actor.MODEL and not goal.user_spoke:
        raise RefusedError(
            f"You can {wish} only in answer to the user, who hasn't written since the last wake or stop. "
            + (
                "If you need a person, call goal_block with the reason."
                if goal.active
                else "The goal has stopped (goal_block is for an active one), so end your turn."
            )
        )


def _terms(step: Step, what: str) -> str:
    """What will govern the night."""
    goal, options = step.goal, step.options
    checks = "; ".join(goal.rules.checks + goal.rules.model_checks)
    notifiers = {"notifyCommand": options.notify_command, "notifyUrl": options.notify_url}
    return views.paragraph(
        f"Goal {goal.id} {what}: {first_line(goal.objective)}",
        f"Caps: {views.caps(goal.caps, step.now)}",
        f"Checks: {checks or 'none given, so the test runs that the model makes will count'}",
        ", ".join(goal.rules.protect) and f"Protected: {', '.join(goal.rules.protect)}",
        f"Reviewers: {', '.join(goal.rules.reviewers) or 'none'}",
        f"Notifier: {', '.join(name for name, value in notifiers.items() if value) or 'none'}",
    )


def dequeued(step: Step, event: Dequeued) -> None:
    if allows(step.goal, Move.START):
        step.activate(Move.START, "its turn in the queue has come")


def prepared(step: Step, event: Prepared) -> None:
    goal = step.goal
    if goal.prepared:
        return
    goal.prepared, goal.session, goal.meters = True, event.session, {**goal.meters, **event.meters}
    if not goal.base_tree:
        goal.base_tree, goal.base_census = event.tree, event.census
    if goal.base_tree and not goal.checkpoints:
        add_checkpoint(step, goal.base_tree, "start")


def add_checkpoint(step: Step, tree: str, reason: str) -> None:
    goal = step.goal
    step.checkpoints.append(Checkpoint(number=goal.checkpoints, time=step.now, tree=tree, reason=reason))
    goal.tree, goal.checkpoints = tree, goal.checkpoints + 1


def replaced(step: Step, event: Replaced) -> None:
    step.goal.replaced, step.goal.claim = True, None
    step.let_go()


def open_phase(step: Step, move: Move, reason: str) -> None:
    """Same caps and a fresh stall count. What was claimed so far stays on record under the old phase."""
    goal = step.goal
    after_completion = goal.status is Status.COMPLETED
    step.activate(move, reason)
    goal.phase, goal.phase_started = goal.phase + 1, step.now
    goal.gates = goal.repeated = goal.warned = ()
    goal.refusals = {}
    if after_completion:
        goal.started, goal.turns, goal.spend = step.now, 0, Spend()
        # The user's chat and edits since the completion are no part of this phase, so measure anew.
        goal.prepared, goal.base_tree, goal.verdicts = False, None, ()
