"""What a snapshot leaves out, and how much it takes on."""

import os
import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from goaltui.guard.workspace.path_patterns import matches

MAX_UNTRACKED_BYTES = 10 * 2**20
MAX_TRACKED_BYTES = 250 * 2**20
MAX_NEW_UNTRACKED_BYTES = 200 * 2**20  # In one snapshot.
MIN_BULK_BYTES = 32 * 2**10  # A smaller file may be source code, and is never left out as bulk.
SURE_BULK_BYTES = 2**20  # Once there is too much, all files of this size are.
MAX_PROJECT_BYTES = 10 * 2**30
MAX_PROJECT_FILES = 500_000


class Reason(StrEnum):
    IGNORED = "ignored"
    CACHE = "tool cache"
    LOG = "log"
    CREDENTIALS = "credentials"
    LARGE = "over 10 MB"
    HUGE = "over 250 MB"
    BULK = "bulk data"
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
# If git ignores one of these, a build or a package manager has made it.
BUILD_OUTPUT = (
    *("build/", "_build/", "dist/", "target/", "bin/", "obj/", "_site/", ".build/", ".direnv/"),
    *("vendor/", ".angular/", "Pods/", "bower_components/", ".yarn/", "venv/", "DerivedData/"),
    *("cmake-build-*/", "bazel-*", ".zig-cache/", "zig-out/", ".stack-work/"),
    *("coverage/", "htmlcov/", "coverage.xml", "cache/"),
    *("*.o", "*.a", "*.so", "*.dylib", "*.dll", "*.exe", "*.class", "*.pyd", "*.js.map"),
)

_LOG = re.compile(r".*\.log(\.\d+)?(\.gz)?|nohup\.out", re.IGNORECASE | re.DOTALL)
_CREDENTIALS = re.compile(
    r"""\.env(?!.*\.(example|sample|template|dist)$)(\..*)? | .*\.(env|pem|key|p12|pfx|jks|keystore)
    | id_(rsa|dsa|ecdsa|ed25519)(_[^.]*)? | \.(envrc|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)
    | \.?(credentials|secrets)\.(json|toml|ya?ml) | credentials | .*\.tfstate(\.backup)?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def reason_by_name(path: str) -> Reason | None:
    """Say why an untracked file of this name is left out, if it is."""
    name = path.rpartition("/")[2]
    if _CREDENTIALS.fullmatch(name):
        return Reason.CREDENTIALS
    return Reason.LOG if _LOG.fullmatch(name) else None


def reason_for_ignored(path: str) -> Reason:
    """Say why git skipped a path. A folder's path ends in a slash."""
    if matches(path, CACHES):
        return Reason.CACHE
    return reason_by_name(path) or Reason.IGNORED


def ignore_patterns(root: Path, globs: Iterable[str], own_folders: Iterable[Path]) -> tuple[str, ...]:
    """Turn globs as people type them into gitignore patterns, and add our own folders in the project."""
    patterns = []
    for typed in filter(None, map(str.strip, globs)):
        glob = re.sub(rf"^(\.|{re.escape(root.as_posix())})/", "/", typed.replace(os.sep, "/"))
        patterns.append("\\" + glob if glob.startswith("#") else glob)
    inside = [folder.relative_to(root).as_posix() for folder in own_folders if root in folder.parents]
    return (*patterns, *("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", folder) for folder in inside))
