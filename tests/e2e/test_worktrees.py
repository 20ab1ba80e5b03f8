"""Goals in worktrees, from their start to their merge, on the real host with real environments."""

import json
import threading
from pathlib import Path

import pytest

from goaltui.guard.model.journal import Kind
from tests.rig import LATEST, call, say
from tests.support.builder import git, picture, write
from tests.support.environments import install_editable, needs, npm_workspace, sh
from tests.support.machine import BLOCK, gated

pytestmark = pytest.mark.long

CLAIM = call("goal_complete", evidence="The new test passes with the change.")
NAMES = "abc"


class Python:
    """A package that is installed editable, with the user's virtual environment active."""

    check = "python -m unittest"
    where = "python -c 'import shop; print(shop.__file__)'"
    source = "src/shop/{}.py".format

    def __init__(self, project):
        write(project, {"src/shop/__init__.py": "", ".gitignore": ".venv\n*.egg-info\n__pycache__\n"})
        install_editable(project, project / ".venv")
        self.path = f"{project}/.venv/bin:"

    @staticmethod
    def code(value):
        return f"value = {value!r}\n"

    @staticmethod
    def test(name, module):
        lines = f"import unittest\nfrom shop.{module} import value\nclass T(unittest.TestCase):\n"
        return {
            "path": f"test_{name}.py",
            "content": f"{lines}  def test(self): self.assertIn({name!r}, value)\n",
        }


class Npm:
    """A workspace in which one package reaches the other through node_modules."""

    check = "npm test"
    where = "cd packages/app && node -p \"require.resolve('lib/one')\""
    source = "packages/lib/{}.js".format
    path = ""

    def __init__(self, project):
        write(project, {".gitignore": "node_modules\n"})
        npm_workspace(project)

    @staticmethod
    def code(value):
        return f"exports.value = {value!r}\n"

    @staticmethod
    def test(name, module):
        lines = f"const {{ value }} = require('lib/{module}')\n"
        body = f"require('node:test')({name!r}, () => require('node:assert').ok(value.includes({name!r})))\n"
        return {"path": f"packages/app/{name}.test.js", "content": lines + body}


@pytest.mark.parametrize("kind", [Python, pytest.param(Npm, marks=needs("npm"))])
def test_three_goals_run_at_once_and_all_merge(machine, kind):
    if (kind is Python) != (machine.version == LATEST):
        pytest.skip("Each version of the host gets one kind of project.")
    project = machine.new_project()
    stack = kind(project)
    write(project, {stack.source(module): stack.code("-") for module in ("one", "two")})
    write(project, {stack.test("old", "one")["path"]: stack.test("", "one")["content"]})
    git(project, "add", ".")
    git(project, "commit", "-m", "Shop")
    write(project, {"README.md": "The user is still writing.\n"})
    before = {path: entry for path, entry in picture(project).items() if not path.startswith(".git/")}
    variables = {**machine.env, "PATH": stack.path + machine.env["PATH"]}

    go, runs = threading.Event(), {}
    for name, module in zip(NAMES, ("one", "two", "one"), strict=True):
        change = call("write", path=stack.source(module), content=stack.code(name))
        steps = [call("shell", command=stack.where), change, call("write", **stack.test(name, module)), CLAIM]
        runs[name] = run = machine.open(gated(go, *steps, say("Done.")), project=project)
        run.api("PUT", "environment", {"variables": variables})
        run.type("/goal view")  # A notice that waits in the inbox must not start a turn in the project.
        run.wait_for_notice("no goal")
        run.type(f'/goal Add {name} --worktree --check "{stack.check}"')
    for run in runs.values():
        run.until(lambda run=run: run.turns)
    go.set()
    for run in runs.values():
        run.until(lambda run=run: run.goal.commit)
        assert (run.goal.verified, run.goal.turns) == (True, 0), run.goal.reason
        assert "[goal] The user has set a goal" in str(run.turns[0].body)
        assert run.results[0].startswith(run.goal.worktree.folder)
    assert {path: entry for path, entry in picture(project).items() if not path.startswith(".git/")} == before
    branches = {each["id"]: each["branch"] for each in json.loads(machine.run_cli("status --json"))}
    assert branches[runs["a"].goal.id] == f"goaltui/add-a-{runs['a'].goal.id}"

    def merge(name, flags=""):
        return machine.run(f"PATH={variables['PATH']} goaltui merge {runs[name].goal.id} --yes {flags}")

    for name in "ab":
        assert (merged := merge(name)).returncode == 0, merged.stdout + merged.stderr
    third, calls = runs["c"], len(runs["a"].turns)
    third.script(
        call("shell", command=f"cat {stack.source('one')}"),
        call("write", path=stack.source("one"), content=stack.code("ac")),
        CLAIM,
        say("Resolved."),
    )
    refused = merge("c", "--send-back")
    assert (refused.returncode, stack.source("one") in refused.stderr) == (1, True)
    third.until(lambda: third.goal.phase == 2 and third.goal.commit)
    assert third.goal.verified, third.goal.reason
    assert any("<<<<<<<" in result for result in third.results)
    assert (merged := merge("c")).returncode == 0, merged.stdout + merged.stderr

    assert sh(project, "git log --format=%s").splitlines()[:4] == ["Add c", "Add b", "Add a", "Shop"]
    assert sh(project, "git status --short; git branch --list 'goaltui/*'") == "M README.md"
    sh(project, stack.check, PATH=variables["PATH"])
    for run in runs.values():
        assert not Path(run.goal.worktree.folder).exists()
        run.until(lambda run=run: run.api("GET", "")["data"]["location"]["directory"] == str(project))
    assert len(runs["a"].turns) == calls


def test_a_second_goal_goes_apart_and_stays_where_it_is_put(machine):
    go = threading.Event()
    first = machine.open(files={"a": "1"})
    first.script(
        lambda turn: (
            go.wait(120) and BLOCK if turn.role == "tool" else call("write", path="half", content=".")
        )
    )
    write(
        first.project, {".git/info/exclude": ".opencode\n.env\n", ".env": "KEY=1", ".worktreeinclude": ".env"}
    )
    write(first.project, {".opencode/notes.txt": "Untracked config"})
    first.type("/goal First")
    first.until((first.project / "half").exists)

    elsewhere = machine.new_project()
    second = machine.open(
        call("goal_set", objective="Second"),
        call("execute", code=f"return await tools.opencode.session_move({{directory: '{elsewhere}'}})"),
        call("shell", command="pwd; ls; cat .env .opencode/notes.txt"),
        call("shell", command="sleep 4242", background=True),
        call("goal_wait", minutes=30),
        say("Waiting."),
        call("shell", command="pwd"),
        call("shell", command="pwd"),
        BLOCK,
        say("Blocked."),
        project=first.project,
    )
    second.type("Set yourself a goal")
    second.wait_for(Kind.WAIT)
    folder = second.goal.worktree.folder
    assert f"goal {first.goal.id} is at work in the same files" in second.results[0]
    assert "The session was not moved" in second.results[1]
    assert second.results[2].split() == [folder, "README.md", "a", "KEY=1Untracked", "config"]

    second.api("POST", "move", {"directory": str(elsewhere)})
    second.until(lambda: second.api("GET", "")["data"]["location"]["directory"] == str(elsewhere))
    second.type("Go on")
    second.wait_for(Kind.BLOCKED)
    assert any(result.strip() == folder for result in second.results[4:])
    assert not any(result.strip() == str(elsewhere) for result in second.results)

    second.settle()
    assert machine.running("sleep 4242")
    machine.run_cli(f"clear {second.goal.id}")
    second.until(lambda: not machine.running("sleep 4242"))
    go.set()
