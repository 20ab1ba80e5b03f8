"""Our two themes, and the memory of which theme the user chose."""

import contextlib
from pathlib import Path

from textual.theme import Theme

NIGHT = Theme(
    name="goaltui-night",
    primary="#6f9dff",
    secondary="#45c4d6",
    accent="#b18cff",
    success="#4fcf8b",
    warning="#f2b23e",
    error="#ff5f6d",
    foreground="#d9deee",
    background="#11141f",
    surface="#191d2c",
    panel="#232940",
    variables={
        "text-primary": "#82aaff",
        "text-success": "#62d69a",
        "text-error": "#ff7a85",
        "text-warning": "#f5bf5c",
    },
)
MORNING = Theme(
    name="goaltui-morning",
    primary="#2f5fd0",
    secondary="#0b7f90",
    accent="#7a45cf",
    success="#17834a",
    warning="#b56a00",
    error="#cf2c3d",
    foreground="#20242f",
    background="#fbfaf6",
    surface="#f1efe8",
    panel="#e5e2d8",
    dark=False,
    variables={
        "text-primary": "#2a56c0",
        "text-success": "#137442",
        "text-error": "#c02435",
        "text-warning": "#975800",
    },
)
_FILE = "theme.txt"


def recall(folder: Path) -> str:
    try:
        return (folder / _FILE).read_text("utf-8", errors="replace").strip()
    except OSError:
        return ""


def remember(folder: Path, name: str) -> None:
    with contextlib.suppress(OSError):  # The theme then lasts for this run.
        (folder / _FILE).write_text(name, "utf-8")
