"""Where calls are forwarded to, and the variables that send a program's calls to us instead."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from yarl import URL

from ctxdbg.errors import UsageError

LOOPBACK = "127.0.0.1"

_ANTHROPIC = "https://api.anthropic.com"
_OLLAMA_PORT = 11434
# The first variable of each is always set, and the others only where the program had them.
_PROVIDERS = {
    "https://api.openai.com/v1": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    _ANTHROPIC: ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
    "https://generativelanguage.googleapis.com": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"),
    f"http://{LOOPBACK}:{_OLLAMA_PORT}": ("OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"),
}
VARIABLES = [names[0] for names in _PROVIDERS.values()]


class Upstream(NamedTuple):
    origin: str
    prefix: str = ""
    """A path that is put before a request's own, unless that starts with it."""

    @classmethod
    def parse(cls, text: str) -> Self:
        url = _address(text, "--upstream")
        if url.user or url.password or url.query_string:
            raise UsageError("--upstream cannot hold a key or a query", "The program sends its own.")
        return cls(str(url.origin()), url.raw_path.rstrip("/"))

    def url_for(self, target: str) -> URL:
        """`target` is a request's path and query, as they were sent. It cannot change the host."""
        path = target.partition("?")[0]
        prefix = "" if f"{path}/".startswith(f"{self.prefix}/") else self.prefix
        if self.origin == _ANTHROPIC and path == "/messages":
            prefix = "/v1"  # the AI SDK reads the same variable as Anthropic's own, but as if it ended in /v1
        return URL(f"{self.origin}{prefix}{target}", encoded=True)


def base_urls(environment: Mapping[str, str]) -> dict[str, URL]:
    """Return what each variable names now, or what its provider's SDK would use without it."""
    found: dict[str, URL] = {}
    for default, names in _PROVIDERS.items():
        given = {name: _address(text, name) for name in names if (text := environment.get(name, "").strip())}
        found |= {names[0]: next(iter(given.values()), URL(default))} | given
    return found


def redirected(environment: Mapping[str, str], ports: Mapping[Upstream, int]) -> dict[str, str]:
    """Change only scheme, host and port, so that a client builds the same path as before."""
    changed = {
        name: str(url.with_scheme("http").with_host(LOOPBACK).with_port(ports[Upstream(str(url.origin()))]))
        for name, url in base_urls(environment).items()
    }
    # A company's proxy cannot reach this machine's loopback.
    bypassed = environment.get("no_proxy") or environment.get("NO_PROXY")
    bypassed = bypassed if bypassed == "*" else ",".join(filter(None, [bypassed, LOOPBACK]))
    return {**environment, **changed, "no_proxy": bypassed or "", "NO_PROXY": bypassed or ""}


def _address(text: str, source: str) -> URL:
    try:
        if source == "OLLAMA_HOST" and "://" not in text:  # such as "0.0.0.0" or ":11434"
            url = URL(f"http://{LOOPBACK if text.startswith(':') else ''}{text}")
            return url if url.explicit_port else url.with_port(_OLLAMA_PORT)
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise UsageError(f"{source} is not an http or https URL")
