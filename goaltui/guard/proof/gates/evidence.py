"""The `evidence` gate: a claim must name something that the guard saw.

It goes by paths, commands, numbers and quoted output, which are the same in every language.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from os.path import expanduser, lexists
from pathlib import Path

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, CallState, Gate, GateName, GateState
from goaltui.guard.proof.gates import mentions
from goaltui.guard.proof.gates.wording import bullets, first_of
from goaltui.guard.proof.versions.mixing import Files
from goaltui.guard.workspace.snapshots import Change

MIN_WIDTH = 24
_READ_CHARS = 8000
_READ_CALLS = 2000
_READ_CHECKS = 50
_READ_FILES = 200
_READ_LINES = 5000
_MAX_CLUES = 120
_ADVICE = (
    "Say what you did and what shows it: the commands that you ran with their results, the files that you "
    "changed, or the sources that you read."
)

_NOT_FOUND = re.compile(
    r"(?im)^.*(?:no such file|not found|cannot access|does not exist|bad object|unknown rev).*"
)
_ONLY_PRINTS = re.compile(
    r"""\s*+(?>(?:(?:echo|printf|true|cd|:)\b(?>(?:"[^"]*+"|'[^']*+'|[^;&|\n"'$])*)[;&\s]*+)+)"""
)
_PRINTS = re.compile(r"echo|print|console\.log|puts|<<")
_OWN_WORDS = ("subagent", "task", "todowrite", "todoread", "write", "edit", "patch")


def evidence_gate(
    goal: Goal,
    evidence: str,
    calls: Sequence[Call],
    files: Files,
    changes: Sequence[Change],
    *,
    by_user: bool,
) -> Gate:
    """Pass a claim that names anything on record. Names that can't be found are only shown to reviewers."""
    text = evidence.strip()[:_READ_CHARS]
    if sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text) < MIN_WIDTH:
        return _refusal(f"it is shorter than {MIN_WIDTH} characters")
    if by_user:
        return Gate(GateName.EVIDENCE, GateState.PASS, "given by the user")
    objective = r"\s+".join(map(re.escape, goal.objective[:_READ_CHARS].split()))
    text = re.sub(rf"(?i)(?<!\S){objective}(?![\w/]|\.\w)", " ", text)
    if set(re.findall(r"\w+", text.lower())) <= set(re.findall(r"\w+", goal.objective.lower())):
        return _refusal("it only repeats the objective")
    record = _Record(goal, calls[-_READ_CALLS:], files, changes)
    if ground := next(record.grounds(text), None):
        unplaced = list(record.unplaced(mentions.URL.sub(" ", text)))
        note = f"The claim mentions these, and the guard could not find them:\n{bullets(unplaced)}"
        return Gate(
            GateName.EVIDENCE, GateState.PASS, f"grounded in {first_of([ground])}", note if unplaced else ""
        )
    return _refusal("it names nothing that your tool calls show")


def _refusal(summary: str) -> Gate:
    return Gate(GateName.EVIDENCE, GateState.FAIL, summary, _ADVICE)


class _Record:
    """What the guard saw, without the words that the model put there itself."""

    def __init__(self, goal: Goal, calls: Sequence[Call], files: Files, changes: Sequence[Change]) -> None:
        self._goal, self._files, self._changes = goal, files, changes
        self._edited = "\n".join(path for call in calls for path in call.files)
        self._calls = list(filter(_is_observation, calls))
        ran = [call.input for call in self._calls if call.is_check][-_READ_CHECKS:]
        self._check_commands = [*ran, *goal.checks]
        self._commands = "\n".join(
            call.input for call in self._calls if call.tool == "shell" and not call.exit
        )
        self._sources = "\n".join(call.input for call in self._calls if call.tool != "shell")

    def unplaced(self, text: str) -> Iterator[str]:
        yield from (name for name in mentions.files_in(text)[:_MAX_CLUES] if not self._exists(name))
        yield from (f"commit {each}" for each in mentions.commits_in(text)[:20] if not self._is_commit(each))

    def grounds(self, text: str) -> Iterator[str]:
        """Yield what the text names that the guard saw, with the cheapest searches first."""
        names = dict.fromkeys(mentions.NAME.findall(text))
        changed = {
            name for change in self._changes for name in (change.path, posixpath.basename(change.path))
        }
        yield from (name for name in names if name.removeprefix("./") in changed)
        programs = {word for command in self._check_commands for word in mentions.NAME.findall(command)}
        yield from (name for name in names if name in programs and len(name) > 2)
        if self._check_commands and mentions.ABOUT_TESTS.search(text):
            yield "the checks"
        counts = re.findall(r"\b([1-9]\d*) (?:tests? )?pass", self._output)
        yield from (f"{count} passed" for count in counts if count in re.findall(r"\d+", text))
        yield from (url for url in mentions.URL.findall(text) if url in self._sources or self._was_shown(url))
        for name in mentions.identifiers_in(text)[:_MAX_CLUES]:
            was_used = name in self._sources or name in self._commands or name in self._edited
            if self._was_shown(name) or name in self._written or (was_used and self._exists(name)):
                yield name
        yield from filter(self._is_commit, mentions.commits_in(text)[:20])
        ran = set(self._commands.split("\n"))
        for quotation in islice(mentions.quotations_in(text), _MAX_CLUES):
            if quotation in ran or self._was_shown(quotation):
                yield quotation

    @cached_property
    def _output(self) -> str:
        return "\n".join(map(_observed_part, self._calls)).lower()

    @cached_property
    def _paths(self) -> str:
        return "".join(
            f"/{path}\n" for path in (*self._files.entries, *(each.path for each in self._changes))
        )

    @cached_property
    def _written(self) -> str:
        small = [each.path for each in self._changes if 0 < each.added < _READ_LINES]
        return "\n".join(self._files.texts(small[:_READ_FILES]).values())

    def _exists(self, name: str) -> bool:
        """Whether a file of this name exists, did for a while, or is named by the new code."""
        if f"/{name.lstrip('./')}\n" in self._paths or name in self._edited:
            return True
        folders = (self._goal.directory, self._goal.workspace.root)
        if any(lexists(Path(folder, expanduser(name))) for folder in folders):  # noqa: PTH111 - never raises
            return True
        # A file that the objective asks for is not made to exist by being mentioned somewhere.
        if name in self._goal.objective and "://" not in self._sources:
            return False
        was_used = name in self._sources or name in self._commands
        return was_used or self._was_shown(name) or posixpath.basename(name) in self._written

    def _is_commit(self, commit: str) -> bool:
        return self._was_shown(commit) or self._files.snapshots.has_commit(commit)

    def _was_shown(self, clue: str) -> bool:
        """Whether a tool's output holds the clue. A number doesn't count as part of a longer one."""
        clue = clue.lower()
        whole = rf"{re.escape(clue)}(?<!\d.{{{len(clue)}}})" + (r"(?!\d)" if clue.isdigit() else "")
        return clue in self._output and bool(re.search(whole, self._output))


def _is_observation(call: Call) -> bool:
    only_prints = call.tool == "shell" and _ONLY_PRINTS.fullmatch(call.input)
    return call.is_check or not (call.tool in _OWN_WORDS or call.state is CallState.FAILED or only_prints)


def _observed_part(call: Call) -> str:
    output = _NOT_FOUND.sub("", call.output) if call.exit or "No such file" in call.output else call.output
    if call.tool in ("shell", "execute") and _PRINTS.search(call.input):
        return "\n".join(line for line in output.split("\n") if line.strip() not in call.input)
    return output
