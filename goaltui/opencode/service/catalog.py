"""Reads OpenCode's lists of models and agents, which its HTTP API and its plugin API give alike."""

from goaltui.guard.model.catalog import Catalog
from goaltui.opencode.service.records import Json


def model_name(reference: Json) -> str:
    """Write OpenCode's reference to a model as its `--model` flag takes it."""
    variant = reference.get("variant") or "default"
    return f"{reference['providerID']}/{reference['id']}" + ("" if variant == "default" else f"#{variant}")


def model_reference(name: str) -> Json:
    model, _, variant = name.partition("#")
    provider, _, model_id = model.partition("/")
    return {"providerID": provider, "id": model_id, **({"variant": variant} if variant else {})}


def parse_catalog(models: Json, agents: Json, default: Json, session: Json) -> Catalog:
    """Keep only names. A model's record also holds its provider's API key."""
    priced = {
        model_name({**model, "variant": variant["id"]}): any(
            tier.get("input") or tier.get("output") for tier in model["cost"]
        )
        for model in models
        for variant in ({"id": ""}, *model["variants"])
    }
    # OpenCode lists its default agent first.
    agent: Json = next((each for each in agents if session.get("agent") in (each["id"], None)), {})
    model = session.get("model") or agent.get("model") or default
    return Catalog(
        models=frozenset(priced),
        unpriced=frozenset(name for name in priced if not priced[name]),
        agents=frozenset(each["id"] for each in agents),
        subagents=frozenset(each["id"] for each in agents if each["mode"] == "subagent"),
        model=model_name(model) if model else "",
    )
