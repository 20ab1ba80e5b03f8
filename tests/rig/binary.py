"""The OpenCode binary, from its makers' npm packages."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.rig.folders import cache_folder

LATEST = "2.2.5"
VERSIONS = (LATEST, "2.1.2")
# Taken before any test swaps the home folder, where npm finds the user's registry settings.
USER_ENVIRONMENT = dict(os.environ)


def opencode(version: str = LATEST) -> Path:
    """The binary for this machine, fetched on first use."""
    name = "opencode.exe" if os.name == "nt" else "opencode"
    binary = cache_folder() / f"opencode-{version}" / name
    if not binary.exists():
        _fetch(version, binary)
    return binary


def _package() -> str:
    processor = "arm64" if platform.machine().lower() in {"aarch64", "arm64"} else "x64"
    musl = "-musl" if any(Path("/lib").glob("ld-musl-*")) and platform.libc_ver()[0] != "glibc" else ""
    return f"@opencode/cli-{platform.system().lower()}-{processor}{musl}"


def _fetch(version: str, binary: Path) -> None:
    npm = shutil.which("npm", path=USER_ENVIRONMENT["PATH"])
    if npm is None:
        raise RuntimeError("The tests fetch OpenCode with npm, which is not on PATH. Install Node.js.")
    binary.parent.mkdir(exist_ok=True)
    # Workers may fetch at the same time: each has its own folder, and the last step is atomic.
    with tempfile.TemporaryDirectory(prefix="fetch-", dir=cache_folder()) as staging:
        flags = ["--prefix", staging, "--cache", f"{staging}/cache", "--ignore-scripts", "--no-audit"]
        subprocess.run([npm, "install", *flags, f"{_package()}@{version}"], env=USER_ENVIRONMENT, check=True)
        if not binary.exists():
            Path(staging, "node_modules", _package(), "bin", binary.name).replace(binary)
