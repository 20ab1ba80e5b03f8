"""A session's messages and live events, turned into the entries of a transcript."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from goaltui.opencode.service.records import Event, Json
from goaltui.text import plain

MOST_CHARACTERS = 20_000
_MARGIN = 4000
_MOST_PATCHES = 20
_MOST_UNFINISHED = 200  # An interrupt can leave an entry without its end.
# The arguments that say most about a tool call, the best first.
_SUBJECTS = (
    *("command", "pattern", "path", "url", "query", "question"),
    *("description", "title", "evidence", "reason"),
)


class Voice(StrEnum):
    USER = "user"
    NOTICE = "notice"  # The guard or OpenCode wrote to the model.
    TEXT = "text"
    REASONING = "reasoning"
    TOOL = "tool"
    ERROR = "error"


class Patch(NamedTuple):
    path: str
    text: str  # A unified diff.


@dataclass(frozen=True, slots=True)
class Entry:
    """One message, piece of prose or tool call."""

    id: str
    time: float
    voice: Voice
    text: str = ""  # For a tool call, its main argument.
    finished: bool = True
    tool: str = ""
    detail: str = ""  # What unfolding shows: a tool's output, or the whole of a notice.
    failure: str = ""  # Such as "exit 3".
    patches: tuple[Patch, ...] = ()
    child: str = ""  # The session of the subagent that the call started.

    def mentions(self, words: str) -> bool:
        texts = self.tool, self.text, self.detail, *(part for patch in self.patches for part in patch)
        return any(words.casefold() in text.casefold() for text in texts)


class Cursor(NamedTuple):
    """Names a page of history. Without a token it is the newest page, or the oldest if `ascending`."""

    token: str = ""
    ascending: bool = False


@dataclass(frozen=True)
class HistoryPage:
    entries: tuple[Entry, ...]  # Oldest first.
    older: Cursor | None  # None for a page without messages, which lies beyond an end.
    newer: Cursor | None

    @classmethod
    def parse(cls, answer: Json, ascending: bool) -> Self:
        if not answer["data"]:
            return cls((), None, None)
        step = 1 if ascending else -1
        older, newer = [Cursor(answer["cursor"][way], ascending) for way in ("previous", "next")][::step]
        return cls(tuple(entry for each in answer["data"][::step] for entry in _entries(each)), older, newer)


class Transcriber:
    """Builds entries from one session's events, starting from those that history left unfinished."""

    def __init__(self, known: Iterable[Entry]) -> None:
        self._unfinished = {entry.id: entry for entry in known if not entry.finished}

    def take(self, event: Event) -> Entry | None:
        """Returns the entry that an event adds or changes, if there is one."""
        data, time = event.data, event.time
        message = data.get("assistantMessageID")
        match event.type.split(".")[1:]:
            case ["inbox", "enqueued"]:  # It is shown once it reaches the model.
                if entry := _spoken(data["inboxID"], time, data["item"]["type"], data["item"].get("payload")):
                    self._keep(replace(entry, finished=False))
            case ["inbox", "delivered"] if entry := self._unfinished.get(data["inboxID"]):
                return self._keep(replace(entry, time=time, finished=True))
            case ["text" | "reasoning" as kind, stage]:
                blank = Entry(f"{message}/{kind}/{data['ordinal']}", time, Voice(kind), finished=False)
                entry = self._unfinished.get(blank.id, blank)
                text = data["text"] if stage == "ended" else entry.text + data.get("delta", "")
                return self._keep(replace(entry, text=_bounded(text), finished=stage == "ended"))
            case ["tool", "input", "started"]:
                return self._keep(_call(f"{message}/{data['id']}", time, data["name"]))
            case ["tool", stage] if entry := self._unfinished.get(f"{message}/{data.get('id')}"):
                return self._keep(_advanced(entry, data, finished=stage in ("success", "failed")))
            case ["step", "failed"]:
                return _error(str(message), time, data["error"])
        return None

    def _keep(self, entry: Entry) -> Entry:
        self._unfinished[entry.id] = entry
        if entry.finished:
            del self._unfinished[entry.id]
        elif len(self._unfinished) > _MOST_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        return entry


def _entries(message: Json) -> Iterator[Entry]:
    name, time = message["id"], message["time"]["created"] / 1000
    if spoken := _spoken(name, time, message["type"], message):
        yield spoken
    if message["type"] != "assistant":
        return
    ordinals = Counter[str]()
    for part in message["content"]:
        if (kind := part["type"]) == "tool":
            finished = part["state"]["status"] in ("completed", "error")
            yield _advanced(_call(f"{name}/{part['id']}", time, part["name"]), part["state"], finished)
        elif kind in ("text", "reasoning"):
            text = _bounded(part["text"])  # History has it empty until it is finished.
            yield Entry(f"{name}/{kind}/{ordinals[kind]}", time, Voice(kind), text, finished=bool(text))
            ordinals[kind] += 1
    if message.get("error"):
        yield _error(name, time, message["error"])


def _spoken(name: str, time: float, kind: str, said: Json) -> Entry | None:
    if kind == "user":
        return Entry(name, time, Voice.USER, _bounded(said["text"]))
    if kind == "synthetic":
        text = _bounded(said["text"])
        return Entry(name, time, Voice.NOTICE, _bounded(said.get("description") or text), detail=text)
    return Entry(name, time, Voice.NOTICE, "The context was compacted.") if kind == "compaction" else None


def _error(message: str, time: float, error: Json) -> Entry:
    return Entry(f"{message}/error", time, Voice.ERROR, _bounded(error["message"]))


def _call(name: str, time: float, tool: str) -> Entry:
    return Entry(name, time, Voice.TOOL, finished=False, tool=tool)


def _advanced(call: Entry, state: Mapping[str, Json], finished: bool) -> Entry:
    """Adds to a tool call what an event, or its state in history, says of it."""
    if isinstance(given := state.get("input"), dict):
        call = replace(call, text=_bounded(_subject(given)))
        if call.tool == "write" and isinstance(content := given.get("content"), str):
            call = replace(call, patches=(Patch(call.text, _as_added(content)),))
    metadata = state.get("metadata") or {}
    call = replace(call, finished=finished, child=metadata.get("sessionID", call.child))
    if error := state.get("error"):
        return replace(call, failure="failed", detail=_bounded(error["message"]), patches=())
    files = [each for each in metadata.get("files", ()) if isinstance(each, dict) and "patch" in each]
    patches = tuple(Patch(each["file"], _bounded(each["patch"])) for each in files[:_MOST_PATCHES])
    output = "\n".join(part["text"] for part in state.get("content", ()) if part["type"] == "text")
    failure = f"exit {metadata['exit']}" if metadata.get("exit") else ""
    return replace(call, detail=_bounded(output), failure=failure, patches=patches or call.patches)


def _subject(given: Json) -> str:
    """Picks the argument that says most about a call, looking inside lists and objects."""
    if isinstance(given, dict):
        given = [given[key] for key in _SUBJECTS if key in given] or list(given.values())
    return _subject(next(iter(given), "")) if isinstance(given, list) else str(given)


def _as_added(content: str) -> str:
    lines = _bounded(content).splitlines()
    return "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)])


def _bounded(text: str) -> str:
    """Cuts the middle out of a long text, since output says most at its two ends."""
    half = MOST_CHARACTERS // 2
    if len(text) <= MOST_CHARACTERS + 3:
        return text
    # Each end is masked with a margin, so that the cut leaves no half of a secret.
    return f"{plain(text[: half + _MARGIN])[:half]}\n…\n{plain(text[-half - _MARGIN :])[-half:]}"
