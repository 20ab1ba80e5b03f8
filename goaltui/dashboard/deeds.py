"""What each key does to the selected goal. `keys.GOAL` names these functions."""

from collections.abc import Callable

from goaltui.dashboard.drawing.summary import title
from goaltui.dashboard.screens.answer import Answering
from goaltui.dashboard.screens.dialogs import Confirm, Prompt
from goaltui.dashboard.screens.shells import Shells
from goaltui.dashboard.screens.tasks import Tasks
from goaltui.dashboard.screens.view import View
from goaltui.guard.commands import flags
from goaltui.guard.commands.flag_parser import Flag, split
from goaltui.guard.engine import actions
from goaltui.guard.model.goal import Goal, Status
from goaltui.guard.wording import views


def pause(view: View, goal: Goal) -> None:
    view.apply(goal, actions.Pause(), "Goal paused. r resumes it.")


def resume(view: View, goal: Goal) -> None:
    view.apply(goal, actions.Retry() if goal.status is Status.STALLED else actions.Resume())


def resume_with(view: View, goal: Goal) -> None:
    clock = view.board.clock
    if goal.status is Status.STALLED:
        _ask(view, goal, "Retry", "A hint for the next attempt.", actions.Retry)
    else:
        caps, used = views.caps(goal.caps, clock()), views.usage(goal, clock())
        advice = f"Caps: {caps}\nUsed: {used}\nHow much more may it use?"
        example = "--turns 5 --tokens 200k --cost 2 --for 1h, or --unbounded"
        _ask(view, goal, "Resume", advice, lambda text: flags.parse_resume(text, clock()), example)


def clear(view: View, goal: Goal) -> None:
    if goal.status is Status.QUEUED:
        heading, verb, effect = "Remove this goal from the queue?", "Remove", "It will never start."
    else:
        heading, verb = "Clear this goal?", "Clear"
        effect = "It stops for good. Its files, log and checkpoints stay."
    body = f"{title(goal)}\n\n{effect}"
    view.app.push_screen(Confirm(heading, body, verb, lambda: view.apply(goal, actions.Clear())))


def message(view: View, goal: Goal) -> None:
    _ask(view, goal, "Message", "The model reads this as your own words.", actions.Say)


def block(view: View, goal: Goal) -> None:
    _ask(view, goal, "Block", "What does it have to wait for?", actions.Block)


def complete(view: View, goal: Goal) -> None:
    def claim(text: str) -> actions.Complete:
        arguments = split(text, {"force": Flag()})
        return actions.Complete(arguments.text, force="force" in arguments.values)

    advice = (
        "What shows that it is done? The gates run, and you stand in for the reviewers. "
        "With --force it completes unverified."
    )
    _ask(view, goal, "Complete", advice, claim)


def recheck(view: View, goal: Goal) -> None:
    view.apply(goal, actions.Recheck())


def move_up(view: View, goal: Goal) -> None:
    view.board.control.move_in_queue(goal.id, -1)
    view.board.refresh()


def move_down(view: View, goal: Goal) -> None:
    view.board.control.move_in_queue(goal.id, 1)
    view.board.refresh()


def copy(view: View, goal: Goal) -> None:
    view.copy(goal.session or goal.id)


def answer(view: View, goal: Goal) -> None:
    Answering(view, goal, goal.asks[0]).begin()


def shells(view: View, goal: Goal) -> None:
    view.app.push_screen(Shells(view.board, goal))


def tasks(view: View, goal: Goal) -> None:
    view.app.push_screen(Tasks(view.board, goal))


def diff(view: View, goal: Goal) -> None:
    from goaltui.dashboard.screens.diff import Diff  # Loads the syntax highlighter.

    view.app.push_screen(Diff(view.board, goal))


def report(view: View, goal: Goal) -> None:
    from goaltui.dashboard.screens.report import Report  # Loads the Markdown parser.

    view.app.push_screen(Report(view.board, goal))


def _ask(
    view: View, goal: Goal, verb: str, advice: str, action: Callable[[str], actions.Action], example: str = ""
) -> None:
    view.app.push_screen(
        Prompt(f"{verb}: {title(goal)}", advice, lambda text: view.apply(goal, action(text)), example)
    )
