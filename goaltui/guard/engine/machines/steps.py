"""The steps: how often the model has been called, and which tool it uses. They only inform the user."""

from dataclasses import replace

from goaltui.guard.engine.events import ToolStarted
from goaltui.guard.engine.step import Step


def count(step: Step) -> None:
    steps = step.goal.steps
    step.set(steps=replace(steps, taken=steps.taken + 1, in_use_since=None))


def tool_started(step: Step, event: ToolStarted) -> None:
    if step.goal.turn:
        step.set(steps=replace(step.goal.steps, call=event.summary, in_use_since=event.time))


def tool_ended(step: Step, summary: str) -> None:
    if step.goal.turn:
        step.set(steps=replace(step.goal.steps, call=summary, in_use_since=None))
