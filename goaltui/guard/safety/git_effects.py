"""What git writes, and the ways in which it loses work."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from goaltui.guard.safety.placeholders import join
from goaltui.guard.safety.programs import PROGRAMS
from goaltui.guard.safety.touches import Access, Harm, RunShell, Touch, Wholesale
from goaltui.guard.shell.options import Arguments, split_arguments

UNCOMMITTED = Harm(
    "it discards uncommitted work wholesale",
    "Restore or clean the files by name, or set the changes aside with `git stash`.",
)
_RECOVERY = Harm(
    "it drops data that git could otherwise recover work from",
    "Leave it: old stashes, branches and reflogs do no harm. `git branch -d` deletes a merged branch.",
)
_REMOTE_HISTORY = Harm(
    "it rewrites or deletes history on a remote", "Add a new commit instead, or push to a new branch."
)
_TRACKED = Wholesale(tracked=True)
_FORCE = ("-f", "--force")

# A subcommand loses work if it has one word out of each group.
_LOSSES: list[tuple[str, tuple[str, ...], Harm]] = [
    ("read-tree", ("--reset", "-u"), UNCOMMITTED),
    ("checkout-index", ("-f --force", "-a --all"), UNCOMMITTED),
    ("submodule", ("deinit", "-f --force"), UNCOMMITTED),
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


def git_actions(words: Sequence[str], home: str) -> Iterator[Touch | Harm | RunShell]:
    outer = split_arguments(words, ("-C", "-c", "--git-dir", "--work-tree"), mixed=False)
    if outer.operands:
        tree = outer.values("--work-tree") or outer.values("--git-dir")
        directory = join(".", *outer.values("-C"), *tree)
        for action in _actions(outer.operands[0], outer.operands[1:], home):
            if isinstance(action, Touch):
                yield replace(action, path=join(directory, action.path))
            else:
                yield replace(action, directory=directory) if isinstance(action, RunShell) else action


def _actions(subcommand: str, words: Sequence[str], home: str) -> Iterator[Touch | Harm | RunShell]:
    arguments = split_arguments(words, _VALUED.get(subcommand, ()))
    present = {*arguments.operands[:1], *(name for name, _ in arguments.options)}
    present |= {f"{name}={value}" for name, value in arguments.options}
    dry_run = "--dry-run" in present or ("-n" in present and subcommand in ("clean", "push", "prune"))
    if dry_run or present & {"--help", "-h"}:
        return
    if program := PROGRAMS.get(f"git {subcommand}"):
        yield from program.touches(words)
    lists = present & _LISTING or (subcommand in _LISTS_WHEN_BARE and not arguments.operands)
    actions = list(_particular_actions(subcommand, words, arguments, present, home))
    discards = any(isinstance(action, Touch) and action.wholesale for action in actions)
    if subcommand in _CHANGES and not (lists or discards):
        yield Touch(Access.COMMIT, ".")
    yield from actions


def _particular_actions(
    subcommand: str, words: Sequence[str], arguments: Arguments, present: set[str], home: str
) -> Iterator[Touch | Harm | RunShell]:
    for name, groups, loss in _LOSSES:
        if name == subcommand and all(present.intersection(group.split()) for group in groups):
            yield Touch(Access.DISCARD, ".", loss=loss)
    match subcommand, *arguments.operands:
        case "push", *refs:
            if arguments.has(*_REWRITES_REMOTE) or any(ref.startswith(("+", ":")) for ref in refs):
                yield _REMOTE_HISTORY
        case "reset", *commits if arguments.has("--hard"):
            yield _discard(Wholesale(tracked=True, commit="".join(commits[:1])))
        case "switch", *_ if arguments.has(*_FORCE, "--discard-changes"):
            yield _discard(None)
        case "checkout", *_:
            yield from _checkout(words, arguments)
        case "restore", *paths if present & {"-W", "--worktree"} or not present & {"-S", "--staged"}:
            yield from _restore(paths)
        case "clean", *paths if arguments.has(*_FORCE):
            drops = Wholesale(untracked=not arguments.has("-X"), ignored=arguments.has("-x", "-X"))
            # Forced twice, it also deletes nested repositories, whose history no checkpoint holds.
            yield from _restore(paths or ["."], drops=drops if len(arguments.values(*_FORCE)) < 2 else None)
        case "config", *_:
            yield from _config(arguments, present, home)
        case "submodule", "foreach", *_:
            command = split_arguments(words[words.index("foreach") + 1 :], mixed=False).operands
            yield RunShell(" ".join(command))
        case ("worktree", "add", path, *_) | ("worktree", "move", _, path) | ("bundle", "create", path, *_):
            yield Touch(Access.WRITE, path)
        case "worktree", "remove", path:
            yield Touch(Access.DISCARD if arguments.has(*_FORCE) else Access.DELETE, path, loss=UNCOMMITTED)


def _checkout(words: Sequence[str], arguments: Arguments) -> Iterator[Touch]:
    if "--" in words and (paths := words[words.index("--") + 1 :]):
        yield from _restore(paths)
    elif arguments.has(*_FORCE) and len(arguments.operands) < 2:
        # Another branch may have files that replace untracked or ignored ones.
        yield _discard(None if set(arguments.operands) - {"HEAD"} else _TRACKED)
    elif len(arguments.operands) > 1:
        yield from _restore(arguments.operands)
    elif not arguments.has("-b", "-B", "--orphan"):
        yield from _restore(arguments.operands, Access.CHECKOUT)


def _discard(drops: Wholesale | None) -> Touch:
    return Touch(Access.DISCARD, ".", loss=UNCOMMITTED, wholesale=drops)


def _restore(
    paths: Sequence[str], access: Access = Access.RESTORE, drops: Wholesale | None = _TRACKED
) -> Iterator[Touch]:
    for path in paths:
        if path.rstrip("/") in (".", "..", "*", ":", ":/.", ":/*", ":(top)") or path.startswith((":!", ":^")):
            yield _discard(drops)
        else:
            yield Touch(access, path)


def _config(arguments: Arguments, present: set[str], home: str) -> Iterator[Touch]:
    reads = any(word == "get" or word.startswith("--get") for word in present)
    if present & _CONFIG_EDITS or (len(arguments.operands) > 1 and not reads):
        files = arguments.values("-f", "--file")
        files += [join(home, ".gitconfig")] if "--global" in present else []
        files += ["/etc/gitconfig"] if "--system" in present else []
        yield from [Touch(Access.WRITE, file) for file in files] or [Touch(Access.COMMIT, ".")]
