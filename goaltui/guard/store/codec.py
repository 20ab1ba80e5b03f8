"""Turns the model's dataclasses into the JSON that the store keeps, and back.

It builds pydantic's core schemas itself, because importing all of pydantic would take a fifth of the
dashboard's start-up. A field that has its default is left out. A member of a union is tagged with its class.
"""

from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic_core import CoreSchema, SchemaSerializer, SchemaValidator
from pydantic_core import core_schema as core

from goaltui.masking import mask_known

T = TypeVar("T")
TAG = "is"


def encode(value: object) -> str:
    """Write a value as JSON. The service's password never gets into it, whoever wrote it there."""
    kind: type = type(value)
    return mask_known(_writer(kind).to_json(value, exclude_defaults=True).decode())


def decode(kind: type[T], stored: str) -> T:
    key: type = kind
    value: T = _reader(key).validate_json(stored)
    return value


def convert(kind: type[T], parsed: object) -> T:
    """Decode JSON that has already been parsed."""
    key: type = kind
    value: T = _reader(key).validate_python(parsed)
    return value


@cache
def _reader(kind: type) -> SchemaValidator:
    return SchemaValidator(_schema(kind))


@cache
def _writer(kind: type) -> SchemaSerializer:
    return SchemaSerializer(_schema(kind))


@cache
def _schema(kind: Any) -> CoreSchema:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        choices = [part for part in parts if part is not NoneType]
        inner = _schema(choices[0]) if len(choices) == 1 else _tagged(choices)
        return core.nullable_schema(inner) if NoneType in parts else inner
    if origin is tuple:
        items = [_schema(part) for part in parts if part is not ...]
        return core.tuple_schema(items, variadic_item_index=0 if ... in parts else None)
    if origin is Mapping:
        return core.dict_schema(*map(_schema, parts))
    if origin is Literal:
        return core.literal_schema(list(parts))
    if issubclass(kind, Enum):
        return core.enum_schema(kind, list(kind))
    if isinstance(kind, type) and is_dataclass(kind):
        arguments = core.dataclass_args_schema(kind.__name__, [_field(each) for each in fields(kind)])
        names = [each.name for each in fields(kind)]
        return core.dataclass_schema(kind, arguments, names, slots=hasattr(kind, "__slots__"))
    plain: dict[type, Any] = {
        str: core.str_schema,
        int: core.int_schema,
        float: core.float_schema,
        bool: core.bool_schema,
    }
    schema: CoreSchema = plain[kind]()
    return schema


def _field(field: Field[Any]) -> core.DataclassField:
    kind: Any = field.type
    schema = _schema(kind)
    default = field.default if field.default_factory is MISSING else field.default_factory()
    return core.dataclass_field(
        field.name, schema if default is MISSING else core.with_default_schema(schema, default=default)
    )


def _tagged(choices: list[type]) -> CoreSchema:
    def with_tag(value: object) -> dict[str, object]:
        kind: type = type(value)
        return {TAG: kind.__name__, **_writer(kind).to_python(value, mode="json", exclude_defaults=True)}

    schemas: dict[Any, CoreSchema] = {choice.__name__: _schema(choice) for choice in choices}
    return core.tagged_union_schema(
        schemas, TAG, serialization=core.plain_serializer_function_ser_schema(with_tag)
    )
