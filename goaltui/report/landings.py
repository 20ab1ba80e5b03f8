"""A commit or a merge in words, for the command line and the dashboard."""

from goaltui.guard.operations.landing import Landing
from goaltui.guard.wording import views
from goaltui.report.layout import change_line, changed
from goaltui.text import one_line

_LISTED = 100


def preview(verb: str, landing: Landing, most: int = _LISTED) -> str:
    goal, plan = landing.goal, landing.plan
    changes = sorted(landing.changes, key=lambda change: -change.added - change.removed)
    return views.paragraph(
        f"{verb} goal {goal.id} ({views.status_word(goal)}) on {plan.branch}, in {landing.snapshots.root}",
        views.section(changed(changes), views.at_most(most, [change_line(each) for each in changes])),
        views.section("Left uncommitted, in repositories inside this one", views.at_most(most, plan.nested)),
    )


def merged(landing: Landing, commit: str, kept_for: list[str]) -> str:
    plan = landing.plan
    done = (
        f"Merged as {commit[:10]} on {plan.branch}."
        if plan.committed
        else f"{plan.branch} has it all already."
    )
    return f"{done} {removal(landing.goal.workspace.root, kept_for)}"


def removal(folder: str, kept_for: list[str]) -> str:
    if not kept_for:
        return "Its worktree and branch are removed."
    title = f"Its worktree, {folder}, stays for what is nowhere else"
    return views.section(title, map(one_line, views.at_most(_LISTED, kept_for)))
