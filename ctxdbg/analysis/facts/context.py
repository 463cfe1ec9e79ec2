"""The parts in a thread's context, updated on each turn and grouped by where a fact can live."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxdbg.analysis.facts.lexicon import mostly_chinese
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.steps import Step
from ctxdbg.ingest.dialects.context_edits import CLEARED
from ctxdbg.model import Event, Kind, Missing, Part, Partition, Turn
from ctxdbg.model.facts import Home, LossCause, Status
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.similarity import has_chinese

_HOMES = {
    Partition.KEY_FACTS: Home.KEY_FACTS,
    Partition.SUMMARY: Home.SUMMARY,
    Partition.SYSTEM: Home.SYSTEM,
    Partition.ASSISTANT: Home.ECHO,
    Partition.REASONING: Home.ECHO,
    Partition.TOOL_CALLS: Home.ECHO,
}
_PROSE = (Partition.KEY_FACTS, Partition.SUMMARY, Partition.SYSTEM, Partition.ASSISTANT)
MEMORY = (Home.KEY_FACTS, Home.SUMMARY)
_LEAST_SUMMARY = 80
_SAMPLE = 4_000
_PLACES = [home for home in Home if home.status is Status.KEPT]


def is_prose(part: Part) -> bool:
    """Only prose is searched for rewordings. Other parts are large, and hold numbers by chance."""
    return part.typed or part.partition in _PROSE


class CurrentContext:
    def __init__(self) -> None:
        self._parts: dict[Home, Counter[Part]] = {home: Counter() for home in _PLACES}
        self._summaries: set[Part] = set()
        """Parts that have no summary's label, but count as summaries because they replaced history."""

    def copy(self) -> CurrentContext:
        twin = CurrentContext()
        twin._parts = {home: parts.copy() for home, parts in self._parts.items()}
        twin._summaries = self._summaries
        return twin

    def advance(self, step: Step) -> list[Part]:
        """Apply a step, and return the parts of which no copy is left."""
        rewritten = (new for old, new in step.edited if old in self._summaries)
        for part in (*step.replacement, *rewritten):
            if part not in self:
                self._summaries.add(part)
        for part in step.arrived:
            self._parts[self.home(part)][part] += 1
        return [gone for part in step.left if (gone := self._remove(part))]

    def home(self, part: Part) -> Home:
        if self._summaries and part in self._summaries:
            return Home.SUMMARY
        if part.partition in (Partition.USER, Partition.CURRENT_INPUT):
            return Home.HISTORY if part.typed else Home.TOOL
        return _HOMES.get(part.partition, Home.TOOL)

    def parts(self, *homes: Home) -> Iterator[Part]:
        """Yield the parts of each home in turn. The newest comes first, because it will stay longest."""
        for home in homes or _PLACES:
            yield from reversed(self._parts[home])

    def new_text(self, step: Step) -> dict[Part, Part]:
        """Map each new part to its new text. For an edited system prompt, that is the changed lines."""
        new_parts = {part: part for part in step.arrived}
        for old, new in step.edited:
            if self.home(new) is Home.SYSTEM:
                known = set(old.text.split("\n"))
                fresh = (line for line in new.text.split("\n") if line not in known)
                new_parts[new] = new._replace(text="\n".join(fresh))
        return new_parts

    def hides(self, statement: Statement, turn: Turn, *, by_language: bool = True) -> bool:
        """True if the context may hold a statement unseen: encrypted, on the server, or translated."""
        summaries = list(self.parts(Home.SUMMARY))
        translated = (_is_in_other_language(part.text, statement) for part in summaries)
        return hides_history(turn, summaries) or (by_language and any(translated))

    def __contains__(self, part: Part) -> bool:
        return part in self._parts[self.home(part)]

    def _remove(self, part: Part) -> Part | None:
        parts = self._parts[self.home(part)]
        if part not in parts:  # it was respelled on the way, as with a new call id
            part = next((other for other in parts if other.text == part.text), part)
        parts[part] -= 1
        if parts[part] > 0:
            return None
        del parts[part]
        return part


class Removal(NamedTuple):
    """What one step removed from the context."""

    step: Step
    gone: list[Part]
    """The parts of which no copy is left."""

    def cause(self, part: Part) -> LossCause:
        handed_over = self.step.after.handed_from is not None
        return LossCause.WITHHELD if handed_over else cause_of_leaving(part, self.step)


def _is_in_other_language(summary: str, statement: Statement) -> bool:
    """Numbers and identifiers survive translation, but words cannot be compared across languages."""
    if statement.kind not in (FactKind.PHRASE, FactKind.NAME) or len(summary) < _LEAST_SUMMARY:
        return False
    sample = unescape(summary[:_SAMPLE])
    if has_chinese(statement.value):
        return not has_chinese(sample)
    return mostly_chinese(sample) and not has_chinese(statement.text)


def hides_history(turn: Turn, parts: Iterable[Part]) -> bool:
    """True if the model may have seen history that the log does not show."""
    request = turn.call.request
    on_server = Missing.HISTORY in request.missing and not request.rebuilt
    return on_server or any(part.partition is Partition.SUMMARY and part.block.encrypted for part in parts)


def cause_of_leaving(part: Part, step: Step) -> LossCause:
    edited = any(old == part for old, _ in step.edited)
    if part.partition is Partition.KEY_FACTS:
        return LossCause.UNPINNED
    if part.partition is Partition.SUMMARY and (edited or step.replacement):
        return LossCause.RESUMMARISED
    if edited and part.block.kind is Kind.TOOL_RESULT:
        cleared = any(old == part and new.text == CLEARED for old, new in step.edited)
        return LossCause.CLEARED if cleared else LossCause.CUT
    if Event.COMPACTED in step.events and part.partition is not Partition.SYSTEM:
        return LossCause.SUMMARISED
    if edited:
        return LossCause.EDITED
    return LossCause.RESTARTED if Event.RESTARTED in step.events else LossCause.TRIMMED
