"""Defines the slash commands, and parses each into what it asks for."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from goaltui.guard.commands.amendments import parse_amendment
from goaltui.guard.commands.flag_parser import Flag, split
from goaltui.guard.commands.flags import goal_flags, parse_request, parse_resume
from goaltui.guard.commands.tokenizer import UsageError, unquoted
from goaltui.guard.engine.actions import Action, AddTask, Block, Clear, Complete, Pause, Retry, UpdateTask
from goaltui.guard.model.amendment import Amendment
from goaltui.guard.model.goal import TaskStatus
from goaltui.guard.model.request import Request
from goaltui.text import one_line


@dataclass(frozen=True)
class Command:
    name: str
    help: str


@dataclass(frozen=True)
class SetGoal:
    request: Request


@dataclass(frozen=True)
class QueueGoal:
    request: Request


@dataclass(frozen=True)
class Show:
    what: Literal["usage", "view", "history"]


Parsed = Action | Amendment | SetGoal | QueueGoal | Show

_SUBCOMMANDS = {
    "set": ("<objective> [flags]", "Start a goal"),
    "view": ("", "Show the goal's status, usage, tasks and gates"),
    "pause": ("", "Stop waking the model"),
    "resume": ("[caps]", "Continue, with a further allowance if you give one"),
    "amend": ("[objective] [flags]", "Change the goal's terms; --remove-check and the like take one away"),
    "retry": ("[hint] [--fresh]", "Open a new phase of a stalled goal, or send a completed one back"),
    "complete": ("<evidence> [--force]", "Run the gates, with you as the reviewer"),
    "block": ("<reason>", "Mark the goal as needing a person"),
    "clear": ("", "Drop the goal"),
    "history": ("", "List this session's ended goals"),
    "task": ("add <title> | <n or id> <todo|doing|done>", "Add a task, or change its status"),
    "queue": ("<objective> [flags]", "Start a goal once this project is free"),
}
COMMANDS = (
    Command("goal", "Keep working until an objective is proved done: <objective> [flags]"),
    *(
        Command(f"goal-{name}", f"{does}: {takes}" if takes else does)
        for name, (takes, does) in _SUBCOMMANDS.items()
    ),
)
USAGE = "\n".join(
    [
        *(f"/goal {name} {takes}".rstrip() + f": {does}" for name, (takes, does) in _SUBCOMMANDS.items()),
        "Caps: --turns 15, --tokens 100k, --cost $5, --for 8h, --until 07:00, --unbounded",
        "The objective and its tasks from a plan: --file PATH",
        "Who works: --model PROVIDER/MODEL, --agent AGENT",
        'Proof: --check "npm test", --no-check, --protect GLOB, --ignore GLOB, --review AGENT, --no-review',
        'A number to improve: --minimize "python bench.py" or --maximize CMD, --target 250',
        "Where and when: --worktree, --after ID",
        "Writing outside the project: --allow-write DIR, --no-sandbox",
        'A command that is otherwise denied: --allow "dropdb shop"',
    ]
)

_WITHOUT_TEXT: dict[str, Parsed] = {
    "view": Show("view"),
    "history": Show("history"),
    "pause": Pause(),
    "clear": Clear(),
}
# Words that, typed alone, are a guess at a subcommand rather than an objective.
_GUESSES = {
    **dict.fromkeys(("status", "show", "info", "progress", "tasks"), "view"),
    **dict.fromkeys(("stop", "halt", "hold", "wait"), "pause"),
    **dict.fromkeys(("continue", "unpause", "unblock", "go"), "resume"),
    **dict.fromkeys(("cancel", "abort", "drop", "delete", "remove", "reset", "end", "off", "quit"), "clear"),
    **dict.fromkeys(("done", "finish", "finished"), "complete"),
    **dict.fromkeys(("list", "ls", "log"), "history"),
    **dict.fromkeys(("start", "new", "add"), "set"),
    **dict.fromkeys(("edit", "change", "update"), "amend"),
    "restart": "retry",
}
_FILLER = r"(?:\s+(?:it|now|please|(?:the |this |my )?goal))*[.!?]*"


def parse_command(name: str, text: str, now: float, directory: Path) -> Parsed:
    """Parse the text after one of `COMMANDS`, or raise `UsageError`."""
    text = text.strip()
    if name != "goal":
        return _subcommand(name.removeprefix("goal-"), text, now, directory)
    if text.lower() in ("", "help", "?", "-h", "--help", "—help"):
        return Show("usage")
    word, rest = _first_word(text)
    if word not in _SUBCOMMANDS or (word == "set" and _first_word(rest)[0] == "up"):
        request = parse_request(text, now, directory)
        if meant := _mistyped_subcommand(request.objective):
            raise UsageError(f"There is no /goal {word}. Did you mean /goal {meant}? {_how_to_set(text)}")
        return SetGoal(request)
    try:
        return _subcommand(word, rest, now, directory)
    except UsageError as error:
        raise UsageError(f"{error} {objective_hint(name, text)}".rstrip()) from None


def objective_hint(name: str, text: str) -> str:
    """Say how to set text such as "/goal complete the migration" as an objective, if it could be one."""
    word, rest = _first_word(text)
    could_be = name == "goal" and word in _SUBCOMMANDS.keys() - {"set", "queue"} and rest[:1].isalpha()
    return _how_to_set(text) if could_be else ""


def _subcommand(name: str, text: str, now: float, directory: Path) -> Parsed:
    match name:
        case "set":
            return SetGoal(parse_request(text, now, directory))
        case "queue":
            return QueueGoal(parse_request(text, now, directory))
        case "amend":
            return parse_amendment(text, now, directory)
        case "resume":
            return parse_resume(text, now)
        case "retry":
            arguments = split(text, {"fresh": Flag()})
            return Retry(_prose(name, arguments.text, now), "fresh" in arguments.values)
        case "block":
            if reason := _prose(name, text, now):
                return Block(reason)
            raise UsageError("/goal block needs a reason, as in: /goal block waiting for the API key")
        case "complete":
            arguments = split(text, {"force": Flag()})
            evidence, force = _prose(name, arguments.text, now), "force" in arguments.values
            if evidence or force:
                return Complete(evidence, force)
            raise UsageError("/goal complete needs evidence, such as the test run that passed, or --force.")
        case "task":
            return _task(text)
    if name not in _WITHOUT_TEXT:
        raise UsageError(f"There is no /goal-{name}. /goal lists the commands.")
    if text:
        raise UsageError(f"/goal {name} takes nothing after it, so nothing was changed.")
    return _WITHOUT_TEXT[name]


def _prose(name: str, text: str, now: float) -> str:
    """Return a subcommand's text. Refuse it if it holds a goal's flags, which would have no effect."""
    try:
        flags = split(text, goal_flags(now)).values
    except UsageError:  # It quotes some other program's command line.
        flags = {}
    # Evidence does end in commands such as "ruff format --check src".
    if ours := sorted(flags.keys() - {"check", "ignore", "file"}):
        raise UsageError(f"/goal {name} takes no --{ours[0]}, so nothing was changed.")
    return unquoted(text)


def _task(text: str) -> Action:
    word, rest = _first_word(text)
    if word == "add" and rest:
        return AddTask(unquoted(rest))
    words = text.lower().rstrip(".").split()
    for ref, status in (words, words[::-1]) if len(words) == 2 else ():
        if status in list(TaskStatus) and word != "add":
            return UpdateTask(ref.removeprefix("#"), TaskStatus(status))
    raise UsageError("Write /goal task add <title>, or /goal task <n or id> <todo|doing|done>.")


def _mistyped_subcommand(objective: str) -> str:
    """Name the subcommand that this objective is a typo for, if any."""
    if lone := re.fullmatch(rf"[-/]*([a-z]+){_FILLER}", objective.lower()):
        close = difflib.get_close_matches(lone[1], _SUBCOMMANDS, n=1, cutoff=0.7)
        if meant := _GUESSES.get(lone[1]) or next(iter(close), ""):
            return meant
    # Before more text only swapped letters are a sure sign: "clean the cache" is an objective.
    word = _first_word(objective)[0]
    return next((name for name in _SUBCOMMANDS if word != name and sorted(word) == sorted(name)), "")


def _first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = *text.split(maxsplit=1), "", ""
    return word.lower().rstrip(".!:,"), rest


def _how_to_set(text: str) -> str:
    return f"To make this the objective, write: /goal set {one_line(text, 80)}"
