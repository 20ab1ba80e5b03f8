"""What a goal did to the project's files and to its repository."""

from dataclasses import dataclass, field

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.marks import Mark
from goaltui.guard.workspace import users_work
from goaltui.guard.workspace.history import History
from goaltui.guard.workspace.snapshots import Change, SnapshotError
from goaltui.text import plain


@dataclass(frozen=True)
class FileFacts:
    changes: list[Change] = field(default_factory=list)
    unknown: str = ""  # Why more may have changed than is listed.
    left_out: dict[str, str] = field(default_factory=dict)
    users_work: dict[str, str] = field(default_factory=dict)
    git_moves: list[str] = field(default_factory=list)


def file_facts(history: History, goal: Goal) -> FileFacts:
    if goal.started is None:
        return FileFacts()
    try:
        return _facts(history)
    except SnapshotError as error:
        return FileFacts(unknown=str(error))


def _facts(history: History) -> FileFacts:
    history.checkpoint(0)
    can_look = history.snapshots.root.is_dir()
    is_open = history.is_working or history.missed_its_stop
    present = history.observe() if is_open and can_look else None
    now = (present.tree if present else history.checkpoints[-1].tree) if history.is_working else None
    before, after = history.own_changes(now)
    changes, unknown = history.snapshots.changes(before, after), ""
    if is_open and (not present or present.tree != after):
        unknown = "What it did after its last checkpoint was not recorded."
    elif not changes and not history.marks[0].safety_copy:
        unknown = "No checkpoint differs from the first, but files that they leave out were not watched."
    return FileFacts(
        changes,
        unknown,
        history.own_changes_to_left_out(present),
        _users_work(history, present),
        [plain(move) for move in users_work.moves(history, present)],
    )


def _users_work(history: History, present: Mark | None) -> dict[str, str]:
    try:
        return users_work.disturbed(history, present)
    except SnapshotError:  # The project can't be looked at now, so the last that was seen of it must do.
        return users_work.disturbed(history, history.recorded[-1])
