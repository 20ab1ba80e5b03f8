"""The options and their defaults. `goaltui.config` reads them from where users write them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Options:
    """Users spell these in camel case. A time-out of 0 waits for ever."""

    stall_limit: int = 3
    plateau_turns: int = 25
    provider_fail_limit: int = 2
    provider_pause_ms: int = 1_800_000
    fallback_models: tuple[str, ...] = ()
    default_cap_turns: int | None = None
    default_cap_tokens: int | None = None
    judge_enabled: bool = False
    judge_max_per_goal: int = 1
    model: str | None = None
    check_in_delay_sec: float = 300
    watchdog_tick_ms: int = 30_000
    liveness_ms: int = 300_000
    liveness_check_ms: int = 30_000
    foreground_shell_background_ms: int = 1_800_000
    foreground_notice_command_chars: int = 300
    timeout_wrap: bool = False
    wake_text: str | None = None
    stream_timeout_sec: float = 900
    ask_timeout_sec: float = 600
    check_timeout_sec: float = 1800
    checks: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ("goal-reviewer",)
    allow_write: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    sandbox: bool = True
    keep_awake: bool = True
    ignore: tuple[str, ...] = ()
    checkpoint_limit_mb: int = 2000
    max_parallel: int = 3
    worktree_setup: str | None = None
    keep_shells: bool = False
    notify_command: str | None = None
    notify_url: str | None = None

    @property
    def checkpoint_bytes(self) -> int:
        return self.checkpoint_limit_mb * 10**6

    @property
    def safety_copy_bytes(self) -> int:
        return self.checkpoint_bytes // 4

    def longest_runs(self, runs: int) -> float:
        """The deadline for work that runs so many commands: their time-outs, and two hours more."""
        return 2 * 3600 + runs * (self.check_timeout_sec or 24 * 3600)
