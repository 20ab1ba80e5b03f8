"""Finds out whether a worktree's tests run its own code, by breaking that code in a scratch view.

An environment that still points at the original gives no warning: the tests just run the wrong files.
"""

import re
from asyncio import to_thread
from collections.abc import Container, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from goaltui.guard.proof.runner import Runner
from goaltui.guard.proof.testrun import Outcome, Results
from goaltui.guard.proof.versions import roles
from goaltui.guard.workspace.disk import FILE, SYMLINK
from goaltui.guard.workspace.objects import Edit
from goaltui.guard.workspace.snapshots import Snapshots
from goaltui.text import one_line

_MARK = "goaltui_probe"
_BROKEN = f"{_MARK} )(\n".encode()  # No language takes this, and each quotes the line when it complains.
_CODE = re.compile(r".*\.(py|[cm]?[jt]sx?|rb|php|rs|go|java|kt|c|cc|cpp)")
_TOOLING = re.compile(r"(^|/)(setup\.py|build\.rs|\.[^/]*|[^/]*\.config\.\w+)(/|$)")
_IMPORT = re.compile(rb"(?m)^(?:import|from|use|require|#include|(?:const|let|var) .*require\(|\} from)(.*)")
_STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod", "lib")
_MOST_FILES = 500
SECONDS = 60  # Tests of broken code fail at once.


class Verdict(NamedTuple):
    runs_own_code: bool | None  # None if the trial showed nothing either way.
    cause: str = ""


async def try_out(runner: Runner, snapshots: Snapshots, tree: str, commands: Sequence[str]) -> Verdict:
    broken, imported = await to_thread(_broken, snapshots, tree)
    verdict = Verdict(None)
    try:
        for command in commands if imported else ():
            results = (await runner.in_view(command, broken, None)).last
            outputs = (results.finished.output, *(case.output for case in results.tests.values()))
            if any(_MARK in output for output in outputs):
                verdict = Verdict(True)
            elif test := _unaffected(results, imported):
                cause = (
                    f"`{one_line(command)}` ran {one_line(test)} without reading {one_line(imported[test])}"
                )
                return Verdict(False, cause)
    finally:
        await runner.close_view()
    return verdict


def _broken(snapshots: Snapshots, tree: str) -> tuple[str, dict[str, str]]:
    """Return the tree with the code that its tests import broken, and one such file for each test file."""
    entries = snapshots.objects.entries(tree)
    code = [path for path, entry in entries.items() if _CODE.fullmatch(path) and entry.mode != SYMLINK]
    tests = [path for path in code if roles.is_test_file(path)][:_MOST_FILES]
    sources = [p for p in code if not (roles.is_test_file(p) or roles.is_set_up(p) or _TOOLING.search(p))]
    by_name: dict[str, list[str]] = {}
    for path in sources:
        file = PurePosixPath(path)
        by_name.setdefault(file.parent.name if file.stem in _STANDS_FOR_ITS_FOLDER else file.stem, []).append(
            path
        )
    imported, chosen = {}, set[str]()
    for test, content in zip(tests, snapshots.objects.contents(entries[path] for path in tests), strict=True):
        if paths := [path for name in _imported_names(content) for path in by_name.get(name, ())]:
            imported[test] = paths[0]
            chosen.update(paths)
    return snapshots.edit(tree, [Edit(path, FILE, _BROKEN) for path in sorted(chosen)]), imported


def _imported_names(content: bytes) -> Iterable[str]:
    return re.findall(r"[\w-]+", b" ".join(_IMPORT.findall(content)).decode(errors="replace"))


def _unaffected(results: Results, imported: Container[str]) -> str:
    """Name a test file that imports broken code, and got as far as its assertions all the same."""
    for case in results.tests.values():
        ran = case.outcome is Outcome.PASSED or "AssertionError" in case.output
        if ran and case.file in imported and case.id != case.file:
            return case.file
    return ""
