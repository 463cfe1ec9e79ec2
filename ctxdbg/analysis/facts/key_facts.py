"""Matches the entries of an application's key facts with what the user said."""

from __future__ import annotations

from ctxdbg.analysis.facts.extract.current import CurrentFacts, Note
from ctxdbg.analysis.facts.extract.key_facts import (
    KeyFact,
    checkpoint_entries,
    entry_statements,
    split_entries,
)
from ctxdbg.analysis.facts.extract.replacing import ChangeSign, replacement_evidence
from ctxdbg.analysis.facts.fact import ValueFact
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.analysis.facts.state import ValueState
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.model import Part, Partition
from ctxdbg.model.facts import Home, Standing

_MOST_DROPPED = 50


class KeyFacts:
    def __init__(self, state: ValueState, current_facts: CurrentFacts) -> None:
        self._state = state
        self._current = current_facts
        self._entries: dict[KeyFact, list[ValueFact]] = {}
        self._listed: dict[KeyFact, None] = {}
        """The entries of the block that was read last."""

    def copy(self, state: ValueState, current_facts: CurrentFacts) -> KeyFacts:
        twin = KeyFacts(state, current_facts)
        twin._entries, twin._listed = self._entries.copy(), self._listed
        return twin

    def read(self, part: Part) -> None:
        """Read a block of key facts, or the key facts inside a summary that is a JSON checkpoint."""
        split = split_entries if part.partition is Partition.KEY_FACTS else checkpoint_entries
        state, entries = self._state, dict.fromkeys(split(part.text))
        if not entries and part.partition is Partition.SUMMARY:
            return
        dropped = [entry for entry in self._listed if entry not in entries]
        for entry in entries:
            if entry not in self._entries:
                self._entries[entry] = self._facts_of(entry, part)
                self._replace_dropped(dropped, entry)
        self._listed = entries
        listed = (fact for entry in entries for fact in self._entries[entry])
        state.place([fact for fact in listed if fact in state.current], part, Home.KEY_FACTS)

    def _facts_of(self, entry: KeyFact, part: Part) -> list[ValueFact]:
        """Return an entry's facts. A stale entry, which gives only a replaced value, has none."""
        state, today = self._state, self._current.dialogue.today
        reading = Reading(entry.current, today)
        candidates = (fact for fact in state.index.candidates(reading) if fact in state.notes)
        known = [fact for fact in candidates if reading.holds(fact.statement)]
        facts = [fact for fact in known if fact in state.current]
        for fact in facts:
            if fact.standing is not Standing.PIN:
                fact.standing, fact.doubt = Standing.KEY_FACT, ""
        said = Reading("\n".join(fact.text for fact in known), today)
        for statement in entry_statements(entry.text, today):
            if not (known and (statement.kind is FactKind.PHRASE or said.holds(statement))):
                facts.append(state.add(self._current.keep(Note(statement)), Standing.KEY_FACT))
                state.place(facts[-1:], part, Home.KEY_FACTS)
        return facts

    def _replace_dropped(self, dropped: list[KeyFact], entry: KeyFact) -> None:
        """A new entry updates a dropped entry that has the same label or subject."""
        facts = self._entries[entry]
        for other in dropped[:_MOST_DROPPED] if facts else ():
            same_label = entry.label and entry.label == other.label
            for old in self._entries.get(other, ()):
                updates = (new for new in facts if same_label or _is_update(new.statement, old.statement))
                if old in self._state.current and old not in facts and (new := next(updates, None)):
                    self._state.supersede(old, new)
                    self._current.forget(self._state.notes[old])
                    self._entries.pop(other, None)


def _is_update(new: Statement, old: Statement) -> bool:
    return new.kind is old.kind and replacement_evidence(new, old, messages_apart=1) is not ChangeSign.NONE
