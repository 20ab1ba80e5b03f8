"""What a goal may spend, and what it has spent."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Spend:
    tokens: int = 0  # Input, output, reasoning and cache writes.
    cached: int = 0  # Cache reads, which count toward no cap.
    cost: float = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.tokens + other.tokens, self.cached + other.cached, self.cost + other.cost)

    def beyond(self, earlier: "Spend") -> "Spend":
        """What this meter reading adds to an earlier one. A late or repeated reading adds nothing."""
        return Spend(
            max(0, self.tokens - earlier.tokens),
            max(0, self.cached - earlier.cached),
            max(0.0, self.cost - earlier.cost),
        )


@dataclass(frozen=True)
class Caps:
    """Limits on a goal, or a further allowance. None is unbounded."""

    turns: int | None = None
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None  # --for
    until: float | None = None  # --until, in seconds since the epoch

    def __bool__(self) -> bool:
        return self != Caps()

    @property
    def only_cost(self) -> bool:
        return self.cost is not None and self == Caps(cost=self.cost)

    def ends_at(self, started: float | None) -> float | None:
        """When the first time limit falls. `--for` doesn't run before the goal starts."""
        run_out = None if self.seconds is None or started is None else started + self.seconds
        return min((moment for moment in (self.until, run_out) if moment is not None), default=None)


@dataclass(frozen=True, kw_only=True)
class Budget:
    caps: Caps = field(default_factory=Caps)
    turns: int = 0
    spend: Spend = field(default_factory=Spend)
    meters: Mapping[str, Spend] = field(default_factory=dict)  # The last reading of each session in the tree.
    waived: tuple[str, ...] = ()  # Caps that were used up at a resume, and are set aside for one turn.
    landing: bool = False  # The model has been told that a cap is near.

    def used_up(self, started: float | None, now: float) -> tuple[str, ...]:
        """The caps that have been reached, by their names in `Caps`."""
        used = {
            "until": now,
            "seconds": 0 if started is None else now - started,
            "tokens": self.spend.tokens,
            "cost": self.spend.cost,
            "turns": self.turns,
        }
        return tuple(
            name for name in used if (cap := getattr(self.caps, name)) is not None and used[name] >= cap
        )
