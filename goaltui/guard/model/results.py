"""What a goal's turns achieve, as the guard measures it: tests turned green, and a number to improve."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    value: float  # The median of several runs.
    noise: float = 0.0  # From the lowest of them to the highest.


@dataclass(frozen=True)
class Measure:
    """A number to improve: the last one that a command prints."""

    command: str
    maximize: bool = False
    target: float | None = None

    def gain(self, old: float, new: float) -> float:
        return new - old if self.maximize else old - new

    def improves(self, old: Reading, new: Reading) -> bool:
        """Whether the gain exceeds the noise."""
        return self.gain(old.value, new.value) > old.noise

    def reaches_target(self, value: float) -> bool:
        return self.target is not None and self.gain(self.target, value) >= 0


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One change to the files, and what it did to the number."""

    number: int
    time: float
    tree: str
    value: float | None  # None if the command failed or printed no number.
    rejection: str = ""  # Why it was taken back. Empty if it was kept.
    words: str = ""  # What the model said about it.


@dataclass(frozen=True, kw_only=True)
class Score:
    start: Reading
    best: Reading
    tree: str  # The files that give the best reading.
    attempts: tuple[Attempt, ...] = ()  # The latest ones.


@dataclass(frozen=True)
class Assessing:
    """The guard is running the checks, and the measure if there is one."""

    number: int
    since: float


@dataclass(frozen=True)
class Reverting:
    """The guard is putting the best files back in place of a rejected attempt."""

    number: int
    since: float
    attempt: str


@dataclass(frozen=True, kw_only=True)
class Results:
    state: Assessing | Reverting | None = None
    tree: str | None = None  # The files as the latest assessment left them.
    seconds: float = 0.0  # What all assessments have taken together.
    greened: tuple[str, ...] = ()  # Digests of the tests that have turned green, which counts once for each.
    failing: tuple[str, ...] = ()  # The first few tests that failed at the latest assessment.
    score: Score | None = None
    mending: bool = False  # It was sent back from a merge. That work needn't be better, so it isn't weighed.


@dataclass(frozen=True, kw_only=True)
class Plateau:
    """How long the goal has gone without a better result."""

    turns: int = 0
    calls: int = 0
    restarted: bool = False  # An earlier plateau has led to a fresh start, and nothing has improved since.
    asked: Assessing | None = None  # A side call is judging whether the work gets closer.
