"""What git writes, and the ways in which it loses work."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from goaltui.guard.safety.placeholders import join
from goaltui.guard.safety.programs import PROGRAMS
from goaltui.guard.safety.touches import Access, Denied, RunShell, Touch
from goaltui.guard.shell.options import Arguments, split_arguments

_UNCOMMITTED = "it discards uncommitted work wholesale; restore named files, or use `git stash`"
_RECOVERY = "it drops data that git could otherwise recover work from"
_FORCE = ("-f", "--force")

# A subcommand loses work if it has one word out of each group.
_LOSSES: list[tuple[str, tuple[str, ...], str]] = [
    ("reset", ("--hard",), _UNCOMMITTED),
    ("switch", ("-f --force --discard-changes",), _UNCOMMITTED),
    ("read-tree", ("--reset", "-u"), _UNCOMMITTED),
    ("checkout-index", ("-f --force", "-a --all"), _UNCOMMITTED),
    ("submodule", ("deinit", "-f --force"), _UNCOMMITTED),
    ("stash", ("drop clear",), _RECOVERY),
    ("branch", ("-D",), _RECOVERY),
    ("branch", ("-d --delete", "-f --force"), _RECOVERY),
    ("reflog", ("expire delete drop",), _RECOVERY),
    ("update-ref", ("-d",), _RECOVERY),
    ("gc", ("--prune=now --prune=all",), _RECOVERY),
    ("prune", (), _RECOVERY),
    ("filter-branch", (), _RECOVERY),
    ("filter-repo", (), _RECOVERY),
]
_REWRITES_REMOTE = (*_FORCE, "--force-with-lease", "-d", "--delete", "--mirror", "--prune")

# Subcommands that change the repository, and the words with which they only list things.
_CHANGES = frozenset(
    "add am apply checkout cherry-pick clean commit fetch gc merge pull rebase reset restore revert "  # noqa: SIM905
    "stash switch mv rm branch tag remote submodule worktree".split()
)
_LISTS_WHEN_BARE = frozenset({"branch", "tag", "remote", "submodule"})
_LISTING = frozenset(
    {"list", "show", "status", "get-url", "-l", "--list", "--contains", "--merged", "--check"}
)
_CONFIG_EDITS = frozenset({"set", "unset", "--unset", "--unset-all", "--remove-section", "-e", "--edit"})
_VALUED = {
    "checkout": ("-b", "-B", "--orphan"),
    "switch": ("-c", "-C"),
    "restore": ("-s", "--source"),
    "clean": ("-e", "--exclude"),
    "stash": ("-m", "--message"),
    "commit": ("-m", "--message", "-F"),
    "push": ("-o", "--push-option"),
    "worktree": ("-b", "-B", "--reason"),
    "config": ("-f", "--file", "--type"),
}


def git_actions(words: Sequence[str], home: str) -> Iterator[Touch | RunShell]:
    outer = split_arguments(words, ("-C", "-c", "--git-dir", "--work-tree"), mixed=False)
    if outer.operands:
        directory = join(
            ".", *outer.values("-C"), *(outer.values("--work-tree") or outer.values("--git-dir"))
        )
        for action in _actions(outer.operands[0], outer.operands[1:], home):
            if isinstance(action, Touch):
                yield replace(action, path=join(directory, action.path))
            else:
                yield replace(action, directory=directory)


def _actions(subcommand: str, words: Sequence[str], home: str) -> Iterator[Touch | RunShell]:
    arguments = split_arguments(words, _VALUED.get(subcommand, ()))
    present = {*arguments.operands[:1], *(name for name, _ in arguments.options)}
    present |= {f"{name}={value}" for name, value in arguments.options}
    if present & {"--dry-run", "--help", "-h"} or (
        "-n" in present and subcommand in ("clean", "push", "prune")
    ):
        return
    if program := PROGRAMS.get(f"git {subcommand}"):
        yield from program.touches(words)
    lists = present & _LISTING or (subcommand in _LISTS_WHEN_BARE and not arguments.operands)
    if subcommand in _CHANGES and not lists:
        yield Touch(Access.COMMIT, ".")
    for name, groups, loss in _LOSSES:
        if name == subcommand and all(present.intersection(group.split()) for group in groups):
            yield Touch(Access.DISCARD, ".", loss=loss)
    match subcommand, *arguments.operands:
        case "push", *refs:
            if arguments.has(*_REWRITES_REMOTE) or any(ref.startswith(("+", ":")) for ref in refs):
                raise Denied("it rewrites or deletes history on a remote")
        case "checkout", *_:
            yield from _checkout(words, arguments)
        case "restore", *paths if present & {"-W", "--worktree"} or not present & {"-S", "--staged"}:
            yield from _restore(paths)
        case "clean", *paths if arguments.has(*_FORCE):
            yield from _restore(paths or ["."])
        case "config", *_:
            yield from _config(arguments, present, home)
        case "submodule", "foreach", *_:
            command = split_arguments(words[words.index("foreach") + 1 :], mixed=False).operands
            yield RunShell(" ".join(command))
        case ("worktree", "add", path, *_) | ("worktree", "move", _, path) | ("bundle", "create", path, *_):
            yield Touch(Access.WRITE, path)
        case "worktree", "remove", path:
            yield Touch(Access.DISCARD if arguments.has(*_FORCE) else Access.DELETE, path, loss=_UNCOMMITTED)


def _checkout(words: Sequence[str], arguments: Arguments) -> Iterator[Touch]:
    if "--" in words and (paths := words[words.index("--") + 1 :]):
        yield from _restore(paths)
    elif arguments.has(*_FORCE) and len(arguments.operands) < 2:
        yield Touch(Access.DISCARD, ".", loss=_UNCOMMITTED)
    elif len(arguments.operands) > 1:
        yield from _restore(arguments.operands)
    elif not arguments.has("-b", "-B", "--orphan"):
        yield from _restore(arguments.operands, Access.CHECKOUT)


def _restore(paths: Sequence[str], access: Access = Access.RESTORE) -> Iterator[Touch]:
    for path in paths:
        if path.rstrip("/") in (".", "..", "*", ":", ":/.", ":/*", ":(top)") or path.startswith((":!", ":^")):
            yield Touch(Access.DISCARD, ".", loss=_UNCOMMITTED)
        else:
            yield Touch(access, path)


def _config(arguments: Arguments, present: set[str], home: str) -> Iterator[Touch]:
    reads = any(word == "get" or word.startswith("--get") for word in present)
    if present & _CONFIG_EDITS or (len(arguments.operands) > 1 and not reads):
        files = arguments.values("-f", "--file")
        files += [join(home, ".gitconfig")] * ("--global" in present) + ["/etc/gitconfig"] * (
            "--system" in present
        )
        yield from [Touch(Access.WRITE, file) for file in files] or [Touch(Access.COMMIT, ".")]
