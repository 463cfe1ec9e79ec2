"""Keeps keys out of a trace. Headers are never written, but keys also travel in URLs, bodies and errors."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .secret_names import holds_secrets, is_secret_header
from .tracefile import to_json

_MASK = "[redacted]"
# What the model reads stays as it is, so a tool's parameter may be called `password`.
_READ_BY_THE_MODEL = {
    "messages",
    "contents",
    "content",
    "parts",
    "arguments",
    "output",
    "result",
    "variables",
}
_READ_BY_THE_MODEL |= {"properties", "$defs", "definitions", "input_examples"}
# The parts of a body that tell the provider how to reach another service.
_CONNECTIONS = {"mcp_servers", "mcpServers", "data_sources"}
_URL = re.compile(r"""(https?://)(?:[^\s/@?#'"]*@)?([^\s?#'"\\]*)[^\s'"\\]*""")
# Local servers take any word for a key, and masking "ollama" or "not-needed" would garble a conversation.
_SHORTEST_IN_ERROR = 8
_SHORTEST_ANYWHERE = 20


class SafeRequest:
    """A request's URL and body without its keys, which it remembers so as to mask them elsewhere."""

    def __init__(self, url: str, headers: Iterable[tuple[str, str]], body: dict[str, Any]) -> None:
        self._keys: set[str] = set()
        parts = urlsplit(url)
        self._note(parts.password)
        self._note([value for name, value in [*headers, *parse_qsl(parts.query)] if is_secret_header(name)])
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.sent = body
        self.body = self._masked(body)

    def mask_error(self, text: str) -> str:
        """Servers quote the key that they refuse, and exceptions quote URLs and malformed headers."""
        for key in self._keys_from(_SHORTEST_IN_ERROR):
            text = text.replace(key, _MASK)
        return _bare_urls(text)

    def mask_line(self, line: bytes) -> bytes:
        for key in self._keys_from(_SHORTEST_ANYWHERE):
            line = line.replace(to_json(key)[1:-1], _MASK.encode())
        return line

    def _keys_from(self, length: int) -> list[str]:
        return sorted((key for key in self._keys if len(key) >= length), key=len, reverse=True)

    def _masked(self, value: Any, in_connection: bool = False) -> Any:
        if isinstance(value, dict):
            in_connection |= value.get("type") in ("mcp", "mcp_server")
            return {name: self._mask_field(name, inner, in_connection) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._masked(item, in_connection) for item in value]
        return _bare_urls(value) if in_connection and isinstance(value, str) else value

    def _mask_field(self, name: str, value: Any, in_connection: bool) -> Any:
        if name in _READ_BY_THE_MODEL:
            return value
        if value and isinstance(value, (str, dict, list)) and holds_secrets(name):
            self._note(value)
            return _MASK
        return self._masked(value, in_connection or name in _CONNECTIONS)

    def _note(self, secret: Any) -> None:
        if isinstance(secret, str):
            self._keys.update(secret.split())  # "Bearer KEY"
        elif isinstance(secret, dict):
            self._note([value for name, value in secret.items() if is_secret_header(name) or name == "value"])
        elif isinstance(secret, list):
            for item in secret:
                self._note(item)


def _bare_urls(text: str) -> str:
    """Drop the user, password, query and fragment of each URL in a text."""
    return _URL.sub(r"\1\2", text)
