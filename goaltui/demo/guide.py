"""Tells a newcomer what has just happened, going by the decision log."""

from functools import partial

from textual.content import Content

from goaltui.dashboard.state.board import Caption
from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import ACCENT, GOOD, MUTED, line
from goaltui.guard.model.journal import Kind
from goaltui.guard.store.log import LogFilter
from goaltui.guard.store.store import Store

_SIGHTS = {
    Kind.REFUSED: "false claim refused",
    Kind.DENIAL: "command denied",
    Kind.BACK_OFF: "outage survived",
    Kind.ASK: "question asked",
    Kind.COMPLETED: "finish verified",
}
_OPENING = "The model is scripted; the guard and its checks are real. `w` watches it work."
_COMMENTS = {
    Kind.REFUSED: "The model claimed to be done. The guard ran the tests itself, and refused.",
    Kind.DENIAL: "The model tried to discard all uncommitted work. The guard denied it.",
    Kind.BACK_OFF: "The provider is failing. The guard backs off, and will try again.",
    Kind.ASK: "The model has a question. `a` answers it; otherwise it is soon declined.",
    Kind.NOTE: "The model has your answer, and goes on.",
    Kind.DECLINED: "Nobody answered. Silence is never consent, so it goes on without.",
    Kind.COMPLETED: "Done, on proof. Try `P` for the proof, `w` the transcript, `d` the diff, `?` all keys.",
}


def read_caption(goal_id: str, store: Store) -> Caption:
    kinds = [each.kind for each in store.log.after(0, LogFilter(goal=goal_id, kinds=_COMMENTS))]
    goal = store.goals.get(goal_id)
    return partial(_caption, kinds, bool(goal and goal.verified))


def _caption(kinds: list[Kind], verified: bool, width: int) -> list[Content]:
    seen = {kind for kind in kinds if kind in _SIGHTS}
    if kinds[-1:] == [Kind.BACK_OFF]:
        seen.discard(Kind.BACK_OFF)
    if not verified:
        seen.discard(Kind.COMPLETED)
    comment = styles.hint(_COMMENTS[kinds[-1]] if kinds else _OPENING, tone="")
    badge = line((" DEMO ", f"bold reverse {ACCENT}"), " ")
    room = width - badge.cell_length
    checklists = [_checklist(seen, words) for words in (3, 1)]
    # Always two rows, so that the panes below don't jump. A long comment takes the checklist's.
    return styles.hanging(badge, [*comment.wrap(room), styles.first_fitting(checklists, room)][:2])


def _checklist(seen: set[Kind], words: int) -> Content:
    """Lists the sights, each cut to its last few words."""
    return Content("  ").join(
        line((f"✓ {name}", GOOD) if kind in seen else (f"○ {name}", MUTED))
        for kind, sight in _SIGHTS.items()
        for name in [" ".join(sight.split()[-words:])]
    )
