"""Posts JSON to an address that the user named, and to no other."""

import ipaddress
import os
import time
from collections.abc import Callable, Mapping
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException, IncompleteRead
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from ctxdbg.errors import RecordError, UsageError
from ctxdbg.support.text.json import Json, as_dict, as_number, dumps, loads
from ctxdbg.support.text.regex import lazy_regex

TIMEOUT_SECONDS = 300
_MAX_REPLY_BYTES = 16 << 20
_TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504, 529)
_FIRST_WAIT_SECONDS = 0.5
_MAX_WAIT_SECONDS = 90
_UNSAFE_IN_URL = lazy_regex(r"[^!-~]")
_USUAL_KEYS = {
    "api.openai.com": ("OPENAI_API_KEY",),
    "api.anthropic.com": ("ANTHROPIC_API_KEY",),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "api.deepseek.com": ("DEEPSEEK_API_KEY",),
    "api.mistral.ai": ("MISTRAL_API_KEY",),
    "openrouter.ai": ("OPENROUTER_API_KEY",),
}


class EndpointError(Exception):
    """A request got no usable answer. The message continues a sentence that starts with the server's name."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        body: Json | None = None,
        temporary: bool = False,
        wait: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.body = body or {}
        """The server's reply. Take care when you print it: it may repeat the key or the request."""
        self.temporary = temporary
        self.wait = wait


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Endpoint:
    """A base URL, such as `http://127.0.0.1:8000/v1`. A bad one raises `ValueError`."""

    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        if "@" in address.netloc:
            raise ValueError("the URL cannot hold a password")
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError(f"{url!r} is not an http or https URL")
        if _UNSAFE_IN_URL.search(address.path + address.query):
            raise ValueError("the URL holds a space or another character that must be percent-encoded")
        self._address = address._replace(path=address.path.rstrip("/"), fragment="")
        self._host = address.hostname
        self.name = self._address._replace(query="").geturl()
        """The URL without its query, which may hold a key. It is safe to print."""

    def key(self, variable: str) -> str:
        """Return the key in `variable`. At a provider's official address, fall back to its usual variable."""
        usual = _USUAL_KEYS.get(self._host, ()) if self._address.scheme == "https" else ()
        for name in (variable, *usual):
            if key := os.environ.get(name, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise UsageError(f"{name} holds a character that no API key has")
                return key
        return ""

    def url_of(self, path: str) -> str:
        """Append the API's path to the base URL, unless the user already included it."""
        return self._address._replace(path=self._address.path.removesuffix(path) + path).geturl()

    def post(self, path: str, body: Json, headers: Mapping[str, str]) -> Json:
        """Send exactly one request. Return the reply, or raise `EndpointError`."""
        headers = {"Content-Type": "application/json", "User-Agent": "ctxdbg", **headers}
        request = Request(self.url_of(path), dumps(body).encode(), headers)
        # A request for this machine must not go through a proxy that is set in the environment.
        opener = build_opener(_NoRedirects, ProxyHandler({} if _is_loopback(self._host) else None))
        try:
            with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                reply = _parse_object(response.read(_MAX_REPLY_BYTES))
        except HTTPError as error:
            raise _http_error(error) from None
        except (OSError, HTTPException, UnicodeError) as error:
            reason = getattr(error, "reason", error)
            dropped = isinstance(reason, ConnectionResetError | BrokenPipeError | IncompleteRead)
            raise EndpointError(f"could not be reached: {reason}", temporary=dropped) from None
        if not reply:
            raise EndpointError("did not answer with JSON", temporary=True)
        return reply


def with_retries(
    send: Callable[[], Json], attempts: int, on_wait: Callable[[EndpointError, float], None] | None = None
) -> Json:
    """Call `send` again after a temporary failure, and wait as long as the server asks."""
    for attempt in range(attempts - 1):
        try:
            return send()
        except EndpointError as error:
            wait = _FIRST_WAIT_SECONDS * 2**attempt if error.wait is None else error.wait
            if not error.temporary or wait > _MAX_WAIT_SECONDS:
                raise
            if on_wait:
                on_wait(error, wait)
            time.sleep(wait)
    return send()


def _http_error(error: HTTPError) -> EndpointError:
    with error:
        try:
            body = _parse_object(error.read(_MAX_REPLY_BYTES))
        except (OSError, HTTPException):
            body = {}
    return EndpointError(
        f"answered HTTP {error.code}",
        status=error.code,
        body=body,
        temporary=error.code in _TEMPORARY_STATUSES,
        wait=_retry_after(error.headers),
    )


def _retry_after(headers: Message) -> float | None:
    value = headers.get("Retry-After", "")
    if (seconds := as_number(value)) is None:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0)


def _parse_object(data: bytes) -> Json:
    try:
        return as_dict(loads(data))
    except (ValueError, RecordError):
        return {}


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
