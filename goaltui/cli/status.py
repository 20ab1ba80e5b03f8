"""`goaltui status`. Scripts and prompts run it often, so it imports neither the engine nor the client."""

import time
from dataclasses import asdict

import click

from goaltui.cli.common import DAY_SECONDS, existing_store, json_option, say, say_json
from goaltui.guard.model.goal import Goal
from goaltui.guard.wording import views
from goaltui.setup.liveness import STORE_LOCKED, why_unguarded
from goaltui.text import first_line, one_line


@click.command()
@click.option("--all", "everything", is_flag=True, help="Include goals that ended over a day ago.")
@json_option
def status(everything: bool, as_json: bool) -> None:
    """Show what each goal is doing, with its gates and verdicts."""
    now = time.time()
    with existing_store() as store:
        goals = store.goals.all(ended_since=0 if everything else now - DAY_SECONDS)
        rows = [(goal, why_unguarded(store, goal, now)) for goal in goals]
        older = not goals and store.goals.ids()
    if as_json:
        say_json([_record(goal, unguarded, now) for goal, unguarded in rows])
    elif rows:
        say("\n\n".join(_block(goal, unguarded, now) for goal, unguarded in rows))
    elif older:
        say("No goals in the last day. `goaltui status --all` shows older ones.")
    else:
        say("No goals. Start one with `goaltui start <objective>`, or with /goal in OpenCode.")


def _block(goal: Goal, unguarded: str, now: float) -> str:
    situation = one_line(views.situation(goal, now))
    if unguarded == STORE_LOCKED:
        situation = f"NOT RUNNING: {unguarded}. The goal goes on once that program lets go."
    elif unguarded:
        situation = f"NOT RUNNING: {unguarded}. Open OpenCode in this folder, or run `goaltui doctor`."
    gates = views.gates(goal)
    lines = [
        situation,
        f"in {goal.directory}" + (f", on {goal.own_worktree.branch}" if goal.own_worktree else ""),
        f"used {views.usage(goal, now)}; caps: {views.caps(goal.caps, now)}",
        "gates: " + ", ".join(f"{gate.name} {gate.state}" for gate in gates),
        *(one_line(views.gate_line(gate)) for gate in gates if gate.refuses),
        *(
            one_line(f"{v.reviewer} {'passed' if v.passed else 'failed'} it: {v.reason}")
            for v in goal.proof.verdicts
        ),
        *(views.work_line(work, now) for work in goal.work),
    ]
    return "\n  ".join([f"{goal.id}  {views.status_word(goal)}  {first_line(goal.objective, 80)}", *lines])


def _record(goal: Goal, unguarded: str, now: float) -> dict[str, object]:
    return {
        "id": goal.id,
        "session": goal.session,
        "directory": goal.directory,
        "project": goal.workspace.repository,
        "branch": goal.worktree and goal.worktree.branch,
        "worktree": goal.own_worktree and goal.own_worktree.folder,
        "commit": goal.commit or None,
        "after": goal.origin.after or None,
        "status": goal.status,
        "objective": goal.objective,
        "turns": goal.turns,
        "steps": goal.steps.taken,
        "tokens": goal.spend.tokens,
        "cost": goal.spend.cost,
        "verified": goal.verified,
        "label": goal.label,
        "situation": unguarded or views.situation(goal, now),
        "unattended": bool(unguarded),
        "sandbox": goal.containment.sandbox if goal.containment.known else None,
        "containment": str(goal.containment),
        "needs_user": views.needs_user(goal),
        "started": goal.started,
        "changed": goal.changed,
        "number": goal.rules.measure
        and asdict(goal.rules.measure) | {"score": goal.results.score and asdict(goal.results.score)},
        "model": goal.models.current or goal.rules.model,
        "caps": asdict(goal.caps),
        "gates": [{"name": g.name, "state": g.state, "summary": g.summary} for g in views.gates(goal)],
        "checks": goal.checks,
        "tests": goal.proof.facts and asdict(goal.proof.facts),
        "verdicts": [asdict(verdict) for verdict in goal.proof.verdicts],
    }
