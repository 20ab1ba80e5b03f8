"""The keys that act on the selected goal. One decorated function adds a key to the footer, help and palette.

Screens, dialogs and the engine's actions are imported on first use, which keeps the first frame early.
"""

import asyncio
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from textual.binding import Binding

from goaltui.dashboard.widgets import keys
from goaltui.dashboard.widgets.feedback import spawn
from goaltui.dashboard.widgets.summary import title
from goaltui.dashboard.widgets.view import View
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.model.moves import Move, allows
from goaltui.guard.wording import views

if TYPE_CHECKING:
    from goaltui.guard.engine.actions import Action

Handler = Callable[[View, Goal], None]


class GoalKey(NamedTuple):
    binding: Binding
    applies: Callable[[Goal], object]
    run: Handler


KEYS: dict[str, GoalKey] = {}


def _key(key: str, word: str, meaning: str, when: Callable[[Goal], object]) -> Callable[[Handler], None]:
    """Binds a key. `word` names it in the footer, where an empty one leaves it out."""

    def register(run: Handler) -> None:
        binding = keys.bind(key, f"goal_key('{key}')", word or meaning, meaning, footer=bool(word))
        KEYS[key] = GoalKey(binding, when, run)

    return register


def _allows(*moves: Move) -> Callable[[Goal], bool]:
    return lambda goal: not goal.final and any(allows(goal, move) for move in moves)


@_key("a", "answer", "Answer its question or permission request", lambda goal: goal.asks)
def answer(view: View, goal: Goal) -> None:
    from goaltui.dashboard.steering.answer import Answering

    Answering(view, goal, goal.asks[0]).begin()


@_key("w", "watch", "Watch its transcript, with subagents and reviewers", lambda goal: goal.session)
def watch(view: View, goal: Goal) -> None:
    from goaltui.dashboard.transcript.screen import Transcript

    view.app.push_screen(Transcript(view.board, goal))


@_key("p", "pause", "Pause it", _allows(Move.PAUSE))
def pause(view: View, goal: Goal) -> None:
    from goaltui.guard.engine.actions import Pause

    view.submit(goal, Pause(), "Goal paused. r resumes it.")


@_key("r", "resume", "Resume it, or retry it if it stalled", _allows(Move.RESUME, Move.RETRY))
def resume(view: View, goal: Goal) -> None:
    from goaltui.guard.engine.actions import Resume, Retry

    view.submit(goal, Retry() if goal.status is Status.STALLED else Resume())


@_key("R", "", "Resume it with an allowance, or retry it with a hint", _allows(Move.RESUME, Move.RETRY))
def resume_with(view: View, goal: Goal) -> None:
    from goaltui.guard.commands import flags
    from goaltui.guard.engine.actions import Retry

    clock = view.board.clock
    if goal.status is Status.STALLED:
        _ask(view, goal, "Retry", "A hint for the next attempt.", Retry)
    else:
        caps, used = views.caps(goal.caps, clock()), views.usage(goal, clock())
        advice = f"Caps: {caps}\nUsed: {used}\nHow much more may it use?"
        example = "--turns 5 --tokens 200k --cost 2 --for 1h, or --unbounded"
        _ask(view, goal, "Resume", advice, lambda text: flags.parse_resume(text, clock()), example)


@_key("K", "earlier", "Move it up the queue", lambda goal: goal.status is Status.QUEUED)
def move_up(view: View, goal: Goal) -> None:
    spawn(view, lambda: view.board.act(lambda control: control.move_in_queue(goal.id, -1)))


@_key("J", "later", "Move it down the queue", lambda goal: goal.status is Status.QUEUED)
def move_down(view: View, goal: Goal) -> None:
    spawn(view, lambda: view.board.act(lambda control: control.move_in_queue(goal.id, 1)))


@_key("c", "clear", "Clear it, or remove it from the queue", _allows(Move.CLEAR))
def clear(view: View, goal: Goal) -> None:
    from goaltui.dashboard.widgets.dialogs import Confirm
    from goaltui.guard.engine.actions import Clear

    if goal.status is Status.QUEUED:
        heading, verb, effect = "Remove this goal from the queue?", "Remove", "It will never start."
    else:
        heading, verb = "Clear this goal?", "Clear"
        effect = "It stops for good. Its files, log and checkpoints stay."
    body = f"{title(goal)}\n\n{effect}"
    view.app.push_screen(Confirm(heading, body, verb, lambda: view.submit(goal, Clear())))


@_key(
    "m",
    "message",
    "Send the model a message; a completed goal is reopened",
    lambda goal: goal.session and not goal.replaced,
)
def message(view: View, goal: Goal) -> None:
    from goaltui.guard.engine.actions import Retry, Say

    if goal.status is Status.COMPLETED:
        advice = "What is still wrong? The goal is reopened, and must pass the gates again."
        _ask(view, goal, "Send back", advice, Retry)
    else:
        _ask(view, goal, "Message", "The model reads this as your own words.", Say)


@_key(
    "A",
    "amend",
    "Amend its objective, rules, caps or model",
    lambda goal: not goal.final and not goal.replaced,
)
def amend(view: View, goal: Goal) -> None:
    from goaltui.dashboard.steering.amend import AmendGoal

    view.app.push_screen(AmendGoal(view, goal))


@_key("s", "shells", "Watch its shells and subagents", lambda goal: goal.work)
def shells(view: View, goal: Goal) -> None:
    from goaltui.dashboard.shells.screen import Shells

    view.app.push_screen(Shells(view.board, goal))


@_key("P", "proof", "Show its proof test by test, and its chart", lambda goal: goal.files.latest)
def proof(view: View, goal: Goal) -> None:
    from goaltui.dashboard.diff.screen import Diff
    from goaltui.dashboard.proof.screen import ProofScreen

    def open_diff(checkpoint: int) -> None:
        view.app.push_screen(Diff(view.board, goal, checkpoint))

    view.app.push_screen(ProofScreen(view.board, goal, open_diff))


@_key("d", "diff", "Show its diff and checkpoints, and restore one", lambda goal: goal.files.latest)
def diff(view: View, goal: Goal) -> None:
    from goaltui.dashboard.diff.screen import Diff

    view.app.push_screen(Diff(view.board, goal))


@_key("M", "merge", "Merge its worktree, after its checks and a preview", lambda goal: goal.can_merge)
def merge(view: View, goal: Goal) -> None:
    spawn(view, lambda: _land(view, goal, merging=True), group="landing")


@_key("i", "", "Commit its own changes, after a preview", lambda goal: goal.can_commit)
def commit(view: View, goal: Goal) -> None:
    spawn(view, lambda: _land(view, goal, merging=False), group="landing")


@_key("o", "report", "Open its report", lambda goal: goal.started is not None)
def report(view: View, goal: Goal) -> None:
    from goaltui.dashboard.report.screen import Report

    view.app.push_screen(Report(view.board, goal))


@_key("O", "", "Open its session in OpenCode, and come back", lambda goal: goal.session)
def opencode(view: View, goal: Goal) -> None:
    view.open_opencode(goal.session)


@_key("t", "", "Edit its tasks", _allows(Move.COMPLETE))
def tasks(view: View, goal: Goal) -> None:
    from goaltui.dashboard.tasks.screen import Tasks

    view.app.push_screen(Tasks(view.board, goal))


@_key("v", "", "Have the guard run its checks again", lambda goal: goal.rules.all_checks)
def recheck(view: View, goal: Goal) -> None:
    from goaltui.guard.engine.actions import Recheck

    view.submit(goal, Recheck())


@_key("b", "", "Block it, with a reason", _allows(Move.BLOCK))
def block(view: View, goal: Goal) -> None:
    from goaltui.guard.engine.actions import Block

    _ask(view, goal, "Block", "What does it have to wait for?", Block)


@_key("C", "", "Complete it, with your evidence", _allows(Move.COMPLETE))
def complete(view: View, goal: Goal) -> None:
    from goaltui.guard.commands.flag_parser import Flag, split
    from goaltui.guard.engine.actions import Complete

    def claim(text: str) -> Complete:
        arguments = split(text, {"force": Flag()})
        return Complete(arguments.text, force="force" in arguments.values)

    advice = (
        "What shows that it is done? The gates run, and you stand in for the reviewers. "
        "With --force it completes unverified."
    )
    _ask(view, goal, "Complete", advice, claim)


@_key("y", "", "Copy its session id", lambda goal: True)
def copy(view: View, goal: Goal) -> None:
    view.copy(goal.session or goal.id)


def _ask(
    view: View, goal: Goal, verb: str, advice: str, action: Callable[[str], "Action"], example: str = ""
) -> None:
    from goaltui.dashboard.widgets.dialogs import Prompt

    view.app.push_screen(
        Prompt(f"{verb}: {title(goal)}", advice, lambda text: view.apply(goal, action(text)), example)
    )


async def _land(view: View, goal: Goal, *, merging: bool) -> None:
    # This loads much of the guard, which would freeze the screen for a moment.
    await asyncio.to_thread(import_module, "goaltui.dashboard.landing.previews")
    from goaltui.dashboard.landing import previews

    await (previews.merge if merging else previews.commit)(view, goal)


BINDINGS = [key.binding for key in KEYS.values()]
