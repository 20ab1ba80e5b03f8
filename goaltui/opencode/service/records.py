"""What the service's HTTP API returns, reduced to the parts that goaltui uses. Times are epoch seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

Json = Any
Answer = str | float | bool | list[str]
PermissionDecision = Literal["once", "always", "reject"]


@dataclass(frozen=True, slots=True)
class Plugin:
    id: str | None  # A plugin that failed to import has none.
    path: str | None  # Only a local plugin has one.
    active: bool
    error: str | None

    @classmethod
    def parse(cls, item: Json) -> Self:
        state = item["state"]
        return cls(
            item.get("id"), item["source"].get("path"), state["status"] == "active", state.get("error")
        )


@dataclass(frozen=True, slots=True)
class InboxItem:
    type: str  # user, synthetic, compaction or move
    metadata: Mapping[str, Json]

    @classmethod
    def parse(cls, item: Json) -> Self:
        return cls(item["type"], (item.get("payload") or {}).get("metadata", {}))


@dataclass(frozen=True, slots=True)
class Shell:
    id: str
    session: str | None
    command: str
    file: str  # Where its output is written.
    started: float

    @classmethod
    def parse(cls, item: Json) -> Self:
        return cls(
            id=item["id"],
            session=item["metadata"].get("sessionID"),
            command=item["command"],
            file=item["file"],
            started=item["time"]["started"] / 1000,
        )


@dataclass(frozen=True, slots=True)
class PermissionRequest:
    id: str
    session: str
    action: str
    resources: tuple[str, ...]

    @classmethod
    def parse(cls, item: Json) -> Self:
        return cls(item["id"], item["sessionID"], item["action"], tuple(item["resources"]))


@dataclass(frozen=True, slots=True)
class Option:
    value: str
    label: str
    description: str = ""


@dataclass(frozen=True, slots=True)
class FormField:
    key: str
    type: str  # string, multiselect, number, integer, boolean or external
    title: str
    description: str  # The question itself, when the model asks one.
    options: tuple[Option, ...]
    custom: bool  # Whether an answer outside the options is accepted.

    @classmethod
    def parse(cls, item: Json) -> Self:
        return cls(
            key=item["key"],
            type=item["type"],
            title=item.get("title", ""),
            description=item.get("description", ""),
            options=tuple(
                Option(each["value"], each["label"], each.get("description", ""))
                for each in item.get("options", ())
            ),
            custom=item.get("custom", False),
        )


@dataclass(frozen=True, slots=True)
class Form:
    id: str
    session: str
    title: str
    fields: tuple[FormField, ...]

    @classmethod
    def parse(cls, item: Json) -> Self:
        return cls(item["id"], item["sessionID"], item["title"], tuple(map(FormField.parse, item["fields"])))


@dataclass(frozen=True, slots=True)
class Event:
    type: str
    data: Mapping[str, Json]
    time: float = 0

    @classmethod
    def parse(cls, item: Json) -> Self:
        return cls(item["type"], item.get("data", {}), item.get("created", 0) / 1000)
