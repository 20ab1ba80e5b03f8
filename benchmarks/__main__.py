"""Runs the comparisons and prints their ratios: `python -m benchmarks [topic ...]`."""

import importlib
import platform
import sys

import psutil

from benchmarks.figures import show

TOPICS = (
    "supervision",
    "sandbox",
    "cli",
    "shell_policy",
    "fingerprint",
    "dashboard",
    "scale",
    "soak",
    "claims",
    "worktrees",
)

if unknown := set(sys.argv[1:]) - set(TOPICS):
    sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. The topics: {', '.join(TOPICS)}.")
print(platform.platform(), f"{psutil.cpu_count()} cores, Python {platform.python_version()}", sep=", ")
for topic in sys.argv[1:] or TOPICS:
    print(f"\n# {topic}", flush=True)
    show(importlib.import_module(f"benchmarks.{topic}").measure())
