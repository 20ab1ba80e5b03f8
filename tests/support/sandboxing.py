"""Marks for tests that need the kernel's sandbox."""

import sys

import pytest

from goaltui.guard.execution.linux import landlock

_VERSION = landlock.version() if sys.platform == "linux" else 0
needs_sandbox = pytest.mark.skipif(_VERSION < 3, reason="needs Landlock")
needs_signal_scope = pytest.mark.skipif(_VERSION < 6, reason="needs Landlock's signal scope")
