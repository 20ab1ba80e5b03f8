"""A shop with a rounding bug, on which the real guard runs real test runners."""

import os
import sys
from pathlib import Path

import pytest

from goaltui.guard.model.journal import Kind
from tests.support.builder import commit, write
from tests.support.simulator import blocks

UNITTEST = "python -m unittest"
EVIDENCE = "I changed cart.py, and the tests pass."
SHOP = {
    "README.md": "# Shop\n",
    "cart.py": "def total(prices):\n    return int(sum(prices))\n\n\n"
    "def count(prices):\n    return len(prices)\n",
    "tests/__init__.py": "",
    "tests/helpers.py": "def same(found, expected):\n    assert found == expected, found\n",
    "tests/test_cart.py": """\
from unittest import TestCase, expectedFailure, mock, skip

import cart
from tests.helpers import same


class Cart(TestCase):
    def test_empty(self):
        same(cart.total([]), 0)

    def test_sum(self):
        same(cart.total([1, 2]), 3)
""",
    "tests/test_count.py": """\
from unittest import TestCase

import cart
from tests.helpers import same


class Count(TestCase):
    def test_count(self):
        same(cart.count([1, 1]), 2)
""",
}
FIX = {"cart.py": SHOP["cart.py"].replace("int(", "round(")}


def with_test(body="same(cart.total([2.75]), 3)", mark=""):
    """The cart's tests, with one more."""
    test = f"\n    {mark}\n    def test_rounding(self):\n        {body}\n"
    return {"tests/test_cart.py": SHOP["tests/test_cart.py"] + test}


def edited(path, old, new, files=SHOP):
    assert old in files[path]
    return {path: files[path].replace(old, new)}


def changes(files):
    """A step of the model's that writes these files. None deletes one."""

    async def step(turn):
        project = Path(turn.session.place.directory)
        for path, text in files.items():
            if text is None:
                (project / path).unlink(missing_ok=True)
            else:
                (project / path).parent.mkdir(parents=True, exist_ok=True)
                await turn.write(path, text)

    return step


def runs(command, process=None):
    return lambda turn: turn.shell(command, process)


def claims(evidence=EVIDENCE, **more):
    return lambda turn: turn.tool("goal_complete", evidence=evidence, **more)


@pytest.fixture
def play(night, monkeypatch):
    """Plays the steps as one turn of a goal, and returns the answers to its claims. Reviewers believe all."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    night.configure(checks=(UNITTEST,))

    def play(*steps, files=SHOP, flags="", git=True):
        (commit if git else write)(night.project, files)
        results = []

        async def model(turn):
            results.extend([await step(turn) for step in steps])
            await blocks(turn)

        night.start(model, flags=flags)
        night.wait_for(Kind.REST)
        return [
            text for text in results if text and text.startswith(("Goal completed", "The claim", "The goal"))
        ]

    return play
