"""The model's tools, declared once. Every word here is sent with every request, so there are few."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from goaltui.guard.model.goal import TaskStatus

CONTROL_PERMISSION = "goal.control"
VERDICT_PERMISSION = "goal.verdict"


class Arguments(BaseModel, extra="forbid", defer_build=True):
    pass


class Set(Arguments):
    objective: str
    turns: int | None = Field(None, ge=1, le=10**9)
    tokens: int | None = Field(None, ge=1, le=10**15)
    unbounded: bool = False
    checks: list[str] = Field([], description="Shell commands that must pass")


class Complete(Arguments):
    evidence: str


class Block(Arguments):
    reason: str


class Clear(Arguments):
    request: str = Field(description="The user's exact words")


class Pause(Arguments):
    pass


class Resume(Arguments):
    pass


class View(Arguments):
    pass


class History(Arguments):
    pass


class AddTask(Arguments):
    title: str


class UpdateTask(Arguments):
    ref: str | int = Field(description="Number or id")
    status: TaskStatus


class Wait(Arguments):
    minutes: float = Field(description="1 to 60")


class NextStep(Arguments):
    text: str


class Verdict(Arguments):
    verdict: Literal["pass", "fail"]
    reason: str
    findings: list[str] = Field([], description="What must change, one item each")


@dataclass(frozen=True)
class Tool:
    arguments: type[Arguments]
    description: str
    roles: tuple[str, ...] = ("main",)
    permission: str = CONTROL_PERMISSION

    def schema(self) -> dict[str, Any]:
        """Only what a model needs: providers differ in what more they accept, and we validate anyway."""
        full = self.arguments.model_json_schema()
        properties = {name: _bare(field, full) for name, field in full["properties"].items()}
        return {"type": "object", "properties": properties, "required": full.get("required", [])}


def _bare(field: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in field:
        field = schema["$defs"][field["$ref"].rpartition("/")[2]]
    kinds = [{"type": kind["type"]} for kind in field.get("anyOf", ()) if kind["type"] != "null"]
    kept = {key: field[key] for key in ("type", "enum", "items", "description") if key in field}
    return kept | ({"anyOf": kinds} if len(kinds) > 1 else kinds[0] if kinds else {})


TOOLS = {
    "goal_set": Tool(
        Set, "Set a goal that keeps you working until it is proved done. Only if the user asks."
    ),
    "goal_complete": Tool(Complete, "Claim the goal is done. Evidence: commands you ran, results, files."),
    "goal_block": Tool(Block, "Stop the goal because only a person can unblock it."),
    "goal_clear": Tool(Clear, "Drop the goal, if the user's latest message asks for that."),
    "goal_pause": Tool(Pause, "Pause the goal, if the user asks."),
    "goal_resume": Tool(Resume, "Resume the goal, if the user asks."),
    "goal_view": Tool(View, "Show the goal: objective, tasks, gates, findings.", ("main", "subagent")),
    "goal_history": Tool(History, "List this session's ended goals."),
    "goal_add_task": Tool(AddTask, "Add a task to the goal."),
    "goal_update_task": Tool(UpdateTask, "Set a task's status."),
    "goal_wait": Tool(Wait, "Be woken later instead of polling. End your turn after it."),
    "goal_next_step": Tool(NextStep, "Note your next step for the next turn. Reopens a stopped goal."),
    "goal_verdict": Tool(Verdict, "Give your verdict on the claim.", ("reviewer",), VERDICT_PERMISSION),
}
