"""Classifies tools by their names, which differ from client to client."""

from enum import StrEnum
from functools import lru_cache

from ctxdbg.support.text.regex import lazy_regex


class ToolKind(StrEnum):
    SHELL = "shell"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    """It searches files. A search of the web or of an application's data is `OTHER`."""
    AGENT = "agent"
    """It runs a sub-agent, and returns its report."""
    PLAN = "plan"
    """It keeps the plan or loads a skill."""
    OTHER = "other"


_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+")
_NAMES = {
    ToolKind.SHELL: r"\b(?:bash|shell|powershell|terminal|stdin|(?:exec|run)\w* (?:command|cmd))\b|^exec$",
    ToolKind.EDIT: r"^(?:write|create|replace|(?:multi |notebook )?edit|multiedit)$"
    r"|\b(?:editor|(?:edit|write|create|replace) ?(?:to |in )?file|apply ?(?:patch|diff)|str replace)",
    ToolKind.SEARCH: r"^(?:ls|rg)$|\b(?:grep|glob|(?:search|find|list) (?:file|dir)|codebase search)",
    ToolKind.READ: r"^(?:read|view)$|\b(?:read|view|open) ?(?:many |text )?file",
    ToolKind.AGENT: r"^(?:task|task output|(?:wait |sub ?)?agent)$",
    ToolKind.PLAN: r"\b(?:task|skill|plan|todo)",
}
_KINDS = {kind: lazy_regex(pattern) for kind, pattern in _NAMES.items()}


@lru_cache(maxsize=1024)
def kind_of(tool: str) -> ToolKind:
    words = " ".join(_WORD.findall(tool)).lower()
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), ToolKind.OTHER)
