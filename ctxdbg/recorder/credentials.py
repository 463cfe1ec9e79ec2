"""Keeps keys out of a trace. Headers are never written, but keys also travel in URLs, bodies and errors."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .tracefile import to_json

_MASK = "[redacted]"
_SECRET_NAME = re.compile(
    r"auth|(?<!cache.)(?<!idempotency.)key|token|secret|password|signature|credential|cookie", re.IGNORECASE
)
_SECRET_FIELDS = {"api_key", "headers", "extra_headers", "authorization", "authorization_token"}
_SECRET_FIELDS |= {"authentication", "aws_secret_access_key", "aws_session_token", "vertex_credentials"}
# The parts of a body that tell the provider how to reach another service.
_CONNECTIONS = {"mcp_servers", "data_sources"}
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
        self._note(
            [value for name, value in [*headers, *parse_qsl(parts.query)] if _SECRET_NAME.search(name)]
        )
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.body = {name: self._mask_field(name, value) for name, value in body.items()}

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

    def _mask_field(self, name: str, value: Any, in_connection: bool = False) -> Any:
        """Mask the fields in which APIs take keys. Messages and function definitions stay as they are."""
        if name in _SECRET_FIELDS and value:
            self._note(value)
            return _MASK
        if in_connection or name in _CONNECTIONS:
            return self._mask_connection(value)
        if name == "tools" and isinstance(value, list):
            return [self._mask_connection(tool) if _is_remote(tool) else tool for tool in value]
        return value

    def _mask_connection(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._mask_field(name, inner, in_connection=True) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._mask_connection(item) for item in value]
        return _bare_urls(value) if isinstance(value, str) else value

    def _note(self, secret: Any) -> None:
        if isinstance(secret, str):
            self._keys.update(secret.split())  # "Bearer KEY"
        elif isinstance(secret, dict):
            self._note([value for name, value in secret.items() if _SECRET_NAME.search(name)])
        elif isinstance(secret, list):
            for item in secret:
                self._note(item)


def _is_remote(tool: Any) -> bool:
    return isinstance(tool, dict) and (tool.get("type") in ("mcp", "mcp_server") or "mcpServers" in tool)


def _bare_urls(text: str) -> str:
    """Drop the user, password, query and fragment of each URL in a text."""
    return _URL.sub(r"\1\2", text)
