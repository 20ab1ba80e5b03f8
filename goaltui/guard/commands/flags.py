"""Defines a goal's flags, for slash commands and the command line alike."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from goaltui.guard.commands import quantities
from goaltui.guard.commands.flag_parser import Arguments, Flag, split
from goaltui.guard.commands.plans import Plan, read_plan
from goaltui.guard.commands.tokenizer import UsageError
from goaltui.guard.engine.actions import Resume
from goaltui.guard.model.budget import Caps
from goaltui.guard.model.request import Request
from goaltui.guard.model.results import Measure
from goaltui.guard.workspace.project import project_root
from goaltui.text import one_line, without_escapes

CAPS = {"turns": "turns", "tokens": "tokens", "cost": "cost", "for": "seconds", "until": "until"}
_RESUME_USAGE = "Resuming takes only --turns, --tokens, --cost, --for, --until or --unbounded"


def parse_request(text: str, now: float, directory: Path) -> Request:
    return request_of(split(text, goal_flags(now)), directory)


def parse_resume(text: str, now: float) -> Resume:
    arguments = split(text, goal_flags(now))
    if arguments.text:
        raise UsageError(f"{_RESUME_USAGE}, not “{one_line(arguments.text, 60)}”.")
    return resume_of(arguments)


def goal_flags(now: float) -> dict[str, Flag]:
    return {
        "turns": Flag(quantities.turns, quantity=True),
        "tokens": Flag(quantities.tokens, quantity=True),
        "cost": Flag(quantities.dollars, quantity=True),
        "for": Flag(quantities.seconds, quantity=True),
        "until": Flag(partial(quantities.next_occurrence, now=now), quantity=True, runs_on=_is_day_or_zone),
        "unbounded": Flag(),
        "check": Flag(_not_blank('a command, such as "npm test"'), runs_on=lambda word: True),
        "no-check": Flag(),
        "minimize": Flag(_not_blank('a command, such as "python bench.py"'), runs_on=lambda word: True),
        "maximize": Flag(_not_blank('a command, such as "python score.py"'), runs_on=lambda word: True),
        "target": Flag(quantities.number),
        "protect": Flag(_not_blank('a pattern, such as "tests/**"'), runs_on=_is_path),
        "ignore": Flag(_not_blank('a pattern, such as "build/**"'), runs_on=_is_path),
        "allow-write": Flag(_not_blank("a folder"), runs_on=_is_path),
        "allow": Flag(_not_blank('a command, such as "dropdb shop"'), runs_on=lambda word: True),
        "no-sandbox": Flag(),
        "review": Flag(_agents),
        "no-review": Flag(),
        "file": Flag(_not_blank("a file, such as plan.md")),
        "model": Flag(_model),
        "agent": Flag(_agent),
        "worktree": Flag(),
        "after": Flag(_not_blank("the ID of a goal")),
    }


def request_of(arguments: Arguments, directory: Path) -> Request:
    if not (request := terms_of(arguments, directory)).objective:
        raise UsageError('The goal needs an objective, as in: make the tests pass --check "npm test"')
    return request


def terms_of(arguments: Arguments, directory: Path) -> Request:
    """Read the flags and the objective, which may be empty."""
    values = arguments.values
    file = _only(values, "file")
    plan = read_plan(Path(absolute(with_slashes(file.removeprefix("@")), directory))) if file else Plan("")
    if "review" in values and "no-review" in values:
        raise UsageError("--review and --no-review contradict each other. Leave one out.")
    reviewers = _distinct([name for names in values.get("review", ()) for name in names])
    measure = _measure(values)
    return Request(
        measure=measure,
        objective=f"{arguments.text}\n\n{plan.text}".strip(),
        tasks=plan.tasks,
        caps=_caps(values),
        unbounded="unbounded" in values,
        checks=_distinct(values.get("check", ())),
        no_check="no-check" in values,
        protect=_distinct([*_patterns(values.get("protect", ()), directory), *_files_of(measure, directory)]),
        ignore=_patterns(values.get("ignore", ()), directory),
        allow_write=_distinct([absolute(folder, directory) for folder in values.get("allow-write", ())]),
        allow=_distinct(values.get("allow", ())),
        sandbox="no-sandbox" not in values,
        reviewers=() if "no-review" in values else reviewers or None,
        model=_only(values, "model") or "",
        agent=_only(values, "agent") or "",
        worktree="worktree" in values,
        after=_only(values, "after") or "",
    )


def from_this_terminal(request: Request) -> Request:
    """Give the request this terminal's PATH, since the service may lack its virtual environment."""
    return replace(request, search_path=without_escapes(os.environ.get("PATH", "")))


def resume_of(arguments: Arguments) -> Resume:
    if others := sorted(arguments.values.keys() - {*CAPS, "unbounded"}):
        raise UsageError(f"{_RESUME_USAGE}. --{others[0]} is set when a goal starts.")
    return Resume(_caps(arguments.values), unbounded="unbounded" in arguments.values)


def absolute(folder: str, directory: Path) -> str:
    # `Path.expanduser` raises for an unknown user.
    return os.path.normpath(directory.absolute() / os.path.expanduser(os.path.expandvars(folder)))  # noqa: PTH111


def with_slashes(pattern: str) -> str:
    """Turn the backslashes that separate folders into slashes. Off Windows, `\\*` still escapes the star."""
    return pattern.replace("\\", "/") if os.sep == "\\" else re.sub(r"\\(?=[\w.]|\*\*|$)", "/", pattern)


def _patterns(typed: Sequence[str], directory: Path) -> tuple[str, ...]:
    """Keep each pattern, and add its root-relative form if it names a path from the current folder."""
    if not typed:
        return ()
    project, patterns = project_root(directory), []
    for pattern in map(with_slashes, typed):
        glob = pattern.removeprefix("!")
        here = Path(os.path.realpath(absolute(glob, directory)))
        patterns.append(pattern)
        from_root = Path(f"{project}/{glob}")  # Joining would let a drive replace the project.
        if "/" in glob.rstrip("/") and here.is_relative_to(project) and here != from_root:
            patterns.append(f"{pattern.removesuffix(glob)}/{here.relative_to(project).as_posix()}")
    return _distinct(patterns)


def _measure(values: Mapping[str, Sequence[Any]]) -> Measure | None:
    given = {(name, command) for name in ("minimize", "maximize") for command in values.get(name, ())}
    targets = set(values.get("target", ()))
    if len(given) > 1 or len(targets) > 1:
        raise UsageError("A goal improves one number. Give one --minimize or --maximize, and one --target.")
    if targets and not given:
        raise UsageError(
            "--target needs --minimize or --maximize. If it is part of the text, put it in `backticks`."
        )
    if not given:
        return None
    name, command = given.pop()
    return Measure(command, name == "maximize", _only(values, "target"))


def _files_of(measure: Measure | None, directory: Path) -> list[str]:
    """Patterns for the project's files that the measure's command names, as a path or as a Python module."""
    if not measure:
        return []
    project, command = project_root(directory), measure.command
    words = [
        quoted or bare for _, quoted, bare in re.findall(r"""(["'])(.+?)\1|([^\s"';|&<>()=]+)""", command)
    ]
    words += [f"{module.replace('.', '/')}.py" for module in re.findall(r"-m\s+([\w.]+)", command)]
    written = set(re.findall(r">\s*([^\s;|&]+)", command))
    paths = (Path(os.path.realpath(directory / word)) for word in words if word not in written)
    # `Path.is_file` raises for a word that is too long to be a name.
    files = (path for path in paths if path.is_relative_to(project) and os.path.isfile(path))  # noqa: PTH113
    return ["/" + re.sub(r"[][*?]", r"\\\g<0>", file.relative_to(project).as_posix()) for file in files]


def _caps(values: Mapping[str, Sequence[Any]]) -> Caps:
    given = [name for name in CAPS if name in values]
    if given and "unbounded" in values:
        raise UsageError(f"--unbounded and --{given[0]} contradict each other. Leave one out.")
    return Caps(**{CAPS[name]: _only(values, name) for name in given})


def _only(values: Mapping[str, Sequence[Any]], name: str) -> Any:
    """Return the value of a flag that can't be repeated, or None."""
    if len(set(values.get(name, ()))) > 1:
        raise UsageError(f"--{name} is given twice, with different values. Leave one out.")
    return next(iter(values.get(name, ())), None)


def _not_blank(wanted: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if not text.strip() or "\0" in text:
            raise ValueError(wanted)
        return text.strip()

    return read


def _agents(text: str) -> list[str]:
    names = [name.removeprefix("@") for name in text.replace(",", " ").split()]
    if not names or not all(re.fullmatch(r"\w[\w./-]*", name) for name in names):
        raise ValueError("the name of an agent, such as goal-test-auditor")
    return names


def _agent(text: str) -> str:
    if not re.fullmatch(r"@?\w[\w./-]*", text):
        raise ValueError("the name of an agent, such as build")
    return text.removeprefix("@")


def _model(text: str) -> str:
    if not re.fullmatch(r"[^/\s]+/\S+", text):
        raise ValueError("a model as provider/model, such as `opencode models` lists")
    return text


def _is_path(word: str) -> bool:
    """Tell whether a word looks like a path, as when a shell has expanded an unquoted pattern."""
    return bool(re.search(r"[/\\*]|\.\w", word))


def _is_day_or_zone(word: str) -> bool:
    return bool(re.fullmatch(r"(?i:tomorrow|tonight|utc|gmt|\w+day)|[ECMPBIJ]E?[SD]?T", word.rstrip(",.")))


def _distinct(items: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
