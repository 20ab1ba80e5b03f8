"""The code is as docs/architecture.md describes it."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import fields

import pytest

from goaltui.guard.commands.tools import TOOLS
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.moves import TRANSITIONS
from goaltui.guard.model.options import Options
from tests.rig.folders import CHECKOUT

PAGE = (CHECKOUT / "docs/architecture.md").read_text("utf-8")


def test_one_module_changes_each_part_of_a_goal():
    owners = defaultdict(set)
    for file in (CHECKOUT / "goaltui").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("step.set", "self.set"):
                for keyword in node.keywords:
                    owners[keyword.arg].add(file.name)
    assert (
        {"loop", "claim", "stop", "outage", "progress", "jobs"}
        < set(owners)
        < {field.name for field in fields(Goal)}
    )
    assert {part: files for part, files in owners.items() if len(files) > 1} == {}


def test_status_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "goaltui", "status"]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "sqlite3" in imported
    assert not imported & {"textual", "httpx", "bashlex", "psutil", "pydantic"}


def test_no_pattern_has_a_possessive_group():
    """Before 3.11.5, Python matches one wrongly. The atomic group `(?>(?:a|b)+)` means the same."""
    sources = {file: file.read_text("utf-8") for file in (CHECKOUT / "goaltui").rglob("*.py")}
    assert [file for file, text in sources.items() if re.search(r"(?<!\\)\)([*+?]|\{[\d,]+\})\+", text)] == []


def test_the_bridge_imports_only_built_ins():
    sources = "".join(file.read_text("utf-8") for file in (CHECKOUT / "assets/plugin").glob("*.js"))
    assert {name.partition(":")[0].partition("/")[0] for name in re.findall('from "(.*)"', sources)} == {
        "node",
        ".",
    }


def test_the_diagram_is_the_table_of_transitions():
    arrows = re.findall(r"(\w+) --> (\w+): (.*)", PAGE)
    drawn = {(source, move, target) for source, target, moves in arrows for move in moves.split(", ")}
    assert drawn == {
        (source, move, target) for move, (sources, target) in TRANSITIONS.items() for source in sources
    }


def test_every_option_and_tool_is_documented():
    options = [re.sub("_(.)", lambda found: found[1].upper(), field.name) for field in fields(Options)]
    manual = "".join(page.read_text("utf-8") for page in (CHECKOUT / "docs").glob("*.md"))
    assert [name for name in [*options, *TOOLS] if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    "page", [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
