"""Builds small projects on disk, and stored goals in them. The `builder` fixture gives a `Builder`."""

import os
import shutil
import stat
import subprocess
import time
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, datetime

from goaltui.guard.control import Control
from goaltui.guard.engine.actions import Complete
from goaltui.guard.engine.events import Examined, FilesConfirmed, FilesSeen, Prepared
from goaltui.guard.model.checks import Facts
from goaltui.guard.model.goal import Goal, Status, Workspace
from goaltui.guard.model.journal import Decision
from goaltui.guard.model.proof import Accepted, Examination, Gate, GateName, GateState
from goaltui.guard.model.request import Request
from goaltui.guard.model.states import InTurn, Loop
from goaltui.guard.operations.checkpoint_history import snapshots_of
from goaltui.guard.store.hosts import GuardRecord
from goaltui.guard.workspace.disk import REST_NANOSECONDS

NOW = datetime(2027, 3, 9, 7, 2, tzinfo=UTC).timestamp()
ODD_NAMES = [
    "with space",
    "-dash",
    ":(top)magic",
    "star*[a]?",
    'quo"te',
    "back\\slash",
    "new\nline",
    "tab\tbed",
    "日本語/é.txt",
    "? mark",
    "trailing ",
    "latin-\udce9",  # Bytes that are not UTF-8.
]


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.run(["git", *options, *arguments], cwd=folder, check=True, capture_output=True).stdout


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def commit(folder, files=None):
    folder.mkdir(exist_ok=True)
    write(folder, files or {})
    git(folder, "init")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "--allow-empty", "-m", "Work")


def make_large(file, size=10 * 2**20 + 1):
    with file.open("ab") as stream:
        stream.truncate(size)


def let_files_rest():
    time.sleep(REST_NANOSECONDS / 1e9 + 0.05)


def picture(folder):
    """Every file, those in `.git` included, with its kind and bytes."""
    files = {}
    for file in folder.rglob("*"):
        path = file.relative_to(folder).as_posix()
        if file.is_symlink():
            files[path] = ("link", os.fsencode(file.readlink()))
        elif file.is_file():
            files[path] = ("executable" if file.stat().st_mode & stat.S_IXUSR else "file", file.read_bytes())
    return files


def stored(snapshots, tree):
    """The content of every file in a stored tree."""
    entries = snapshots.objects.entries(tree)
    return dict(zip(entries, snapshots.objects.contents(entries.values()), strict=True))


def reasons(left_out):
    return {each.path: each.reason for each in left_out}


def scramble(folder, random):
    """Make one random change among few names, so that files, folders and links often swap."""
    file = folder.joinpath(*random.choices("abc", k=random.randint(1, 3)))
    for parent in reversed(file.relative_to(folder).parents[:-1]):
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            (folder / parent).unlink()
    action = random.choice(["write", "write", "write", "delete", "link", "chmod"])
    if file.is_symlink() or (file.is_file() and action in ("delete", "link")):
        file.unlink()
    elif file.is_dir():
        shutil.rmtree(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    if action == "link":
        file.symlink_to(random.choice("abc"))
    elif action != "delete":
        file.write_text(random.choice("xyz"))
        file.chmod(0o755 if action == "chmod" else 0o644)


def altered(goal, **values):
    """The goal with these fields changed, whichever of its parts has them."""
    for given, value in values.items():
        name = {"work": "running", "tree": "latest"}.get(given, given)
        parts = {each.name: getattr(goal, each.name) for each in fields(goal)}
        if name not in parts:
            owners = [key for key, part in parts.items() if is_dataclass(part) and name in vars(part)]
            owner = "budget" if "budget" in owners else owners[0]
            name, value = owner, replace(parts[owner], **{name: value})
        goal = replace(goal, **{name: value})
    return goal


def invented_goal(
    goal_id, objective, project, status=Status.ACTIVE, created=NOW - 3600, label=None, **values
):
    """A goal in a state that a test dictates, where `Builder` would take many steps to reach it."""
    queued = status is Status.QUEUED
    goal = Goal(
        id=goal_id,
        session="" if queued else f"ses_{goal_id}",
        workspace=Workspace(str(project), str(project), str(project)),
        objective=objective,
        status=status,
        created=created,
        changed=created,
        started=None if queued else created,
        loop=Loop(state=InTurn(started=created, free=False)) if status is Status.ACTIVE else Loop(),
        claim=label and Accepted(None, label, values.get("reason", "")),
    )
    return altered(goal, **values)


def beat(store, time=NOW - 2, **fields):
    store.hosts.beat(replace(GuardRecord("host", os.getpid(), True, "2.2.5", "/bin/bash", time), **fields))


def log(store, goal_id, time, kind, reason, signals=None):
    session = f"ses_{goal_id}"
    store.log.append(
        Decision(time=time, goal=goal_id, session=session, kind=kind, reason=reason, signals=signals)
    )


class _SideBySide(Control):
    """Starts goals beside each other in one folder, as resuming them can."""

    def _place(self, goal, *, queued):
        return super()._place(goal, queued=queued) if queued or goal.worktree or goal.origin.after else None


class Builder:
    """Stores goals in one project, by way of the real engine, on a clock that the test moves."""

    def __init__(self, store, project):
        self.store, self.project, self.now = store, project, time.time()
        self.control = _SideBySide(store, clock=lambda: self.now)

    def start(self, objective="Fix the tests", **request):
        session = f"ses_{len(self.store.goals.ids())}_Ab"
        goal = self.control.start(Request(objective=objective, **request), str(self.project), session).goal
        return self.apply(goal, Prepared(session, {}, self._tree(goal)))

    def apply(self, goal, *events):
        for event in events:
            goal = self.control.apply(goal.id, event).goal
        return goal

    def write(self, goal, **files):
        for name, content in files.items():
            (self.project / name).write_text(content)
        return self.apply(goal, FilesSeen(self._tree(goal), "end of a turn"))

    def complete(self, goal, evidence="pytest passes all 12 tests"):
        goal = self.apply(goal, Complete(evidence))
        gates = tuple(Gate(name, GateState.PASS) for name in GateName if name is not GateName.REVIEW)
        examination = Examination(
            tree=goal.files.latest,
            gates=gates,
            facts=Facts(checks=("pytest",), witnesses=1, originals_passing=11),
        )
        return self.apply(
            goal,
            Examined(goal.claim.number, examination),
            FilesConfirmed(goal.claim.number, examination.tree),
        )

    def guard(self, pid=None, age=0, shell="/bin/bash"):
        self.store.hosts.beat(
            GuardRecord("host", pid or os.getpid(), True, "2.2.5", shell, time.time() - age)
        )

    def files(self):
        return {file.name: file.read_text() for file in self.project.iterdir() if file.is_file()}

    def _tree(self, goal):
        snapshots = snapshots_of(self.store, goal)
        tree = snapshots.take()
        snapshots.keep(goal.id, tree)
        return tree
