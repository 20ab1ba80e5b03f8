"""Looks up the commands behind a make target or a package script."""

import json
import posixpath
import re
from dataclasses import dataclass, replace

from goaltui.guard.proof.runners import runs_in
from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.trees import Tree

_FILES = {
    "npm": ("package.json",),
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_RULE = re.compile(
    r"^([^\s:=#][^:=#\n]*+)::?(?!=)([^;#\n]*+);?(.*+(?:\n(?:[ \t].*+|#.*+|(?=\n)))*+)", re.MULTILINE
)
_RECIPE_LINE = re.compile(r"^[ \t]*+([@+-]*+)([^#\s].*+)", re.MULTILINE)
_VARIABLE = re.compile(r"^(?:export |override )?([\w.]++) *+[:?+!]*+=(.*+)", re.MULTILINE)
_REFERENCE = re.compile(r"\$[({](\w+)[)}]")
_MAKE_SETTING = re.compile(
    r"^(?:\.IGNORE|\.ONESHELL|SHELL|\.SHELLFLAGS|MAKEFLAGS|export \w*OPTS)\b.*", re.MULTILINE
)
_IDLE = re.compile(r"(?:(?:echo|printf|true|exit|:|sleep)(?: (?:\"[^\"]*\"|'[^']*'|[^;&|\"'])*+)?[;&| ]*+)*+")
_MAX_STEPS = 50


@dataclass(frozen=True)
class Recipe:
    file: str
    commands: tuple[str, ...]  # With those of the tasks that it calls.
    runs: tuple[Run, ...]  # Of tools, not of further tasks.

    @property
    def idle(self) -> bool:
        """Whether it only prints, as the placeholder of `npm init` does."""
        return all(map(_IDLE.fullmatch, self.commands))


def recipe_behind(run: Run, tree: Tree) -> Recipe | None:
    file, commands, runs, waiting = "", [], [], [run]
    seen: set[tuple[str, str]] = set()
    while waiting and len(seen) < _MAX_STEPS:
        task = waiting.pop(0)
        seen.add((task.runner, task.directory))
        source, lines = _look_up(task, tree)
        file = file or source
        commands += lines
        for inner in (inner for line in lines for inner in runs_in(line)):
            placed = replace(
                inner,
                directory=posixpath.normpath(posixpath.join(task.directory, inner.directory)),
                targets=inner.targets | task.targets,
                filters=inner.filters | task.filters,
                hidden=inner.hidden or task.hidden,
            )
            if placed.runner.partition(" ")[0] not in _FILES:
                runs.append(placed)
            elif (placed.runner, placed.directory) not in seen:
                waiting.append(placed)
    return Recipe(file, tuple(commands), tuple(runs)) if commands else None


def _look_up(run: Run, tree: Tree) -> tuple[str, list[str]]:
    program = run.runner.partition(" ")[0]
    paths = (posixpath.normpath(f"{run.directory}/{name}") for name in _FILES.get(program, ()))
    for path, text in tree.texts(paths).items():
        if program == "npm":
            return path, _package_script(text, run.task)
        included = re.findall(r"(?m)^-?include +(\S+)", text)
        parts = tree.texts(posixpath.normpath(f"{run.directory}/{name}") for name in included)
        return path, _make_target("\n".join([text, *parts.values()]), run.task)
    return "", []


def _package_script(text: str, task: str) -> list[str]:
    try:
        scripts = dict(json.loads(text)["scripts"])
    except (ValueError, KeyError, TypeError):
        return []
    return [str(scripts[name]) for name in (f"pre{task}", task, f"post{task}") if name in scripts]


def _make_target(text: str, target: str) -> list[str]:
    text = text.replace("\\\n", " ")
    variables: dict[str, str] = {"MAKE": "make"}
    for name, value in _VARIABLE.findall(text):
        variables[name] = f"{variables.get(name, '')} {value.strip()}".strip()
    for _ in range(2):  # A variable may hold another.
        text = _REFERENCE.sub(lambda found: variables.get(found[1], found[0])[:10_000], text)
    rules = [(names.split(), needs.split(), body) for names, needs, body in _RULE.findall(text)]
    wanted = [target] if target else [names[0] for names, _, _ in rules if names[0][0] != "."][:1]
    commands = []
    for name in wanted:  # It grows by the prerequisites of each.
        for names, needs, body in rules:
            if name in names:
                wanted += [need for need in needs if need not in wanted][: _MAX_STEPS - len(wanted)]
                lines = _RECIPE_LINE.findall(body)
                commands += [f"{line} || true" if "-" in prefix else line for prefix, line in lines]
    return commands and commands + _MAKE_SETTING.findall(text)
