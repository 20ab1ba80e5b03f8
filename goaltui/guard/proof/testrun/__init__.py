"""Runs a command and learns the outcome of each test in it, whatever script or tool starts the runner."""

from goaltui.guard.proof.testrun.results import Case, Outcome, Results
from goaltui.guard.proof.testrun.running import run_tests

__all__ = ["Case", "Outcome", "Results", "run_tests"]
