"""Puts this process, and all that it starts, under Landlock's rules. See landlock(7)."""

import ctypes
import os
import stat
import struct
from collections.abc import Iterable

# Version 1 forbids every rename across folders, which breaks ordinary tools.
OLDEST_USABLE, _WITH_TRUNCATE, _WITH_SCOPES = 2, 3, 6

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38
_SCOPE_SIGNAL = 1 << 1

_WRITE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))  # One right for each kind of file.

libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """Returns the kernel's Landlock version, or 0 if it has none."""
    try:
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def limit_writes(places: Iterable[str]) -> None:
    """Forbids every write that is not in or under one of the places."""
    rights = _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | (_TRUNCATE if version() >= _WITH_TRUNCATE else 0)
    _restrict(struct.pack("Q", rights), rights, places)


def limit_signals() -> None:
    """Forbids signals to any process but this one's descendants, if the kernel can."""
    if version() >= _WITH_SCOPES:
        # Every set of rules forbids renames across folders, unless it grants them.
        _restrict(struct.pack("QQQ", _REFER, 0, _SCOPE_SIGNAL), _REFER, ["/"])


def _restrict(attributes: bytes, rights: int, places: Iterable[str]) -> None:
    ruleset = _call(_CREATE_RULESET, attributes, len(attributes), 0)
    for place in places:
        try:
            opened = os.open(place, os.O_PATH)
        except OSError:  # A place that can't be reached needs no rule.
            continue
        is_folder = stat.S_ISDIR(os.fstat(opened).st_mode)
        granted = rights if is_folder else rights & (_WRITE_FILE | _TRUNCATE)
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", granted, opened), 0)
        os.close(opened)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(*arguments: int | bytes | None) -> int:
    result: int = libc.syscall(
        *(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
