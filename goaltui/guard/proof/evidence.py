"""The `evidence` gate: a claim must name something that the guard saw.

It goes by paths, commands, numbers and quoted output, which are the same in every language.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from goaltui.guard.model.goal import Goal
from goaltui.guard.model.proof import Call, CallState, Gate, GateName, GateState
from goaltui.guard.proof.freshness import SOURCE_SUFFIXES
from goaltui.guard.proof.trees import Trees
from goaltui.guard.proof.wording import first_of

MIN_WIDTH = 24
_READ_CHARS = 8000
_READ_CALLS = 2000
_READ_FILES = 200
_READ_LINES = 5000
_MAX_CLUES = 120
_ADVICE = (
    "Say what you did and what shows it: the commands that you ran with their results, the files that you "
    "changed, or the sources that you read."
)

_BOLD = re.compile(r"\*\*(?!/)([^*]++)\*\*")
_URL = re.compile(r"https?://[!#-&*-;=?-~]+[\w/]", re.ASCII)
_NAME = re.compile(r"[\w./~@+\\-]*\w", re.ASCII)
_FILE = re.compile(rf".*\w\.(?:{SOURCE_SUFFIXES}|md|rst|txt|json|ya?ml|xml|html|css|csv|pdf|png|lock)")
_NO_FILE = re.compile(
    r"(?i)(?:node|next|nuxt|vue|react|three|chart|d3|express|nest)\.js|(?:res|req|self)\w*\.\w+"
)
_DENIED = re.compile(r"(?i)\b(?:no|not|n't|without|instead of|e\.g\.|such as|like)\W+(?:\w+\W+){0,2}$")
_COMMIT = re.compile(
    r"(?i:commit|коммит|提交|コミット|커밋|\bHEAD\b|\bpushed)[^.;]{0,30}?"
    r"(?<![\w#./-])(?=[a-f]*\d)([\da-f]{7,40})(?![\w-])",
    re.ASCII,
)
_TESTS = re.compile(r"test|spec|check|тест|测试|測試|テスト|테스트|prueba")
_TESTS_PASS = re.compile(r"(?<!no )\b(?:tests?|suite|specs)\W+(?:\w+\W+)?(?:pass|green)|\b\d+ passed")
_NOT_FOUND = re.compile(
    r"(?im)^.*(?:no such file|not found|cannot access|does not exist|bad object|unknown rev).*"
)
_ONLY_PRINTS = re.compile(
    r"""\s*+(?:(?:echo|printf|true|cd|:)\b(?:"[^"]*+"|'[^']*+'|[^;&|\n"'$])*+[;&\s]*+)++"""
)
_PRINTS = re.compile(r"echo|print|console\.log|puts|<<")
_OWN_WORDS = ("subagent", "task", "todowrite", "todoread", "write", "edit", "patch")


def evidence_gate(goal: Goal, evidence: str, calls: Sequence[Call], trees: Trees, *, by_user: bool) -> Gate:
    text = evidence.strip()[:_READ_CHARS]
    if sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text) < MIN_WIDTH:
        return _refusal(f"it is shorter than {MIN_WIDTH} characters")
    if by_user:
        return Gate(GateName.EVIDENCE, GateState.PASS, "given by the user")
    text = _squeeze(_BOLD.sub(r"\1", text))
    text = re.sub(rf"(?i)(?<!\S){re.escape(_squeeze(goal.objective))}(?![\w/]|\.\w)", " ", text)
    if set(re.findall(r"\w+", text.lower())) <= set(re.findall(r"\w+", goal.objective.lower())):
        return _refusal("it only repeats the objective")
    record = _Record(goal, calls[-_READ_CALLS:], trees)
    if missing := list(record.inventions(text)):
        return _refusal(f"it names what does not exist: {first_of(missing)}")
    if _TESTS_PASS.search(text.lower()) and not record.tested:
        return _refusal("it says that tests pass, but none was run")
    if ground := next(record.grounds(text), None):
        return Gate(GateName.EVIDENCE, GateState.PASS, f"grounded in {first_of([ground])}")
    return _refusal("it names nothing that your tool calls show")


def _refusal(summary: str) -> Gate:
    return Gate(GateName.EVIDENCE, GateState.FAIL, summary, _ADVICE)


def _squeeze(text: str) -> str:
    return " ".join(text.split())


class _Record:
    """What the guard saw, without the words that the model put there itself."""

    def __init__(self, goal: Goal, calls: Sequence[Call], trees: Trees) -> None:
        self._goal, self._trees = goal, trees
        self._edited = "\n".join(path for call in calls for path in call.files)
        self._calls = [
            call
            for call in calls
            if call.tool not in _OWN_WORDS
            and (call.is_check or call.state is not CallState.FAILED)
            and not (call.tool == "shell" and _ONLY_PRINTS.fullmatch(call.input))
        ]
        self._commands = [call.input for call in self._calls if call.tool == "shell"]
        self._commands += [*goal.rules.checks, *goal.rules.model_checks]
        self._sources = "\n".join(call.input for call in self._calls if call.tool != "shell")

    @cached_property
    def _output(self) -> str:
        return "\n".join(map(_observed_part, self._calls)).lower()

    @cached_property
    def _paths(self) -> str:
        changed = self._trees.changes if self._goal.base_tree else []
        return "".join(f"/{path}\n" for path in (*self._trees.now.files, *(each.path for each in changed)))

    @cached_property
    def _written(self) -> str:
        changes = self._trees.changes if self._goal.base_tree else []
        small = [each.path for each in changes if 0 < each.added < _READ_LINES][:_READ_FILES]
        return "\n".join(self._trees.now.texts(small).values())

    @property
    def tested(self) -> bool:
        ran = any(call.is_check for call in self._calls) or any(map(_TESTS.search, self._commands))
        return ran or bool(self._goal.rules.checks or self._goal.rules.model_checks) or "pass" in self._output

    def inventions(self, text: str) -> Iterator[str]:
        prose = _URL.sub(" ", text)
        for found in islice(_NAME.finditer(prose), 2000):
            name, before = found[0].replace("\\", "/"), prose[max(0, found.start() - 40) : found.start()]
            is_file = (
                _FILE.fullmatch(name)
                and not _NO_FILE.fullmatch(name)
                and not before.endswith(("*", "}", ">"))
            )
            is_claimed = is_file and not prose.startswith("(", found.end()) and not _DENIED.search(before)
            if is_claimed and not self._exists(name):
                yield name
        for commit in _COMMIT.findall(prose)[:20]:
            if not (self._was_shown(commit) or self._trees.snapshots.has_commit(commit)):
                yield f"commit {commit}"

    def grounds(self, text: str) -> Iterator[str]:
        names = list(dict.fromkeys(_NAME.findall(text)))
        changed = {change.path for change in self._trees.changes} if self._goal.base_tree else set()
        changed |= {posixpath.basename(path) for path in changed}
        yield from (name for name in names if name.removeprefix("./") in changed)
        yield from (url for url in _URL.findall(text) if url in self._sources or url.lower() in self._output)
        checks = [call.input for call in self._calls if call.is_check][-50:]
        checks += [*self._goal.rules.checks, *self._goal.rules.model_checks]
        programs = {word for command in checks for word in _NAME.findall(command) if len(word) > 2}
        yield from (name for name in names if name in programs)
        if checks and _TESTS.search(text.lower()):
            yield "the checks"
        touched = "\n".join([self._sources, self._edited, *self._commands])
        specific = [name for name in names if len(name) > 3 and re.search(r"\w[._/]\w|[a-z][A-Z]|\d", name)]
        for name in specific[:_MAX_CLUES]:
            if self._was_shown(name) or (name in touched and self._exists(name)):
                yield name
        yield from filter(self._trees.snapshots.has_commit, _COMMIT.findall(text)[:20])
        yield from filter(self._was_shown, islice(_quotations(text.lower()), _MAX_CLUES))

    def _exists(self, name: str) -> bool:
        if f"/{name.removeprefix('./')}\n" in self._paths or name in self._edited:
            return True
        folders = (self._goal.directory, self._goal.project)
        if len(name) < 250 and any(posixpath.lexists(Path(folder, name).expanduser()) for folder in folders):
            return True
        # A file that the objective asks for is not made to exist by being mentioned somewhere.
        asked_for = name in self._goal.objective and "://" not in self._sources
        return not asked_for and (
            name in self._sources or self._was_shown(name) or posixpath.basename(name) in self._written
        )

    def _was_shown(self, clue: str) -> bool:
        clue = clue.lower()
        if clue not in self._output:
            return False
        whole = rf"{re.escape(clue)}(?<!\d.{{{len(clue)}}})" + (r"(?!\d)" if clue.isdigit() else "")
        return bool(re.search(whole, self._output))


def _observed_part(call: Call) -> str:
    output = _NOT_FOUND.sub("", call.output) if call.exit or "No such file" in call.output else call.output
    if call.tool in ("shell", "execute") and _PRINTS.search(call.input):
        return "\n".join(line for line in output.split("\n") if line.strip() not in call.input)
    return output


def _quotations(text: str) -> Iterator[str]:
    """Stretches that would hardly be in a tool's output by chance."""
    yield from re.findall(r"[`\"“«「]([^`\"”»」]{4,200})[`\"”»」]", text)
    yield from re.findall(r"(?<![\d.])[1-9]\d*+ \w{3,}", text)
    yield from re.findall(r"(?<![\d.])[1-9]\d++", text)
    yield from (found[1] for found in re.finditer(r"(?<!\w)(?=(\w+ \w+ \w+))", text) if len(found[1]) >= 16)
    yield from re.findall(r"(?=([\u3040-\u30ff\u4e00-\u9fff]{6}))", text)
