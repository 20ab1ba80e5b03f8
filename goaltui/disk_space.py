"""Tells when a disk is too full to work on."""

import math
import shutil
from pathlib import Path

MEGABYTE = 10**6
LEAST_FREE_BYTES = 20 * MEGABYTE


def free_bytes(path: Path) -> float:
    """Return the room on the disk that holds a path, or infinity if the system doesn't tell."""
    try:
        usage = shutil.disk_usage(path)
    except OSError:
        return math.inf
    return usage.free if usage.total else math.inf  # Some network file systems report only zeros.


def shortage(folder: Path, least: int = LEAST_FREE_BYTES) -> str:
    """Say that a folder's disk is short of room, or return an empty string."""
    free = free_bytes(folder)
    return f"the disk that holds {folder} has only {free // MEGABYTE} MB free" if free < least else ""
