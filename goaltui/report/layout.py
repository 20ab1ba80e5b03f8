"""Lays a report out as Markdown that takes a minute to read. The JSON holds what is cut here."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from goaltui.guard.model.checks import Standing
from goaltui.guard.model.goal import Status, TaskStatus
from goaltui.guard.wording import glance, scores, views
from goaltui.guard.wording.facts import finding_line
from goaltui.guard.workspace.snapshots import Change
from goaltui.report.facts import Claimed, Observed, Report
from goaltui.text import clip, clock_time, compact, counted, duration, first_line, one_line, plain

MOST_ITEMS = 12
# An underscore inside a word, and an ampersand that starts no entity, mean nothing in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]|(?<= )#+$")
_NUMBERING = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown(report: Report) -> str:
    since = glance.changed_since(report.changed_since)
    left = report.claimed.next_step if report.status is Status.BUDGET_LIMITED else ""
    blocks = [
        f"# {_text(first_line(report.objective, 100))}",
        f"**{_outcome(report).capitalize()}**: {_text(report.reason, 600)}",
        since and f"**{_text(since, 600)}**",
        left and f"**Left to do**, in the model's words: {_text(left, 1000)}",
        _bullets(_summary(report)),
        *_part("Observed by the guard", _observed(report.observed, report.id)),
        *_part("Claimed, in the model's or your words", _claimed(report.claimed)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def overview(reports: Sequence[Report]) -> str:
    """Lay out several reports, after one line about each."""
    lines = (
        f"- `{each.id}` **{_outcome(each)}**: {_text(first_line(each.objective, 80))}" for each in reports
    )
    head = f"# {counted(len(reports), 'goal')}\n\n" + "\n".join(lines) + "\n"
    return "\n".join([*([head] if len(reports) > 1 else []), *map(markdown, reports)])


def _outcome(report: Report) -> str:
    return report.status.replace("_", " ") + (f", {report.label}" if report.label else "")


def _summary(report: Report) -> Iterator[str]:
    yield f"Goal `{report.id}` in {_text(report.project)}" + (
        f", on the branch {_text(report.branch)}" if report.branch else ""
    )
    if report.objective != first_line(report.objective, 100):
        yield f"Objective: {_text(report.objective, 600)}"
    if report.started is not None:
        end = "" if report.ended is None else f" to {clock_time(report.ended, report.time)}"
        spent = ", ".join(
            f"{duration(seconds)} {pace}" for pace, seconds in report.seconds.items() if seconds
        )
        yield f"Time: from {clock_time(report.started, report.time)}{end}" + (f"; {spent}" if spent else "")
    cached = f" (and {compact(report.cached_tokens)} read from cache)" if report.cached_tokens else ""
    tokens = f"{compact(report.tokens)} tokens{cached}"
    steps = f" ({counted(report.steps, 'model step')})" if report.steps else ""
    yield f"Used: {counted(report.turns, 'turn')}{steps}, {tokens}, ${report.cost:.2f}"
    if report.models:
        calls = (f"{_text(model)} ({counted(count, 'call')})" for model, count in report.models.items())
        yield f"Models: {', '.join(calls)}"
    yield f"Caps: {report.caps}"
    if report.next_command:
        yield f"To go on: `{report.next_command}`"


def _observed(seen: Observed, goal_id: str) -> Iterator[str]:
    refused = f", after {counted(seen.refused_claims, 'refused claim')}" if seen.refused_claims else ""
    yield _listed(f"Gates{refused}", [_text(views.gate_line(gate)) for gate in seen.gates])
    worst_first = sorted(seen.tests, key=lambda finding: finding.standing is Standing.TURNED_GREEN)
    yield _listed("Tests", [_text(finding_line(finding)) for finding in worst_first])
    yield _listed("Verdicts", [_text(views.verdict_line(each), 400) for each in seen.verdicts])
    findings = [each for verdict in seen.verdicts if not verdict.passed for each in verdict.findings]
    yield _listed("Open findings", [_text(each, 300) for each in findings])
    if seen.number:
        yield f"Number: {_text(seen.number, 400)}"
        yield _listed(
            "Attempts, the latest first",
            [_text(scores.attempt_line(each), 300) for each in seen.attempts[::-1]],
        )
    yield from _files(seen, goal_id)
    yield _listed("Denied", _counts(seen.denials))
    yield _listed("Unanswered", [_text(each, 300) for each in seen.unanswered])
    yield _listed("Shells still running when last seen", [_text(each, 300) for each in seen.shells])
    yield _listed("Problems", _counts(seen.problems))
    yield _verbatim("Stall report", clip(plain(seen.stall_report), 2000))


def _files(seen: Observed, goal_id: str) -> Iterator[str]:
    largest_first = sorted(seen.files, key=lambda change: -change.added - change.removed)
    title = f"{changed(seen.files)} (`goaltui diff {goal_id}`)"
    yield _listed(title, [_text(change_line(change)) for change in largest_first])
    if seen.files_unknown:
        yield f"{'Further' if seen.files else 'Changed'} files are unknown. {_text(seen.files_unknown)}"
    elif not (seen.files or seen.left_out_files):
        yield "No file changed."
    left_out = f"Ignored, private or large files (`goaltui restore {goal_id} 0` brings back their copies)"
    yield _listed(left_out, _fates(seen.left_out_files))
    yield _listed("Your uncommitted work, as the model left it", _fates(seen.users_work))
    yield _listed("Commits and branch switches", [_text(move) for move in seen.git_moves])


def _claimed(said: Claimed) -> Iterator[str]:
    open_first = sorted(said.tasks, key=lambda task: task.status is TaskStatus.DONE)
    done = sum(task.status is TaskStatus.DONE for task in said.tasks)
    tasks = [f"{task.status}: {_text(task.title)}" for task in open_first]
    yield _listed(f"Tasks, {done} of {len(tasks)} done", tasks)
    quotes = {"Evidence": said.evidence, "Next step": said.next_step}
    yield from (f"{name}: {_text(words, 600)}" for name, words in quotes.items() if words)
    yield _verbatim("Last words", said.last_words)


def changed(changes: Sequence[Change]) -> str:
    added, removed = sum(each.added for each in changes), sum(each.removed for each in changes)
    return f"{counted(len(changes), 'file')} changed, +{added} -{removed}"


def change_line(change: Change) -> str:
    return f"{one_line(change.path, 1000)}: {change.kind}, +{change.added} -{change.removed}"


def _part(title: str, blocks: Iterable[str]) -> list[str]:
    filled = [block for block in blocks if block]
    return [f"## {title}", *filled] if filled else []


def _listed(title: str, items: Sequence[str]) -> str:
    return f"{title}:\n\n{_bullets(views.at_most(MOST_ITEMS, items))}" if items else ""


def _verbatim(title: str, foreign: str) -> str:
    """Set text off as code, which keeps its lines and tables, and in which no markup works."""
    lines = plain(foreign).expandtabs(4).strip("\n").splitlines()
    return f"{title}:\n\n" + "\n".join(f"    {line}".rstrip() for line in lines) if lines else ""


def _counts(counts: Mapping[str, int]) -> list[str]:
    return [_text(text, 300) + (f" ({count} times)" if count > 1 else "") for text, count in counts.items()]


def _fates(fates: Mapping[str, str]) -> list[str]:
    return [f"{_text(path)}: {fate}" for path, fate in fates.items()]


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _text(foreign: str, limit: int = 200) -> str:
    """Escape text into one line that opens no link, image, tag, heading or list."""
    return _NUMBERING.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(foreign, limit)))
