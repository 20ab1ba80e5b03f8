"""Jobs: the shells and subagents that run for a goal, and how long the loop waits for them."""

from dataclasses import replace

from goaltui.guard import prompts
from goaltui.guard.engine.effects import Background, EndShells
from goaltui.guard.engine.events import Flooded, WorkEnded, WorkSeen
from goaltui.guard.engine.machines import conversation, loop
from goaltui.guard.engine.step import Step
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.host_state import HostState, Work
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.states import Halt, Hold
from goaltui.guard.wording import views
from goaltui.text import duration, one_line

HOST_WAKE_SECONDS = 3  # The host wakes a session within this, if it is going to.
KEPT_FLOODS = 20
MOST_PATIENCE = 4  # Check-ins on a job that still prints grow apart, up to 2 ** 4 times the delay.


def set_running(step: Step, work: tuple[Work, ...]) -> None:
    step.set(jobs=replace(step.goal.jobs, running=work))


def seen(step: Step, event: WorkSeen) -> None:
    if step.goal.guarded or step.goal.open:
        set_running(step, event.work)
    if step.goal.loop.holds_for(Hold.WORK) and not event.work:
        loop.look_in(step, HOST_WAKE_SECONDS)  # The host wakes only the session that began the work.


def ended(step: Step, event: WorkEnded) -> None:
    jobs = step.goal.jobs
    step.set(jobs=replace(jobs, awaited=tuple(work for work in jobs.awaited if work.id != event.id)))
    loop.wait_until(step, None)
    if step.goal.loop.holds_for(Hold.WAIT):
        loop.look_in(step, HOST_WAKE_SECONDS)


def flooded(step: Step, event: Flooded) -> None:
    """Tell the user and the model of a shell's large output: once as it grows, and again if it is ended."""
    goal, shell = step.goal, event.shell
    if shell.id in goal.jobs.flooding and not event.ended:
        return
    step.set(jobs=replace(goal.jobs, flooding=(*goal.jobs.flooding[1 - KEPT_FLOODS :], shell.id)))
    fate = "was ended before it could fill the disk" if event.ended else "goes on"
    text = f"Shell {shell.id} ({one_line(shell.label)}) has printed {shell.printed // 10**6} MB, and {fate}."
    step.alert(text, text)
    advice = "Run it again only with" if event.ended else "End it, or restart it with"
    conversation.tell_soon(step, f"{text} {advice} less output.")
    if not goal.turn:
        loop.hurry(step)


def follow(step: Step) -> None:
    """End the goal's shells once it has completed or been cleared, and its last turn is over."""
    goal, before = step.goal, step.before
    if goal.final and not goal.turn and (before.turn or not before.final) and not step.options.keep_shells:
        own = (work for work in goal.work or before.work if work.started >= goal.created)
        if shells := tuple(work for work in own if work.kind == "shell"):
            step.effects.append(EndShells(shells))
            step.log(
                Kind.BACKGROUND, f"ending {'; '.join(views.work_line(each, step.now) for each in shells)}"
            )


def holding(goal: Goal, host: HostState) -> tuple[Work, ...]:
    """The jobs that put off the next wake. A dev server past its check-in doesn't, while the model edits."""
    excused = goal.jobs.checked_in if goal.progress.last_turn_edited else ()
    return tuple(work for work in host.work if work.id not in excused)


def wait_for(step: Step, host: HostState) -> float:
    """Wait for the running jobs, and return the seconds of silence after which they get a check-in."""
    jobs = step.goal.jobs
    step.set(jobs=replace(jobs, awaited=jobs.awaited or host.work))
    return float(step.options.check_in_delay_sec * 2 ** min(jobs.patience, MOST_PATIENCE))


def check_in(step: Step, host: HostState) -> None:
    step.set(jobs=replace(step.goal.jobs, checked_in=tuple(shell.id for shell in host.shells)))
    conversation.tell_next_wake(
        step, prompts.check_in([views.work_line(work, step.now) for work in host.work])
    )


def lose_patience(step: Step) -> None:
    step.set(jobs=replace(step.goal.jobs, patience=0))


def weigh_turn(step: Step, host: HostState | None) -> bool:
    """Tell whether a shell that has had its check-in printed more during the turn that has ended."""
    jobs = step.goal.jobs
    before = {work.id: work.printed for work in jobs.awaited if work.id in jobs.checked_in}
    alive = any(
        shell.printed > before.get(shell.id, shell.printed) for shell in (host.shells if host else ())
    )
    patience = 0 if step.goal.progress.edited or (host and not host.work) else jobs.patience + alive
    step.set(jobs=replace(jobs, patience=patience, awaited=host.work if host else jobs.awaited))
    return alive


def note_lost(step: Step, host: HostState) -> None:
    """Tell the model of jobs that vanished. The host reports their end itself, unless it went down."""
    jobs, running = step.goal.jobs, {work.id for work in host.work}
    if lost := [views.work_line(work, step.now) for work in jobs.awaited if work.id not in running]:
        conversation.tell_next_wake(step, prompts.lost_work(lost))
    awaited = tuple(work for work in jobs.awaited if work.id in running)
    checked_in = tuple(shell for shell in jobs.checked_in if shell in running)
    step.set(jobs=replace(jobs, awaited=awaited, checked_in=checked_in))


def release_hung_shells(step: Step, host: HostState) -> None:
    jobs, limit = step.goal.jobs, step.options.foreground_shell_background_ms / 1000
    hung = [shell for shell in host.shells if shell.foreground and step.overdue(shell.started, limit)]
    step.set(jobs=replace(jobs, backgrounded=tuple(shell.id for shell in hung)))
    for shell in hung:
        if shell.id not in jobs.backgrounded:
            _release(step, shell, limit, can_move=host.queried)


def _release(step: Step, shell: Work, limit: float, *, can_move: bool) -> None:
    chars = step.options.foreground_notice_command_chars
    command = f" ({one_line(shell.label, chars)})" if chars else ""
    facts = (
        f"Shell {shell.id}{command} ran for {duration(step.now - shell.started)} in the foreground, "
        f"past the limit of {duration(limit)},"
    )
    if can_move:
        text = f"{facts} and was moved to the background."
        step.effects.append(Background(shell.session))
    else:  # Only the service can move a shell, and a hung one mustn't take the night.
        text = f"{facts} and was ended."
        conversation.tell_next_wake(step, f"{text} Run long commands in the background.")
        loop.halt(step, shell.session, Halt.HUNG_SHELL)
    step.log(Kind.BACKGROUND, text)
    step.notice(text)
