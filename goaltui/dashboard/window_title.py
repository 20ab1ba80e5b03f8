"""The title of the terminal's window or tab, which Textual's own title never reaches."""

from collections.abc import Callable

_SAVE, _RESTORE = "\x1b[22;2t", "\x1b[23;2t"


class WindowTitle:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._shown = ""

    def set(self, title: str) -> None:
        if title != self._shown:
            self._write(f"{'' if self._shown else _SAVE}\x1b]2;{title}\x07")
            self._shown = title

    def restore(self) -> None:
        """A count that stayed behind would soon be wrong."""
        if self._shown:
            self._write(_RESTORE)
