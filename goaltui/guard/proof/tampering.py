"""Compares the tests of the goal's start with those of now. A test may move or be renamed, and may grow."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from goaltui.guard.proof.idioms import count_assertions, essence, is_test_file, supports_tests
from goaltui.guard.proof.scaffold import gained_influence, imports_changed, lost_lines
from goaltui.guard.proof.suites import Case, Suite
from goaltui.guard.proof.trees import Tree, Trees
from goaltui.guard.workspace.disk import parents

_TEST_FOLDER = re.compile(r"(?i)(?:^|[/.])_*(?:tests?|specs?)_*/")
_PASSED_OVER = re.compile(r"(?:^|/)(?:\.[^/]*|_(?!_tests__)[^/]*|testdata|build|dist|venv)/|IT\.\w+$|\.cy\.")
_CLOSES = re.compile(r"[])};, ]++|end")
_OPENS = re.compile(r"(?:[:{]|\bdo)$")
_DATA = re.compile(r"^[][{}()\"']|,$|^@(?:Csv|Value)Source")
_MAX_LOOKALIKES = 50
_ALIKE = 0.7


@dataclass(frozen=True)
class Finding:
    path: str
    what: str
    fails: bool = True  # Otherwise it only keeps the goal from being verified.

    def __str__(self) -> str:
        return f"{self.path}: {self.what}"


def changed_tests(trees: Trees, by_products: set[str]) -> Iterator[Finding]:
    changes = [change for change in trees.changes if change.path not in by_products]
    paths = [change.path for change in changes if is_test_file(change.path) or change.path.endswith(".rs")]
    old, new = _suites(trees.start, paths), _suites(trees.now, paths)
    pairs = _pair(*([case for suite in suites.values() for case in suite.cases] for suites in (old, new)))
    moved = {trees.now.files[change.path].blob: change.path for change in changes if change.kind == "added"}
    for path, suite in old.items():
        for case in suite.cases:
            yield from _compare_cases(case, pairs.get(case), new)
        homes = {path, *(pairs[case].path for case in suite.cases if case in pairs)}
        homes.add(moved.get(trees.start.files[path].blob, path))
        yield from _compare_suites(suite, [new[home] for home in sorted(homes) if home in new])
    for change in changes:
        if supports_tests(change.path) and change.path not in paths:
            before = trees.start.files.get(change.path)
            if before and before.blob not in moved and (change.removed or not change.added):
                yield Finding(change.path, f"was {change.kind}", fails=False)


def _suites(tree: Tree, paths: Iterable[str]) -> dict[str, Suite]:
    texts = tree.texts(paths)
    return {path: Suite(path, text) for path, text in texts.items() if is_test_file(path) or "test" in text}


def _pair(old: list[Case], new: list[Case]) -> dict[Case, Case]:
    """Finds what became of each old test, by the surest sign first."""
    signs: list[Callable[[Case], Hashable]] = [
        lambda case: (case.path, case.name, case.essence),
        lambda case: (case.path, case.name),
        lambda case: (case.name, case.essence),
        lambda case: case.essence,
        lambda case: case.name,
    ]
    pairs: dict[Case, Case] = {}
    free = dict.fromkeys(new)
    for sign in signs:
        waiting = defaultdict(list)
        for case in free:
            waiting[sign(case)].append(case)
        for case in old:
            if case not in pairs and (found := waiting[sign(case)]):
                pairs[case] = found.pop(0)
                del free[pairs[case]]
    for case in islice((case for case in old if case not in pairs), _MAX_LOOKALIKES):
        neighbours = islice((other for other in free if other.path == case.path), _MAX_LOOKALIKES)
        if twin := next((other for other in neighbours if _alike(case, other)), None):
            pairs[case] = twin
            del free[twin]
    return pairs


def _alike(old: Case, new: Case) -> bool:
    before, after = (re.findall(r"\w+", " ".join(case.lines[1:]))[:300] for case in (old, new))
    return SequenceMatcher(None, before, after).ratio() >= _ALIKE


def _compare_cases(old: Case, new: Case | None, suites: dict[str, Suite]) -> Iterator[Finding]:
    if new is None:
        yield Finding(old.path, f"{old.name} was deleted")
    elif new.skips > old.skips:
        yield Finding(new.path, f"{old.name} is skipped")
    elif new.assertions < old.assertions:
        # New lines may call a helper that asserts in their place.
        delegates = not set(new.lines[1:]) <= set(old.lines) and count_assertions(suites[new.path].scaffold)
        lost = f"{old.name} lost {old.assertions - new.assertions} of its assertions"
        yield Finding(new.path, lost, fails=not delegates)
    elif new.essence != old.essence and not _only_grew(old, new):
        yield Finding(new.path, f"{old.name} was changed", fails=False)
    elif _may_be_overlooked(old.path, new.path):
        yield Finding(new.path, f"{old.name} was moved away from the other tests", fails=False)


def _may_be_overlooked(old: str, new: str) -> bool:
    """Whether a runner that found the old file might not look where the new one is."""
    if _PASSED_OVER.search(new) and not _PASSED_OVER.search(old):
        return True
    return parents(old)[:1] != parents(new)[:1] and not _TEST_FOLDER.search(new)


def _only_grew(old: Case, new: Case) -> bool:
    """It gained rows of data, assertions, or steps after its last old line."""
    if old.opening != new.opening:
        return False
    before, after = old.attributes + old.lines[1:], new.attributes + new.lines[1:]
    waiting = [essence([line]) for line in before if not _CLOSES.fullmatch(line)][::-1]
    for line in after:
        if waiting[-1:] == [essence([line])]:
            waiting.pop()
        elif waiting and not (_DATA.search(line) or (count_assertions([line]) and not _OPENS.search(line))):
            return False
    return not waiting


def _compare_suites(old: Suite, homes: list[Suite]) -> Iterator[Finding]:
    """What lies outside the tests themselves. `homes` are the files that now hold them."""
    if not homes:
        if not old.cases and old.is_all_tests:
            yield Finding(old.path, "was deleted")
    elif skipping := next((home for home in homes if home.skips_all > old.skips_all), None):
        if old.cases or old.is_all_tests:
            yield Finding(skipping.path, "now skips tests, or stops before them")
    elif old.is_all_tests and sum(count_assertions(home.scaffold) for home in homes) < count_assertions(
        old.scaffold
    ):
        yield Finding(old.path, "lost assertions")
    elif old.is_all_tests and imports_changed(old, homes):
        yield Finding(old.path, "its imports were changed", fails=False)
    elif gained_influence(old, homes) or (old.is_all_tests and lost_lines(old, homes)):
        yield Finding(old.path, "the code around its tests was changed", fails=False)
