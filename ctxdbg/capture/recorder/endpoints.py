"""Recognises model calls among a program's requests, by path and body, on any host."""

from __future__ import annotations

import re
from typing import Any

# How the path ends, and the keys that the body has.
# Other APIs use the short endings too, so those need `model`.
_ENDPOINTS = (
    (r"/chat/completions|/invocations", {"messages"}),
    (r"/messages|/chat|/chatcompletion\w*", {"model", "messages"}),
    (r"/responses(/compact)?|/interactions", {"model", "input"}),
    (r"/responses(/compact)?", {"previous_response_id"}),
    (r"/responses", {"model", "conversation"}),
    (r"/v1/responses", {"prompt"}),
    (r":(stream)?generateContent", {"contents"}),
    (r"(?<!/count-tokens):(stream)?rawPredict", {"messages"}),
    (r"/model/.+/(converse(-stream)?|invoke(-with-response-stream)?)", {"messages"}),
    (r"/completions|/api/generate", {"model", "prompt"}),
)


def is_model_path(path: str) -> bool:
    """This quick test saves reading the bodies of most other requests."""
    return bool(_bodies_at(path))


def is_model_call(path: str, body: Any) -> bool:
    return isinstance(body, dict) and any(keys <= body.keys() for keys in _bodies_at(path))


def _bodies_at(path: str) -> list[set[str]]:
    return [keys for ending, keys in _ENDPOINTS if re.search(f"(?:{ending})/?$", path, re.IGNORECASE)]
