"""Rewrites each cmdlet that matters as sh commands: `Remove-Item -Recurse a` is `rm -r -- a`.

`<print>` and `<set>` are builtins of the analysis, which put out a list and assign a variable.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from goaltui.guard.safety.kills import selection
from goaltui.guard.safety.placeholders import DOWNLOADED, SOME, UNKNOWN, folder_of, items, join, last_name
from goaltui.guard.safety.powershell.binding import Bound, bind
from goaltui.guard.safety.powershell.members import member_commands, operators
from goaltui.guard.safety.protection import GLOB
from goaltui.guard.safety.shell_state import MAX_STATES, ShellState
from goaltui.guard.shell.syntax import Unparsable
from goaltui.guard.shell.wrappers import program_name

Commands = Iterator[Sequence[str]]
Rewrite = Callable[[Bound, ShellState], Commands]

# On Linux and macOS these names are the system's programs. Their arguments tell which is meant.
_ALSO_PROGRAMS = frozenset(
    {"rm", "rmdir", "cp", "mv", "mkdir", "ls", "cat", "tee", "kill", "ps", "sort", "sc"}
)
_MEMORY_DRIVE = re.compile(r"(?:env|variable|function|alias):", re.IGNORECASE)
_SETTINGS_DRIVE = re.compile(r"(?:hk\w+|cert|wsman|(?:[\w.]+/)?registry:):", re.IGNORECASE)
_EXCLUDES = re.compile(r"-[ci]?(?:ne|not(?:like|match|in|contains))\b", re.IGNORECASE)
_SELECTS = re.compile(r"-[ci]?(?:eq|like|match|in|contains|[gl][te])\b", re.IGNORECASE)
_MAX_PATHS = 10_000


class _Cmdlet(NamedTuple):
    positions: list[str]
    rewrite: Rewrite


_CMDLETS: dict[str, _Cmdlet] = {}


def _cmdlet(names: str, positions: str = "") -> Callable[[Rewrite], Rewrite]:
    """Registers a rewrite under a cmdlet's name and aliases, with its positional parameters."""

    def register(rewrite: Rewrite) -> Rewrite:
        _CMDLETS.update(dict.fromkeys(names.split(), _Cmdlet(positions.split(), rewrite)))
        return rewrite

    return register


def as_sh_commands(argv: Sequence[str], state: ShellState) -> Commands:
    """Yields the sh commands that have the same effect on files, and the same output."""
    name, *words = argv
    match name:
        case "<value>":
            yield ("<print>", *words)
        case "<operators>":
            yield ("<print>", operators(words))
        case "<exit>":
            yield ("exit",)
        case "<param>":
            yield from _parameters(words, state)
        case _ if name.startswith("<"):
            yield from member_commands(name.strip("<>"), words, state)
        case _ if name.startswith("{"):
            yield argv
        case _:
            yield from _command(name.lower(), words, state)


def _command(name: str, words: list[str], state: ShellState) -> Commands:
    if cmdlet := _CMDLETS.get(last_name(name) if "-" in last_name(name) else name):
        bound = bind(words, cmdlet.positions, state.stdin)
        if not (name in _ALSO_PROGRAMS and (bound.has_unknown_option or bound.extra)):
            if "whatif" not in bound:
                yield from cmdlet.rewrite(bound, state)
            return
    if "-" in name and any(word.lower() == "-whatif" for word in words):
        return
    if program_name(name) in ("curl", "wget") and "outfile" in (bound := bind(words, ["uri"], "")):
        yield from _download(bound, state)  # They are aliases in Windows PowerShell.
    else:
        yield (name, *(item for word in words for item in items(word) or [""]))


def _parameters(words: Sequence[str], state: ShellState) -> Commands:
    declared = list(zip(words[::3], words[1::3], words[2::3], strict=False))
    positions = [name for kind, name, _ in declared if kind != "switch"]
    switches = [name for kind, name, _ in declared if kind == "switch"]
    bound = bind(state.variables.get("@", ()), positions, "", switches)
    for _, name, default in declared:
        yield ("<set>", name, bound[name] or default or UNKNOWN)


def _on_files(command: str, paths: Sequence[str], *after: str) -> Commands:
    """Yields a command for those of the paths that are files. PowerShell has drives for other things too."""
    if settings := [path for path in paths if _SETTINGS_DRIVE.match(path)]:
        yield ("reg", "delete" if command.startswith("rm") else "add", *settings)
    if files := [path for path in paths if path and not _MEMORY_DRIVE.match(path)]:
        yield (*command.split(), "--", *files, *after)


def _selected(bound: Bound, paths: Sequence[str], everything: str = "") -> list[str]:
    """Narrows paths by `-Filter` and `-Include`. Without either, `everything` is joined to each folder."""
    paths = [path.replace("*.*", "*") for path in paths]  # On Windows it fits every name.
    names = [name.replace("*.*", "*") for name in bound.all("filter") or bound.all("include")]
    if len(paths) * len(names) > _MAX_PATHS:
        raise Unparsable("it has too many paths and filters")
    if names:
        folders = (path.removesuffix("*") if last_name(path) == "*" else path for path in paths)
        return [join(folder, name) for folder in folders for name in names]
    return [join(path, everything) if everything and not GLOB.search(path) else path for path in paths]


@_cmdlet("remove-item ri rm rmdir rd del erase", "path")
def _remove(bound: Bound, _: ShellState) -> Commands:
    paths = _selected(bound, [*bound.all_or_piped("path"), *bound.extra])
    yield from _on_files("rm -r" if "recurse" in bound else "rm", paths)


@_cmdlet("copy-item cpi cp copy", "path destination")
def _copy(bound: Bound, _: ShellState) -> Commands:
    yield from _on_files("cp", bound.all_or_piped("path"), (*bound.all("destination"), ".")[0])


@_cmdlet("move-item mi mv move", "path destination")
def _move(bound: Bound, _: ShellState) -> Commands:
    paths = _selected(bound, bound.all_or_piped("path"))
    yield from _on_files("mv", paths, (*bound.all("destination"), ".")[0])


@_cmdlet("rename-item rni ren rename", "path newname")
def _rename(bound: Bound, _: ShellState) -> Commands:
    name = last_name((*bound.all("newname"), SOME)[0]).replace(UNKNOWN, SOME)
    for path in bound.all_or_piped("path"):
        yield from _on_files("mv", [path], join(posixpath.dirname(path.rstrip("/")), name))


@_cmdlet("new-item ni mkdir md", "path")
def _new(bound: Bound, state: ShellState) -> Commands:
    paths = [join(path, *bound.all("name")) for path in bound.all("path") or ["."]]
    if bound["itemtype"].lower() in ("symboliclink", "junction", "hardlink"):
        yield ("ln", "--", bound["target"] or bound["value"], paths[0])
    else:
        yield from _on_files("touch", paths)
    yield ("<print>", *(join(state.directory, path) for path in paths))


@_cmdlet("set-content sc add-content ac set-item si", "path value")
@_cmdlet("clear-content clc clear-item cli set-acl unblock-file start-transcript", "path")
@_cmdlet("export-csv epcsv export-clixml", "path")
@_cmdlet("set-itemproperty sp new-itemproperty remove-itemproperty rp clear-itemproperty", "path name value")
def _write(bound: Bound, _: ShellState) -> Commands:
    yield from _on_files("touch", bound.all_or_piped("path"))


@_cmdlet("out-file tee-object tee", "filepath")
def _tee(bound: Bound, _: ShellState) -> Commands:
    yield ("tee", "--", *bound.all("filepath"), *bound.all("path"))


@_cmdlet("expand-archive compress-archive", "path destinationpath")
def _archive(bound: Bound, _: ShellState) -> Commands:
    yield from _on_files("touch", bound.all("destinationpath") or ["."])


@_cmdlet("invoke-webrequest iwr invoke-restmethod irm", "uri")
@_cmdlet("start-bitstransfer", "source destination")
def _download(bound: Bound, _: ShellState) -> Commands:
    yield from _on_files("touch", bound.all("outfile") + bound.all("destination"))
    yield ("<print>", DOWNLOADED)


@_cmdlet("set-executionpolicy", "executionpolicy scope")
def _execution_policy(bound: Bound, _: ShellState) -> Commands:
    if bound["scope"].lower() != "process":
        yield ("reg", "add", "ExecutionPolicy")


@_cmdlet("set-location sl cd chdir", "path")
def _enter(bound: Bound, _: ShellState) -> Commands:
    yield ("cd", "--", *bound.all("path"))


@_cmdlet("push-location pushd", "path")
def _push(bound: Bound, _: ShellState) -> Commands:
    yield ("pushd", "--", *bound.all("path"), ".")


@_cmdlet("set-variable sv set new-variable nv", "name value")
def _assign(bound: Bound, _: ShellState) -> Commands:
    yield ("<set>", bound["name"].lower(), bound["value"])


@_cmdlet("invoke-expression iex", "command")
def _evaluate(bound: Bound, _: ShellState) -> Commands:
    yield ("eval", bound["command"] or bound.piped)


@_cmdlet("invoke-command icm start-job sajb start-threadjob measure-command", "scriptblock")
def _run_block(bound: Bound, _: ShellState) -> Commands:
    code = bound["scriptblock"] or bound["expression"]
    yield (code, *items(bound["argumentlist"])) if code.startswith("{") else ("eval", code)


@_cmdlet("foreach-object foreach %", "process")
def _for_each(bound: Bound, state: ShellState) -> Commands:
    steps = [bound["begin"], bound["process"] or bound["parallel"] or bound["membername"], *bound.extra]
    for item in list(dict.fromkeys(bound.piped.splitlines()))[:MAX_STATES]:
        yield ("<set>", "_", item)
        for step in filter(None, [*steps, bound["end"]]):
            if step.startswith("{"):
                yield (step,)
            else:
                yield from member_commands(f".{step.lower()}", [item], state)


@_cmdlet("start-process saps start", "filepath argumentlist")
def _start(bound: Bound, _: ShellState) -> Commands:
    yield from _on_files("touch", bound.all("redirectstandardoutput") + bound.all("redirectstandarderror"))
    if "://" not in bound["filepath"]:  # An address opens in the browser.
        arguments = " ".join(items(bound["argumentlist"]))
        words = [word.strip('"') for word in re.findall(r'"[^"]*+"|\S++', arguments)]
        yield ("env", "-C", bound["workingdirectory"] or ".", bound["filepath"].lower(), *words)


@_cmdlet("get-process gps ps", "name")
def _processes(bound: Bound, _: ShellState) -> Commands:
    yield ("<print>", *(bound.all("id") or [selection(name=name) for name in bound.all("name") or ["*"]]))


@_cmdlet("get-nettcpconnection")
def _listeners(bound: Bound, _: ShellState) -> Commands:
    yield ("<print>", *(selection(port=port) for port in bound.all("localport") or [UNKNOWN]))


@_cmdlet("stop-process spps kill", "id")
def _stop(bound: Bound, _: ShellState) -> Commands:
    names = [selection(name=name) for name in bound.all("name")]
    yield ("kill", "--", *(names or bound.all("inputobject") or bound.all_or_piped("id")))


@_cmdlet("get-childitem gci ls dir", "path filter")
def _children(bound: Bound, state: ShellState) -> Commands:
    paths = bound.all("path") or (bound.piped.splitlines() if bound.piped != UNKNOWN else ["."])
    yield ("<print>", *(_full(path, state) for path in _selected(bound, paths, "*")))


@_cmdlet("get-item gi resolve-path rvpa convert-path cvpa", "path")
def _item(bound: Bound, state: ShellState) -> Commands:
    yield ("<print>", *(_full(path, state) for path in bound.all_or_piped("path")))


def _full(path: str, state: ShellState) -> str:
    return path if _MEMORY_DRIVE.match(path) or _SETTINGS_DRIVE.match(path) else join(state.directory, path)


@_cmdlet("get-location gl pwd")
def _here(_: Bound, state: ShellState) -> Commands:
    yield ("<print>", state.directory)


@_cmdlet("join-path", "path childpath")
def _join(bound: Bound, _: ShellState) -> Commands:
    below = "/".join([bound["childpath"], *bound.extra, *bound.all("additionalchildpath")]).lstrip("/")[:1000]
    yield ("<print>", *(f"{path.rstrip('/')}/{below}" for path in bound.all_or_piped("path")))


@_cmdlet("split-path", "path")
def _split(bound: Bound, _: ShellState) -> Commands:
    yield ("<print>", *map(last_name if "leaf" in bound else folder_of, bound.all_or_piped("path")))


@_cmdlet("get-content gc cat type", "path")
def _read(bound: Bound, _: ShellState) -> Commands:
    yield ("cat", "--", *(bound.all("path") or [UNKNOWN]))


@_cmdlet("write-output write echo", "inputobject")
def _echo(bound: Bound, _: ShellState) -> Commands:
    yield ("<print>", bound.values.get("inputobject", bound.piped), *bound.extra)


@_cmdlet("where-object where ?", "filterscript")
def _some(bound: Bound, _: ShellState) -> Commands:
    """Passes on some of the piped items. A test that only leaves a few out may still pass everything."""
    test = " ".join([*bound.values.values(), *(f"-{name}" for name in bound.values)])
    widens = _EXCLUDES.search(test) and not _SELECTS.search(test)
    yield ("<print>", bound.piped if widens else bound.piped.replace("*", SOME))


@_cmdlet("select-object select sort-object sort get-unique out-string", "property")
def _pass_on(bound: Bound, _: ShellState) -> Commands:
    some = any(name in bound for name in ("first", "last", "skip"))
    yield ("<print>", bound.piped.replace("*", SOME) if some else bound.piped)


@_cmdlet("new-object", "typename argumentlist")
def _construct(bound: Bound, state: ShellState) -> Commands:
    type_name = bound["typename"].lower().removeprefix("system.")
    yield from member_commands(f"{type_name}::new", bound.all("argumentlist"), state)


def _always(names: str, *commands: Sequence[str]) -> None:
    """Registers a cmdlet whose arguments make no difference."""
    _cmdlet(names)(lambda *_: iter(commands))


_always("pop-location popd", ["popd"])
_always("new-temporaryfile", ["mktemp"])
_always("get-date get-random new-guid", ["<print>", SOME])
_always("get-command gcm", ["which"])
_always("write-host write-verbose write-warning write-error out-null out-host start-sleep test-path")
