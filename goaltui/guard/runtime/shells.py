"""Sees the model's shells into the sandbox, and deals with what they met there and what they changed."""

import asyncio
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from goaltui.guard.engine.events import Noted, SandboxFailed
from goaltui.guard.execution import blocked
from goaltui.guard.execution.linux import CANNOT_RUN
from goaltui.guard.execution.processes import Execution
from goaltui.guard.execution.sandbox import probe
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.runtime import checkpointer
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import Place, ToolResult
from goaltui.guard.runtime.sandboxes import git_folder
from goaltui.guard.workspace.closed_files import ClosedFiles
from goaltui.guard.workspace.rules import ignore_patterns
from goaltui.text import one_line, some_of

_OPENCODE_CONFIG = (".opencode", "opencode.json", "opencode.jsonc")
_MOST_NAMED = 10


@dataclass
class _Watch:
    """What the guard knows of one goal's shells, until the goal stops."""

    execution: Execution  # As the latest shell was started.
    closed: list[ClosedFiles] = field(default_factory=list)
    protect: tuple[str, ...] = ()  # The patterns that `closed` was made for.
    launched: set[str] = field(default_factory=set)  # The sessions that have been given a launcher.
    running: set[str] = field(default_factory=set)
    user_messages: tuple[str, ...] = ()  # Those that had come when the closed files were last remembered.
    untold: str = ""  # What was put back, for the model's next result.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_untouched(self, goal: Goal) -> bool:
        """Whether nothing is new among the closed files. This spares most shells two trips to a thread."""
        is_current = bool(self.closed) and self.protect == goal.rules.protect
        return is_current and all(each.is_untouched() for each in self.closed)

    def remember(self, goal: Goal) -> None:
        if not self.closed or self.protect != goal.rules.protect:
            self.protect, self.closed = goal.rules.protect, _closed_files(goal)
        for each in self.closed:
            each.remember()

    def changes(self, goal: Goal) -> list[tuple[ClosedFiles, list[str]]]:
        if self.protect != goal.rules.protect:  # The user has amended the goal.
            self.remember(goal)
        return [(each, paths) for each in self.closed if (paths := each.changed())]


class Shells:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._watches: dict[str, _Watch] = {}  # By goal.

    async def launch(self, goal: Goal, session: str, execution: Execution) -> str | None:
        """Prepares for a shell call, and returns the program to start in the shell's place.

        That is "" without a sandbox, and None if the call must not run.
        """
        if goal.id not in self._watches:
            self._watches[goal.id] = _Watch(execution)
            self._context.spawn(self._forget_once_stopped(goal.id))
        watch = self._watches[goal.id]
        watch.execution = execution
        async with watch.lock:
            # A change made while no shell ran is the user's. So may one be that came before their message.
            watch.running &= {work.id for work in self._context.host.in_flight(goal)}
            user_wrote = watch.user_messages != goal.conversation.user_messages
            if not watch.running or user_wrote or watch.protect != goal.rules.protect:
                watch.user_messages = goal.conversation.user_messages
                if not watch.is_untouched(goal):
                    await asyncio.to_thread(watch.remember, goal)
        if not execution.sandbox:
            return ""
        try:
            launcher = execution.sandbox.launcher(execution.shell)
        except OSError as error:
            self._context.apply(goal.id, SandboxFailed(str(error)))
            return None
        watch.launched.add(session)
        return str(launcher)

    async def _forget_once_stopped(self, goal_id: str) -> None:
        goal = await self._context.until(goal_id, lambda goal: not goal.watched)
        sandbox = self._watches.pop(goal_id).execution.sandbox
        if sandbox and goal.final:  # Its keepers end with their folder.
            shutil.rmtree(sandbox.folder, ignore_errors=True)

    def started(self, place: Place, shell_id: str, program: str) -> None:
        """Checks by the host's own account that a shell of the model's is in the sandbox."""
        if (goal := self._context.goal_at(place)) and (watch := self._watches.get(goal.id)):
            watch.running.add(shell_id)
            sandbox = watch.execution.sandbox
            if sandbox and place.session in watch.launched and sandbox.folder not in Path(program).parents:
                cause = f"OpenCode ran {program} outside the sandbox, perhaps because of another plugin"
                self._context.apply(goal.id, SandboxFailed(cause))

    async def ended(self, place: Place, shell_id: str) -> None:
        """Puts closed files back. An interrupted call has no result, so this can't wait for one."""
        goal = self._context.goal_at(place)
        if goal and (watch := self._watches.get(goal.id)):
            async with watch.lock:
                if shell_id in watch.running:
                    await self._put_back(goal, watch)
                    watch.running.discard(shell_id)

    async def note_on(self, goal: Goal, command: str, directory: str, result: ToolResult) -> str:
        """Returns what the model must know besides the result of a shell that has ended."""
        if not (watch := self._watches.get(goal.id)):
            return ""
        async with watch.lock:
            await self._put_back(goal, watch)
        note, watch.untold = watch.untold, ""
        if sandbox := watch.execution.sandbox:
            writes = blocked.blocked_writes(result.output, Path(directory), sandbox.places)
            for write in writes:
                what = f"{one_line(command, 100)}: the sandbox blocked a write to {write.path}"
                self._log(goal, f"{what}. --allow-write {write.folder} would permit it")
            note += blocked.explanation(result.output, writes)
            if result.exit == CANNOT_RUN:
                found = await asyncio.to_thread(probe, sandbox.folder)
                if found.why_not:
                    self._context.apply(goal.id, SandboxFailed(found.why_not))
        return note.strip()

    async def _put_back(self, goal: Goal, watch: _Watch) -> None:
        """Undoes what shells changed among the closed files. Call it under the watch's lock."""
        if watch.is_untouched(goal) or not (changes := await asyncio.to_thread(watch.changes, goal)):
            return
        reason = "before putting closed files back"
        await checkpointer.record(self._context, goal, reason, CheckpointKind.IN_TURN)
        moment = datetime.fromtimestamp(self._context.now()).strftime("%Y%m%d-%H%M%S.%f")
        aside = self._context.store.shell_folder(goal.id) / "put-back" / moment
        done = await asyncio.to_thread(lambda: [each.put_back(paths, aside) for each, paths in changes])
        files = [path for each in done for path in each.restored]
        # Goals in one repository share its hooks, and another may have remembered this shell's version.
        for closed in (each for other in self._watches.values() for each in other.closed):
            closed.accept(files)
        if restored := _named(goal, files):
            kept = f". Its own version is in {aside}" if aside.exists() else ""
            self._log(goal, f"put back what a shell changed: {restored}{kept}")
            watch.untold += (
                f"\n[goal] A shell changed files that this goal may not change, and they were put back: "
                f"{restored}. Leave them alone. If the goal needs this, call goal_block and say why."
            )
        if failed := _named(goal, [path for each in done for path in each.failed]):
            self._log(goal, f"could not put back what a shell changed: {failed}")
            watch.untold += (
                f"\n[goal] A shell changed files that this goal may not change, and they could not be "
                f"put back: {failed}. Call goal_block and tell the user."
            )

    def _log(self, goal: Goal, line: str) -> None:
        self._context.apply(goal.id, Noted(Kind.DENIAL, line))


def _closed_files(goal: Goal) -> list[ClosedFiles]:
    root, start = Path(goal.workspace.root), Path(goal.directory).resolve()
    # OpenCode reads its config in each folder from the session's up to the root.
    folders = [each.relative_to(root) for each in (start, *start.parents) if each.is_relative_to(root)]
    config = [f"/{(folder / name).as_posix()}" for folder in folders for name in _OPENCODE_CONFIG]
    closed = [ClosedFiles(root, [*ignore_patterns(root, goal.rules.protect, ()), *config])]
    if git := git_folder(goal):
        closed.append(ClosedFiles(git, ["/hooks", "!/hooks/*.sample"]))
    return closed


def _named(goal: Goal, paths: Sequence[Path]) -> str:
    root = Path(goal.workspace.root)
    names = [str(path.relative_to(root) if path.is_relative_to(root) else path) for path in paths]
    return some_of(names, _MOST_NAMED)
