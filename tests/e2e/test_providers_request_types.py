"""Our requests fit the types of the vendors' own packages.

`anthropic` is pinned at a release for API version 2023-06-01, which we send, that still has `temperature`.
"""

import functools
import importlib
from collections.abc import Iterator

import pytest
from model_server import APIS, Turn
from pydantic import ConfigDict, TypeAdapter, ValidationError

TYPES = {
    "chat": ("openai.types.chat.completion_create_params", "CompletionCreateParams"),
    "responses": ("openai.types.responses.response_create_params", "ResponseCreateParams"),
    "anthropic": ("anthropic.types.message_create_params", "MessageCreateParams"),
}


@functools.cache
def adapter_of(api):
    module, name = TYPES[api]
    # A union has no configuration of its own, so this one reaches every TypedDict in it.
    config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
    return TypeAdapter(getattr(importlib.import_module(module), name), config=config)


def consume(value):
    """pydantic checks the items of an `Iterable` only as they are taken."""
    if isinstance(value, dict):
        return {key: consume(item) for key, item in value.items()}
    return [consume(item) for item in value] if isinstance(value, list | Iterator) else value


def validate(api, request):
    # Equality shows that nothing was converted, as to a reply's class, which would take any key.
    assert consume(adapter_of(api).validate_python(request)) == request


CALLS = [("a", "ring", '{"n": 1}'), ("b", "ring", '{"n": "wrong"}')]
CASES = {
    "plain": ([], {"header": "", "main": 'A.run("a"); A.run("b");'}),
    "options": ([], {"header": "", "properties": "max_tokens: 99, temperature: 0.5"}),
    "tools and results": ([Turn("Ringing.", CALLS)], {"properties": 'tool_call_strategy: "required"'}),
    "images": ([], {"header": "", "main": 'A.run("What is it?", img("dot.png"));'}),
    "schema and correction": (
        [Turn("no"), Turn('{"n": 1}')],
        {"before": "protocol P { n: int, tags: list[str]? }", "header": "implements P"},
    ),
    "open schema": ([Turn('{"n": {}}')], {"before": "protocol P { n: dict }", "header": "implements P"}),
    "any json": ([Turn("1")], {"header": "", "properties": 'output_format: "json"'}),
    "reasoning": ([Turn("Ringing.", CALLS[:1], signature="sealed")], {}),
    "another model's calls": (
        [Turn("Ringing.", CALLS[:1], signature="sealed"), Turn(ending="refused")],
        {"properties": 'fallback: "lab/big"'},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_request_fits_the_vendors_types(talk, case):
    plan, parts = CASES[case]
    talk.nexa.write("dot.png", "a picture")
    talk.run(*plan, **parts)

    assert talk.requests
    for request in talk.requests:
        # OpenAI's Chat has no reasoning state. This member is OpenRouter's, and goes only to its maker.
        for message in request["messages"] if talk.api.name == "chat" else ():
            message.pop("reasoning_details", None)
        validate(talk.api.name, request)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("place", ["top", "message", "part", "tool"])
def test_the_check_finds_an_unknown_key_at_any_depth(api, place):
    part = {"type": "input_text" if api == "responses" else "text", "text": "x"}
    message = {"role": "user", "content": [part]}
    tool = {
        "chat": {"type": "function", "function": {"name": "f"}},
        "responses": {"type": "function", "name": "f", "parameters": {}, "strict": False},
        "anthropic": {"name": "f", "input_schema": {"type": "object"}},
    }[api]
    cap = "max_output_tokens" if api == "responses" else "max_tokens"
    request = {"model": "m", APIS[api].history: [message], "tools": [tool], cap: 9}
    validate(api, request)

    {"top": request, "message": message, "part": part, "tool": tool}[place]["unknown"] = 1
    with pytest.raises((ValidationError, AssertionError)):
        validate(api, request)
