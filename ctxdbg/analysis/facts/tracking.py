"""Follows the facts of one line of turns. A fact is looked for only when its known copy leaves."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ctxdbg.analysis.alignment import Op
from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.diffs import Step
from ctxdbg.analysis.facts.context import Context, cause_of_leaving, hides_history, is_prose
from ctxdbg.analysis.facts.copies import Finder
from ctxdbg.analysis.facts.entries import Entry, entry_statements, split_entries
from ctxdbg.analysis.facts.fact import Fact, Home, Mark, Standing, Status
from ctxdbg.analysis.facts.notebook import Note, Notebook
from ctxdbg.analysis.facts.pins import Sought
from ctxdbg.analysis.facts.reading import Reading
from ctxdbg.analysis.facts.setting import today_at
from ctxdbg.analysis.facts.statement import Force
from ctxdbg.analysis.parts import Part
from ctxdbg.model import Kind, Partition, Turn

_WATCHED = 50
_WORKS_ON_FILES = re.compile(
    r"edit|write_?file|^write$|patch|bash|shell|terminal|exec|run_?command", re.IGNORECASE
)


class Tracker:
    def __init__(self, analysis: Analysis, first: Turn, facts: list[Fact]) -> None:
        self._analysis = analysis
        self._found = facts
        self._notebook = Notebook(today_at(first))
        self._context = Context()
        self._awaited = [Sought(pin) for pin in analysis.config.pins if pin.applies_to(first.call.path)]
        self._pins: dict[Fact, Sought] = {}
        self._facts: dict[Note, Fact] = {}
        self._notes: dict[Fact, Note] = {}
        self._marks: dict[Fact, Mark] = {}
        """The facts that are not superseded."""
        self._absent: dict[Fact, None] = {}
        self._entries: dict[Entry, list[Fact]] = {}
        self._wishes: list[Fact] = []

    def copy(self) -> Tracker:
        twin = copy.copy(self)
        for name, state in vars(self).items():
            if state is not self._found and hasattr(state, "copy"):
                setattr(twin, name, state.copy())
        return twin

    def advance(self, step: Step) -> None:
        self._step, self._turn = step, step.after
        arrived = step.arrived
        gone = set(self._context.advance(step))
        self._listen(step)
        self._finder = Finder(self._analysis, self._notebook.setting.today)
        for part in arrived:
            if part.partition is Partition.KEY_FACTS:
                self._read_key_facts(part, gone)
            for sought in [one for one in self._awaited if self._finder.holds_pin(part, one)]:
                self._pin(sought, part)
        if gone:
            self._relocate(gone)
        self._look_for_absent(arrived, bool(gone))
        self._check_key_facts()

    # What the user says

    def _listen(self, step: Step) -> None:
        self._heard_user = False
        replied = [
            b.text for b in (step.before and step.before.call.reply.blocks) or () if b.kind is Kind.TEXT
        ]
        for text in replied:
            self._notebook.hear_assistant(text)
        newest = len(step.after.snapshot.history) - 1
        for change in step.changes:
            if change.new is None or change.op is Op.MOVED:
                continue
            part = change.new.part
            if part.partition is Partition.SYSTEM:
                self._notebook.hear_system(part.text)
            elif part.partition is Partition.ASSISTANT and not replied:
                self._notebook.hear_assistant(part.text)
            elif (
                part.block.kind is Kind.TOOL_CALL and self._wishes and _WORKS_ON_FILES.search(part.block.name)
            ):
                self._count_wishes_as_done()
            elif self._context.home(part) is Home.HISTORY and (
                change.appended or change.new.message == newest
            ):
                self._hear_user(part)

    def _hear_user(self, part: Part) -> None:
        self._heard_user = True
        for note, statement in self._notebook.hear_user(part.text):
            fact = self._facts.get(note) or self._add(note, Standing.MENTION)
            force = max(statement.force, note.statement.force)
            if force and not fact.binding:
                fact.standing = Standing.CONSTRAINT
                if force is Force.WISH:
                    self._wishes.append(fact)
            if (
                fact in self._absent
                or fact not in self._marks
                or self._marks[fact].home is not Home.KEY_FACTS
            ):
                self._settle(fact, part)

    def _count_wishes_as_done(self) -> None:
        """What is asked of an agent that then edits files is in those files, and need not be remembered."""
        for fact in self._wishes:
            if fact.standing is Standing.CONSTRAINT and fact not in self._absent:
                fact.standing = Standing.MENTION
        self._wishes = []

    def _add(self, note: Note, standing: Standing) -> Fact:
        old = self._facts.get(note.replaces) if note.replaces else None
        fact = Fact(note.statement, standing, self._turn, old, sure=note.sure)
        self._facts[note], self._notes[fact] = fact, note
        self._found.append(fact)
        if old:
            old.replaced_by = fact
            self._move(old, Mark(self._turn, Home.SUPERSEDED))
            if old.standing in (Standing.PIN, Standing.KEY_FACT) and not fact.binding:
                fact.standing = Standing.CONSTRAINT
        return fact

    # What the application and the configuration declare

    def _read_key_facts(self, part: Part, gone: set[Part]) -> None:
        entries = split_entries(part.text)
        labels = {entry.label: entry for entry in self._entries if entry.label and entry not in entries}
        for entry in entries:
            if entry not in self._entries:
                outdated = self._entries.pop(labels.pop(entry.label)) if entry.label in labels else []
                self._entries[entry] = self._declare(entry, outdated)
            for fact in self._entries[entry]:
                if fact in self._marks or not fact.marks:
                    self._settle(fact, part)

    def _declare(self, entry: Entry, outdated: list[Fact]) -> list[Fact]:
        today = self._notebook.setting.today
        reading = Reading(entry.text, today)
        known = [fact for fact in self._notes if reading.holds(fact.statement)]
        for fact in known:
            if fact in self._marks and fact.standing is not Standing.PIN:
                fact.standing = Standing.KEY_FACT
        covered = Reading("\n".join(fact.text for fact in known), today)
        old = next((fact for fact in outdated if fact in self._marks and fact not in known), None)
        for statement in entry_statements(entry.text, today):
            if not covered.holds(statement) and not (known and statement.kind == "phrase"):
                note = self._notebook.keep(Note(statement, self._notes[old] if old else None, sure=True))
                known.append(self._add(note, Standing.KEY_FACT))
                old = None
        if old and known:
            old.replaced_by = known[0]
            self._move(old, Mark(self._turn, Home.SUPERSEDED))
        return known

    def _pin(self, sought: Sought, part: Part) -> None:
        self._awaited.remove(sought)
        reading = Reading("\n".join((sought.pin.text, *sought.pin.spellings)), self._notebook.setting.today)
        same = (fact for fact in self._marks if fact not in self._pins and reading.holds(fact.statement))
        fact = next(same, None) or self._add(self._notebook.keep(Note(sought.statement)), Standing.PIN)
        fact.standing, fact.pin = Standing.PIN, sought.pin
        self._pins[fact] = sought
        if fact not in self._marks:
            self._settle(fact, part)

    # Where each fact lives

    def _holds(self, part: Part, fact: Fact) -> bool:
        sought = self._pins.get(fact)
        if sought and (is_prose(part) or not sought.is_bare_number):
            return self._finder.holds_pin(part, sought)
        return self._finder.holds(part, fact.statement)

    def _copy_among(self, parts: Iterable[Part], fact: Fact) -> Part | None:
        return next((part for part in parts if self._holds(part, fact)), None)

    def _relocate(self, gone: set[Part]) -> None:
        for fact, mark in list(self._marks.items()):
            if mark.part in gone and fact not in self._absent:
                if part := self._copy_among(self._context.parts(), fact):
                    self._settle(fact, part)
                else:
                    cause = cause_of_leaving(mark.part, self._step)
                    self._move(fact, Mark(self._turn, self._absence(fact), mark.part, cause))

    def _look_for_absent(self, arrived: list[Part], shrank: bool) -> None:
        """Any new summary or key facts may bring a fact back; other text is checked for the latest losses."""
        memory = [part for part in arrived if self._context.home(part) in (Home.KEY_FACTS, Home.SUMMARY)]
        latest = list(islice(reversed(self._absent), _WATCHED))
        for fact in list(self._absent) if memory else latest:
            mark = self._marks[fact]
            if mark.turn is self._turn:
                continue
            if part := self._copy_among(arrived if fact in latest else memory, fact):
                self._settle(fact, part)
            elif (shrank or memory) and (home := self._absence(fact)) is not mark.home:
                self._move(fact, Mark(self._turn, home, mark.part))

    def _absence(self, fact: Fact) -> Home:
        if hides_history(self._turn, self._context.parts(Home.SUMMARY)):
            return Home.UNKNOWN
        said = (Home.KEY_FACTS, Home.HISTORY, Home.SUMMARY, Home.SYSTEM, Home.ECHO)
        outdated = any(self._copy_among(self._context.parts(*said), old) for old in _predecessors(fact))
        return Home.STALE if outdated else Home.GONE

    def _check_key_facts(self) -> None:
        """The key facts may lag until the user's next message, as most are written after the reply."""
        if not self._heard_user:
            return
        for fact, mark in islice(reversed(self._marks.items()), _WATCHED):
            if (
                fact.sure
                and not fact.contradicted
                and fact.stated is not self._turn
                and mark.home is not Home.KEY_FACTS
            ):
                for old in _predecessors(fact):
                    if part := self._copy_among(self._context.parts(Home.KEY_FACTS), old):
                        fact.contradicted = Mark(self._turn, Home.KEY_FACTS, part)

    def _settle(self, fact: Fact, part: Part) -> None:
        self._move(fact, Mark(self._turn, self._context.home(part), part))

    def _move(self, fact: Fact, mark: Mark) -> None:
        before = self._marks.get(fact)
        if before is None or before.home is not mark.home:
            if fact.marks and fact.marks[-1].turn is mark.turn:
                fact.marks.pop()
            fact.marks.append(mark)
        self._marks[fact] = mark
        self._absent.pop(fact, None)
        if mark.home is Home.SUPERSEDED:
            del self._marks[fact]
        elif mark.home.status is not Status.KEPT:
            self._absent[fact] = None


def _predecessors(fact: Fact) -> Iterator[Fact]:
    for _ in range(5):
        if fact.replaces is None:
            return
        fact = fact.replaces
        yield fact
