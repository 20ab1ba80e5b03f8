"""How a goal comes to be: drafted from a request, started or queued, and prepared."""

from collections.abc import Sequence
from dataclasses import replace

from goaltui.guard import prompts
from goaltui.guard.engine import inputs
from goaltui.guard.engine.actions import Enqueue, Reorder, Start
from goaltui.guard.engine.events import Dequeued, KeptWaiting, Prepared
from goaltui.guard.engine.machines import baseline, budget, conversation, files, loop, status, tasks, worktree
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.budget import Budget, Caps
from goaltui.guard.model.goal import Goal, Origin, Rules, Status, Workspace
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.model.moves import Move, allows
from goaltui.guard.model.options import Options
from goaltui.guard.model.request import Request
from goaltui.guard.model.states import Files, Loop
from goaltui.guard.wording import scores, views
from goaltui.text import first_line

MOST_RULES = 200


def draft(
    goal_id: str,
    request: Request,
    workspace: Workspace,
    now: float,
    options: Options,
    *,
    project_checks: tuple[str, ...] = (),
    actor: Actor = Actor.USER,
    session: str = "",
    origin: str = "",
) -> Goal:
    """Make a goal from a request, with the options filling its gaps. `Start` or `Enqueue` must follow."""
    checks = listed(request.checks, "check")
    return Goal(
        id=goal_id,
        session=session,
        workspace=workspace,
        objective=inputs.required(request.objective, "objective", inputs.LONG_TEXT),
        rules=Rules(
            measure=request.measure,
            checks=checks if actor is Actor.USER else (),
            model_checks=checks if actor is Actor.MODEL else (),
            project_checks=project_checks,
            no_check=request.no_check,
            protect=listed(request.protect, "protected path"),
            ignore=listed(request.ignore + options.ignore, "ignored path"),
            allow_write=listed(request.allow_write, "writable folder"),
            allow=listed(request.allow, "allowed command"),
            sandbox=request.sandbox,
            reviewers=listed(
                options.reviewers if request.reviewers is None else request.reviewers, "reviewer"
            ),
            model=inputs.optional(request.model, "model"),
            agent=inputs.optional(request.agent, "agent"),
        ),
        tasks=tasks.planned((), request.tasks),
        origin=Origin(session=origin, search_path=request.search_path, after=request.after),
        created=now,
        status=Status.QUEUED,
        reason="starts when no goal in its project is active or paused",
        changed=now,
        phase_started=now,
        loop=Loop(next_turn_free=actor is Actor.USER),
        budget=Budget(caps=_caps(request, options, actor)),
    )


def as_heir(goal: Goal, earlier: Goal) -> Goal:
    """Give a draft of the model's the terms of an unfinished goal, so that it can't loosen them."""
    model_checks = tuple(dict.fromkeys(earlier.rules.model_checks + goal.rules.model_checks))
    return replace(
        goal,
        rules=replace(earlier.rules, model_checks=model_checks),
        started=earlier.started,
        budget=Budget(caps=_filled(earlier.caps, goal.caps), turns=earlier.turns, spend=earlier.spend),
        files=Files(base=earlier.files.base, protected=earlier.files.protected),
    )


def listed(values: Sequence[str], name: str) -> tuple[str, ...]:
    if len(values) > MOST_RULES:
        raise inputs.InputError(f"A goal takes at most {MOST_RULES} of one kind of flag, here: {name}.")
    return tuple(dict.fromkeys(inputs.required(value, name) for value in values))


def _caps(request: Request, options: Options, actor: Actor) -> Caps:
    """The default caps fill the gaps in the user's. The model can only lower them."""
    asked, defaults = request.caps, Caps(turns=options.default_cap_turns, tokens=options.default_cap_tokens)
    if actor is Actor.USER:
        return asked if request.unbounded else _filled(asked, defaults)
    return Caps(
        turns=min(filter(None, (asked.turns, defaults.turns)), default=None),
        tokens=min(filter(None, (asked.tokens, defaults.tokens)), default=None),
    )


def _filled(first: Caps, second: Caps) -> Caps:
    """Fill the gaps in the first caps from the second."""
    return replace(
        first,
        turns=second.turns if first.turns is None else first.turns,
        tokens=second.tokens if first.tokens is None else first.tokens,
    )


def start(step: Step, action: Start) -> None:
    earlier, by_model = action.earlier, step.actor is Actor.MODEL
    if earlier and earlier.open:
        way_on = "Work on it, or call goal_block." if by_model else f"{step.command('clear')} drops it."
        raise RefusedError(
            f"This session already has a goal that is {earlier.status}: "
            f"{first_line(earlier.objective, 80)}. {way_on}"
        )
    if earlier:
        conversation.require_user_word(earlier, step.actor, "set a new goal")
    if by_model:
        loop.join_turn(step)
    status.activate(step, Move.START, first_line(step.goal.objective))
    worktree.plan(step, action.worktree)
    step.reply = terms(step, "set")
    if by_model:
        budget.require_allowance(step)
        conversation.mark_briefed(step)
        conversation.set_user_spoke(step, spoke=True)
        step.reply += f"\n\n{prompts.opening(step.goal, step.options)}"


def enqueue(step: Step, action: Enqueue) -> None:
    step.set(place=max((other.place for other in action.ahead), default=0) + 1)
    step.log(Kind.QUEUED, first_line(step.goal.objective))
    if action.waiting:
        kept_waiting(step, KeptWaiting(action.waiting))
    step.reply = terms(step, f"queued, number {len(action.ahead) + 1} in line")


def kept_waiting(step: Step, event: KeptWaiting) -> None:
    waiting = event.waiting
    if step.goal.status is Status.QUEUED and waiting != step.goal.waiting:
        step.set(waiting=waiting)
        if waiting.needs_user:
            step.log(Kind.QUEUED, waiting.reason)
            step.notify("needs_you", waiting.reason)


def set_terms(step: Step, objective: str, rules: Rules) -> None:
    step.set(objective=objective, rules=rules)


def reorder(step: Step, action: Reorder) -> None:
    step.set(place=action.place)


def terms(step: Step, what: str) -> str:
    """List the terms that the goal is held to. `what` says what has just happened to it."""
    goal, options = step.goal, step.options
    notifiers = {"notifyCommand": options.notify_command, "notifyUrl": options.notify_url}
    return views.paragraph(
        f"Goal {goal.id} {what}: {first_line(goal.objective)}",
        f"It {goal.waiting.reason}." if goal.waiting else "",
        views.worktree_line(goal.worktree),
        f"Tasks: {len(goal.open_tasks)} open" if goal.open_tasks else "",
        f"Caps: {views.caps(goal.caps, step.now)}",
        f"Checks: {_checks(goal.rules, options)}",
        ", ".join(goal.rules.protect) and f"Protected: {', '.join(goal.rules.protect)}",
        goal.rules.model and f"Model: {goal.rules.model}",
        goal.rules.agent and f"Agent: {goal.rules.agent}",
        f"Number: {scores.aim(goal.rules.measure)}" if goal.rules.measure else "",
        f"Reviewers: {', '.join(goal.rules.reviewers) or 'none'}",
        f"Notifier: {', '.join(name for name, value in notifiers.items() if value) or 'none'}",
    )


def _checks(rules: Rules, options: Options) -> str:
    source = "the checks option" if rules.project_checks == options.checks else "found in the project"
    suites = [f"{'; '.join(rules.project_checks)} ({source})"] if rules.project_checks else []
    if named := "; ".join([*rules.all_checks, *suites]):
        return named
    return "none" if rules.no_check else "none found, so a whole test suite that the model runs will count"


def dequeued(step: Step, event: Dequeued) -> None:
    if allows(step.goal, Move.START):
        step.set(rules=replace(step.goal.rules, project_checks=event.project_checks))
        status.activate(step, Move.START, "its turn in the queue has come")
        step.set(waiting=None)
        worktree.plan(step, event.worktree)
        if event.earlier:
            conversation.tell_next_wake(step, prompts.earlier_goals(step.goal, event.earlier))


def prepared(step: Step, event: Prepared) -> None:
    if not step.goal.prepared:
        step.set(session=event.session)
        worktree.ready(step, event.tree)
        budget.add_meters(step, event.meters)
        files.set_base(step, event.tree, event.protected)
        baseline.require(step)
