"""Lines of the decision log, and what they mean."""

import time

from textual.content import Content

from goaltui.dashboard.widgets import styles
from goaltui.dashboard.widgets.styles import ACCENT, BAD, BLANK, GOOD, INFO, MUTED, WARN, line
from goaltui.guard.model.journal import PROBLEMS, Actor, Decision, Kind, Signals
from goaltui.text import counted, one_line

MEANINGS = {
    Kind.ACTIVE: "The loop began to drive the goal.",
    Kind.PAUSED: "The goal was paused: no wakes, and no stall counting.",
    Kind.BLOCKED: "The goal needs a person before it can go on.",
    Kind.BUDGET_LIMITED: "The goal reached one of its caps.",
    Kind.COMPLETED: "The goal was accepted as done.",
    Kind.STALLED: "Too many wakes in a row brought no progress.",
    Kind.CLEARED: "The goal was dropped.",
    Kind.QUEUED: "The goal waits for the one before it.",
    Kind.WAKE: "The model stopped with the goal unfinished, and was told to go on.",
    Kind.HOLD: "The guard sent no wake, because something else was under way.",
    Kind.SKIP: "OpenCode didn't answer a query, so the guard put off its decision.",
    Kind.CHECK_IN: "Background work was silent for long, so the model was asked to look.",
    Kind.WAIT: "The model asked to be left alone for a while.",
    Kind.BACK_OFF: "The provider kept failing, so the guard waits before the next try.",
    Kind.MODEL: "The goal changed to a fallback model, or back.",
    Kind.JUDGE: "A side call decided what to do with a goal about to stall.",
    Kind.REST: "A turn ended while the goal was not active.",
    Kind.NUDGE: "The model was told to change course.",
    Kind.INTERRUPT: "The guard ended a turn.",
    Kind.BACKGROUND: "A long foreground shell was moved to the background.",
    Kind.ASK: "A question or a permission request came up.",
    Kind.DECLINED: "Nobody answered in time. Silence is never consent.",
    Kind.DENIAL: "The safety rules refused a tool call.",
    Kind.RESULT: "The guard ran the checks or the measure itself, after a turn that changed files.",
    Kind.FRESH_START: "The model goes on with a clean context, in the same session.",
    Kind.CLAIM: "The goal was claimed to be done, which runs the gates.",
    Kind.GATE: "A gate gave its result.",
    Kind.REFUSED: "A claim of completion didn't pass the gates.",
    Kind.VERDICT: "A reviewer gave its verdict.",
    Kind.TASK: "The task list changed.",
    Kind.AMENDED: "The user changed the goal's terms.",
    Kind.MESSAGE: "The user wrote to the model.",
    Kind.RECOVERY: "The guard took the goal up again after a break.",
    Kind.PROBLEM: "Something went wrong around the goal.",
    Kind.NOTE: "For the record.",
}
_TONES = {
    Kind.COMPLETED: GOOD,
    Kind.ACTIVE: GOOD,
    Kind.WAKE: INFO,
    Kind.ASK: WARN,
    Kind.PAUSED: WARN,
    Kind.AMENDED: WARN,
    Kind.RESULT: ACCENT,
    Kind.FRESH_START: ACCENT,
    Kind.CLAIM: ACCENT,
    Kind.GATE: ACCENT,
    Kind.VERDICT: ACCENT,
    **dict.fromkeys(PROBLEMS, BAD),
}
_ACTORS = {Actor.USER: "you", Actor.MODEL: "the model", Actor.GUARD: "the guard"}


def kind_label(kind: Kind) -> Content:
    word = "budget" if kind is Kind.BUDGET_LIMITED else kind
    return line((f"{'!' if kind in PROBLEMS else ' '} {word:<10}", _TONES.get(kind, MUTED)))


def row(decision: Decision, now: float, width: int, goal_title: str | None = None) -> Content:
    wide = width >= 70
    recent, old = ("%H:%M:%S", "%b %d %H:%M") if wide else ("%H:%M", "%b %d")
    owner = (
        styles.fit(line((goal_title, MUTED)), width // 5) + " " if wide and goal_title is not None else BLANK
    )
    stamp = time.strftime(old if now - decision.time > 24 * 3600 else recent, time.localtime(decision.time))
    return line(
        (stamp, MUTED), " ", kind_label(decision.kind), " ", owner, one_line(decision.reason, max(width, 2))
    )


def explained(decision: Decision, goal_title: str, width: int) -> list[Content]:
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(decision.time))
    return [
        *styles.wrapped(MEANINGS[decision.kind], width, f"bold {_TONES.get(decision.kind, '')}"),
        BLANK,
        *styles.field("Reason", decision.reason, width, most=200),
        *styles.field("When", f"{stamp}, by {_ACTORS[decision.actor]}", width),
        *styles.field("Goal", f"{goal_title} ({decision.goal})" if decision.goal else "", width),
        *styles.field("Session", decision.session, width),
        *styles.section(
            "WHAT THE GUARD SAW", _signals(decision.signals, width) if decision.signals else [], width
        ),
    ]


def _signals(signals: Signals, width: int) -> list[Content]:
    def amount(number: int, noun: str) -> str:
        return counted(number, noun) if number else f"no {noun}s"

    words = {
        "own": f"{amount(signals.own, 'shell')} running in the background",
        "fg": f"{amount(signals.fg, 'shell')} running in the foreground",
        "other": f"{amount(signals.other, 'subagent')} at work",
        "queued": f"{amount(signals.queued, 'message')} of yours waiting in the inbox",
        "ownKnown": "OpenCode was asked, and confirmed this"
        if signals.own_known
        else "OpenCode didn't confirm this: it is pieced together from events",
    }
    return [row for name, text in words.items() for row in styles.field(name, text, width)]
