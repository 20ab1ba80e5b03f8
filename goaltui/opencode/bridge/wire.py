"""Reads what the host's hooks and events carry into the guard's own values."""

import json
import os
import re
from pathlib import Path

from goaltui.guard.model.budget import Spend
from goaltui.guard.model.host_state import Ask, Fault, Work
from goaltui.guard.model.proof import CallState
from goaltui.guard.runtime.host import Place, Role, ToolResult, ToolUse
from goaltui.opencode.bridge.reset_times import seconds_until_reset
from goaltui.opencode.service.records import Form, Json, PermissionRequest, Shell
from goaltui.text import one_line

EDIT = "edit"
EXTERNAL_DIRECTORY = "external_directory"
PLAN_AGENT = "plan"
OURS = {"goaltui": True}  # The metadata on all that the guard sends in its own name.
LOAD_ONLY = "\0load"  # As a command's text: have the host load the directory, and do nothing.

TURN_ENDS = ("session.execution.succeeded", "session.execution.failed", "session.execution.interrupted")
EVENTS_OF_ALL_SESSIONS = (
    "session.execution.started",
    *TURN_ENDS,
    "session.deleted",
    "session.compaction.started",
)
EVENTS_OF_GUARDED_SESSIONS = (
    "session.created",
    "session.agent.selected",
    "session.inbox.enqueued",
    "session.inbox.delivered",
    "session.inbox.cancelled",
    "session.retry.scheduled",
    "session.step.streamed",
    "session.text.ended",
    "session.tool.input.started",
    "session.tool.failed",
    "session.usage.updated",
    "shell.created",
    "shell.exited",
    "shell.deleted",
    "permission.asked",
    "permission.replied",
    "form.created",
    "form.replied",
    "form.cancelled",
)

_SUBJECTS = ("path", "url", "pattern", "query", "description")


def place(item: Json) -> Place:
    return Place(
        session=item["session"], root=item["root"], directory=item["directory"], role=Role(item["role"])
    )


def spend(item: Json) -> Spend:
    """Read the spending from a session's record, or from its usage event."""
    tokens = item["tokens"]
    counted = tokens["input"] + tokens["output"] + tokens["reasoning"] + tokens["cache"]["write"]
    return Spend(int(counted), int(tokens["cache"]["read"]), float(item["cost"]))


def fault(error: Json, now: float) -> Fault:
    family, _, kind = error["type"].partition(".")
    body = str((error.get("response") or {}).get("body", ""))
    message = error.get("message", "")
    retry_after = error.get("retryAfterMs", 0) / 1000 or seconds_until_reset(f"{body} {message}", now)
    return Fault(one_line(message, 500), family == "provider", kind or family, retry_after)


def tool_use(call: Json, directory: str) -> ToolUse:
    # The host hasn't validated the input yet.
    given = call["input"] if isinstance(call.get("input"), dict) else {}
    texts = {key: value for key, value in given.items() if isinstance(value, str)}
    name = f"{call['messageID']}/{call['id']}"  # Some providers number the calls of each answer from 0.
    if call["tool"] == "shell":
        workdir = Path(directory, os.path.expanduser(texts.get("workdir", "")))  # noqa: PTH111 - pathlib raises for ~nobody
        command = texts.get("command", "")
        return ToolUse(id=name, tool="shell", input=command, directory=str(workdir), is_shell=True)
    return ToolUse(
        id=name,
        tool=call["tool"],
        input=json.dumps(given, ensure_ascii=False),
        subject=" ".join(texts[key] for key in _SUBJECTS if key in texts),
        directory=directory,
        moves_session=call["tool"] == "opencode_session_move",
        writes=(texts["path"],) if call["tool"] in ("write", "edit") and "path" in texts else (),
        arguments={} if call["tool"] in ("write", "edit") else given,
    )


def tool_result(call: Json) -> ToolResult:
    if call["status"] == "error":
        return ToolResult(output=str(call["error"].get("message", "")), state=CallState.FAILED)
    text, facts = call["text"], call["facts"]
    if call["tool"] == "shell":
        if facts.get("status") == "running":
            return ToolResult(output="", state=CallState.RUNNING, shell=facts["shellID"])
        state = CallState.TIMED_OUT if facts.get("timeout") else CallState.DONE
        return ToolResult(output=text, state=state, exit=facts.get("exit"))
    if call["tool"] in ("write", "edit", "patch"):
        files = [file["file"] for file in facts.get("files", ())] or [facts.get("resource")]
        return ToolResult(output=text, files=tuple(filter(None, files)))
    return ToolResult(output=text)


def background_result(payload: Json) -> ToolResult:
    """Read the notice with which the host reports the end of background work."""
    metadata = payload["metadata"]
    output = re.sub(r'\A<shell id=.*?">\n|\n?</shell>\s*\Z', "", payload["text"], flags=re.DOTALL)
    state = CallState.DONE if metadata.get("exit") is not None else CallState.FAILED
    return ToolResult(output=output, state=state, exit=metadata.get("exit"))


def shell_work(shell: Shell, *, foreground: bool) -> Work:
    return Work(
        kind="shell",
        id=shell.id,
        session=shell.session or "",
        label=one_line(shell.command[:20_000], 1000),
        started=shell.started,
        foreground=foreground,
        file=shell.file,
    )


def permission_ask(request: PermissionRequest, now: float) -> Ask:
    text = one_line(f"{request.action} {', '.join(request.resources)}", 500)
    return Ask(kind="permission", id=request.id, session=request.session, text=text, time=now)


def question_ask(form: Form, now: float) -> Ask:
    questions = " ".join(field.description or field.title for field in form.fields) or form.title
    return Ask(kind="question", id=form.id, session=form.session, text=one_line(questions, 500), time=now)


def transcript(messages: Json, since: tuple[str, ...]) -> str:
    """The messages as text, from the latest fresh start on."""

    def text_of(part: Json) -> str:
        return str(part.get("text") or json.dumps(part.get("input") or part.get("result") or "")[:2000])

    texts = [f"{message['role']}: " + "\n".join(map(text_of, message["content"])) for message in messages]
    openings = tuple(f"user: {marker}" for marker in since)
    start = max((place for place, text in enumerate(texts) if text.startswith(openings)), default=0)
    return "\n\n".join(texts[start:])
