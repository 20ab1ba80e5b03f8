"""Values as the JSON that the store keeps."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(value: object) -> str:
    kind: type = type(value)
    return _adapter(kind).dump_json(value, exclude_defaults=True).decode()


def decode(kind: type[T], stored: str) -> T:
    key: type = kind
    value: T = _adapter(key).validate_json(stored)
    return value
