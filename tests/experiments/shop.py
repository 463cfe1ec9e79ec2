"""A conversation in which a tool returns an outdated sentence, in any API."""

from tests.builders import write
from tests.dialect_builders import spell

APIS = ["openai-chat", "openai-responses", "anthropic", "gemini"]
STALE = "Old policy: returns take 90 days."
QUESTION = "How long can I return it?"
LIMIT = "Never offer me a voucher."
STORY = [
    ("system", "You work in a shop. Be polite. Keep it short."),
    ("user", "Good day. I bought a kettle last week."),
    ("assistant", "Good to hear. What can I do for you?"),
    ("user", "Look up your terms."),
    ("call", "search", {"city": "Ghent"}),
    ("result", "search", {"text": f"Shipping is free. {STALE} Refunds take 30 days. We close at six."}),
    ("assistant", "I have read the terms."),
    ("user", QUESTION),
]
_MODELS = {
    "anthropic": {"model": "claude-sonnet-4-5", "max_tokens": 50},
    "gemini": {"model": "gemini-2.5-pro"},
}


def body_in(api, story=STORY):
    body = spell(api, story, ["search"]) | _MODELS.get(api, {"model": "gpt-4o"})
    for item in body.get("input", ()):
        if item.get("role") == "assistant":  # OpenAI's types take a list here only with the reply's id
            item["content"] = item["content"][0]["text"]
    return body


def trace(api="openai-chat", story=STORY, envelope=None, **settings):
    """Turn 1 ends before the tool is called, and turn 2 asks the question."""
    requests = [body_in(api, story[:4]), body_in(api, story) | settings]
    lines = [{"session_id": "s", "request": request, **(envelope or {})} for request in requests]
    return write([lines[0], lines[1] | {"response": "You have 90 days."}])


def compacted_trace(api="openai-chat"):
    before = [STORY[0], ("user", f"I bought a kettle last week. {LIMIT} It was a present.")]
    after = [("system", f"{STORY[0][1]}\n\nSummary: The user has a kettle."), ("user", QUESTION)]
    return write([{"session_id": "s", "request": body_in(api, story)} for story in (before, after)])
