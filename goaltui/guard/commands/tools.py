"""The model's tools, declared once. Every word here is sent with every request, so there are few."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, create_model

from goaltui.guard.engine import actions
from goaltui.guard.model.goal import TaskStatus

CONTROL_PERMISSION = "goal.control"
VERDICT_PERMISSION = "goal.verdict"


@dataclass(frozen=True)
class Tool:
    description: str
    action: Callable[..., actions.Action] | None = None  # It takes the arguments by name.
    arguments: Mapping[str, Any] = field(default_factory=dict)  # As `pydantic.create_model` takes them.
    roles: tuple[str, ...] = ("main",)
    permission: str = CONTROL_PERMISSION

    @cached_property
    def _model(self) -> type[BaseModel]:
        return create_model("Arguments", __config__={"extra": "forbid"}, **self.arguments)

    def read(self, given: object) -> dict[str, Any]:
        """Check a call's arguments, and fill in the defaults. Raises `ValidationError`."""
        return dict(self._model.model_validate(given))

    def schema(self) -> dict[str, Any]:
        """The arguments as a bare JSON schema, since providers differ in what more they accept."""
        full = self._model.model_json_schema()
        properties = {name: _bare(each, full) for name, each in full["properties"].items()}
        return {"type": "object", "properties": properties, "required": full.get("required", [])}


def _bare(field: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in field:
        field = schema["$defs"][field["$ref"].rpartition("/")[2]]
    kinds = [{"type": kind["type"]} for kind in field.get("anyOf", ()) if kind["type"] != "null"]
    kept = {key: field[key] for key in ("type", "enum", "items", "description") if key in field}
    return kept | ({"anyOf": kinds} if len(kinds) > 1 else kinds[0] if kinds else {})


def _unless_placeholder(value: object) -> object:
    """Models fill in optional arguments with null or "None", which must not excuse anything."""
    return "" if not value or re.match(r"(?i)\W*(?:none|n/?a|no exceptions?)?\W*$", str(value)) else value


TOOLS = {
    "goal_set": Tool(
        "Set a goal that keeps you working until it is proved done. Only if the user asks.",
        arguments={
            "objective": str,
            "turns": (int | None, Field(None, ge=1, le=10**9)),
            "tokens": (int | None, Field(None, ge=1, le=10**15)),
            "unbounded": (bool, False),
            "checks": (list[str], Field([], description="Shell commands that must pass")),
        },
    ),
    "goal_complete": Tool(
        "Claim the goal is done. Evidence: commands you ran, results, files.",
        actions.Complete,
        {
            "evidence": str,
            "exceptions": (
                Annotated[str, BeforeValidator(_unless_placeholder)],
                Field("", description="If old tests fail, change or go: why that is right"),
            ),
        },
    ),
    "goal_block": Tool("Stop the goal because only a person can unblock it.", actions.Block, {"reason": str}),
    "goal_clear": Tool(
        "Drop the goal, if the user's latest message asks for that.",
        actions.Clear,
        {"request": (str, Field(description="The user's exact words"))},
    ),
    "goal_pause": Tool("Pause the goal, if the user asks.", actions.Pause),
    "goal_resume": Tool("Resume the goal, if the user asks.", actions.Resume),
    "goal_view": Tool("Show the goal: objective, tasks, gates, findings.", roles=("main", "subagent")),
    "goal_history": Tool("List this session's ended goals."),
    "goal_add_task": Tool("Add a task to the goal.", actions.AddTask, {"title": str}),
    "goal_update_task": Tool(
        "Set a task's status.",
        actions.UpdateTask,
        {
            "ref": Annotated[str | int, AfterValidator(str), Field(description="Number or id")],
            "status": TaskStatus,
        },
    ),
    "goal_wait": Tool(
        "Be woken later instead of polling. End your turn after it.",
        actions.Wait,
        {"minutes": (float, Field(description="1 to 60"))},
    ),
    "goal_next_step": Tool(
        "Note your next step for the next turn. Reopens a stopped goal.", actions.SetNextStep, {"text": str}
    ),
    "goal_verdict": Tool(
        "Give your verdict on the claim.",
        arguments={
            "verdict": Literal["pass", "fail"],
            "reason": str,
            "findings": (list[str], Field([], description="What must change, one item each")),
        },
        roles=("reviewer",),
        permission=VERDICT_PERMISSION,
    ),
}
