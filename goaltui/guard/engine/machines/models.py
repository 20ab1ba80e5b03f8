"""Models: which one does a goal's work, and which takes over when it fails."""

from dataclasses import replace

from goaltui.guard.engine.step import Step
from goaltui.guard.model.host_state import Fault
from goaltui.guard.model.journal import Kind
from goaltui.guard.wording import views
from goaltui.text import one_line


def called(step: Step, model: str) -> None:
    """Count a model call of the goal's own session."""
    models = step.goal.models
    chosen_by_user = model not in (models.current, models.wanted)
    calls = {**models.calls, model: models.calls.get(model, 0) + 1}
    first = model if chosen_by_user else models.first
    step.set(models=replace(models, first=first, current=model, wanted="", calls=calls))


def warn_of_no_price(step: Step, model: str) -> None:
    models = step.goal.models
    if model not in models.unpriced:
        step.set(models=replace(models, unpriced=(*models.unpriced, model)))
        step.alert(views.no_price(model), f"{views.no_price(model)}.")


def has_fallback(step: Step, fault: Fault) -> bool:
    """Whether another model could take over now from the one that has failed in this way."""
    others = set(_candidates(step)) - {step.goal.models.current}
    return _may_switch(step, fault) and any(_back_at(step, model) == step.now for model in others)


def failed(step: Step, fault: Fault) -> float | None:
    """Set the failed model aside for a while. If there are fallbacks, return when the next model is free."""
    models = step.goal.models
    if not _may_switch(step, fault):
        return None
    back_at = step.now + (fault.retry_after or step.options.provider_pause_ms / 1000)
    step.set(models=replace(models, resting={**models.resting, models.wanted or models.current: back_at}))
    return min(_back_at(step, model) for model in _candidates(step))


def choose(step: Step) -> None:
    """Choose the model for a wake: the first that is free, or else the one that is back soonest."""
    models, outage = step.goal.models, step.goal.outage
    if not models.resting:
        return
    best = min(_candidates(step), key=lambda model: _back_at(step, model))
    resting = {model: until for model, until in models.resting.items() if model != best}
    step.set(models=replace(models, wanted=best, resting=resting))
    if best != (earlier := models.wanted or models.current):
        why = f", which failed ({one_line(outage.fault.message)})" if outage else ""
        step.log(Kind.MODEL, f"{best} takes over from {earlier}{why}")


def forget_fallbacks(step: Step) -> None:
    """Let the model that the user has just named come first."""
    step.set(models=replace(step.goal.models, wanted="", resting={}))


def _may_switch(step: Step, fault: Fault) -> bool:
    # A provider that declines a request is neither out of quota nor down.
    return bool(step.options.fallback_models and step.goal.models.first) and fault.kind != "content-filter"


def _candidates(step: Step) -> tuple[str, ...]:
    return (step.goal.models.first, *step.options.fallback_models)


def _back_at(step: Step, model: str) -> float:
    return max(step.now, step.goal.models.resting.get(model, 0))
