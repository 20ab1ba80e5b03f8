"""Writes the prompt that a reviewer starts from."""

import secrets
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, CheckRun, Reviewing
from goaltui.guard.proof.freshness import looks_generated
from goaltui.guard.proof.idioms import is_test_file
from goaltui.guard.workspace.snapshots import Change, SnapshotError, Snapshots
from goaltui.text import one_line, plain

_DIFF_BYTES = 13_000
_LEDGER_BYTES = 7000
_TEXT_BYTES = 8000
_LISTED_FILES = 150
_DIFFED_FILES = 25
_SHOWN_OUTPUTS = 4
_CUT = "\n[… cut …]"


def brief(goal: Goal, claim: Reviewing, calls: Sequence[Call], snapshots: Snapshots) -> str:
    fence = secrets.token_hex(4)  # No text that is quoted can know it, and so none can close its block.

    def block(name: str, text: str, limit: int = _TEXT_BYTES) -> str:
        return f"<<<{fence} {name}\n{_cut(text, limit) or '(none)'}\n{fence}>>>"

    gates = claim.examination.gates
    runs = claim.examination.runs
    results = [f"{gate.name}: {gate.state}. {gate.summary}" for gate in gates]
    failures = "\n\n".join(f"{gate.name}: {gate.detail}" for gate in gates if gate.refuses)
    findings, messages = (
        "\n".join(goal.proof.findings),
        "\n---\n".join(reversed(goal.conversation.user_messages)),
    )
    try:
        listing, diff = _changes(goal, claim, snapshots)
    except SnapshotError as error:
        listing = diff = f"Not available: {error}"
    return _fill(
        "brief",
        project=goal.workspace.root,
        fence=fence,
        objective=block("objective", goal.objective, 4 * _TEXT_BYTES),
        messages=messages and block("the user's later messages, newest first; they override it", messages),
        flags=_flags(goal),
        evidence=block("claim", claim.evidence),
        gates=block("gates", "\n".join(results)),
        excused=failures and _fill("excused", failures=block("failures", failures)),
        findings=findings and _fill("findings", findings=block("findings", findings)),
        files=block("files", listing),
        diff=block("diff", diff, _DIFF_BYTES),
        ledger=block("calls, newest first", _ledger(calls, runs), _LEDGER_BYTES),
    )


def _fill(template: str, **values: str) -> str:
    text = files("goaltui.guard.proof").joinpath(f"{template}.txt").read_text(encoding="utf-8")
    return Template(text).substitute(values)


def _cut(text: str, limit: int) -> str:
    """Masks first, so that no half of a secret is left."""
    data = plain(text[: 2 * limit + 4000]).strip().encode()
    return data[:limit].decode(errors="ignore") + (_CUT if len(data) > limit else "")


def _flags(goal: Goal) -> str:
    rules = goal.rules
    named = {
        "check": rules.checks,
        "protect": rules.protect,
        "ignore": rules.ignore,
        "allow-write": rules.allow_write,
    }
    flags = [f"--{name} `{one_line(value)}`" for name, values in named.items() for value in values]
    return " ".join(flags) or "none"


def _changes(goal: Goal, claim: Reviewing, snapshots: Snapshots) -> tuple[str, str]:
    if goal.files.base is None:
        raise SnapshotError("the files were not recorded when the goal started.")
    now = claim.examination.tree or snapshots.take()
    changes = sorted(snapshots.changes(goal.files.base, now), key=_rank)
    lines = [
        f"{each.kind} {one_line(each.path)} (+{each.added} -{each.removed})"
        for each in changes[:_LISTED_FILES]
    ]
    lines += [f"and {len(changes) - _LISTED_FILES} more"] * (len(changes) > _LISTED_FILES)
    # Small patches go first and leave what they don't need to the others, so no large file crowds them out.
    shown = sorted(changes[:_DIFFED_FILES], key=lambda change: change.added + change.removed)
    patches, room = {}, _DIFF_BYTES
    for place, change in enumerate(shown):
        share = room // (len(shown) - place) - 20
        patches[change] = _cut(snapshots.diff(goal.files.base, now, [change.path], share + 4000), share)
        room -= len(patches[change].encode()) + 1
    return "\n".join(lines), "\n".join(patches[change] for change in changes[:_DIFFED_FILES])


def _rank(change: Change) -> tuple[bool, bool, str]:
    """Changes to old tests first, and what nobody wrote last."""
    generated = looks_generated(change.path) or change.path.endswith(
        (".lock", "-lock.json", "-lock.yaml", ".sum")
    )
    return generated, not (is_test_file(change.path) and change.kind != "added"), change.path


def _ledger(calls: Sequence[Call], runs: Sequence[CheckRun]) -> str:
    """The latest checks with the end of their output, then one line for each call."""
    checks = [
        (f"the guard ran: {run.command}", run.problem or f"exit {run.exit}", run.output) for run in runs
    ]
    latest = [call for call in reversed(calls) if call.is_check][:_SHOWN_OUTPUTS]
    checks += [(f"the agent ran: {call.input}", _result(call), call.output) for call in latest]
    lines = [
        f"{one_line(command)} -> {result}\n{output.strip()[-500:]}\n"
        for command, result, output in checks[: 2 * _SHOWN_OUTPUTS]
    ]
    for call in reversed(calls[-100:]):
        said = "" if call.is_check or call.files else one_line(call.output, 100)
        lines.append(f"{call.tool}: {one_line(call.input, 140)} -> {_result(call)} {said}".rstrip())
    return "\n".join(lines)


def _result(call: Call) -> str:
    return str(call.state) if call.exit is None else f"exit {call.exit}"
