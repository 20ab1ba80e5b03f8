"""Opens a reviewer's session, read-only whichever agent it runs."""

from fnmatch import fnmatchcase

from goaltui.guard.commands.tools import VERDICT_PERMISSION
from goaltui.guard.model.goal import Goal
from goaltui.guard.runtime.host import HostError, Role
from goaltui.opencode.bridge import wire
from goaltui.opencode.bridge.plugin import PluginApi
from goaltui.opencode.service.records import Json

READING = ("read", "grep", "glob", wire.EXTERNAL_DIRECTORY)


async def open_review(
    api: PluginApi, goal: Goal, reviewer: str, worker: str, model: Json, chosen: bool
) -> str:
    """Open the session. An agent keeps its own model, unless the user has `chosen` one for side calls."""
    agents = {agent["id"]: agent for agent in (await api.call(goal.directory, "agent.list", {}))["data"]}
    if reviewer not in agents:
        raise HostError(f"OpenCode has no agent named {reviewer}. Check the name, or run `goaltui install`")
    settings = {
        "parentID": goal.session,
        "agent": reviewer,
        "title": f"Review by {reviewer}",
        "model": model if chosen else agents[reviewer].get("model") or model,
        "metadata": {"goaltui": Role.REVIEWER},
        "permissions": read_only(agents.get(worker, agents[reviewer])["permissions"]),
    }
    created = await api.call(goal.directory, "session.create", {k: v for k, v in settings.items() if v})
    return str(created["id"])


def read_only(worker_rules: list[Json]) -> list[Json]:
    """Rules that let a reviewer read just what the worker may, without ever asking the user."""
    reading = [
        _rule(action, rule["resource"], "allow" if rule["effect"] == "allow" else "deny")
        for rule in worker_rules
        for action in READING
        if fnmatchcase(action, rule["action"])
    ]
    return [_rule("*", "*", "deny"), *reading, _rule(VERDICT_PERMISSION, "*", "allow")]


def _rule(action: str, resource: str, effect: str) -> Json:
    return {"action": action, "resource": resource, "effect": effect}
