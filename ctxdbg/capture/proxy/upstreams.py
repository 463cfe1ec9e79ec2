"""A server that calls are forwarded to."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from yarl import URL

from ctxdbg.errors import UsageError
from ctxdbg.support.text.regex import lazy_regex

LOOPBACK = "127.0.0.1"
LOCAL_HOSTS = (LOOPBACK, "localhost", "::1")
OPENAI = "https://api.openai.com"
ANTHROPIC = "https://api.anthropic.com"
GEMINI = "https://generativelanguage.googleapis.com"

_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")
_KEY_ISSUERS = {
    OPENAI: lazy_regex("sk-(?:proj|svcacct|admin)-"),
    ANTHROPIC: lazy_regex("sk-ant-"),
    GEMINI: lazy_regex("AIza"),
    "another provider": lazy_regex(r"sk-or-|gsk_|xai-|pplx-|hf_|nvapi-|csk-|fw_|sk-[0-9a-f]{32}$"),
}


class Upstream(NamedTuple):
    origin: str
    prefix: str = ""
    """A path that is put before a request's own, unless that starts with it."""
    is_assumed: bool = False
    """True if the user did not name it, and it is only the default of a provider's SDK."""

    @classmethod
    def parse(cls, text: str) -> Self:
        url = http_url(text, "--upstream")
        if url.user or url.password or url.query_string:
            raise UsageError(
                "--upstream cannot hold a key or a query", "The proxy forwards those that the program sends."
            )
        return cls(str(url.origin()), url.raw_path.rstrip("/"))

    def url_for(self, target: str) -> URL:
        """`target` is a request's path and query, as they were sent. It cannot change the host."""
        path = target.partition("?")[0]
        prefix = "" if f"{path}/".startswith(f"{self.prefix}/") else self.prefix
        if self.origin == ANTHROPIC and path == "/messages":
            prefix = "/v1"  # the AI SDK reads the same variable as Anthropic's own, but as if it ended in /v1
        return URL(f"{self.origin}{prefix}{target}", encoded=True)

    def is_wrong_for(self, headers: Mapping[str, str], query: Mapping[str, str]) -> bool:
        """Return True if we assumed this upstream, and a request shows that it was meant for another."""
        if not self.is_assumed:
            return False
        is_for_azure = "api-key" in headers or "api-version" in query
        keys = [headers.get(name, "").removeprefix("Bearer ") for name in _KEY_HEADERS]
        issuers = {issuer for issuer, shape in _KEY_ISSUERS.items() if any(map(shape.match, keys))}
        return is_for_azure or bool(issuers and self.origin not in issuers)


def http_url(text: str, source: str) -> URL:
    try:
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise UsageError(f"{source} is not an http or https URL")
