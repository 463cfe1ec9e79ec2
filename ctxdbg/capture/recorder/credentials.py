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
_CONVERSATION = {"messages", "contents", "content", "parts", "arguments", "output", "result", "variables"}
_READ_BY_THE_MODEL = _CONVERSATION | {"properties", "$defs", "definitions", "input_examples"}
_PROSE = {"system", "instructions", "input", "prompt", "text", "description"}
# The provider fetches the URL of an image or a file in a prompt, so the model never sees it.
_MEDIA = {"image_url", "video_url", "audio_url", "file_url", "fileData", "file_data", "source"}
_URL = re.compile(
    r"""://(?:(?P<login>[^\s/?#'"]{0,400}|[^\s/:@'"]{0,200}:(?!\d+/)[^\s@'"]{1,200})@)?"""
    r"""(?P<place>[^\s?#'"\\]*)(?P<query>\?[^\s'"\\]*)?"""
)
_PARAMETER = re.compile(r"(?<=[?&])([^=&]{1,100})=([^&#]+)")
# Local servers take any word for a key, and masking "ollama" or "not-needed" would garble a conversation.
_SHORTEST_IN_ERROR = 8
_SHORTEST_ANYWHERE = 20


class SafeRequest:
    """A request's URL and body without its keys, which it remembers so as to mask them elsewhere."""

    def __init__(self, url: str, headers: Iterable[tuple[str, str]], body: dict[str, Any]) -> None:
        self._keys: set[str] = set()
        parts = urlsplit(url)
        self._remember(parts.password)
        self._remember(
            [value for name, value in [*headers, *parse_qsl(parts.query)] if is_secret_header(name)]
        )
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

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._mask_field(name, inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        if not isinstance(value, str):
            return value
        for url in _URL.finditer(value):
            self._remember((url["login"] or "").partition(":")[2])
            self._remember(
                [key for name, key in _PARAMETER.findall(url["query"] or "") if is_secret_header(name)]
            )
        return _bare_urls(value)

    def _mask_field(self, name: str, value: Any) -> Any:
        if name in _READ_BY_THE_MODEL or name in _MEDIA or (name in _PROSE and isinstance(value, str)):
            return _with_masked_media(value, is_media=name in _MEDIA)
        if name == "input" and isinstance(value, list):  # the conversation of the Responses API
            return [
                self._masked(item) if isinstance(item, dict) and "tools" in item else _with_masked_media(item)
                for item in value
            ]
        if value and isinstance(value, (str, dict, list)) and holds_secrets(name):
            self._remember(value)
            return _MASK
        return self._masked(value)

    def _remember(self, secret: Any) -> None:
        if isinstance(secret, str):
            self._keys.update(secret.split())  # "Bearer KEY"
        elif isinstance(secret, dict):
            self._remember(
                [value for name, value in secret.items() if is_secret_header(name) or name == "value"]
            )
        elif isinstance(secret, list):
            for item in secret:
                self._remember(item)


def _bare_urls(text: str) -> str:
    """Drop the user, password and query of each URL in a text."""
    return _URL.sub(r"://\g<place>", text)


def _with_masked_media(value: Any, *, is_media: bool = False) -> Any:
    """Mask the credentials in the URL of an image or a file. The rest of its query may name the file."""
    if isinstance(value, dict):
        return {
            name: _with_masked_media(inner, is_media=is_media or name in _MEDIA)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [_with_masked_media(item) for item in value]
    if is_media and isinstance(value, str) and (url := _URL.fullmatch(value, value.find(":"))):
        query = _PARAMETER.sub(
            lambda pair: f"{pair[1]}={_MASK}" if is_secret_header(pair[1]) else pair[0], url["query"] or ""
        )
        return f"{value[: url.start()]}://{url['place']}{query}"
    return value
