"""Dialogs: read, confirm, choose and type."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, OptionList, Static, TextArea

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.lines import Page
from goaltui.errors import GoaltuiError
from goaltui.text import clip, one_line, without_escapes

T = TypeVar("T")
OnText = Callable[[str], Awaitable[None]]
Body = str | Callable[[int], Sequence[Content]]


class Dialog(ModalScreen[None]):
    """Shows something to read. Its subclasses add a way to respond."""

    AUTO_FOCUS = "#body"
    BINDINGS = [Binding("escape", "close")]
    hints = "esc closes"

    def __init__(self, title: str, body: Body = "") -> None:
        super().__init__()
        self.frame = Vertical(id="dialog")
        self.frame.border_title = styles.line(one_line(title))
        self.body = Page(
            partial(styles.wrapped, body) if isinstance(body, str) else body, name="body", classes=""
        )
        self.body.display = bool(body)

    def compose(self) -> ComposeResult:
        self.frame.border_subtitle = styles.line(self.hints)
        with self.frame:
            yield self.body
            yield from self.controls()

    def controls(self) -> ComposeResult:
        return ()

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()

    def conclude(self, then: Callable[[], None]) -> None:
        if self.is_active:  # A second key may already be on its way.
            self.dismiss()
            then()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and not self.query(TextArea):
            self.action_close()


class Confirm(Dialog):
    AUTO_FOCUS = "#cancel"
    BINDINGS = [
        Binding("y", "confirm"),
        Binding("n", "close"),
        Binding("left,right,h,l", "app.focus_next"),
        Binding("j,down", "scroll(1)"),
        Binding("k,up", "scroll(-1)"),
    ]
    hints = "y confirms · esc cancels"

    def __init__(self, title: str, body: Body, verb: str, then: Callable[[], None]) -> None:
        super().__init__(title, body)
        self.body.can_focus = False
        self._verb, self._then = verb, then

    def controls(self) -> ComposeResult:
        with Horizontal(id="buttons"):
            yield Button("Cancel", id="cancel", compact=True)
            yield Button(f"{self._verb} (y)", id="confirm", compact=True)

    def on_button_pressed(self, message: Button.Pressed) -> None:
        if message.button.id == "confirm":
            self.action_confirm()
        else:
            self.action_close()

    def action_confirm(self) -> None:
        self.conclude(self._then)

    def action_scroll(self, by: int) -> None:
        self.body.action_step(by)


class Options(OptionList):
    BINDINGS = [("j", "cursor_down"), ("k", "cursor_up"), ("g", "first"), ("G", "last")]

    def on_click(self, event: events.Click) -> None:
        """Makes a single click only move the cursor, so that a stray one grants nothing."""
        if event.chain == 1:
            event.prevent_default()
            self.highlighted = event.style.meta.get("option", self.highlighted)


class Choose(Dialog, Generic[T]):
    """Asks for one of some options, or with `ticked` for any number of them."""

    AUTO_FOCUS = "#options"
    BINDINGS = [Binding("space", "tick")]

    def __init__(
        self,
        title: str,
        body: Body,
        options: Mapping[T, str | Content],
        then: Callable[[list[T]], None],
        ticked: Sequence[T] | None = None,
    ) -> None:
        super().__init__(title, body)
        self._values, self._labels, self._then = list(options), list(options.values()), then
        self._ticked = None if ticked is None else {self._values.index(value) for value in ticked}
        self.hints = "enter chooses · esc cancels" if ticked is None else "space ticks · enter accepts"
        self.options = Options(*map(self._prompt, range(len(options))), id="options")

    def controls(self) -> ComposeResult:
        yield self.options

    def _prompt(self, index: int) -> Content:
        box = "" if self._ticked is None else "[x] " if index in self._ticked else "[ ] "
        label = self._labels[index]
        return styles.line((box, styles.INFO), one_line(label) if isinstance(label, str) else label)

    def action_tick(self) -> None:
        if self._ticked is not None and (index := self.options.highlighted) is not None:
            self._ticked ^= {index}
            self.options.replace_option_prompt_at_index(index, self._prompt(index))

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        chosen = [message.option_index] if self._ticked is None else sorted(self._ticked)
        self.conclude(lambda: self._then([self._values[index] for index in chosen]))


class Editor(TextArea):
    """Takes several lines, which `Input` would drop from a paste."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(compact=True, placeholder=placeholder, highlight_cursor_line=False, id="editor")
        self.cursor_blink = False

    async def _on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        text = without_escapes(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        self.replace(text, *self.selection, maintain_selection_offset=False)


class Prompt(Dialog):
    """Asks for text. If `then` refuses it, the dialog stays open with the reason, and nothing is lost."""

    AUTO_FOCUS = "#editor"
    BINDINGS = [
        Binding("enter", "submit", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
    ]
    hints = "enter sends · ctrl+j new line · esc cancels"

    def __init__(self, title: str, body: Body, then: OnText, placeholder: str = "") -> None:
        super().__init__(title, body)
        self.body.can_focus = False
        self.editor = Editor(placeholder)
        self._then = then

    def controls(self) -> ComposeResult:
        yield self.editor
        yield Static(id="refusal")

    def action_new_line(self) -> None:
        self.editor.insert("\n")

    def action_submit(self) -> None:
        # A priority key overtakes the characters that are still in the editor's queue.
        self.editor.call_later(self._attempt)

    async def _attempt(self) -> None:
        if not self.is_active:
            return
        try:
            await self._then(self.editor.text.strip())
        except (GoaltuiError, OSError) as error:
            refusal = self.query_one("#refusal", Static)
            refusal.update(Content(f"✗ {styles.printable(clip(str(error), 500))}"))
            refusal.display = True
        else:
            self.action_close()
