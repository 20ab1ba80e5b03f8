"""Runs a command with an environment that makes test runners report, and gathers their reports."""

import json
import os
import re
import shlex
import shutil
import tempfile
from asyncio import to_thread
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from goaltui.guard.execution.processes import MAX_OUTPUT_BYTES, Execution
from goaltui.guard.proof.testrun import printed, reports
from goaltui.guard.proof.testrun.results import Case, Outcome, Results
from goaltui.text import plain

_HOOKS = {"python_hook.py": "sitecustomize.py", "node_hook.js": "hook.cjs"}
_OUTPUT_CHARACTERS = 4000
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+")
_RANK = list(Outcome).index


async def run_tests(command: str, execution: Execution, *, files: Path | None = None) -> Results:
    """Runs a command once, and returns its tests with ids that are relative to the execution's folder.

    `files` is where this process sees that folder, if the command runs in an overlay.
    """
    with tempfile.TemporaryDirectory(prefix="goaltui-tests-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        variables = await to_thread(_prepare, folder, execution.environment)
        finished = await replace(execution, kept_bytes=MAX_OUTPUT_BYTES).run(command, variables)
        root = execution.directory
        tests = await to_thread(_by_id, _cases(folder, files or root, finished.output), root)
        if finished.exit and not tests and folder.name in finished.output:
            finished = await execution.run(command)  # The runner may have rejected what it was given.
    finished = replace(finished, output=finished.output[-execution.kept_bytes :])
    passed = finished.exit == 0
    if not tests or not (passed or any(case.outcome is Outcome.FAILED for case in tests.values())):
        why = "" if passed else _ending(f"{finished.output}\n{finished.problem}")
        tests[command] = Case(command, Outcome.PASSED if passed else Outcome.FAILED, why)
    return Results(command, finished, tests)


def _prepare(folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Puts the hooks in `folder`, and returns the variables that lead each runner to them."""
    (folder / "hooks").mkdir()
    for source, name in _HOOKS.items():
        shutil.copyfile(Path(__file__).with_name(source), folder / "hooks" / name)

    def extended(variable: str, addition: str, separator: str = " ") -> dict[str, str]:
        return {variable: separator.join(filter(None, [addition, environment.get(variable)]))}

    # A command that sets its own PYTHONPATH loses the hook, so pytest is asked for a report as well.
    spare = shlex.join(
        [f"--junitxml={(folder / reports.SPARE).as_posix()}", "--continue-on-collection-errors"]
    )
    hook = json.dumps(str(folder / "hooks/hook.cjs"), ensure_ascii=False)
    python = {
        "GOALTUI_REPORTS": str(folder),
        "GOALTUI_PYTEST_SPARE": spare,
        **extended("PYTHONPATH", str(folder / "hooks"), os.pathsep),
        **extended("PYTEST_ADDOPTS", spare),
    }
    through_tox = (f"{table}.pass_env+={name}" for table in ("testenv", "env_run_base") for name in python)
    return {
        **python,
        **extended("TOX_OVERRIDE", ";".join(through_tox), ";"),
        **extended("NODE_OPTIONS", f"--require {hook}"),
        "GOFLAGS": f"-v {environment.get('GOFLAGS') or _saved_go_flags(environment)}".strip(),
        # A daemon that is already running would test the real folder in place of an overlay.
        "GRADLE_OPTS": f"{environment.get('GRADLE_OPTS', '')} -Dorg.gradle.daemon=false".strip(),
    }


def _saved_go_flags(environment: Mapping[str, str]) -> str:
    """Reads what `go env -w` saved, which the variable would hide."""
    home = environment.get("HOME", "")
    settings = environment.get("XDG_CONFIG_HOME") or environment.get("APPDATA") or f"{home}/.config"
    for file in (
        environment.get("GOENV", f"{settings}/go/env"),
        f"{home}/Library/Application Support/go/env",
    ):
        with suppress(OSError):
            return " ".join(re.findall(r"(?m)^GOFLAGS=(.*)", Path(file).read_text("utf-8", "replace")))
    return ""


def _cases(folder: Path, root: Path, output: str) -> Iterator[Case]:
    yield from reports.hooked(folder)
    yield from reports.jest(folder)
    yield from reports.junit(folder / reports.SPARE)
    yield from reports.maven_and_gradle(root, output, since=(folder / "hooks/hook.cjs").stat().st_mtime_ns)
    yield from printed.go(output)
    yield from printed.cargo(output)


def _by_id(cases: Iterable[Case], root: Path) -> dict[str, Case]:
    """Takes the project's folder and memory addresses out of the ids, and keeps one case for each id."""
    spellings = {form for each in (root, root.resolve()) for form in (str(each), each.as_posix())}
    folder = re.compile(rf"(?:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})[/\\]?")
    tests: dict[str, Case] = {}
    for case in cases:
        test = _ADDRESS.sub("0x", folder.sub("", case.id))
        if test not in tests or _RANK(case.outcome) > _RANK(tests[test].outcome):
            why = _ending(case.output) if case.outcome is Outcome.FAILED else ""
            tests[test] = replace(
                case, id=test, output=why, file=folder.sub("", case.file).replace("\\", "/")
            )
    return tests


def _ending(output: str) -> str:
    # The first cut is wider, so that a secret which the second one splits is already masked.
    return plain(output[-2 * _OUTPUT_CHARACTERS :]).strip()[-_OUTPUT_CHARACTERS:]
