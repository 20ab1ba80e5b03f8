"""The `tasks` gate: no work is left open."""

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Gate, GateName, GateState
from goaltui.guard.proof.gates.wording import bullets, first_of
from goaltui.text import counted


def tasks_gate(goal: Goal, subagents: int) -> Gate:
    titles = [f"{task.id}: {task.title}" for task in goal.open_tasks]
    summaries, details = [], []
    if titles:
        summaries.append(f"{counted(len(titles), 'task')} open: {first_of(titles)}")
        details.append(f"Finish these, and mark each done with goal_update_task:\n{bullets(titles)}")
    if subagents:
        summaries.append(f"{counted(subagents, 'subagent')} still running")
        details.append("Wait for your subagents to end, and take in their results.")
    if summaries:
        return Gate(GateName.TASKS, GateState.FAIL, "; ".join(summaries), "\n".join(details))
    summary = f"{counted(len(goal.tasks), 'task')} done" if goal.tasks else "none open"
    return Gate(GateName.TASKS, GateState.PASS, summary)
