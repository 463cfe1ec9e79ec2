"""Takes the credentials out of a raw record, so that it can be shown."""

import re
from typing import Any

from ctxdbg.capture.recorder.secret_names import HEADERS_NAME, SECRET_NAME
from ctxdbg.support.text.json import Json, any_structure, as_dict, dumps
from ctxdbg.support.text.regex import lazy_regex

MASK = "[hidden]"

_SECRET = lazy_regex(rf"(?:{SECRET_NAME}|query_?string|query_?params|url\.query)$", re.IGNORECASE)
_HEADERS = lazy_regex(rf"{HEADERS_NAME}(?:$|\.)", re.IGNORECASE)
# Any header may carry a key, so only those that are known not to are shown.
_HARMLESS_HEADER = lazy_regex(
    r"accept(?:-\w+)?|content-\w+|cache-control|connection|date|host|server|user-agent|transfer-encoding|vary"
    r"|retry-after|(?:x-)?request-id|x-stainless-[\w-]+|\w+-ratelimit-[\w-]+|anthropic-(?:version|beta)"
    r"|openai-(?:version|model|processing-ms)",
    re.IGNORECASE,
)
_MENTIONS = ("header", "auth", "key", "passw", "secret", "token", "credential", "cookie", "query")
_HEADER_LINE = lazy_regex(r"""((?:authorization|api-key|cookie)["']?: ?["']?)[^\r\n"']++""", re.IGNORECASE)
_USER_IN_URL = lazy_regex(r"(?<=://)[^\s/@?#'\"]++(?=@)")
_QUERY = lazy_regex(r"""\?[\w.%&\[\]-]{1,100}+=[^\s"'<>\\]*+""")
_QUERY_VALUE = lazy_regex(r"=[^&]++")
_SHORTEST_KEY = 12
_MOST_REPEATED_KEYS = 50


def without_credentials(record: Any) -> Any:
    """Mask headers, cookies, query strings and fields that hold keys, and those keys wherever they recur."""
    masker = _Masker()
    masked = masker.value(record)
    # Servers quote the key that they refuse.
    repeated_keys = sorted(masker.keys, key=len, reverse=True)[:_MOST_REPEATED_KEYS]
    return _Masker(repeated_keys).value(record) if repeated_keys else masked


class _Masker:
    def __init__(self, repeated_keys: list[str] | None = None) -> None:
        self.keys: set[str] = set()
        self._repeated_keys = repeated_keys or []

    def value(self, value: Any) -> Any:
        if isinstance(value, dict) and "logprob" in value:  # its `token` is a piece of the reply
            return value
        if isinstance(value, dict):
            label = _label(value)
            return {name: self._field(label if name == "value" else name, v) for name, v in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self._text(value) if isinstance(value, str) else value

    def _field(self, name: str, value: Any) -> Any:
        if name == "properties" and _are_schemas(value):
            return {parameter: self.value(schema) for parameter, schema in value.items()}
        if _SECRET.search(name[-40:]):
            return self._hidden(value, remember=True)
        if not (match := _HEADERS.search(name)):
            return self.value(value)
        header = name[match.end() :]
        return self._header(header, value) if header else self._headers(value)

    def _headers(self, headers: Any) -> Any:
        match headers:
            case dict() if label := _label(headers):
                return headers | {"value": self._header(label, headers["value"])}
            case dict():
                return {name: self._header(name, value) for name, value in headers.items()}
            case [str(name), str(value)] if ":" not in name:
                return [name, self._header(name, value)]
            case list():
                return [self._headers(item) for item in headers]
        return self._hidden(headers, remember=False)

    def _header(self, name: str, value: Any) -> Any:
        if _HARMLESS_HEADER.fullmatch(name.replace("_", "-")):
            return self.value(value)
        return self._hidden(value, remember=_SECRET.search(name[-40:]) is not None)

    def _hidden(self, value: Any, *, remember: bool) -> Any:
        """Keep the shape and the names, and none of the values."""
        if isinstance(value, dict):
            if _label(value):
                return value | {"value": self._hidden(value["value"], remember=remember)}
            return {name: self._hidden(inner, remember=remember) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._hidden(item, remember=remember) for item in value]
        if remember and isinstance(value, str):
            self.keys.update(word for word in value.split() if len(word) >= _SHORTEST_KEY)
        return MASK if value else value

    def _text(self, text: str) -> str:
        for key in self._repeated_keys:
            text = text.replace(key, MASK)
        if any(map(text.lower().__contains__, _MENTIONS)):
            if (inner := any_structure(text)) is not None:
                masked = self.value(inner)
                return text if masked == inner else dumps(masked)
            text = _HEADER_LINE.sub(rf"\1{MASK}", text)
        if "@" in text:
            text = _USER_IN_URL.sub(MASK, text)
        return _QUERY.sub(lambda query: _QUERY_VALUE.sub(f"={MASK}", query[0]), text)


def _label(pair: Json) -> str:
    """The name of a `{"name": …, "value": …}` pair, as HTTP archives and OTLP write fields."""
    label = pair.get("name") or pair.get("key")
    return label if "value" in pair and isinstance(label, str) else ""


def _are_schemas(properties: Any) -> bool:
    """In a tool's definition, a parameter named `password` or `headers` contains no secret."""
    return isinstance(properties, dict) and all(
        as_dict(schema).keys() & {"type", "description", "anyOf", "$ref"} for schema in properties.values()
    )
