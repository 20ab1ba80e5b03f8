"""The code is as docs/architecture.md describes it."""

import ast
import re
import subprocess
import sys
from dataclasses import fields

import pytest

from goaltui.guard.engine.states import TRANSITIONS
from goaltui.guard.options import Options
from goaltui.guard.tools import TOOLS
from tests.rig.folders import CHECKOUT

PAGE = (CHECKOUT / "docs/architecture.md").read_text("utf-8")


def imports():
    for file in (CHECKOUT / "goaltui").rglob("*.py"):
        module = ".".join(file.relative_to(CHECKOUT).with_suffix("").parts)
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)


def test_imports_run_down_the_table():
    table = PAGE.partition("| Package |")[2].partition("\n\n")[0]
    layers = [
        name
        for cell in re.findall(r"^\| (.*?) \|", table, re.MULTILINE)
        for name in re.findall("`(.*?)`", cell)
    ]

    def depth(module):
        return next((n for n, layer in enumerate(layers) if module.startswith(f"goaltui.{layer}.")), None)

    layered = [(user, used) for user, used in imports() if None not in (depth(user), depth(used))]
    assert len(layered) > 100
    assert [(user, used) for user, used in layered if depth(used) < depth(user)] == []


def test_the_guard_knows_neither_the_screen_nor_the_wire():
    outside = re.compile(r"(textual|httpx|click|goaltui\.(?!guard\.|errors\.|text\.|paths\b))")
    assert [
        pair for pair in imports() if pair[0].startswith("goaltui.guard.") and outside.match(pair[1])
    ] == []


def test_bashlex_stays_behind_its_adapter():
    users = {user.rpartition(".")[0] for user, used in imports() if used.startswith("bashlex")}
    assert users == {"goaltui.guard.shell"}


def test_status_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "goaltui", "status"]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "sqlite3" in imported
    assert not imported & {"textual", "httpx", "bashlex", "psutil"}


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
