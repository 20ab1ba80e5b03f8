"""What a goal changed, by checkpoint and by file, and the way back to any checkpoint."""

from functools import lru_cache, partial

from textual.app import ComposeResult
from textual.containers import Container

from goaltui.dashboard.diff import changes
from goaltui.dashboard.state.board import Board
from goaltui.dashboard.widgets import keys, patch, styles, summary
from goaltui.dashboard.widgets.dialogs import Confirm
from goaltui.dashboard.widgets.feedback import spawn, tell
from goaltui.dashboard.widgets.lines import Page
from goaltui.dashboard.widgets.picker import Item, Picker
from goaltui.dashboard.widgets.view import View
from goaltui.guard.model.goal import Goal
from goaltui.guard.operations.checkpoint_history import history_of, snapshots_of
from goaltui.guard.operations.restoring import preview_restore, restore_checkpoint
from goaltui.guard.store.store import Store
from goaltui.guard.workspace.snapshots import Change
from goaltui.text import counted

ALL = -1
PATCH_BYTES = 300_000


class Diff(View):
    AUTO_FOCUS = "#files"
    BINDINGS = [*keys.DIFF]

    def __init__(self, board: Board, goal: Goal, checkpoint: int = ALL) -> None:
        super().__init__(board, goal.workspace.root)
        self.goal = goal
        self.checkpoints = Picker[int](name="checkpoints")
        self.checkpoints.cursor = checkpoint
        self.files = Picker[str](name="files")
        self.patch = Page(lambda width: self._patch_rows(width), name="patch")
        self._numbers: list[int] = []
        self._choice: tuple[int | None, list[int]] | None = None
        self._trees: tuple[str, str] | None = None
        self._path: str | None = None
        self._show_patch([], "")

    def body(self) -> ComposeResult:
        with Container(id="diff"):
            yield Container(self.checkpoints, self.files, id="lists")
            yield self.patch

    def catch_up(self) -> None:
        spawn(self, self._list_checkpoints, group="checkpoints")

    async def _list_checkpoints(self) -> None:
        goal = self.goal
        known = await self.board.read(lambda store: store.checkpoints.of(goal.id))
        self._numbers = [each.number for each in known]
        rows = [Item(one.number, partial(changes.checkpoint_row, one, self.board.now)) for one in known[::-1]]
        self.checkpoints.show([Item(ALL, lambda width: [styles.line(("All changes", styles.BOLD))]), *rows])
        self.checkpoints.set_title(f"Checkpoints: {summary.title(self.goal)}")
        if known and (choice := (self.checkpoints.cursor, self._numbers)) != self._choice:
            self._choice = choice
            spawn(self, partial(self._list_files, self.checkpoints.cursor), group="files")
        elif self._trees and self.files.cursor != self._path:
            spawn(self, partial(self._read_patch, self._trees, self.files.cursor), group="patch")
            self._path = self.files.cursor

    async def _list_files(self, number: int | None) -> None:
        def compare(store: Store) -> tuple[tuple[str, str], list[Change]]:
            history = history_of(store, store.goals.get(self.goal.id) or self.goal)
            known = history.checkpoints
            steps = zip([known[0], *known], known, strict=False)
            step = next(((old.tree, new.tree) for old, new in steps if new.number == number), None)
            trees = step or history.own_changes(since=known[0].number)
            return trees, history.snapshots.changes(*trees)

        trees, found = await self.board.read_slowly(compare)
        self._trees = trees
        nothing = "The files as the goal found them." if self.checkpoints.cursor == 0 else "No file changed."
        self.files.placeholder = lambda width: styles.wrapped(nothing, width, styles.MUTED)
        self.files.show([Item(change.path, partial(summary.file_row, change)) for change in found])
        totals = f"+{sum(change.added for change in found)} -{sum(change.removed for change in found)}"
        self.files.set_title(counted(len(found), "file"), totals if found else "")
        self._path = self.files.cursor
        spawn(self, partial(self._read_patch, trees, self._path), group="patch")

    async def _read_patch(self, trees: tuple[str, str], path: str | None) -> None:
        def read(store: Store) -> list[patch.PatchLine]:
            if path is None:
                return []
            text = snapshots_of(store, self.goal).diff(*trees, [path], PATCH_BYTES)
            if len(text.encode()) >= PATCH_BYTES:
                text += f"\nThe patch is cut here. goaltui diff {self.goal.id} prints all of it."
            return patch.parse(text, path)

        self._show_patch(await self.board.read_slowly(read), path or "")
        self.patch.go_to(0)
        self.sync()

    def _show_patch(self, lines: list[patch.PatchLine], path: str) -> None:
        self._patch_rows = lru_cache(maxsize=1)(partial(patch.rows, lines))
        self.patch.set_title(path)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "restore" or bool(self._numbers)

    def on_picker_opened(self) -> None:
        self.focus_next()

    def action_file(self, by: int) -> None:
        self.files.action_step(by)

    def action_restore(self) -> None:
        """Restores the chosen checkpoint after a preview. "All changes" stands for the goal's start."""
        number = max(self.checkpoints.cursor or 0, self._numbers[0])
        board, goal = self.board, self.goal

        async def restore() -> None:
            restored = await board.act_slowly(partial(restore_checkpoint, goal=goal, number=number))
            tally = changes.tally(restored.done)
            tell(self, f"Restored checkpoint {number}: {tally}. Restoring {restored.undo} undoes this.")

        async def preview() -> None:
            plan = await board.act_slowly(partial(preview_restore, goal=goal, number=number))
            if not plan.is_empty:
                body = partial(changes.preview, plan, goal.workspace.root)
                then = partial(spawn, self.app, restore)
                self.app.push_screen(Confirm(f"Restore checkpoint {number}?", body, "Restore", then))
            else:
                tell(self, f"There is nothing to restore from checkpoint {number}: {changes.tally(plan)}.")

        spawn(self, preview, group="preview")
