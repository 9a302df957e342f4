"""The JSON Schema of a function's parameters."""

from __future__ import annotations

import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ._wire import Json

_TYPE_NAMES: dict[Any, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    None: "null",
    type(None): "null",
}


class _NotJson(Exception):
    """A type whose values have to be made from JSON first."""


def _schema_of(hint: Any) -> Json:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is Any or hint is inspect.Parameter.empty:
        return {}
    if origin is Annotated and all(isinstance(note, str) for note in arguments[1:]):
        return _schema_of(arguments[0]) | {"description": " ".join(arguments[1:])}
    if origin is Literal and all(type(choice) in _TYPE_NAMES for choice in arguments):
        return {"enum": list(arguments)}
    if origin in (Union, types.UnionType):
        return {"anyOf": [_schema_of(choice) for choice in arguments]}
    if origin in (list, Sequence):
        return {"type": "array", "items": _schema_of(arguments[0]) if arguments else {}}
    if origin in (dict, Mapping) and arguments[:1] in ((), (str,)):
        return {"type": "object", "additionalProperties": _schema_of(arguments[1]) if arguments else True}
    if origin in _TYPE_NAMES:
        return {"type": _TYPE_NAMES[origin]}
    raise _NotJson(hint)


def _describe_with_pydantic(parameters: list[inspect.Parameter]) -> tuple[Json, Callable[[Json], Json]]:
    import pydantic

    # Under aliases, since a model's fields cannot have every name that a parameter can.
    fields: dict[str, Any] = {
        f"field_{index}": (
            Annotated[
                Any if parameter.annotation is parameter.empty else parameter.annotation,
                pydantic.Field(alias=parameter.name),
            ],
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for index, parameter in enumerate(parameters)
    }
    model = pydantic.create_model("Arguments", **fields)

    def convert(arguments: Json) -> Json:
        made = model.model_validate(arguments)
        pairs = zip(parameters, fields, strict=True)
        return arguments | {parameter.name: getattr(made, field) for parameter, field in pairs}

    return model.model_json_schema(), convert


def describe_parameters(function: Callable[..., Any], name: str) -> tuple[Json, Callable[[Json], Json]]:
    """The schema, and what turns arguments that fit it into the function's own types."""
    every = inspect.signature(function, eval_str=True).parameters.values()
    if any(parameter.kind is parameter.POSITIONAL_ONLY for parameter in every):
        raise TypeError(f"tool `{name}` has a positional-only parameter, but a tool is called with names")
    named = [each for each in every if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    convert: Callable[[Json], Json] = dict
    try:
        schema: Json = {
            "type": "object",
            "properties": {parameter.name: _schema_of(parameter.annotation) for parameter in named},
            "required": [parameter.name for parameter in named if parameter.default is parameter.empty],
        }
    except _NotJson as problem:
        try:
            schema, convert = _describe_with_pydantic(named)
        except ImportError:
            raise TypeError(f"tool `{name}` takes {problem}, for which Pydantic must be installed") from None
    schema["additionalProperties"] = any(parameter.kind is parameter.VAR_KEYWORD for parameter in every)
    return schema, convert
