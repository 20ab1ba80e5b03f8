"""Writes the prompt that a reviewer starts from.

Each block has a limit of its own, so a large diff never crowds out the user's words or the claim's grounds.
"""

import secrets
from collections.abc import Sequence
from pathlib import Path
from string import Template

from goaltui.guard.model.checks import Finding, Standing
from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, Examination, Reviewing
from goaltui.guard.proof.review.literals import borrowed_literals
from goaltui.guard.proof.review.support import supporting_output
from goaltui.guard.proof.versions.mixing import Files
from goaltui.guard.proof.versions.roles import is_set_up, is_source, is_test_file
from goaltui.guard.wording import views
from goaltui.guard.wording.facts import facts_line, finding_line
from goaltui.guard.workspace import users_work
from goaltui.guard.workspace.history import History
from goaltui.guard.workspace.snapshots import Change, Snapshots
from goaltui.text import one_line, plain

_DIFF_BYTES = 13_000
_LEDGER_BYTES = 4000
_TEXT_BYTES = 8000
_WORDS_BYTES = 32_000  # For what the user or the model wrote.
_LISTED_FILES = 150
_DIFFED_FILES = 25
_LISTED_TESTS = 20
_CUT = "\n[… cut …]"
# These are read at once, so that a running guard needs no file that an upgrade may replace.
# A guard of version 0.1.0 reads them at each claim, so moving them would break it during an upgrade.
_TEMPLATES = {
    file.stem: Template(file.read_text("utf-8")) for file in Path(__file__).parents[1].glob("*.txt")
}


def brief(
    goal: Goal, claim: Reviewing, calls: Sequence[Call], tests: Sequence[Finding], history: History
) -> str:
    """Write the brief, with the findings of the claim's runs as `tests`. It may raise `SnapshotError`."""
    fence = secrets.token_hex(4)  # No text that is quoted can know it, and so none can close its block.

    def block(name: str, text: str, limit: int = _TEXT_BYTES) -> str:
        return f"<<<{fence} {name}\n{_cut(text, limit)}\n{fence}>>>\n" if text.strip() else ""

    examination, snapshots = claim.examination, history.snapshots
    assert examination.tree
    start, _ = history.own_changes(examination.tree, since=history.number_of(goal.files.base))
    disturbed = [f"{fate}: {one_line(path)}" for path, fate in users_work.disturbed(history).items()]
    changes = sorted(snapshots.changes(start, examination.tree), key=_rank)
    literals = borrowed_literals(Files(snapshots, start), Files(snapshots, examination.tree), changes)
    answers = [f"{call.input}\n{call.output}" for call in reversed(calls) if call.tool == "question"]
    messages = reversed(goal.conversation.user_messages)
    support = (f"{_line(call)}\n{output}\n" for call, output in supporting_output(claim.evidence, calls))
    failures = "\n\n".join(f"{gate.name}: {gate.detail}" for gate in examination.gates if gate.refuses)
    findings = "\n".join(goal.proof.findings)
    return _fill(
        "brief",
        project=goal.workspace.root,
        fence=fence,
        objective=block("objective", goal.objective, _WORDS_BYTES),
        messages=block(
            "the user's later messages, newest first; they override it",
            "\n---\n".join(messages),
            _WORDS_BYTES,
        )
        + block(
            "the user's answers to the agent's questions, newest first", "\n---\n".join(answers), _WORDS_BYTES
        ),
        flags=_flags(goal),
        evidence=block("claim", claim.evidence, _WORDS_BYTES)
        + block("the agent's exceptions", claim.exceptions),
        gates=block("results of its own runs", _results(goal, examination, tests))
        + block("output that the claim seems to rest on, oldest first", "\n".join(support), 4 * _TEXT_BYTES)
        + block("values from the tests that are new in the code; are they hard-coded?", _some(literals))
        + block(
            "what the agent did to the user's uncommitted work; does the objective ask for it?",
            _some(disturbed),
        ),
        excused=failures and _fill("excused", failures=block("failures", failures)),
        findings=findings and _fill("findings", findings=block("findings", findings)),
        files=block("files", _listing(changes)) or "None.",
        diff=block("diff", _diff(snapshots, start, examination.tree, changes), _DIFF_BYTES),
        ledger=block("calls, newest first", "\n".join(map(_glimpse, reversed(calls[-100:]))), _LEDGER_BYTES),
    )


def _fill(template: str, **values: str) -> str:
    return _TEMPLATES[template].substitute(values)


def _cut(text: str, limit: int) -> str:
    """Cut a text to `limit` bytes. It is masked first, so that no half of a secret is left."""
    data = plain(text[: 2 * limit + 4000]).strip().encode()
    return data[:limit].decode(errors="ignore") + (_CUT if len(data) > limit else "")


def _some(lines: Sequence[str], most: int = _LISTED_TESTS) -> str:
    return "\n".join(views.at_most(most, lines))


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


def _results(goal: Goal, examination: Examination, tests: Sequence[Finding]) -> str:
    lines = [facts_line(examination.facts), *(views.result_lines(goal) if goal.rules.measure else ())]
    lines += [f"{gate.name}: {gate.state}. {gate.summary}" for gate in examination.gates]
    lines += [gate.detail for gate in examination.gates if gate.detail and not gate.refuses]
    for standing in Standing:  # Each kind has a list of its own, so that none crowds out another.
        lines.append(_some([finding_line(finding) for finding in tests if finding.standing is standing]))
    for run in examination.runs:
        lines += [
            f"{one_line(run.command)} -> {run.problem or f'exit {run.exit}'}",
            run.output.strip()[-500:],
        ]
    return "\n".join(filter(None, lines))


def _listing(changes: Sequence[Change]) -> str:
    lines = [f"{each.kind} {one_line(each.path)} (+{each.added} -{each.removed})" for each in changes]
    return _some(lines, _LISTED_FILES)


def _diff(snapshots: Snapshots, old: str, new: str, changes: Sequence[Change]) -> str:
    # Small patches go first and leave what they don't need to the others, so no large file crowds them out.
    shown = sorted(changes[:_DIFFED_FILES], key=lambda change: change.added + change.removed)
    patches, room = {}, _DIFF_BYTES
    for place, change in enumerate(shown):
        share = room // (len(shown) - place) - 20
        patches[change] = _cut(snapshots.diff(old, new, [change.path], share + 4000), share)
        room -= len(patches[change].encode()) + 1
    return "\n".join(patches[change] for change in changes[:_DIFFED_FILES])


def _rank(change: Change) -> tuple[bool, bool, str]:
    """Changes to how the old code was tested come first, and then source code."""
    bears_on_old_tests = is_set_up(change.path) or (is_test_file(change.path) and change.kind != "added")
    return not bears_on_old_tests, not is_source(change.path), change.path


def _line(call: Call) -> str:
    result = call.state if call.exit is None else f"exit {call.exit}"
    return f"{call.tool}: {one_line(call.input, 140)} -> {result}"


def _glimpse(call: Call) -> str:
    said = call.output.strip()[-100:] if call.is_check else "" if call.files else call.output
    return f"{_line(call)} {one_line(said, 100)}".rstrip()
