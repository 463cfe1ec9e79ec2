"""What each provider demands of a request: its SDK's own types, and the rules that types cannot state."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise


def assert_valid(api, body):
    globals()[f"_{api}"](body)


def history(body):
    return body.get("messages") or body.get("input") or body["contents"]


@cache
def _adapter(shape):
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def _fits(shape, body):
    """The SDKs declare lists as iterables, which pydantic checks only as they are read."""

    def read(value):
        if isinstance(value, dict | list | Iterator):
            for inner in value.values() if isinstance(value, dict) else value:
                read(inner)

    read(_adapter(shape).validate_python(body))


def _alternate(roles, *, joined=None):
    """Some providers join neighbouring messages of the user's."""
    assert roles[0] == "user"
    assert all(one != other or one == joined for one, other in pairwise(roles))


def _paired(messages, calls, results):
    """All of a message's calls are answered by the next message, and nothing else is."""
    for before, after in pairwise([None, *messages, None]):
        assert (calls(before) if before else []) == (results(after) if after else [])


def _chat(body):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    _fits(CompletionCreateParamsNonStreaming, body)
    messages, owed = body["messages"], []
    assert all(message["role"] != "system" for message in messages[1:])
    for message in messages:
        if message["role"] == "tool":
            owed.remove(message["tool_call_id"])
        else:
            assert not owed
            owed = [call["id"] for call in message.get("tool_calls", ())]
    assert not owed
    roles = [message["role"] for message in messages if message["role"] != "system"]
    if not body["model"].startswith("gpt"):  # Mistral's template is the strictest
        _alternate(roles, joined="tool")
        assert ("tool", "user") not in pairwise(roles)


def _responses(body):
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    _fits(ResponseCreateParamsNonStreaming, body)
    owed = []
    for item in body["input"]:
        if item.get("type") == "function_call":
            owed.append(item["call_id"])
        elif item.get("type") == "function_call_output":
            owed.remove(item["call_id"])
    assert not owed


def _anthropic(body):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    def ids(kind, key):
        return lambda m: [
            part[key] for part in m["content"] if isinstance(part, dict) and part["type"] == kind
        ]

    _fits(MessageCreateParamsNonStreaming, body)
    _alternate([message["role"] for message in body["messages"]], joined="user")
    _paired(body["messages"], ids("tool_use", "id"), ids("tool_result", "tool_use_id"))
    assert all(message["content"] for message in body["messages"])
    assert str(body).count("'cache_control'") <= 4


def _gemini(body):
    from google.genai import types

    def names(kind):
        return lambda content: [part[kind]["name"] for part in content["parts"] if kind in part]

    for content in [*body["contents"], body["systemInstruction"]]:
        assert types.Content.model_validate(content).parts
    for tool in body["tools"]:
        types.Tool.model_validate(tool)
    _alternate([content["role"] for content in body["contents"]], joined="user")
    _paired(body["contents"], names("functionCall"), names("functionResponse"))


@cache
def _converse_shape():
    from botocore.loaders import Loader
    from botocore.model import ServiceModel

    service = ServiceModel(Loader().load_service_model("bedrock-runtime", "service-2"))
    return service.operation_model("Converse").input_shape


def _bedrock(body):
    from botocore.validate import validate_parameters

    def ids(kind):
        return lambda message: [part[kind]["toolUseId"] for part in message["content"] if kind in part]

    validate_parameters(body, _converse_shape())
    _alternate([message["role"] for message in body["messages"]])
    _paired(body["messages"], ids("toolUse"), ids("toolResult"))
    assert all(message["content"] for message in body["messages"])
    assert str(body).count("'cachePoint'") <= 4
