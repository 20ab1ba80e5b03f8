"""Checkpoints, changed files, and what a restore would do."""

from textual.content import Content

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import BAD, BLANK, INFO, MUTED, WARN, line
from goaltui.guard.model.journal import Checkpoint
from goaltui.guard.workspace.restore import RestorePlan
from goaltui.text import clock_time, counted, one_line

PATHS_SHOWN = 300


def checkpoint_row(checkpoint: Checkpoint, now: float, width: int) -> list[Content]:
    name = line((f"{checkpoint.number} ", INFO), one_line(checkpoint.reason))
    return [styles.spread(name, line((clock_time(checkpoint.time, now), MUTED)), width)]


def tally(plan: RestorePlan) -> str:
    left = f", {len(plan.left_alone)} left alone" if plan.left_alone else ""
    return f"{counted(len(plan.write), 'file')} written, {len(plan.delete)} deleted{left}"


def preview(plan: RestorePlan, project: str, width: int) -> list[Content]:
    assurance = f"The files in {styles.folder(project)} become a checkpoint first, so this can be undone."
    rows = [*styles.wrapped(assurance, width), BLANK]
    for warning in plan.warnings:
        rows += [*styles.wrapped(warning, width, WARN), BLANK]
    for verb, tone, paths in (
        ("delete", BAD, plan.delete),
        ("write", WARN, plan.write),
        ("stage", INFO, plan.restage),
        ("leave", MUTED, [str(left) for left in plan.left_alone]),
    ):
        rows += [line((verb.ljust(8), tone), path) for path in paths[:PATHS_SHOWN]]
        if len(paths) > PATHS_SHOWN:
            rows.append(line((verb.ljust(8), tone), (f"{len(paths) - PATHS_SHOWN} more", MUTED)))
    return rows
