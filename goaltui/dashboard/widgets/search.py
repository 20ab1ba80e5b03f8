"""The line in which a filter is typed. It shows only while it is in use."""

from textual.widget import Widget
from textual.widgets import Input

PRINTABLE = r"[^\x00-\x1f\x7f-\x9f]*"  # An `Input` would send pasted escape sequences to the terminal.


class Search(Input):
    def __init__(self, placeholder: str, results: Widget) -> None:
        super().__init__(
            placeholder=placeholder, compact=True, restrict=PRINTABLE, max_length=200, id="search"
        )
        self.display = self.cursor_blink = False
        self._results = results

    @property
    def text(self) -> str:
        return self.value.strip()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Claims the slash and the colon as text, which Textual would take for commands."""
        return key in ("slash", "colon") or super().check_consume_key(key, character)

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def close(self) -> None:
        self.screen.set_focus(self._results)
        self.display, self.value = False, ""

    def on_input_submitted(self) -> None:
        if self.text:
            self.screen.set_focus(self._results)
        else:
            self.close()
