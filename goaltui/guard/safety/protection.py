"""Whether a change reaches a `--protect` path."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path

from goaltui.guard.safety.real_paths import RealPath, fold_case
from goaltui.guard.shell.scanner import StepBudget
from goaltui.guard.workspace.path_patterns import matches

GLOB = re.compile(r"[*?\[]")
_MAX_FILES = 2000  # Past this, the integrity gate is what notices a change.
# Protecting `package.json` must not make `node_modules` undeletable.
_GENERATED = frozenset({".git", ".next", ".tox", ".venv", "venv", "build", "dist", "node_modules", "target"})


def protected_path(
    project: RealPath, names: RealPath, patterns: Sequence[str], budget: StepBudget, *, recursive: bool
) -> str | None:
    """Finds a protected path that the target matches or, if `recursive`, contains. It may hold globs."""
    target = "/".join(names)
    budget.spend(len(patterns) * (1 + len(names) // 4))
    if matches(target, patterns):
        return target
    plain = tuple(takewhile(lambda name: not GLOB.search(name), names))
    if plain == names and not recursive:
        return None
    for path in islice(_files(Path(*project), plain, budget), _MAX_FILES):
        reached = (recursive or path.count("/") + 1 == len(names)) and matches(path, [f"/{target}"])
        if reached and matches(path, patterns):
            return path
    return None


def _files(project: Path, start: RealPath, budget: StepBudget) -> Iterator[str]:
    if _GENERATED.intersection(start):
        return
    for folder, subfolders, files in os.walk(project.joinpath(*start)):
        budget.spend(5 + min(len(files), _MAX_FILES) * 4)
        subfolders[:] = [name for name in subfolders if name not in _GENERATED]
        prefix = Path(folder).relative_to(project).parts
        for name in files:
            yield fold_case("/".join((*prefix, name)))
