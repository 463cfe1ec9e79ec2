"""Chooses the variables that send a program's calls to the proxy, without changing where those calls end up.

A variable that the program already had is safe to redirect. One that it lacked is added only if nothing
says that the program finds its server in another way.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from yarl import URL

from ctxdbg.capture.proxy.upstreams import ANTHROPIC, GEMINI, LOOPBACK, OPENAI, Upstream, http_url
from ctxdbg.support.text.regex import lazy_regex

_OLLAMA_PORT = 11434
# A provider's default, and the variables that replace it. The first is the one that its own SDK reads.
_PROVIDERS = {
    f"{OPENAI}/v1": ("OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"),
    ANTHROPIC: ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
    GEMINI: ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"),
    f"http://{LOOPBACK}:{_OLLAMA_PORT}": ("OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"),
}
VARIABLES = [names[0] for names in _PROVIDERS.values()]
_AZURE_PREFIXES = ("AZURE_OPENAI_", "OPENAI_API_VERSION")
_ENV_FILES = (".env", ".env.local", ".env.development", ".env.production")
_ASSIGNMENT = lazy_regex(r"""^[ \t]*(?:export )?(\w+) ?= ?["']?[^\s"'#]""", re.MULTILINE)


class BaseUrl(NamedTuple):
    url: URL
    is_added: bool
    """True if the program lacked the variable."""

    @property
    def upstream(self) -> Upstream:
        return Upstream(str(self.url.origin()), is_assumed=self.is_added)


class Redirection(NamedTuple):
    base_urls: dict[str, BaseUrl]
    warnings: list[str]


def plan_redirection(environment: Mapping[str, str], command: Sequence[str]) -> Redirection:
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    elsewhere = dict(_set_in_files(command)) | dict.fromkeys(given, "your environment")
    plan = Redirection({}, [])
    for default, names in _PROVIDERS.items():
        urls = {name: BaseUrl(_address(given[name], name), False) for name in names if name in given}
        related = (*names, *(_AZURE_PREFIXES if default.startswith(OPENAI) else ()))
        if urls:
            plan.base_urls.update(urls)
        elif setting := next((name for name in elsewhere if name.startswith(related)), None):
            wanted = "AZURE_OPENAI_ENDPOINT" if setting.startswith(_AZURE_PREFIXES) else setting
            plan.warnings.append(
                f"{elsewhere[setting]} sets {setting}, so {names[0]} is left unset and those calls are not"
                f" recorded. To record them, export {wanted}."
            )
        else:
            plan.base_urls[names[0]] = BaseUrl(URL(default), True)
    return plan


def redirected(
    environment: Mapping[str, str], base_urls: Mapping[str, BaseUrl], ports: Mapping[Upstream, int]
) -> dict[str, str]:
    """Change only scheme, host and port, so that a client builds the same path as before."""
    changed = dict(environment)
    for name, base in base_urls.items():
        changed[name] = str(base.url.with_scheme("http").with_host(LOOPBACK).with_port(ports[base.upstream]))
    if (anthropic := base_urls.get("ANTHROPIC_BASE_URL")) and anthropic.upstream.origin == ANTHROPIC:
        # Claude Code defers its MCP tools only when it talks to Anthropic's host, unless this is set.
        changed.setdefault("ENABLE_TOOL_SEARCH", "true")
    # A company's proxy cannot reach this machine's loopback.
    for name in ("no_proxy", "NO_PROXY"):
        exempt = environment.get(name) or environment.get(name.swapcase())
        changed[name] = "*" if exempt == "*" else ",".join(filter(None, [exempt, LOOPBACK]))
    return changed


def _set_in_files(command: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each variable that a `.env` file sets, with the file. A loader would keep our value instead."""
    for path in _env_files(command):
        with suppress(OSError):
            if path.is_file():
                yield from (
                    (name, str(path)) for name in _ASSIGNMENT.findall(path.read_text(errors="replace"))
                )


def _env_files(command: Sequence[str]) -> list[Path]:
    """Loaders look in the working folder or the script's folder, and then upwards."""
    arguments = [Path(word.rpartition("=")[2]).absolute() for word in command[1:]]
    folders = dict.fromkeys(
        [Path.cwd(), *Path.cwd().parents, *(up for path in arguments for up in path.parents)]
    )
    named = [path for path in arguments if ".env" in path.name]
    return [*named, *(folder / name for folder in folders for name in _ENV_FILES)]


def _address(text: str, name: str) -> URL:
    if name != "OLLAMA_HOST" or "://" in text:
        return http_url(text, name)
    url = http_url(f"http://{LOOPBACK if text.startswith(':') else ''}{text}", name)  # "0.0.0.0" or ":11434"
    return url if url.explicit_port else url.with_port(_OLLAMA_PORT)
