"""Follows the facts along one branch of a thread, a turn at a time.

The tracker remembers one part of the context that holds each fact, and searches for the fact again only
when that part leaves. So the work depends on what changed, and not on the size of the context.
It follows the values itself, and leaves the user's sentences to a `SentenceTracker`.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts.context import MEMORY, CurrentContext, Removal, is_prose
from ctxdbg.analysis.facts.doubts import doubt_withdrawn
from ctxdbg.analysis.facts.extract.current import CurrentFacts, Note
from ctxdbg.analysis.facts.extract.dialogue import today_at
from ctxdbg.analysis.facts.fact import Fact, Move, ValueFact
from ctxdbg.analysis.facts.key_facts import KeyFacts
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.analysis.facts.sentences import SentenceTracker, evict_unless_requoted
from ctxdbg.analysis.facts.state import ValueIndex, ValueState
from ctxdbg.analysis.facts.statement import Force, Mood, Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.analysis.steps import Step
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.model import Change, Kind, Op, Part, Partition, Thread, Turn, replace
from ctxdbg.model.facts import Home, Standing
from ctxdbg.support.text.display import quote

_MOST_RECHECKED = 15
_MOST_WITHDRAWABLE = 100
_NEARLY_KEPT = 0.5
_MAY_EDIT_FILES = (ToolKind.EDIT, ToolKind.SHELL)


class Tracker:
    def __init__(
        self, analysis: Analysis, first: Turn, index: ValueIndex, sentences: SentenceTracker
    ) -> None:
        self._analysis = analysis
        self._sentences = sentences
        self._follows_sentences = _is_with_user(first.thread)
        self._origins = origins_in(analysis, first.thread)
        self._context = CurrentContext()
        self._current = CurrentFacts(today_at(first))
        self._state = ValueState(first, index)
        self._key_facts = KeyFacts(self._state, self._current)
        self._finder = Finder(analysis)
        pins = (pin for pin in dict.fromkeys(analysis.config.pins) if pin.applies_to(first.call.path))
        self._unseen_pins = [PinMatcher(pin) for pin in pins]
        self._pins: dict[ValueFact, PinMatcher] = {}
        self._wishes: list[ValueFact] = []
        """The values that were asked of the current task, and are not meant to last beyond it."""
        self._just_said: list[Fact] = []

    def copy(self) -> Tracker:
        twin = copy.copy(self)
        twin._context, twin._current = self._context.copy(), self._current.copy()
        twin._state, twin._sentences = self._state.copy(), self._sentences.copy()
        twin._key_facts = self._key_facts.copy(twin._state, twin._current)
        twin._unseen_pins, twin._pins = self._unseen_pins.copy(), self._pins.copy()
        twin._wishes = self._wishes.copy()
        return twin

    def advance(self, step: Step) -> None:
        self._state.turn = self._sentences.state.turn = step.after
        self._finder = Finder(self._analysis, self._current.dialogue.today, self._context)
        gone = self._context.advance(step)
        removal = Removal(step, [*self._read_hand_off(step.after), *gone])
        user_spoke = self._read_messages(step)
        arrived = step.arrived
        for part in arrived:
            if part.partition in (Partition.KEY_FACTS, Partition.SUMMARY):
                self._key_facts.read(part)
        for matcher in self._unseen_pins.copy():
            if holder := next((part for part in arrived if self._finder.holds_pin(part, matcher)), None):
                self._add_pin(matcher, holder)
        new_text = self._context.new_text(step) if self._state.absent or self._sentences.state.absent else {}
        self._find_absent(new_text)
        if gone or any(self._context.home(part) in MEMORY for part in arrived):
            self._update_staleness()
        for fact, part in evict_unless_requoted(self._state, removal, self._context, self._finder):
            if self._find(fact, self._context.parts()):
                continue
            if newer := self._update_in_summary(fact):
                self._state.supersede(fact, newer)
            else:
                self._state.move(fact, Move(step.after, self._absence(fact), part, removal.cause(part)))
                self._doubt_reworded(fact, arrived)
        self._sentences.review(self._context, self._finder, removal, new_text, self._state)
        if user_spoke:  # most applications write their key facts after the reply, so they may lag until now
            self._check_key_facts()

    def _read_hand_off(self, turn: Turn) -> list[Part]:
        """Read what the user told the agent that handed over. Return the parts that were not passed on."""
        source = turn.handed_from
        if source is None or source.thread is turn.thread:
            return []
        held = {placed.part for placed in self._analysis.splitter.place_all(source.snapshot)}
        given = {part.text: part for part in self._context.parts(Home.HISTORY)}
        withheld = []
        for earlier in source.lineage():
            for part in self._analysis.step(earlier).arrived:
                if part.typed and part in held and not self._was_read(part):
                    self._read_user_message(given.get(part.text, part), earlier)
                    if part.text not in given:
                        withheld.append(part)
        return withheld

    def _read_messages(self, step: Step) -> bool:
        """Read the last reply and all new parts. Return True if the user said something new."""
        reply = (step.before.call.reply.blocks or ()) if step.before else ()
        replied = [block.text for block in reply if block.kind is Kind.TEXT]
        for text in replied:
            self._current.add_reply(text)
        newest, user_spoke = len(step.after.snapshot.history) - 1, False
        for change in step.changes:
            if change.new is None or change.op is Op.MOVED:
                continue
            part = change.new.part
            if part.partition is Partition.SYSTEM:
                self._current.add_system_prompt(part.text)
            elif part.partition is Partition.ASSISTANT and not replied:
                self._current.add_reply(part.text)
            elif part.partition is Partition.TOOL_CALLS and kind_of(part.block.name) in _MAY_EDIT_FILES:
                self._count_wishes_as_done()
            elif part.typed and self._is_newly_said(part, change, newest):
                self._read_user_message(part, step.after)
                user_spoke = True
            elif (
                self._follows_sentences
                and self._context.home(part) is not Home.SUMMARY
                and (message := self._origins.user_text(part))
            ):  # the user's answer to a tool, or an old message that was put back
                self._sentences.add(message, part, step.after)
        return user_spoke

    def _was_read(self, part: Part) -> bool:
        return self._current.has_message(self._origins.user_text(part))

    def _is_newly_said(self, part: Part, change: Change, newest: int) -> bool:
        """An old message that is edited, or put back, must not override what was said after it."""
        at_end = change.appended or (change.new is not None and change.new.message == newest)
        is_new = change.op is Op.ADDED and not self._was_read(part)
        return self._context.home(part) is Home.HISTORY and (at_end or is_new)

    def _read_user_message(self, part: Part, stated: Turn) -> None:
        message = self._origins.user_text(part)
        values = [
            self._add_value(note, statement, part, stated)
            for note, statement in self._current.add_user_message(message)
        ]
        sentences = self._sentences.add(message, part, stated, values) if self._follows_sentences else []
        new: list[Fact] = [*values, *sentences]
        if not any(value.replaces for value in values):
            latest = (
                *self._state.latest(_MOST_WITHDRAWABLE),
                *self._sentences.state.latest(_MOST_WITHDRAWABLE),
            )
            doubt_withdrawn(message, (fact for fact in latest if fact not in new), self._just_said)
        self._just_said = [fact for fact in new if fact.binding] or self._just_said

    def _add_value(self, note: Note, statement: Statement, part: Part, stated: Turn) -> ValueFact:
        """If the user repeats a value, `note` is the earlier one and `statement` has the new wording."""
        fact = self._state.facts.get(note) or self._state.add(note, Standing.MENTION, stated)
        fact.doubt = ""
        force = max(statement.force, note.statement.force)
        replaces_key_fact = fact.replaces and fact.replaces.standing in (Standing.PIN, Standing.KEY_FACT)
        if not fact.binding and (force or (replaces_key_fact and fact.surely_replaces)):
            fact.standing, fact.carried_out = Standing.CONSTRAINT, False
            lasts = force is Force.RULE and (statement.bound or statement.kind is FactKind.IDENTIFIER)
            if force and not lasts:
                self._wishes.append(fact)
        if not self._find(fact, self._context.parts(Home.KEY_FACTS)):
            self._state.place([fact], part, Home.HISTORY)
        return fact

    def _count_wishes_as_done(self) -> None:
        """Once an agent has edited files, what it was asked for is in them and need not be remembered."""
        for fact in self._wishes:
            if fact.standing is Standing.CONSTRAINT and fact not in self._state.absent:
                fact.standing, fact.carried_out = Standing.MENTION, True
        self._wishes = []

    def _add_pin(self, matcher: PinMatcher, holder: Part) -> None:
        """If the user has stated the same value, that fact becomes the pin, so one loss is one finding."""
        state, pin = self._state, matcher.pin
        self._unseen_pins.remove(matcher)
        reading = Reading("\n".join((pin.text, *pin.spellings)), self._current.dialogue.today)
        same = (fact for fact in state.current if not fact.pin and reading.holds(fact.statement, 1))
        fact = next(same, None) or state.add(self._current.keep(Note(matcher.statement)), Standing.PIN)
        fact.standing, fact.pin = Standing.PIN, pin
        self._pins[fact] = matcher
        if not self._find(fact, self._context.parts(Home.KEY_FACTS)):
            state.place([fact], holder, self._context.home(holder))

    def _find(self, fact: ValueFact, parts: Iterable[Part]) -> bool:
        """Place a fact in the first of these parts that holds it. Return False if none does."""
        part = next((part for part in parts if self._holds(part, fact)), None)
        if part:
            self._state.place([fact], part, self._context.home(part))
        return part is not None

    def _holds(self, part: Part, fact: ValueFact) -> bool:
        matcher = self._pins.get(fact)
        # The digits of a pinned budget in "6000 mAh" must not hide a loss that shows without the pin.
        by_meaning = matcher and matcher.is_bare_number and (fact.statement.measured or not is_prose(part))
        if matcher and not by_meaning:
            return self._finder.holds_pin(part, matcher)
        if self._finder.holds(part, fact.statement):
            return True
        if matcher and is_prose(part):
            return matcher.is_respelled_in(self._finder.reading(part))
        if fact.kind is not FactKind.PHRASE or self._context.home(part) not in MEMORY:
            return False
        return self._finder.reading(part).lines.closest(fact.value).strength >= 1

    def _update_in_summary(self, limit: ValueFact) -> ValueFact | None:
        """Return a later amount of the user's that the summary gives in place of this limit.

        The user may change a budget in words that no pattern knows, such as "I can do 6000".
        """
        old = limit.statement
        if not (limit.binding and old.kind is FactKind.AMOUNT and old.measured):
            return None
        for later in self._state.latest(_MOST_RECHECKED):
            new = later.statement
            is_between = limit.stated.order < later.stated.order < self._state.turn.order
            is_plain_amount = new.kind is FactKind.AMOUNT and new.mood is Mood.ASSERTED and not new.role
            fits = new.identifiers == old.identifiers and new.measured <= old.measured | {old.topic}
            if is_between and is_plain_amount and fits:
                updated = replace(old, value=new.value, forms=new.forms)
                if any(self._finder.reading(part).quotes(updated) for part in self._context.parts(*MEMORY)):
                    return later
        return None

    def _doubt_reworded(self, fact: ValueFact, arrived: list[Part]) -> None:
        """The application may have reworded an entry of its key facts."""
        if fact.kind is not FactKind.PHRASE or fact.pin:
            return
        for part in (part for part in arrived if self._context.home(part) in MEMORY):
            match = self._finder.reading(part).lines.closest(fact.value)
            if match.strength >= _NEARLY_KEPT:
                fact.doubt = f"this may be the same in other words: {quote(match.line, 80)}"

    def _find_absent(self, new_text: dict[Part, Part]) -> None:
        """Prose may bring any fact back. Tool output is searched only for pins and the latest constraints."""
        state = self._state
        latest = state.latest_absent(_MOST_RECHECKED)
        has_older = len(state.absent) > len(latest)
        for part, new in new_text.items() if latest else ():
            candidates = [fact for fact in latest if fact.binding or is_prose(part)]
            if is_prose(part) and has_older:
                candidates = [*state.index.candidates(self._finder.reading(new)), *latest]
            for fact in dict.fromkeys([*candidates, *self._pins]):
                if fact in state.absent and self._holds(new, fact):
                    state.place([fact], part, self._context.home(part))

    def _update_staleness(self) -> None:
        """An absent fact is stale while its old value is in the context, and lost otherwise."""
        state = self._state
        for fact in state.latest_absent(_MOST_RECHECKED):
            move = state.current[fact]
            if fact.replaces and (home := self._absence(fact)) is not move.home:
                state.move(fact, Move(state.turn, home, move.part))

    def _absence(self, fact: ValueFact) -> Home:
        if self._context.hides(fact.statement, self._state.turn, by_language=not fact.pin):
            return Home.UNKNOWN
        prose = self._context.parts(*MEMORY, Home.HISTORY, Home.SYSTEM, Home.ECHO) if fact.replaces else ()
        return Home.STALE if self._holder_of_old_value(fact, prose) else Home.GONE

    def _check_key_facts(self) -> None:
        """Mark the values that the user changed on an earlier turn, where the key facts have the old one."""
        state = self._state
        for fact in state.latest(_MOST_RECHECKED):
            due = fact.surely_replaces and fact.stated is not state.turn
            missing = due and not fact.contradicted and state.home(fact) is not Home.KEY_FACTS
            if missing and (part := self._holder_of_old_value(fact, self._context.parts(Home.KEY_FACTS))):
                fact.contradicted = Move(state.turn, Home.KEY_FACTS, part)

    def _holder_of_old_value(self, fact: ValueFact, parts: Iterable[Part]) -> Part | None:
        older = fact.predecessors()
        return next((part for part in parts if any(self._holds(part, old) for old in older)), None)


def _is_with_user(thread: Thread) -> bool:
    """A sub-agent's prompt is written by another agent, and a side call's by the application."""
    return thread is thread.session.main or any(turn.handed_from for turn in thread.turns)
