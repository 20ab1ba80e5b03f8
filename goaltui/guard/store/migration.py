"""Brings a store of format 1 to format 2. It works on stored JSON alone, so the model is free to change."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psutil

Json = dict[str, Any]

_STATEMENTS = (
    # A guard of the old version can't write a goal once this column has its new name.
    "ALTER TABLE goals RENAME COLUMN project TO queue_key",
    "ALTER TABLE checkpoints ADD COLUMN kind TEXT NOT NULL DEFAULT 'turn end'",
    "UPDATE checkpoints SET kind = 'start' WHERE number = 0",
    "UPDATE checkpoints SET kind = 'undo' WHERE reason LIKE 'before restoring checkpoint %'",
    "CREATE TABLE marks"
    " (id INTEGER PRIMARY KEY, goal TEXT NOT NULL, begins TEXT NOT NULL, mark TEXT NOT NULL)",
    "CREATE INDEX marks_by_goal ON marks (goal)",
    """CREATE TABLE test_runs (
        id INTEGER PRIMARY KEY, goal TEXT NOT NULL, command TEXT NOT NULL, tree TEXT NOT NULL,
        place TEXT NOT NULL, passed INTEGER NOT NULL, failed INTEGER NOT NULL, skipped INTEGER NOT NULL,
        results BLOB, UNIQUE (goal, command, tree, place))""",
    "CREATE TABLE findings (goal TEXT NOT NULL, finding TEXT NOT NULL)",
    "CREATE INDEX findings_by_goal ON findings (goal)",
    """CREATE TABLE by_products (
        goal TEXT NOT NULL, path BLOB NOT NULL, PRIMARY KEY (goal, path)) WITHOUT ROWID""",
)
# The fields of a goal that only move into a part: the part, and each field's old and new name.
_MOVES = {
    "origin": {"model_from": "session", "search_path": "search_path"},
    "budget": {name: name for name in ("caps", "turns", "spend", "meters", "waived")},
    "loop": {
        **{name: name for name in ("look_at", "urgent", "wait_until", "resubscribed")},
        "settled": "last_turn_end",
        "free_turn": "next_turn_free",
        "plan_told": "told_of_plan",
    },
    "progress": {
        **{
            name: name
            for name in ("stalls", "last_turn_edited", "seen", "repeated", "recent_calls", "judged")
        },
        "progressed": "made",
        "files_changed": "edited",
        "stall_report": "stall_report",
    },
    "jobs": {"work": "running"}
    | {name: name for name in ("awaited", "checked_in", "patience", "backgrounded")},
    "files": {
        "base_tree": "base",
        "base_census": "protected",
        "tree": "latest",
        "checkpoints": "checkpoints",
    },
    "conversation": {
        name: name for name in ("user_messages", "user_spoke", "last_words", "briefed", "notes", "pinned")
    },
    "proof": {name: name for name in ("gates", "runs", "verdicts", "evidence", "refusals")},
}
_UNMOVED = (
    *("id", "session", "objective", "rules", "created", "place", "status", "reason", "changed", "started"),
    *("phase", "phase_started", "tasks", "next_step", "asks", "declined", "deadline", "serial"),
)
_HOLDS = {
    "held for the host": "host",
    "held for input": "input",
    "held for the plan agent": "plan",
    "held for the gates": "gates",
    "held for background work": "work",
    "waiting": "wait",
    "backing off": "provider",
    "skipping": "no answer",
}


def migrate(connection: sqlite3.Connection, path: Path, copy: Path) -> None:
    """Change the store inside the caller's write transaction, after copying it as it was."""
    copy.unlink(missing_ok=True)
    copy.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    for statement in _STATEMENTS:
        connection.execute(statement)
    for goal_id, state in connection.execute("SELECT id, state FROM goals").fetchall():
        goal = _goal(json.loads(state))
        connection.execute("UPDATE goals SET state = ? WHERE id = ?", [json.dumps(goal), goal_id])
        if goal["claim"] and goal["claim"]["is"] == "Checking":
            row = [goal_id, "RunGates", f'{{"claim":{goal["claim"]["number"]}}}']
            if not connection.execute(
                "SELECT 1 FROM outbox WHERE (goal, kind, effect) = (?, ?, ?)", row
            ).fetchone():
                connection.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", row)
    for (pid,) in connection.execute("SELECT pid FROM guards").fetchall():
        _end_old_guard(pid, path)


def _end_old_guard(pid: int, path: Path) -> None:
    """End a guard that has this store open. Its bridge starts the installed version in its place."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        is_guard = process != psutil.Process() and process.cmdline()[-2:] == ["goaltui", "guard"]
        if is_guard and any(Path(file.path) == path.resolve() for file in process.open_files()):
            process.terminate()


def _goal(old: Json) -> Json:
    goal = {name: old[name] for name in _UNMOVED if name in old}
    goal |= {
        part: {names[name]: old[name] for name in names if name in old} for part, names in _MOVES.items()
    }
    goal["workspace"] = {"directory": old["directory"], "root": old["project"], "repository": old["project"]}
    goal["loop"]["state"] = _loop_state(old)
    goal["files"] |= {"final": old.get("tree"), "unseen": "turn" in old}
    if "fault" in old:
        goal["outage"] = {"fault": old["fault"], "failures": old["failures"], "retry_at": old.get("retry_at")}
    return goal | {"stop": _stop(old), "claim": _claim(old), "sleep_intervals": old.get("naps", ())}


def _loop_state(old: Json) -> Json:
    activity, since = old.get("activity", "stopped"), old.get("since", 0)
    if "turn" in old:
        return {"is": "InTurn"} | {name: value for name, value in old["turn"].items() if name != "steps_left"}
    if activity in _HOLDS:
        return {"is": "Held", "why": _HOLDS[activity], "since": since, "until": old.get("until")}
    if activity == "waking":
        return {"is": "Waking", "id": old.get("wake_id", ""), "text": old.get("wake_text", "")}
    if activity == "judging":
        return {"is": "Judging", "since": since}
    return {"is": "Idle" if activity == "stopped" else "Deciding"}


def _stop(old: Json) -> Json | None:
    if old["status"] in ("active", "queued"):
        return None
    if old.get("replaced") or not old.get("sealed"):
        return {"is": "Replaced" if old.get("replaced") else "Released"}
    if "turn" in old and (steps_left := old["turn"].get("steps_left")) != 0:
        return {"is": "Closing", "steps_left": steps_left}
    return {"is": "Sealed", "by_esc": old.get("escaped", False)}


def _claim(old: Json) -> Json | None:
    """An open claim goes through the gates again, from the start."""
    if "label" in old:
        return {
            "is": "Accepted",
            "tree": old.get("tree"),
            "label": old["label"],
            "reason": old.get("reason", ""),
        }
    if not (claim := old.get("claim")):
        return None
    by = "user" if claim["by_user"] else "guard" if claim.get("in_background") else "model"
    since = max(old.get("look_at") or 0, old["changed"])
    return {
        "is": "Checking",
        "number": claim["number"],
        "evidence": claim["evidence"],
        "by": by,
        "since": since,
    }
