"""Finds the instruction files, skills and MCP servers that a program's text comes from."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxdbg.model import Part, SourceKind, TextSource
from ctxdbg.support.text.regex import lazy_regex

_FILE_HEADING = lazy_regex(
    r"^(?:(?:--- )?(?:Contents of|Context from:|Instructions from:) (?P<path>[^\n]{1,300}?\.mdc?)\b"
    r"|# (?P<name>\w{1,40}\.md) instructions\b)",
    re.MULTILINE,
)
_FILE_END = lazy_regex(r"^--- End of Context from", re.MULTILINE)
_SKILL_BODY = lazy_regex(
    r"\s{0,8}(?:Base directory for this skill: (?P<path>[^\n]{1,400})"
    r"|<skill>\s{0,8}<name>(?P<name>[^<\n]{1,80})<)"
)
_SKILL_LIST = lazy_regex(
    r"^[^\n]{0,40}(?:skills are available|[Aa]vailable [Ss]kills)[^\n]{0,60}\n+(?=- )", re.MULTILINE
)
_LISTED_SKILL = lazy_regex(r"- ([\w.-]+(?::[\w.-]+)*)(?:: [^\n]*(?:\n(?![-#<\n])[^\n]*)*)?(?:\n|\Z)")
_SKILL_ELEMENT = lazy_regex(
    r"<skill>(?:\s|\\n){0,12}<name>(?:\s|\\n){0,4}([\w:.-]{1,80}+)(?:(?!<skill>).){0,3000}?</skill>", re.S
)
_SERVERS_HEADING = "# MCP Server Instructions"
_SERVER_HEADING = lazy_regex(r"^## ([^\n]{1,80})$", re.MULTILINE)
_SERVER_TOOL = lazy_regex(r"mcp__([\w-]{1,100}?)__")
SKILL_FILE = lazy_regex(r"[/\\]([\w.-]{1,80})[/\\]+SKILL\.md")
_LISTED_TOOL = lazy_regex(r"^mcp__[\w-]{1,200}$", re.MULTILINE)

SourcedText = tuple[TextSource, str]
"""A source, and the piece of a text that it supplied."""


def skill_source(name: str) -> TextSource:
    """A skill is called as `plugin:name` or `/name`, and stored in a folder `name`."""
    return TextSource(SourceKind.SKILL, re.split(r"[/\\:]", name.strip().rstrip("/\\"))[-1])


def server_source(tool: str) -> TextSource | None:
    """Return the MCP server that a tool's name says it belongs to."""
    server = _SERVER_TOOL.match(tool)
    return TextSource(SourceKind.SERVER, server[1]) if server else None


def mentioned_sources(call: str) -> Iterator[TextSource]:
    """Yield the skills whose file a call names, and the servers whose tools a script in it calls."""
    yield from map(skill_source, SKILL_FILE.findall(call))
    yield from (TextSource(SourceKind.SERVER, server) for server in _SERVER_TOOL.findall(call))


def announced_source(text: str) -> TextSource | None:
    """Return the skill or file that a whole text says it is, in its first line."""
    if skill := _SKILL_BODY.match(text):
        return skill_source(skill["path"] or skill["name"])
    heading = _FILE_HEADING.match(text)
    return TextSource.of_file(heading["name"]) if heading and heading["name"] else None


def sourced_texts(part: Part) -> list[SourcedText]:
    """Return the pieces of a program's text that come from named sources."""
    text, source = part.text, part.source
    if source and not source.name:
        return list(
            _skill_entries(text, max(text.find("- "), 0))
            if source.kind is SourceKind.SKILL
            else _server_sections(text)
        )
    if source and source.kind is not SourceKind.FILE:
        return []
    skills = list(_listed_skills(text))
    if skills:  # a client may append the list to an instruction file
        text = text.partition(skills[0][1])[0] + text.rpartition(skills[-1][1])[2]
    return [*quoted_files(text), *skills, *_listed_servers(text)]


def quoted_files(text: str) -> Iterator[SourcedText]:
    """Yield the instruction files in a text. Each runs from its heading to the next."""
    headings = list(_FILE_HEADING.finditer(text)) if ".md" in text else []
    for heading, end in zip(headings, _ends(headings, text), strict=True):
        closing = _FILE_END.search(text, heading.end(), end)
        source = TextSource.of_file(heading["path"] or heading["name"])
        yield source, text[heading.start() : closing.start() if closing else end]


def _listed_skills(text: str) -> Iterator[SourcedText]:
    """Yield the entries of the list that tells the model which skills it may load."""
    if "available_skills>" in text:
        yield from ((skill_source(entry[1]), entry[0]) for entry in _SKILL_ELEMENT.finditer(text))
    elif "kills" in text and (heading := _SKILL_LIST.search(text)):
        yield from _skill_entries(text, heading.end())


def _skill_entries(text: str, start: int) -> Iterator[SourcedText]:
    while entry := _LISTED_SKILL.match(text, start):
        yield skill_source(entry[1]), entry[0]
        start = entry.end()


def _listed_servers(text: str) -> Iterator[SourcedText]:
    """Yield each server's instructions, and the names of its tools whose definitions are not loaded yet."""
    if (start := text.find(_SERVERS_HEADING)) >= 0:
        end = text.find("\n# ", start)
        yield from _server_sections(text[start:end] if end > 0 else text[start:])
    for line in _LISTED_TOOL.findall(text) if "mcp__" in text else ():
        if server := server_source(line):
            yield server, line


def _server_sections(text: str) -> Iterator[SourcedText]:
    headings = list(_SERVER_HEADING.finditer(text))
    for heading, end in zip(headings, _ends(headings, text), strict=True):
        name = re.sub(r"[^\w-]", "_", heading[1].strip())  # as in the names of its tools
        yield TextSource(SourceKind.SERVER, name), text[heading.start() : end]


def _ends(headings: list[re.Match[str]], text: str) -> list[int]:
    return [end for _, end in pairwise([*(heading.start() for heading in headings), len(text)])]
