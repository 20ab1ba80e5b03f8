"""Takes the user through a permission request or a question."""

import math
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from functools import partial

from textual.content import Content

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.dialogs import Choose, Prompt
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.summary import title
from goaltui.dashboard.widgets.view import View
from goaltui.errors import GoaltuiError
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import Ask
from goaltui.opencode.service.records import Answer, FormField, Option, PermissionDecision
from goaltui.text import one_line

# Rejecting comes first, so that a stray Enter grants nothing.
_DECISIONS: dict[PermissionDecision, str] = {
    "reject": "Reject",
    "once": "Allow once",
    "always": "Allow always",
}


class _Other(Enum):
    TYPE = "Type my own answer…"
    DECLINE = "Don't answer; let the model decide"


class Answering:
    def __init__(self, view: View, goal: Goal, ask: Ask) -> None:
        self._view, self._link, self._ask = view, view.board.link, ask
        self._title = f"{ask.kind.capitalize()}: {title(goal)}"
        self._fields: Sequence[FormField] = ()
        self._answers: dict[str, Answer] = {}

    def begin(self) -> None:
        if self._ask.kind == "permission":
            self._view.app.push_screen(Choose(self._title, self._ask.text, _DECISIONS, self._decided))
        else:
            spawn(self._view, self._fetch, group="answer")

    def _decided(self, chosen: list[PermissionDecision]) -> None:
        done = "Rejected." if "reject" in chosen else "Allowed."
        spawn(self._view, partial(self._link.permit, self._ask, chosen[0]), done=done)

    async def _fetch(self) -> None:
        self._fields = await self._link.questions(self._ask)
        if any(field.type == "external" for field in self._fields):
            raise GoaltuiError("This form can only be filled in in OpenCode. y copies the session id.")
        self._next()

    def _next(self) -> None:
        field = next((field for field in self._fields if field.key not in self._answers), None)
        if field is None:
            spawn(self._view, partial(self._link.answer, self._ask, self._answers), done="Answered.")
            return
        options: dict[str | bool | _Other, str | Content] = {
            each.value: _label(each) for each in field.options
        }
        if field.type == "boolean":
            options = {True: "Yes", False: "No"}
        if field.custom or not options:
            options[_Other.TYPE] = _Other.TYPE.value
        options[_Other.DECLINE] = _Other.DECLINE.value
        ticked = () if field.type == "multiselect" else None
        self._view.app.push_screen(
            Choose(self._title, self._wording(field), options, partial(self._chose, field), ticked)
        )

    def _wording(self, field: FormField) -> str:
        count = f"({len(self._answers) + 1} of {len(self._fields)}) " if len(self._fields) > 1 else ""
        return count + (field.description or field.title)

    def _chose(self, field: FormField, chosen: list[str | bool | _Other]) -> None:
        values = [value for value in chosen if isinstance(value, str)]
        if _Other.DECLINE in chosen:
            spawn(self._view, partial(self._link.decline, self._ask), done="Left to the model.")
        elif _Other.TYPE in chosen:
            self._view.app.push_screen(
                Prompt(self._title, self._wording(field), partial(self._typed, field, values))
            )
        elif not chosen:
            tell(self._view, "Nothing is ticked. Space ticks an option.")
            self._next()
        else:
            one = values[0] if values else bool(chosen[0])
            self._record(field, values if field.type == "multiselect" else one)

    async def _typed(self, field: FormField, ticked: list[str], text: str) -> None:
        if not text:
            raise GoaltuiError("The answer is empty. Type one, or press esc.")
        if field.type in ("number", "integer"):
            self._record(field, _number(text, whole=field.type == "integer"))
        else:
            self._record(field, [*ticked, text] if field.type == "multiselect" else text)

    def _record(self, field: FormField, answer: Answer) -> None:
        self._answers[field.key] = answer
        self._view.call_later(self._next)  # By then, the present dialog has closed.


def _label(option: Option) -> Content:
    label, description = styles.line(one_line(option.label)), one_line(option.description, 600)
    return label + "\n" + styles.line((description, f"not bold {styles.MUTED}")) if description else label


def _number(text: str, *, whole: bool) -> float:
    with suppress(ValueError, OverflowError):
        if math.isfinite(number := int(text) if whole else float(text)):
            return number
    wanted = "a whole number, such as 3" if whole else "a number, such as 2.5"
    raise GoaltuiError(f"The answer must be {wanted}.")
