"""Amending: the user changes the terms of a goal that is under way, and all that rests on them follows."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from goaltui.guard.engine import inputs, opening
from goaltui.guard.engine.actions import Amend
from goaltui.guard.engine.effects import AdoptTerms
from goaltui.guard.engine.machines import (
    baseline,
    budget,
    claim,
    conversation,
    files,
    loop,
    models,
    plateau,
    progress,
    proof,
    provider,
    status,
    tasks,
)
from goaltui.guard.engine.step import RefusedError, Step
from goaltui.guard.model.amendment import LISTS, Amendment
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.checks import Measuring
from goaltui.guard.model.goal import Goal, Rules
from goaltui.guard.model.journal import Actor, Kind
from goaltui.guard.wording import views
from goaltui.text import clip, counted, one_line, some_of

LOGGED_CHARACTERS = 2000


def amend(step: Step, action: Amend) -> None:
    before, wanted = step.goal, action.amendment
    _require_amendable(step)
    objective = inputs.optional(wanted.objective, "objective", inputs.LONG_TEXT) or before.objective
    opening.set_terms(step, objective, _amended_rules(step, action))
    tasks.add_planned(step, wanted.tasks)
    if (caps := _amended_caps(before.caps, wanted)) != before.caps:
        budget.set_caps(step, caps)
    if not (changes := list(_changes(before, step.goal, step.now))):
        raise RefusedError("The goal already has these terms, so nothing was changed.")
    for change in changes:
        step.log(Kind.AMENDED, change)
    _judge_again(step, action)
    _adopt(step)
    _tell_model(step, changes)
    progress.forgive(step)
    plateau.advance(step)
    status.enforce_caps(step)
    way_on = "" if step.goal.active else f"It is {step.goal.status}. {status.way_on(step)}"
    step.reply = views.paragraph(opening.terms(step, "amended"), way_on)


def _require_amendable(step: Step) -> None:
    goal = step.goal
    if step.actor is not Actor.USER:
        raise RefusedError("Only the user can amend a goal.")
    if goal.replaced:
        raise RefusedError("Can't amend this goal: a later one has taken over its session.")
    if goal.final:
        raise RefusedError(f"Can't amend a goal that is {goal.status}. {status.way_on(step)}")


def _amended_rules(step: Step, action: Amend) -> Rules:
    goal, rules, wanted = step.goal, step.goal.rules, action.amendment
    for name, word in LISTS.items():
        present = _listed(rules, name)
        # One typed path can stand for two patterns, so it is enough that one spelling is known.
        unknown = [each for each in wanted.removed.get(name, ()) if each not in present]
        if unknown and (name not in ("protect", "ignore") or len(unknown) == len(wanted.removed[name])):
            raise RefusedError(
                f"The goal has no {word} “{one_line(unknown[0])}”. It has: {some_of(present) or 'none'}."
            )
    lists = {name: wanted.applied_to(name, getattr(rules, name)) for name in LISTS}
    rules = replace(rules, **{name: opening.listed(items, LISTS[name]) for name, items in lists.items()})  # type: ignore[arg-type]
    others, suites = goal.rules.model_checks, goal.rules.project_checks
    if rules.checks and not goal.rules.checks:  # The project's tests that counted so far must still pass.
        _require_vetted(goal, wanted, rules)
        others, suites = others + goal.suites, ()
    elif goal.rules.checks and not rules.checks and not rules.no_check:
        suites = step.options.checks or action.project_checks
    gone = {*wanted.removed.get("checks", ()), *rules.checks}
    return replace(
        rules,
        model_checks=tuple(each for each in dict.fromkeys(others) if each not in gone),
        project_checks=tuple(each for each in suites if each not in gone),
        reviewers=() if wanted.no_review else rules.reviewers,
        model=rules.model if wanted.model is None else wanted.model,
    )


def _require_vetted(goal: Goal, wanted: Amendment, rules: Rules) -> None:
    """Refuse to drop a check of the project's only because the baseline has yet to clear it for running."""
    decided = {*rules.checks, *wanted.removed.get("checks", ())}
    unvetted = [each for each in goal.rules.project_checks if each not in decided]
    if unvetted and isinstance(goal.baseline, Measuring):
        raise RefusedError(
            f"The project's check “{one_line(unvetted[0])}” has not had its first run. Amend the goal after "
            "that, or name it too: --check keeps it, and --remove-check drops it."
        )


def _amended_caps(caps: Caps, wanted: Amendment) -> Caps:
    given = {name: cap for name, cap in asdict(wanted.caps).items() if cap is not None}
    return replace(caps, **dict.fromkeys(wanted.lifted) | given)


def _changes(before: Goal, after: Goal, now: float) -> Iterator[str]:
    if after.objective != before.objective:
        new, old = (one_line(goal.objective, LOGGED_CHARACTERS) for goal in (after, before))
        yield f"the objective is now “{new}”, and was “{old}”"
    for name, word in LISTS.items():
        had, has = (_listed(goal.rules, name) for goal in (before, after))
        old_items, new_items = (getattr(goal.rules, name) for goal in (before, after))
        yield from (f"added the {word} {each}" for each in new_items if each not in old_items)
        yield from (f"removed the {word} {each}" for each in had if each not in has)
    if added := len(after.tasks) - len(before.tasks):
        yield f"added {counted(added, 'task')}"
    if after.caps != before.caps:
        yield f"the caps are now {views.caps(after.caps, now)}, and were {views.caps(before.caps, now)}"
    if after.rules.model != before.rules.model:
        yield f"the model is now {after.rules.model or 'left to the session'}"


def _listed(rules: Rules, name: str) -> tuple[str, ...]:
    return rules.all_checks + rules.project_checks if name == "checks" else getattr(rules, name)


def _judge_again(step: Step, action: Amend) -> None:
    """Drop the proof that was gathered under the old terms. Caps and the model have no bearing on it."""
    before, goal = step.before, step.goal
    old, new = before.rules, goal.rules
    aside = replace(new, model=old.model, allow=old.allow, allow_write=old.allow_write)
    if (goal.objective, goal.tasks, aside) == (before.objective, before.tasks, old):
        return
    proof.open_phase(step, keep_verdicts=False)
    claim.withdraw(
        step, "The user has amended the goal, so this claim has lapsed. Meet the new terms, and claim again."
    )
    if new.protect != old.protect:
        files.set_protected(step, action.protected)
    if goal.prepared and _listed(new, "checks") != _listed(old, "checks"):
        proof.set_runs(step, ())
        baseline.require(step)


def _adopt(step: Step) -> None:
    """Have the host check the new terms and switch the model, unless the goal's start will do so."""
    old, new = step.before.rules, step.goal.rules
    switches = bool(new.model) and new.model != old.model
    if step.goal.prepared and (
        switches or new.reviewers != old.reviewers or step.goal.caps != step.before.caps
    ):
        step.effects.append(AdoptTerms(new.model if switches else ""))
    if switches:
        models.forget_fallbacks(step)
        if step.goal.active and step.goal.retry_at:  # The back-off was for the old model's provider.
            provider.end_back_off(step)
            loop.decide_soon(step)


def _tell_model(step: Step, changes: list[str]) -> None:
    goal = step.goal
    conversation.repin(step)
    if not goal.conversation.briefed:
        return
    note = views.section("The user has amended the goal", (clip(change, 300) for change in changes))
    if goal.active and goal.turn:
        objective = f"Objective: {goal.objective}" if goal.objective != step.before.objective else ""
        step.steer(goal.session, views.paragraph(f"[goal] {note}", objective))
    else:
        conversation.tell_next_wake(step, note)
