"""Applies the safety rules before each tool call of a guarded tree, and writes the ledger after it."""

import asyncio
from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from goaltui.guard.engine.events import Advised, Noted, ToolCalled, ToolStarted, WorkEnded
from goaltui.guard.model.goal import Goal, Rules
from goaltui.guard.model.journal import CheckpointKind, Kind
from goaltui.guard.model.options import Options
from goaltui.guard.model.proof import Call, CallState
from goaltui.guard.proof.recognition import checks_in
from goaltui.guard.runtime import checkpointer, discards, safeguards, worktrees
from goaltui.guard.runtime.context import Context
from goaltui.guard.runtime.host import Place, Role, ToolResult, ToolUse
from goaltui.guard.runtime.periods import Periods
from goaltui.guard.runtime.shells import Shells
from goaltui.guard.safety.kills import processes_outside
from goaltui.guard.safety.policy import Policy, Verdict
from goaltui.guard.wording import ledger, views
from goaltui.text import one_line, plain

OWN_TOOLS = "goal_"
SLOW_CALL_SECONDS = 0.5
OPEN_CALLS = 500  # So many starts are remembered. An interrupted call never reports its end.
EARLY_ENDS = 50


@dataclass(frozen=True)
class Permit:
    refusal: str = ""
    timeout: float | None = None  # Seconds, for a shell that names none.
    launcher: str = ""  # The program that the host must start in place of the shell.


@lru_cache(maxsize=32)
def policy_for(root: Path, rules: Rules, options: Options, unsaved: tuple[str, ...] = ()) -> Policy:
    allow_write, allow = rules.allow_write + options.allow_write, rules.allow + options.allow
    return Policy.for_project(
        root, allow_write=allow_write, protect=rules.protect, allow=allow, irreplaceable=unsaved
    )


def _summary(use: ToolUse) -> str:
    return one_line(f"{use.tool} {ledger.bounded_input(use.subject or use.input)}", 100)


def _read_command(policy: Policy, goal: Goal, use: ToolUse, shell: str) -> Verdict:
    outsiders = partial(processes_outside, {goal.session, *goal.budget.meters}, goal.started or goal.created)
    within_reach = None if goal.containment.scopes_signals else outsiders
    return policy.check_command(use.input, Path(use.directory), shell, within_reach)


class Calls:
    def __init__(self, context: Context, periods: Periods, shells: Shells) -> None:
        self._context = context
        self._periods = periods
        self._shells = shells
        self._starts: dict[str, float] = {}
        # A quick background shell can end before its call is recorded. These are such results, by shell.
        self._early_ends: deque[tuple[str, ToolResult]] = deque(maxlen=EARLY_ENDS)

    async def before(self, place: Place, use: ToolUse) -> Permit:
        context = self._context
        goal = context.goal_at(place)
        if not goal or not goal.guarded:
            return Permit()
        if not use.tool.startswith(OWN_TOOLS):  # The guard's own runs need the files as they are.
            await context.until(goal.id, lambda goal: not (goal.measuring or goal.results.state))
        if goal.rules.measure:
            context.quiet_times(goal).end()
        async with context.lock_for(goal.id):
            await checkpointer.settle(context, goal)
        if breakdown := safeguards.check_folders(context, context.control.goal(goal.id)).breakdown:
            return Permit(f"Not run. {views.breakdown(breakdown.cause)}")
        if refusal := await worktrees.keep_in_place(context, goal, place, use):
            return Permit(refusal)
        if refusal := self._write_refusal(goal, use.writes, use.directory):
            return Permit(refusal)
        if (verdict := self._policy(goal).check_tool(use.tool, use.arguments, Path(use.directory))).reason:
            return Permit(self._deny(goal, f"{use.tool} {use.subject or use.input}", verdict))
        launcher: str | None = ""
        if use.is_shell:
            execution = await context.execution(goal)
            policy = self._policy(goal)
            verdict = await asyncio.to_thread(_read_command, policy, goal, use, execution.shell)
            verdict = await discards.decide(context, goal, use.input, verdict)
            if verdict.reason:
                return Permit(self._deny(goal, use.input, verdict))
            launcher = await self._shells.launch(goal, place.session, execution)
        if launcher is None:
            return Permit("Not run, as the goal's sandbox has failed. End your turn.")
        self._starts[use.id] = context.now()
        if not use.is_shell:  # A shell is reported as work in flight.
            context.spawn(self._show_if_slow(goal, use, context.now()), goal)
        if len(self._starts) > OPEN_CALLS:
            del self._starts[next(iter(self._starts))]
        options = context.options(goal)
        timeout = options.check_in_delay_sec if options.timeout_wrap and goal.active else None
        return Permit(timeout=timeout, launcher=launcher)

    async def _show_if_slow(self, goal: Goal, use: ToolUse, started: float) -> None:
        """Record a call as in use. Most are over at once, and are spared that write."""
        await asyncio.sleep(SLOW_CALL_SECONDS)
        if use.id in self._starts:
            self._context.apply(goal.id, ToolStarted(_summary(use), started))

    def may_write(self, place: Place, paths: tuple[str, ...]) -> tuple[bool, str]:
        """Whether an edit is allowed without a prompt, or why it is denied. Neither leaves it to the host."""
        goal = self._context.goal_at(place)
        if not goal or not goal.guarded:
            return False, ""
        refusal = self._write_refusal(goal, paths, place.directory)
        return not refusal, refusal

    def is_writable(self, place: Place, folders: tuple[str, ...]) -> bool:
        goal = self._context.goal_at(place)
        if not goal or not goal.guarded:
            return False
        policy = self._policy(goal)
        return not any(
            policy.check_write(f"{folder}/file", Path(place.directory)).reason for folder in folders
        )

    def _write_refusal(self, goal: Goal, paths: tuple[str, ...], directory: str) -> str:
        for path in paths:
            if (verdict := self._policy(goal).check_write(path, Path(directory))).reason:
                return self._deny(goal, f"write {path}", verdict)
        return ""

    def _policy(self, goal: Goal) -> Policy:
        options = self._context.options(goal)
        return policy_for(Path(goal.workspace.root), goal.rules, options, self._periods.unsaved(goal))

    def _deny(self, goal: Goal, what: str, verdict: Verdict) -> str:
        line = f"{one_line(ledger.bounded_input(what), 300)}: {one_line(verdict.reason, 400)}"
        self._context.apply(goal.id, Noted(Kind.DENIAL, line))
        return verdict.refusal

    async def note_on(self, place: Place, use: ToolUse, result: ToolResult) -> str:
        """Return what the model must know besides a call's result, if anything."""
        goal = self._context.goal_at(place)
        if not goal or not goal.guarded:
            return ""
        has_ended = use.is_shell and result.state is not CallState.RUNNING
        note = await self._shells.note_on(goal, use.input, use.directory, result) if has_ended else ""
        news = await self._periods.news_of_users_work(goal, use.input if use.is_shell else "")
        return f"{note}\n{news}".strip()

    async def after(self, place: Place, use: ToolUse, result: ToolResult) -> None:
        """Record a call. The host doesn't wait for this, so nothing is awaited before the write."""
        context = self._context
        goal = context.goal_at(place)
        started = self._starts.pop(use.id, None) or context.now()
        if not goal or not goal.guarded or context.store.ledger.has(goal.id, use.id):
            return
        call = Call(
            id=use.id,
            session=place.session,
            time=started,
            tool=use.tool,
            input=ledger.bounded_input(use.subject or use.input),
            output=ledger.bounded(result.output),
            directory=use.directory,
            state=result.state,
            exit=result.exit,
            files=result.files,
            shell=result.shell,
            is_check=use.is_shell and bool(checks_in(use.input)),
        )
        counts = place.role is not Role.REVIEWER and not use.tool.startswith(OWN_TOOLS)
        digest = ledger.digest(use.tool, use.input, f"{result.exit} {result.output}")
        with context.store.bookkeeping():
            if counts:
                context.store.ledger.record(goal.id, call)
            check = ledger.digest(use.tool, use.input, "") if call.is_check else ""
            called = ToolCalled(digest, _summary(use), place.session, counts, check, bool(result.files))
            context.control.apply(goal.id, called)
        context.follow_store()
        if end := dict(self._early_ends).get(result.shell):
            await self.work_ended(place, result.shell, end)
        elif call.is_check:
            async with context.lock_for(goal.id):  # The next call waits for it.
                await self._keep_if_passed(goal, call)

    async def _keep_if_passed(self, goal: Goal, call: Call) -> None:
        """Make the files a checkpoint after a passing check, since one turn can last all night."""
        if goal.active and call.is_check and call.exit == 0:
            reason = f"{one_line(call.input, 80)} passed"
            await checkpointer.record(self._context, goal, reason, CheckpointKind.IN_TURN)

    def refused(self, place: Place, error: str) -> None:
        """Note a call that never ran. It is no progress, but it can be part of a cycle."""
        if (goal := self._context.goal_at(place)) and goal.guarded:
            summary = one_line(f"a refused call: {plain(error)}", 100)
            self._context.apply(
                goal.id, ToolCalled(ledger.digest("", "", error), summary, place.session, False)
            )

    async def work_ended(self, place: Place, work_id: str, result: ToolResult) -> None:
        context = self._context
        if not (goal := context.goal_at(place)):
            return
        async with context.lock_for(goal.id):
            context.apply(goal.id, WorkEnded(work_id))
            if not (call := context.store.ledger.of_shell(work_id)):
                self._early_ends.append((work_id, result))
            elif call.state is CallState.RUNNING:
                output = ledger.bounded(result.output)
                ended = replace(call, state=result.state, exit=result.exit, output=output)
                context.store.ledger.record(goal.id, ended)
                if note := await self._shells.note_on(goal, call.input, call.directory, result):
                    context.apply(goal.id, Advised(place.session, note))
                await self._keep_if_passed(goal, ended)
