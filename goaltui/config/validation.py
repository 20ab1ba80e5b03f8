"""Validates each option by itself, so that one bad setting doesn't discard the others."""

import difflib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, StringConstraints, TypeAdapter
from pydantic.alias_generators import to_camel

from goaltui.guard.commands import quantities
from goaltui.text import one_line

_YEAR_MS = 365 * 86_400_000
_SECRET = {"notify_command", "notify_url"}  # Either may hold a token.


class _Kind(NamedTuple):
    type: Any
    wanted: str


def _refuse_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("pydantic would take it for 0 or 1")
    return value


def _number(kind: type, least: int, most: int, wanted: str) -> _Kind:
    return _Kind(Annotated[kind, BeforeValidator(_refuse_bool), Field(ge=least, le=most)], wanted)


def _optional(kind: Any, wanted: str) -> _Kind:
    """Accept an empty string for “not set”, since TOML has no null."""
    return _Kind(
        Annotated[kind | None, BeforeValidator(lambda value: None if value == "" else value)], wanted
    )


def _cap(read: Callable[[str], int], wanted: str) -> _Kind:
    as_typed = BeforeValidator(lambda value: read(str(value).removesuffix(".0")))  # TOML's 1e6 is a float.
    return _optional(Annotated[int, as_typed], wanted)


def _list(item: Any, wanted: str) -> _Kind:
    alone = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    return _Kind(Annotated[tuple[item, ...], alone], wanted)


def _text(pattern: str = r"^[^\x00]+$") -> Any:
    return Annotated[str, StringConstraints(strip_whitespace=True, pattern=pattern)]


_POSITIVE = _number(int, 1, 10**9, "a whole number above 0")
_COUNT = _number(int, 0, 10**9, "a whole number, 0 or more")
_INTERVAL = _number(int, 1, _YEAR_MS, "a number of milliseconds above 0")
_TIMEOUT = _number(float, 0, _YEAR_MS // 1000, "a number of seconds, or 0 to wait for ever")
_SWITCH = _Kind(bool, "true or false")

KINDS = {
    "stall_limit": _POSITIVE,
    "plateau_turns": _COUNT,
    "provider_fail_limit": _POSITIVE,
    "provider_pause_ms": _INTERVAL,
    "fallback_models": _list(_text(r"^[^/\s]+/\S+$"), 'a list of models, such as ["provider/model"]'),
    "default_cap_turns": _cap(quantities.turns, "a whole number above 0"),
    "default_cap_tokens": _cap(quantities.tokens, 'a whole number above 0, such as 500000 or "1.5M"'),
    "judge_enabled": _SWITCH,
    "judge_max_per_goal": _COUNT,
    "model": _optional(_text(r"^[^/\s]+/\S+$"), '"provider/model"'),
    "check_in_delay_sec": _Kind(Annotated[_TIMEOUT.type, Field(gt=0)], "a number of seconds above 0"),
    "watchdog_tick_ms": _INTERVAL,
    "liveness_ms": _INTERVAL,
    "liveness_check_ms": _INTERVAL,
    "foreground_shell_background_ms": _number(int, 0, _YEAR_MS, "a number of milliseconds, or 0 for never"),
    "foreground_notice_command_chars": _COUNT,
    "timeout_wrap": _SWITCH,
    "wake_text": _optional(_text(), "text in quotes"),
    "stream_timeout_sec": _TIMEOUT,
    "ask_timeout_sec": _TIMEOUT,
    "check_timeout_sec": _TIMEOUT,
    "checks": _list(_text(), 'a list of commands, such as ["make test"]'),
    "max_parallel": _POSITIVE,
    "worktree_setup": _optional(_text(), "a command in quotes"),
    "keep_shells": _SWITCH,
    "reviewers": _list(_text(r"^\w[\w./-]*$"), 'a list of agents, such as ["goal-reviewer"]'),
    "allow_write": _list(_text(), 'a list of folders, such as ["~/.cache"]'),
    "allow": _list(_text(), 'a list of commands, such as ["dropdb shop_test"]'),
    "sandbox": _SWITCH,
    "keep_awake": _SWITCH,
    "ignore": _list(_text(), 'a list of patterns, such as ["build/**"]'),
    "checkpoint_limit_mb": _POSITIVE,
    "notify_command": _optional(_text(), "a shell command in quotes"),
    "notify_url": _optional(Annotated[HttpUrl, AfterValidator(str)], "an http:// or https:// address"),
}
NAMES = {to_camel(name): name for name in KINDS}


def validate(settings: Mapping[str, object]) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Return the valid values, by `Options` field, and a line about each invalid one."""
    values, problems = {}, []
    for key, value in settings.items():
        if not (name := NAMES.get(key)):
            problems.append(_unknown(key, value))
            continue
        try:
            values[name] = _adapter(name).validate_python(value)
        except ValueError:
            shown = name not in _SECRET and isinstance(value, str | int | float)
            found = f", not {one_line(repr(value), 60)}" if shown else ""
            problems.append(f"{key} must be {KINDS[name].wanted}{found}. It is ignored.")
    return values, tuple(problems)


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(KINDS[name].type)


def _unknown(key: str, value: object) -> str:
    if isinstance(value, dict):
        return f"all under “{one_line(key, 60)}” is ignored. Options go at the top level, in no section."
    spellings = {known.lower(): known for known in NAMES}
    near = difflib.get_close_matches(key[:100].lower(), spellings, n=1)
    advice = f" Did you mean {spellings[near[0]]}?" if near else ""
    return f"there is no option “{one_line(key, 60)}”, so it is ignored.{advice}"
