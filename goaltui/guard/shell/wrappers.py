"""Programs that only run another program, and how to see through them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from goaltui.guard.shell.options import split_arguments


@dataclass(frozen=True)
class Wrapper:
    """Lists of options are separated by spaces."""

    valued: str = ""
    """Options that take a value, apart from those in `chdir`."""
    chdir: str = ""
    """Options that name the folder to run in."""
    inert: str = ""
    """Options with which it runs nothing."""
    operands: int = 0
    """Operands of its own that come before the command."""
    clusters: bool = True
    """Whether `-ab` is two options."""


_UV = (
    "--with -w --with-requirements --with-editable --python -p --project --package --extra --group --from "
    "--only-group --no-group --env-file --index --index-url"
)
_NPX = Wrapper("-p --package -w --workspace", chdir="--prefix")
_PNPM = Wrapper("--filter -F --package", chdir="-C --dir")
_CONDA = Wrapper("-n --name -p --prefix", chdir="--cwd")

WRAPPERS: dict[str, Wrapper] = {
    "sudo": Wrapper("-u --user -g --group -p -C -h -r -t -T -U", chdir="-D --chdir", inert="-l -v -K"),
    "doas": Wrapper("-u -C"),
    "env": Wrapper("-u --unset -P", chdir="-C --chdir"),
    "command": Wrapper(inert="-v -V"),
    "exec": Wrapper("-a"),
    "time": Wrapper("-f --format -o --output"),
    "nice": Wrapper("-n --adjustment"),
    "ionice": Wrapper("-c --class -n --classdata"),
    "stdbuf": Wrapper("-i -o -e"),
    "caffeinate": Wrapper("-t -w"),
    "arch": Wrapper("-arch -d -e", clusters=False),
    "xcrun": Wrapper("--sdk -sdk --toolchain", inert="-f --find"),
    "sandbox-exec": Wrapper("-f -n -p -D"),
    "script": Wrapper("-t -T -c", operands=1),
    "wsl": Wrapper("-d --distribution -u --user", chdir="--cd", inert="--unregister --export --import"),
    "strace": Wrapper("-e -o -p -s -E -P"),
    "xvfb-run": Wrapper("-n -s -e -f --server-args --server-num"),
    "dotenv": Wrapper("-e -f -v -c"),
    "direnv exec": Wrapper(operands=1),
    "pixi run": Wrapper("-e --environment --manifest-path"),
    "pipx run": Wrapper("--spec --python"),
    "yarn exec": Wrapper(chdir="--cwd"),
    "yarn dlx": Wrapper("-p --package"),
    "poetry run": Wrapper("-P --project", chdir="-C --directory"),
    **dict.fromkeys(["timeout", "gtimeout"], Wrapper("-s --signal -k --kill-after", operands=1)),
    **dict.fromkeys(["taskset", "chrt"], Wrapper(inert="-p", operands=1)),
    **dict.fromkeys(["uv run", "uv tool run", "uvx"], Wrapper(_UV, chdir="--directory")),
    **dict.fromkeys(["npx", "npm exec", "bunx", "bun x"], _NPX),
    **dict.fromkeys(["pnpm exec", "pnpm dlx", "pnpx"], _PNPM),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], _CONDA),
    **dict.fromkeys(["nohup", "builtin", "busybox", "unbuffer", "chronic"], Wrapper()),
    **dict.fromkeys(["setsid", "noglob", "nocorrect"], Wrapper()),
    **dict.fromkeys(["bundle exec", "pipenv run", "pdm run", "hatch run", "rye run"], Wrapper()),
    **dict.fromkeys(["cross-env", "shx", "fakeroot"], Wrapper()),
    **dict.fromkeys(["pyenv exec", "rbenv exec", "asdf exec", "composer exec"], Wrapper()),
}

_STARTS = {name.partition(" ")[0]: wrapper for name, wrapper in WRAPPERS.items()}
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")
_MAX_LAYERS = 32


@dataclass(frozen=True)
class Peeled:
    argv: tuple[str, ...]
    """The command that really runs."""
    wrappers: tuple[str, ...] = ()
    """Keys of `WRAPPERS`, outermost first."""
    directories: tuple[str, ...] = ()
    """The folders that the wrappers change to, each relative to the one before."""
    environment: tuple[str, ...] = ()
    """The `NAME=value` words that the wrappers set."""


def program_name(word: str) -> str:
    """Gives a program's plain name: `/usr/bin/git`, `git.exe` and zsh's `=git` are all `git`."""
    return word.rpartition("/")[2].removeprefix("=").removesuffix(".exe").removesuffix(".cmd")


def peel(argv: Sequence[str]) -> Peeled:
    """Takes every wrapper off the front of a command. One with no command after it stays."""
    peeled = Peeled(tuple(argv))
    while len(peeled.wrappers) < _MAX_LAYERS and (inner := _peel_one(peeled)):
        peeled = inner
    return peeled


def _peel_one(outer: Peeled) -> Peeled | None:
    if not outer.argv or (name := program_name(outer.argv[0])) not in _STARTS:
        return None
    words, directories = outer.argv[1:], outer.directories
    while True:
        wrapper = WRAPPERS.get(name) or _STARTS[name.partition(" ")[0]]
        valued = f"{wrapper.valued} {wrapper.chdir}".split()
        arguments = split_arguments(words, valued, mixed=False, clusters=wrapper.clusters)
        words = arguments.operands
        directories += tuple(arguments.values(*wrapper.chdir.split()))
        if name in WRAPPERS:
            break
        if not words or name.count(" ") == 2:
            return None
        name, words = f"{name} {words[0]}", words[1:]
    words = words[wrapper.operands :]
    start = next((index for index, word in enumerate(words) if not _VARIABLE.match(word)), None)
    if start is None or arguments.has(*wrapper.inert.split()):
        return None
    return Peeled(words[start:], (*outer.wrappers, name), directories, outer.environment + words[:start])
