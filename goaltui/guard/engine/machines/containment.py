"""The containment: whether the kernel holds the goal's shells, and what follows if it stops doing so."""

from goaltui.guard.engine.events import Probed, SandboxFailed
from goaltui.guard.engine.machines import loop, status
from goaltui.guard.engine.step import Step
from goaltui.guard.model.journal import Kind
from goaltui.guard.model.moves import Move


def probed(step: Step, event: Probed) -> None:
    if event.containment != step.goal.containment:
        step.set(containment=event.containment)
        step.log(Kind.NOTE, f"containment: {event.containment}")


def failed(step: Step, event: SandboxFailed) -> None:
    """Stop a goal that the user left in the belief that it was contained."""
    if step.goal.active and step.goal.containment.sandbox:
        way_on = f"To go on without it, set the option sandbox = false. {step.command('resume')} continues."
        status.deactivate(step, Move.BLOCK, f"the sandbox failed: {event.cause}. {way_on}")
        loop.halt_tree(step)
