"""Whether one run takes in all that another does, given how the project is laid out."""

import posixpath
import re
from dataclasses import replace
from functools import cache

from goaltui.guard.proof.runs import Run
from goaltui.guard.proof.tally import PASSED
from goaltui.guard.proof.tools import TEST_SCRIPT
from goaltui.guard.proof.trees import Tree
from goaltui.guard.workspace.disk import parents

_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "Gemfile", "Makefile")
_ALL_MEMBERS = re.compile(r"--workspaces?\b|--recursive|pnpm -r\b|\b(?:turbo|lerna|nx|workspaces foreach) ")
_MEMBER = re.compile(r"(?:-[wFp]|-pl|--workspace|--filter|--package|--projects) (?:\S*[/:])?([\w.-]+)")


class Covering:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._widened = cache(self._widen)

    def covers(self, wide: Run, narrow: Run, account: str) -> bool:
        """`account` is what else is known of the wide run: its recipe and its output."""
        if narrow.tool is TEST_SCRIPT and narrow.script.endswith(wide.tool.suffixes):
            narrow = replace(narrow, runner=wide.runner)
        elif (
            wide.tool is TEST_SCRIPT and wide.script.endswith(narrow.tool.suffixes) and PASSED.search(account)
        ):
            wide = replace(wide, runner=narrow.runner, tool=narrow.tool)
        if narrow.runner not in (wide.runner, *wide.implies) or (narrow.tests and not wide.tests):
            return False
        if wide.directory != narrow.directory:
            wide, narrow = _as_member(wide, narrow.directory), _as_member(narrow, wide.directory)
        takes_in = wide.covers(narrow) or self._widened(wide).covers(narrow)
        return takes_in and self._reaches(wide, narrow.directory, account)

    def _reaches(self, run: Run, directory: str, account: str) -> bool:
        """A run leaves out the projects in the folders below it, unless it names them or reports on them."""
        is_below = directory != run.directory and run.directory in (".", *parents(directory))
        if not (is_below and any(f"{directory}/{name}" in self._tree.files for name in _MANIFESTS)):
            return True
        account = f"{run.text} {account}"
        return posixpath.basename(directory) in account or bool(_ALL_MEMBERS.search(account))

    def _widen(self, run: Run) -> Run:
        """`pytest tests` is as wide as `pytest` if that is where all the tests are."""
        files = (path for path in self._tree.test_files(run.directory) if path.endswith(run.tool.suffixes))
        first = next(files, None)
        is_whole = first and run.takes_in(first) and all(map(run.takes_in, files))
        return replace(run, targets=frozenset()) if is_whole else run


def _as_member(run: Run, directory: str) -> Run:
    """`pnpm --filter web test` is `pnpm test` in the folder `web`."""
    for each in run.filters:
        if (member := _MEMBER.fullmatch(each)) and member[1] == posixpath.basename(directory):
            return replace(run, directory=directory, filters=run.filters - {each})
    return run
