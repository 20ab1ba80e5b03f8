"""What a snapshot leaves out, and how much it takes on."""

import fnmatch
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from goaltui.guard.workspace.git import Git, join_paths, split_paths

MAX_UNTRACKED_BYTES = 10 * 2**20
MAX_TRACKED_BYTES = 250 * 2**20
MAX_PROJECT_BYTES = 10 * 2**30
MAX_PROJECT_FILES = 500_000


class Reason(StrEnum):
    IGNORED = "ignored"
    CACHE = "tool cache"
    LOG = "log"
    CREDENTIALS = "credentials"
    LARGE = "over 10 MB"
    HUGE = "over 250 MB"
    UNREADABLE = "unreadable"
    SPECIAL = "not a regular file"


SCRATCH_FILE = ".goaltui-restore.tmp"

# In gitignore syntax, so that git does not even enter these folders.
CACHES = (
    *("__pycache__/", "*.pyc", ".venv/", ".tox/", ".nox/", ".eggs/", "*.egg-info/", ".ipynb_checkpoints/"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage", ".coverage.*"),
    *("node_modules/", ".pnpm-store/", ".next/", ".nuxt/", ".svelte-kit/", ".turbo/", ".parcel-cache/"),
    *(".nyc_output/", ".eslintcache", "*.tsbuildinfo", ".gradle/", ".terraform/", ".dart_tool/", ".cache/"),
    *(".hg/", ".svn/", ".jj/", ".[gG][iI][tT]", ".DS_Store", "Thumbs.db", ".*.swp", SCRATCH_FILE),
)
# A folder that holds one of these is a virtual environment or a cache, whatever its name.
CACHE_MARKERS = ("/pyvenv.cfg", "/CACHEDIR.TAG", "/conda-meta/history")

_LOG = re.compile(r".*\.log(\.\d+)?(\.gz)?|nohup\.out", re.IGNORECASE | re.DOTALL)
_CREDENTIALS = re.compile(
    r"""\.env(?!.*\.(example|sample|template|dist)$)(\..*)? | .*\.(env|pem|key|p12|pfx|jks|keystore)
    | id_(rsa|dsa|ecdsa|ed25519)(_[^.]*)? | \.(envrc|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)
    | \.?(credentials|secrets)\.(json|toml|ya?ml) | credentials | .*\.tfstate(\.backup)?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def reason_by_name(path: str) -> Reason | None:
    """Why an untracked file of this name is left out, if it is."""
    name = path.rpartition("/")[2]
    if _CREDENTIALS.fullmatch(name):
        return Reason.CREDENTIALS
    return Reason.LOG if _LOG.fullmatch(name) else None


def reason_for_ignored(path: str) -> Reason:
    """The best name for a path that git skipped. A folder's path ends in a slash."""
    name = re.sub(r"(?s).*/(?=.)", "", path)
    if any(fnmatch.fnmatchcase(name, pattern) for pattern in CACHES):
        return Reason.CACHE
    return reason_by_name(path) or Reason.IGNORED


def ignore_patterns(root: Path, globs: Iterable[str], own_folders: Iterable[Path]) -> tuple[str, ...]:
    """Globs as people type them, in gitignore syntax, and our own folders if they lie in the project."""
    patterns = []
    for typed in filter(None, map(str.strip, globs)):
        glob = re.sub(rf"^(\.|{re.escape(root.as_posix())})/", "/", typed.replace(os.sep, "/"))
        patterns.append("\\" + glob if glob.startswith("#") else glob)
    inside = [folder.relative_to(root).as_posix() for folder in own_folders if root in folder.parents]
    return (*patterns, *("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", folder) for folder in inside))


def matching(
    repository: Path, paths: Iterable[str], patterns: Sequence[str], ignore_files: Mapping[str, bytes]
) -> set[str]:
    """The paths that git would ignore, given only these patterns and these `.gitignore` files."""
    questions = join_paths(f"./{path}" for path in paths)  # The prefix keeps a leading colon plain.
    if not questions:
        return set()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rules = dict(ignore_files)
        rules[".gitignore"] = rules.get(".gitignore", b"") + os.fsencode("\n".join(["", *patterns, ""]))
        for path, content in rules.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        arguments = ("check-ignore", "--no-index", "--stdin", "-z")
        with Git.own(repository, folder).answers(*arguments, questions=questions, ok=(0, 1)) as output:
            return {path.removeprefix("./") for path in split_paths(output.read())}
