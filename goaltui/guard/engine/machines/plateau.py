"""The plateau: how long the goal has gone with no test turned green and no better number."""

from dataclasses import replace

from goaltui.guard.engine.effects import JudgePlateau
from goaltui.guard.engine.machines.loop import JUDGE_SECONDS
from goaltui.guard.engine.step import Step
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.results import Assessing, Plateau
from goaltui.text import counted

CALLS_A_TURN = 10  # A plateau is also reached inside long turns, after this many model calls for each.


def count_turn(step: Step) -> None:
    step.set(plateau=replace(step.goal.plateau, turns=step.goal.plateau.turns + 1))


def count_call(step: Step) -> None:
    step.set(plateau=replace(step.goal.plateau, calls=step.goal.plateau.calls + 1))


def advance(step: Step) -> None:
    """Note that the work has got closer, or that the user has taken a hand in it."""
    step.set(plateau=Plateau())


def note_restart(step: Step) -> None:
    step.set(plateau=Plateau(restarted=True))


def ask_if_reached(step: Step) -> bool:
    """Have the work judged if it has reached a plateau. Tell whether that answer is being waited for."""
    plateau, limit = step.goal.plateau, step.options.plateau_turns
    if limit and not plateau.asked and (plateau.turns >= limit or plateau.calls >= CALLS_A_TURN * limit):
        asked = Assessing(step.next_serial(), step.now)
        step.set(plateau=replace(plateau, asked=asked))
        step.effects.append(JudgePlateau(asked.number))
        step.log(Kind.JUDGE, f"{describe(plateau)}; asking whether the work gets closer")
    return bool(step.goal.plateau.asked)


def describe(plateau: Plateau) -> str:
    return (
        f"{counted(plateau.turns, 'turn')} and {counted(plateau.calls, 'model call')} "
        "with no test turned green and no better number"
    )


def deadline(step: Step) -> float | None:
    asked = step.goal.plateau.asked
    return step.goal.after_awake(asked.since, JUDGE_SECONDS) if asked and step.goal.active else None


def set_back(step: Step, seconds: float) -> None:
    if asked := step.goal.plateau.asked:
        step.set(plateau=replace(step.goal.plateau, asked=replace(asked, since=asked.since - seconds)))
