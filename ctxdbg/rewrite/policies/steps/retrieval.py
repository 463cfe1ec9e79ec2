"""Drops older copies of retrieved text, and caps what is left."""

from typing import NamedTuple

from ctxdbg.analysis.chunks import pieces_of
from ctxdbg.model import Kind, Part, Partition, Role
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage, newest_input
from ctxdbg.rewrite.policies.steps.caps import capped
from ctxdbg.support.text.json import dumps, structure
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content

_NUMBERING = lazy_regex(r"\[\d{1,3}\]|\d{1,3}[.、)] |[-*•] ")
_SHORTEST_COPY = 30
_NOTHING_LEFT = "[retrieved text omitted]"


class _Section(NamedTuple):
    opening: str
    chunks: list[str]
    closing: str
    is_list: bool

    def to_text(self, chunks: list[str]) -> str:
        content = f"[{','.join(chunks)}]" if self.is_list else "".join(chunks).rstrip()
        return self.opening + content + self.closing


def trimmed_retrieval(
    entries: list[DraftMessage], editor: DraftEditor, *, cap: int | None, distinct: bool
) -> list[DraftMessage]:
    """Keep the newest section first, and in each section the first chunks, which rank highest."""
    budget = _RetrievalBudget(editor, cap, distinct)
    kept: list[DraftMessage] = []
    newest = newest_input(entries)
    for entry in reversed(entries):
        if any(part.partition is Partition.RETRIEVAL for part in entry.parts):
            texts = [
                budget.take(part) or (_NOTHING_LEFT if part.block.kind is Kind.TOOL_RESULT else "")
                if part.partition is Partition.RETRIEVAL
                else part.text
                for part in entry.parts
            ]
            if entry is not newest:
                entry = editor.with_texts(entry, texts)
            if not entry.parts:
                continue
        kept.append(entry)
    return kept[::-1]


class _RetrievalBudget:
    """The retrieved text that one request has so far."""

    def __init__(self, editor: DraftEditor, cap: int | None, distinct: bool) -> None:
        self._editor = editor
        self._cap = cap
        self._distinct = distinct
        self._used = 0
        self._seen: set[tuple[Role, str]] = set()
        """A chunk repeats another only in the same role: a system prompt's may be an instruction."""

    def take(self, part: Part) -> str:
        """Return the part of a section that is new and fits the limit."""
        text = part.text
        section = self._editor.cached(_section, text)
        chunks = [chunk for chunk in section.chunks if self._is_new(chunk, part.block.role)]
        if self._cap:
            chunks = self._fitting(section, chunks, self._cap)
        if chunks == section.chunks:
            return text
        return section.to_text(chunks) if chunks else ""

    def _is_new(self, chunk: str, role: Role) -> bool:
        numbering = _NUMBERING.match(chunk)
        content = chunk[numbering.end() if numbering else 0 :].strip()
        copy = self._distinct and len(content) >= _SHORTEST_COPY and (role, content) in self._seen
        self._seen.add((role, content))
        return not copy

    def _fitting(self, section: _Section, chunks: list[str], cap: int) -> list[str]:
        meter, first = self._editor.meter, not self._used
        self._used += meter.text(section.opening) if chunks else 0
        for position, chunk in enumerate(chunks):
            room = cap - self._used
            self._used += meter.text(chunk)
            if self._used > cap:
                return [capped(chunk, max(room, 1), meter)] if first and not position else chunks[:position]
        return chunks


def _section(text: str) -> _Section:
    content = section_content(text)
    opening, _, closing = text.rpartition(content) if content else (text, "", "")
    if isinstance(items := structure(content), list):
        return _Section(opening, list(map(dumps, items)), closing, is_list=True)
    chunks = pieces_of(content)
    if len(chunks) == 1:
        chunks = content.splitlines(keepends=True)
    introduction = content[: len(content) - sum(map(len, chunks))]
    return _Section(opening + introduction, chunks, closing, is_list=False)
