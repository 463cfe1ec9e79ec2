"""Whole lines of a trace, a request with its reply, in each provider's API."""

from tests.dialect_builders import DIALECTS, spell

APIS = list(DIALECTS)
_MODELS = {
    "anthropic": "claude-sonnet-4-5",
    "gemini": "gemini-2.5-flash",
    "bedrock-converse": "anthropic.claude-sonnet-4-5",
}


def exchange(api, story, reply, tools=(), **envelope):
    """`story` is as for `spell`. `reply` is a text, or an event such as ("call", tool, arguments)."""
    event = ("assistant", reply) if isinstance(reply, str) else reply
    message = DIALECTS[api](*event, call_id=f"{api}-{len(story) - 1}")
    response = {
        "openai-chat": {"choices": [{"message": message}]},
        "openai-responses": {"object": "response", "output": [{"type": "message", **message}]},
        "anthropic": {"type": "message", **message},
        "gemini": {"candidates": [{"content": message}]},
        "bedrock-converse": {"output": {"message": message}, "stopReason": "end_turn"},
    }[api]
    request = {"model": _MODELS.get(api, "gpt-4o"), **spell(api, story, tools)}
    return {"session_id": "s1", "request": request, "response": response, **envelope}
