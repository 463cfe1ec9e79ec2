"""Follows the facts of one line of turns. A fact is looked for only when its known copy leaves."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from itertools import islice

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts.context import MEMORY, Context, Leaving, is_prose
from ctxdbg.analysis.facts.doubts import doubt_withdrawn
from ctxdbg.analysis.facts.extract.current import CurrentFacts, Note
from ctxdbg.analysis.facts.extract.dialogue import today_at
from ctxdbg.analysis.facts.fact import Fact, Move
from ctxdbg.analysis.facts.key_facts import KeyFacts
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.analysis.facts.said import Said
from ctxdbg.analysis.facts.state import FactIndex, FactState
from ctxdbg.analysis.facts.statement import Force, Mood, Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.analysis.steps import Step
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.model import Change, Kind, Op, Part, Partition, Thread, Turn, replace
from ctxdbg.model.facts import Home, Standing
from ctxdbg.support.text.display import quote

_WATCHED = 15
_LATEST = 100
_NEARLY = 0.5
_MAY_EDIT_FILES = (ToolKind.EDIT, ToolKind.SHELL)


class Tracker:
    def __init__(self, analysis: Analysis, first: Turn, index: FactIndex, said: Said) -> None:
        self._analysis = analysis
        self._said = said
        self._hears_sentences = _is_with_user(first.thread)
        self._origins = origins_in(analysis, first.thread)
        self._context = Context()
        self._current = CurrentFacts(today_at(first))
        self._state = FactState(first, index)
        self._key_facts = KeyFacts(self._state, self._current)
        self._finder = Finder(analysis)
        pins = (pin for pin in dict.fromkeys(analysis.config.pins) if pin.applies_to(first.call.path))
        self._awaited = [PinMatcher(pin) for pin in pins]
        self._pins: dict[Fact, PinMatcher] = {}
        self._wishes: list[Fact] = []
        self._just_said: list[Fact] = []

    def copy(self) -> Tracker:
        twin = copy.copy(self)
        twin._context, twin._current = self._context.copy(), self._current.copy()
        twin._state, twin._said = self._state.copy(), self._said.copy()
        twin._key_facts = self._key_facts.copy(twin._state, twin._current)
        twin._awaited, twin._pins, twin._wishes = self._awaited.copy(), self._pins.copy(), self._wishes.copy()
        return twin

    def advance(self, step: Step) -> None:
        self._state.turn = self._said.state.turn = step.after
        self._finder = Finder(self._analysis, self._current.setting.today)
        gone = self._context.advance(step)
        leaving = Leaving(step, [*self._take_over(step.after), *gone])
        user_spoke = self._listen(step)
        arrived = step.arrived
        for part in arrived:
            if part.partition in (Partition.KEY_FACTS, Partition.SUMMARY):
                self._key_facts.read(part)
        for sought in self._awaited.copy():
            if holder := next((part for part in arrived if self._finder.holds_pin(part, sought)), None):
                self._pin(sought, holder)
        news = self._context.news(step) if self._state.absent or self._said.state.absent else {}
        self._look_for_absent(news)
        if gone or any(self._context.home(part) in MEMORY for part in arrived):
            self._review_absent()
        for fact, part in self._state.evict(leaving.gone):
            if not self._find(fact, self._context.parts()) and not self._was_updated(fact):
                self._state.move(fact, Move(step.after, self._absence(fact), part, leaving.cause(part)))
                self._doubt_reworded(fact, arrived)
        self._said.review(self._context, self._finder, leaving, news, self._state)
        if user_spoke:  # most applications write their key facts after the reply, so they may lag until now
            self._check_key_facts()

    def _take_over(self, turn: Turn) -> list[Part]:
        """Hear what the user told the agent that handed over, and return what this one is not given of it."""
        source = turn.handed_from
        if source is None or source.thread is turn.thread:
            return []
        held = {placed.part for placed in self._analysis.splitter.place_all(source.snapshot)}
        given = {part.text: part for part in self._context.parts(Home.HISTORY)}
        withheld = []
        for earlier in source.lineage():
            for part in self._analysis.step(earlier).arrived:
                if part.typed and part in held and not self._current.has_heard(self._origins.user_text(part)):
                    self._hear_user(given.get(part.text, part), earlier)
                    if part.text not in given:
                        withheld.append(part)
        return withheld

    def _listen(self, step: Step) -> bool:
        """Pass what is new to the current facts, and say whether the user spoke."""
        reply = (step.before.call.reply.blocks or ()) if step.before else ()
        replied = [block.text for block in reply if block.kind is Kind.TEXT]
        for text in replied:
            self._current.hear_assistant(text)
        newest, user_spoke = len(step.after.snapshot.history) - 1, False
        for change in step.changes:
            if change.new is None or change.op is Op.MOVED:
                continue
            part = change.new.part
            if part.partition is Partition.SYSTEM:
                self._current.hear_system(part.text)
            elif part.partition is Partition.ASSISTANT and not replied:
                self._current.hear_assistant(part.text)
            elif part.partition is Partition.TOOL_CALLS and kind_of(part.block.name) in _MAY_EDIT_FILES:
                self._count_wishes_as_done()
            elif part.typed and self._is_newly_said(part, change, newest):
                self._hear_user(part, step.after)
                user_spoke = True
            elif self._hears_sentences and self._context.home(part) is not Home.SUMMARY:
                self._hear_aside(part, step.after)
        return user_spoke

    def _hear_aside(self, part: Part, turn: Turn) -> None:
        """What the user told a tool, or an old message that is put back in."""
        if message := self._origins.user_text(part):
            self._said.hear(message, part, turn)

    def _is_newly_said(self, part: Part, change: Change, newest: int) -> bool:
        """An old message that is edited, or put back in, must not override what was said after it."""
        at_end = change.appended or (change.new is not None and change.new.message == newest)
        unheard = change.op is Op.ADDED and not self._current.has_heard(self._origins.user_text(part))
        return self._context.home(part) is Home.HISTORY and (at_end or unheard)

    def _hear_user(self, part: Part, stated: Turn) -> None:
        state = self._state
        heard, message = [], self._origins.user_text(part)
        for note, statement in self._current.hear_user(message):
            fact = state.facts.get(note) or state.add(note, Standing.MENTION, stated)
            fact.doubt = ""
            heard.append(fact)
            force = max(statement.force, note.statement.force)
            declared = fact.replaces and fact.replaces.standing in (Standing.PIN, Standing.KEY_FACT)
            if not fact.binding and (force or (declared and fact.sure)):
                fact.standing, fact.carried_out = Standing.CONSTRAINT, False
                lasts = force is Force.RULE and (statement.bound or statement.kind is FactKind.IDENTIFIER)
                if force and not lasts:
                    self._wishes.append(fact)
            if not self._find(fact, self._context.parts(Home.KEY_FACTS)):
                state.settle([fact], part, Home.HISTORY)
        changes_a_value = any(fact.replaces for fact in heard)
        if self._hears_sentences:
            heard += self._said.hear(message, part, stated, heard)
        if not changes_a_value:
            latest = (islice(reversed(kept.current), _LATEST) for kept in (state, self._said.state))
            doubt_withdrawn(
                message, (f for facts in latest for f in facts if f not in heard), self._just_said
            )
        self._just_said = [fact for fact in heard if fact.binding] or self._just_said

    def _count_wishes_as_done(self) -> None:
        """What is asked of an agent that then edits files is in those files, and need not be remembered."""
        for fact in self._wishes:
            if fact.standing is Standing.CONSTRAINT and fact not in self._state.absent:
                fact.standing, fact.carried_out = Standing.MENTION, True
        self._wishes = []

    def _pin(self, sought: PinMatcher, holder: Part) -> None:
        """A pin takes over the user's own statement of it, so that one loss is one finding."""
        state, pin = self._state, sought.pin
        self._awaited.remove(sought)
        reading = Reading("\n".join((pin.text, *pin.spellings)), self._current.setting.today)
        same = (fact for fact in state.current if not fact.pin and reading.holds(fact.statement, 1))
        fact = next(same, None) or state.add(self._current.keep(Note(sought.statement)), Standing.PIN)
        fact.standing, fact.pin = Standing.PIN, pin
        self._pins[fact] = sought
        self._find(fact, [*self._context.parts(Home.KEY_FACTS), holder], surely=holder)

    def _find(self, fact: Fact, parts: Iterable[Part], surely: Part | None = None) -> bool:
        """Settle a fact in the first of these parts that holds it."""
        part = next((part for part in parts if part is surely or self._holds(part, fact)), None)
        if part:
            self._state.settle([fact], part, self._context.home(part))
        return part is not None

    def _holds(self, part: Part, fact: Fact) -> bool:
        sought = self._pins.get(fact)
        # The digits of a pinned budget in "6000 mAh" must not hide a loss that shows without the pin.
        by_meaning = sought and sought.is_bare_number and (fact.statement.measured or not is_prose(part))
        if sought and not by_meaning:
            return self._finder.holds_pin(part, sought)
        if self._finder.holds(part, fact.statement):
            return True
        if sought and is_prose(part):
            return sought.is_respelled_in(self._finder.reading(part))
        if fact.kind is not FactKind.PHRASE or self._context.home(part) not in MEMORY:
            return False
        return self._finder.reading(part).lines.closest(fact.value).strength >= 1

    def _doubt_reworded(self, fact: Fact, arrived: list[Part]) -> None:
        """An entry of the key facts may have been written anew."""
        if fact.kind is not FactKind.PHRASE or fact.pin:
            return
        for part in (part for part in arrived if self._context.home(part) in MEMORY):
            match = self._finder.reading(part).lines.closest(fact.value)
            if match.strength >= _NEARLY:
                fact.doubt = f"this may be the same in other words: {quote(match.line, 80)}"

    def _was_updated(self, fact: Fact) -> bool:
        readings = [self._finder.reading(part) for part in self._context.parts(*MEMORY)]
        for later in islice(reversed(self._state.current), _WATCHED if readings else 0):
            said_since = later.stated.order > fact.stated.order and later.stated is not self._state.turn
            if said_since and any(
                _takes_for_update(one, fact.statement, later.statement) for one in readings
            ):
                later.replaces = later.replaces or fact
                self._state.supersede(fact, later)
                return True
        return False

    def _look_for_absent(self, news: dict[Part, Part]) -> None:
        """Prose may bring any fact back. Tool output is searched only for pins and the latest constraints."""
        state = self._state
        latest = list(islice(reversed(state.absent), _WATCHED))
        for part, new in news.items() if latest else ():
            if is_prose(part):
                sought = [*state.index.candidates(self._finder.reading(new)), *latest]
            else:
                sought = [fact for fact in latest if fact.binding]
            for fact in dict.fromkeys([*sought, *self._pins]):
                if fact in state.absent and self._holds(new, fact):
                    state.settle([fact], part, self._context.home(part))

    def _review_absent(self) -> None:
        """An older value that comes or goes turns a lost fact into a stale one, or back."""
        state = self._state
        for fact in list(islice(reversed(state.absent), _WATCHED)):
            move = state.current[fact]
            if fact.replaces and (home := self._absence(fact)) is not move.home:
                state.move(fact, Move(state.turn, home, move.part))

    def _absence(self, fact: Fact) -> Home:
        if self._context.hides(fact.statement, self._state.turn, by_language=not fact.pin):
            return Home.UNKNOWN
        said = self._context.parts(*MEMORY, Home.HISTORY, Home.SYSTEM, Home.ECHO) if fact.replaces else ()
        return Home.STALE if self._older_copy(fact, said) else Home.GONE

    def _check_key_facts(self) -> None:
        state = self._state
        for fact in islice(reversed(state.current), _WATCHED):
            due = fact.sure and fact.stated is not state.turn
            missing = due and not fact.contradicted and state.home(fact) is not Home.KEY_FACTS
            if missing and (part := self._older_copy(fact, self._context.parts(Home.KEY_FACTS))):
                fact.contradicted = Move(state.turn, Home.KEY_FACTS, part)

    def _older_copy(self, fact: Fact, parts: Iterable[Part]) -> Part | None:
        older = fact.predecessors()
        return next((part for part in parts if any(self._holds(part, old) for old in older)), None)


def _is_with_user(thread: Thread) -> bool:
    """A sub-agent's prompt is written by another agent, and a side call's by the application."""
    return thread is thread.session.main or any(turn.handed_from for turn in thread.turns)


def _takes_for_update(summary: Reading, old: Statement, later: Statement) -> bool:
    """Say whether a summary gives a later amount of the user's as the old one's subject.

    Then the user did replace it, though in words that we did not recognise.
    """
    if {later.kind, old.kind} != {FactKind.AMOUNT} or later.role or later.about != old.about:
        return False
    if later.mood is not Mood.ASSERTED:
        return False
    fits = bool(old.measured) and later.measured <= old.measured | {old.topic}
    return fits and summary.quotes(replace(old, value=later.value, forms=later.forms))
