"""A commit or a merge in words, for the command line and the dashboard."""

from goaltui.guard.operations.landing import Landing
from goaltui.guard.wording import views
from goaltui.report.layout import change_line, changed
from goaltui.text import one_line

_LISTED = 100


def preview(verb: str, landing: Landing) -> str:
    goal, plan, changes = landing.goal, landing.plan, landing.changes
    return views.paragraph(
        f"{verb} goal {goal.id} ({views.status_word(goal)}) on {plan.branch}, in {landing.snapshots.root}",
        views.section(changed(changes), views.at_most(_LISTED, [change_line(each) for each in changes])),
        views.section(
            "Left uncommitted, in repositories inside this one", views.at_most(_LISTED, plan.nested)
        ),
    )


def merged(landing: Landing, commit: str, kept_for: list[str]) -> str:
    plan, folder = landing.plan, landing.goal.workspace.root
    return views.paragraph(
        f"Merged as {commit[:10]} on {plan.branch}."
        if plan.committed
        else f"{plan.branch} has it all already.",
        views.section(f"The worktree {folder} stays, for", views.at_most(_LISTED, [*map(one_line, kept_for)]))
        or "Its worktree and branch are removed.",
    )
