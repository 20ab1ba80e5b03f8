"""What holds a goal's shells."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Containment:
    """The result of the probe at a goal's start. The default stands for a goal that has had none yet."""

    sandbox: bool = False
    scopes_signals: bool = False  # Whether processes from outside the goal are safe from its signals.
    why_not: str = ""  # Why there is no sandbox.

    @property
    def known(self) -> bool:
        return self.sandbox or bool(self.why_not)

    def __str__(self) -> str:
        return "sandbox" if self.sandbox else self.why_not and f"text rules only ({self.why_not})"


TURNED_OFF = Containment(why_not="the sandbox is turned off")
