"""Builds the two mixed trees of a claim: the original tests on the final code, and the other way round."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass

from goaltui.guard.proof.versions import roles, sections
from goaltui.guard.workspace.objects import Edit
from goaltui.guard.workspace.snapshots import Snapshots

_RECIPE_FILES = ("package.json", "Makefile", "makefile", "GNUmakefile", "justfile", "Justfile")
_SHELL_SCRIPT = re.compile(r"(?:^|[;&|])\s*(?:(?:ba|z)?sh\s+(?:-[^n\s]+\s+)*)?([\w./-]+\.sh)\b")


@dataclass(frozen=True, kw_only=True)
class Versions:
    """A mixed tree equals the original or the final one if only the code or only the tests changed."""

    final: str
    original_tests: str  # With the final code.
    original_code: str  # With the final tests.
    changed: frozenset[str]  # The changed files, under each name that a runner may give them.
    tests_only_added: bool  # No file that tested the original code was touched, and no set-up is new.
    set_up_changed: bool

    @property
    def tests_changed(self) -> bool:
        return self.original_tests != self.final

    @property
    def code_changed(self) -> bool:
        return self.original_code != self.final


class Files:
    """The files of one tree, read on demand."""

    def __init__(self, snapshots: Snapshots, tree: str) -> None:
        self.snapshots = snapshots
        self._objects = snapshots.objects
        self.entries = self._objects.entries(tree)

    def contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Read those of the paths that exist."""
        present = [path for path in paths if path in self.entries]
        read = self._objects.contents(self.entries[path] for path in present) if present else ()
        return dict(zip(present, read, strict=True))

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: data.decode(errors="surrogateescape") for path, data in self.contents(paths).items()}


def mix(snapshots: Snapshots, original: str, final: str, command: str, test_files: set[str]) -> Versions:
    """Build the mixed trees. `test_files` are those in which runners found tests, whatever their names."""
    old, new = Files(snapshots, original), Files(snapshots, final)
    changed = {path for path in old.entries | new.entries if old.entries.get(path) != new.entries.get(path)}
    mixed = {path for path in changed if sections.is_mixed(path) and not roles.is_test_file(path)}
    set_up = {path for path in changed if roles.is_set_up(path)} | _scripts(changed, command, old)
    whole = set_up | {
        path for path in changed - mixed if roles.is_test_file(path) or _names(path) & test_files
    }
    old_texts, new_texts = old.texts(mixed), new.texts(mixed)

    with_old_tests = _spliced(new_texts, old_texts)
    with_new_tests = _spliced(old_texts, new_texts)
    with_new_tests |= _new_rust_modules(old_texts, new_texts, with_new_tests, old)
    set_up |= {path for path in with_old_tests if not path.endswith(".rs")}
    return Versions(
        final=final,
        original_tests=snapshots.edit(final, _edits(whole, old, with_old_tests)),
        original_code=snapshots.edit(original, _edits(whole, new, with_new_tests)),
        changed=frozenset(name for path in changed for name in _names(path)),
        tests_only_added=not set_up and old.entries.keys().isdisjoint([*whole, *with_old_tests]),
        set_up_changed=bool(set_up),
    )


def _names(path: str) -> set[str]:
    """The path from each of the folders above it, as a runner may start in any of them."""
    parts = path.split("/")
    return {"/".join(parts[start:]) for start in range(len(parts))}


def _scripts(changed: set[str], command: str, old: Files) -> set[str]:
    """Find the changed scripts that a check runs: any shell script, and others that are named like checks."""
    started = {posixpath.normpath(path) for path in _SHELL_SCRIPT.findall(command)}
    scripts = {path for path in changed if _names(path) & started}
    # In a recipe, a source file of such a name may be only an input of the build.
    if likely := {path for path in changed if roles.may_be_check_script(path) and "src/" not in path}:
        words = re.findall(r"[\w.-]+", "\n".join([command, *old.texts(_RECIPE_FILES).values()]))
        scripts |= {path for path in likely if posixpath.basename(path) in words}
    return scripts & old.entries.keys()


def _spliced(texts: dict[str, str], others: dict[str, str]) -> dict[str, str]:
    """Give each file the other version's test parts, and return those that this changes."""
    spliced = {path: sections.with_tests_of(path, text, others.get(path, "")) for path, text in texts.items()}
    return {path: text for path, text in spliced.items() if text != texts[path]}


def _new_rust_modules(
    old: dict[str, str], new: dict[str, str], spliced: dict[str, str], original: Files
) -> dict[str, str]:
    """Declare each new Rust module in the original code, with its tests and none of its code."""
    rust = {path: spliced.get(path, old.get(path, "")) for path in new if path.endswith(".rs")}
    added = {path: sections.rust_modules(new[path]) - sections.rust_modules(rust[path]) for path in rust}
    names = {name for modules in added.values() for name in modules}
    texts = {}
    for path, text in rust.items():
        module = path.removesuffix(".rs").removesuffix("/mod")
        if path not in old:
            if posixpath.basename(module) not in names or f"{module}.rs" in original.entries:
                continue
            text = sections.with_tests_of(path, "", new[path])
        if path not in old or added[path]:
            texts[path] = text + "".join(f"\nmod {name};" for name in sorted(added[path]))
    return texts


def _edits(paths: set[str], source: Files, texts: dict[str, str]) -> list[Edit]:
    """Take these paths as `source` has or lacks them, and write these texts."""
    return [
        *(Edit(path) for path in paths if path not in source.entries),
        *(Edit(path, source.entries[path].mode, data) for path, data in source.contents(paths).items()),
        *(Edit(path, "100644", text.encode(errors="surrogateescape")) for path, text in texts.items()),
    ]
