"""Follows every sentence that the user typed. A sentence is looked for only when its copy leaves."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import islice

from ctxdbg.analysis.facts import weight
from ctxdbg.analysis.facts.context import MEMORY, Context, Leaving, is_prose
from ctxdbg.analysis.facts.demands import Demand, demands_of
from ctxdbg.analysis.facts.extract.prose import tidy
from ctxdbg.analysis.facts.fact import Fact, Move
from ctxdbg.analysis.facts.judging import Referee
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.words import ECHOED, Match, words_of
from ctxdbg.analysis.facts.state import FactIndex, FactState
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.judges import Judgement
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.analysis.origins.summaries import summary_body
from ctxdbg.model import Part, Partition, Turn
from ctxdbg.model.facts import Home, LossCause, Standing, Status
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.sections import section_content

_NEARLY = 0.85
_RESEMBLES = 0.4
_SHORTEST_QUOTATION = 3  # words
_WATCHED = 50


class Said:
    def __init__(self, first: Turn, index: FactIndex, referee: Referee) -> None:
        self.state = FactState(first, index)
        self._referee = referee
        self._by_text: dict[str, Fact] = {}
        self._demands: dict[Fact, list[Demand]] = {}
        """Copies share it."""

    def copy(self) -> Said:
        twin = copy.copy(self)
        twin.state, twin._by_text = self.state.copy(), self._by_text.copy()
        return twin

    def hear(self, message: str, part: Part, stated: Turn, values: Sequence[Fact] = ()) -> list[Fact]:
        """Return the sentences of a message. `values` are the facts that were found in it."""
        heard = [self._fact(text, stated, values) for text in typed_sentences(message)]
        self.state.settle(heard, part, Home.HISTORY)
        return heard

    def review(
        self, context: Context, finder: Finder, leaving: Leaving, news: dict[Part, Part], values: FactState
    ) -> None:
        """Settle or give up the sentences whose copy has left, and those that new text may bring back."""
        state = self.state
        left = dict(state.evict(leaving.gone))
        new = {fresh: part for part, fresh in news.items() if state.absent and _may_recall(part, context)}
        listed = list(context.parts(Home.KEY_FACTS))
        if not (left or new or listed):
            return
        search = _Search(context, finder, values)
        for fact in list(islice(reversed(state.absent), _WATCHED if new else 0)):
            if fact.judged:  # words cannot overrule a judge
                holders = search.quoting(fact, new)
            else:
                holders = search.holders(fact, self._demands[fact], list(new))
            self._settle(fact, [new.get(holder, holder) for holder in holders], context)
        if listed and any(part.typed or part in listed for part in leaving.step.arrived):
            self._find_in_key_facts(listed, context, search)
        parts = list(context.parts()) if left else []
        found = {fact: search.holders(fact, self._demands[fact], parts) for fact in left}
        verdicts = self._verdicts(found, search)
        for fact, holders in found.items():
            fact.judged = verdicts.get(fact) is not None
            cause = leaving.cause(left[fact])
            if verdicts.get(fact) is Judgement.KEPT:
                self._settle(fact, holders or search.memory, context)
            elif verdicts.get(fact) is Judgement.CONTRADICTED:
                self._give_up(fact, Move(state.turn, Home.GONE, left[fact], LossCause.CONTRADICTED), search)
            elif holders and (fact not in verdicts or fact.told_by_values):
                self._settle(fact, holders, context)
            else:
                unanswered = holders and not fact.judged
                hidden = unanswered or context.hides(fact.statement, state.turn, by_language=not fact.judged)
                home = Home.UNKNOWN if hidden else Home.GONE
                self._give_up(fact, Move(state.turn, home, left[fact], cause), search)

    def _find_in_key_facts(self, listed: list[Part], context: Context, search: _Search) -> None:
        for fact in list(islice(reversed(self.state.current), _WATCHED)):
            if fact.binding and self.state.home(fact) is Home.HISTORY:
                holders = search.holders(fact, self._demands[fact], listed)
                self._settle(fact, holders if set(holders) <= set(listed) else [], context)

    def _fact(self, text: str, stated: Turn, values: Sequence[Fact]) -> Fact:
        value = tidy(text) or text
        if fact := self._by_text.get(value.lower()):
            fact.doubt = ""
            return fact
        statement = Statement(FactKind.PHRASE, value, text, frozenset(), negated=words_of(text).negated)
        fact = self._by_text[value.lower()] = Fact(statement, Standing.MENTION, stated)
        fact.weight = weight.weigh(text)
        self.state.index.add(fact)
        own = [one for one in values if one.text in text]
        for one in own:
            one.sentence = fact
        demands = self._demands[fact] = demands_of(fact, own)
        fact.told_by_values = all(demand.values for demand in demands)
        if fact.weight >= weight.LIKELY:
            fact.standing = Standing.CONSTRAINT
            for one in (one for demand in demands for one in demand.values):
                one.standing = Standing.CONSTRAINT if one.standing is Standing.MENTION else one.standing
        return fact

    def _verdicts(self, found: dict[Fact, list[Part]], search: _Search) -> dict[Fact, Judgement | None]:
        """Ask about the instructions that only a summary could hold, unless it quotes them."""
        if not (self._referee.present and search.memory):
            return {}
        asked = [
            fact
            for fact, holders in found.items()
            if fact.binding
            and all(part in search.memory for part in holders)
            and not search.quoting(fact, holders)
        ]
        summary = "\n".join(search.finder.reading(part).text for part in search.memory)
        return dict(zip(asked, self._referee.verdicts([fact.text for fact in asked], summary), strict=True))

    def _settle(self, fact: Fact, holders: Sequence[Part], context: Context) -> None:
        if holders:
            self.state.settle([fact], holders[0], context.home(holders[0]), holders[1:])

    def _give_up(self, fact: Fact, move: Move, search: _Search) -> None:
        self.state.move(fact, move)
        if fact.standing is not Standing.CONSTRAINT:
            return
        demands = self._demands[fact]
        if not any(map(search.still_stands, demands)):
            fact.doubt = "the user has changed it since"
        match = min(map(search.closest, demands), key=lambda match: match.strength)
        fact.closest = match.line if match.strength >= _RESEMBLES else ""
        fact.may_be_reworded = not fact.judged and bool(fact.closest or self._has_new_rule(fact, search))
        if match.strength >= _NEARLY and not (fact.judged or fact.doubt or fact.told_by_values):
            fact.doubt = f"this may be the same in other words: {quote(match.line, 80)}"

    def _has_new_rule(self, fact: Fact, search: _Search) -> bool:
        """Say whether the summary lays down something that no other sentence of the user's accounts for."""
        if not weight.is_firm(fact.text):
            return False
        others = (one for one in islice(reversed(self.state.current), _WATCHED) if one is not fact)
        matches = (search.closest(demand) for one in others for demand in self._demands[one])
        known = {match.line for match in matches if match.strength >= _RESEMBLES}
        bodies = (part._replace(text=summary_body(part, self.state.turn)) for part in search.memory)
        lines = (line for body in bodies for line in search.finder.reading(body).lines.all)
        return any(
            words_of(line).negated or weight.weigh(line) >= weight.LIKELY
            for line in lines
            if line not in known
        )


class _Search:
    """Looks for sentences in one turn's context."""

    def __init__(self, context: Context, finder: Finder, values: FactState) -> None:
        self.finder = finder
        self.memory = [part for part in context.parts(*MEMORY) if section_content(part.text)]
        self._values = values

    def holders(self, fact: Fact, demands: list[Demand], parts: Sequence[Part]) -> list[Part]:
        """Return the parts that hold a sentence between them, or none."""
        found: list[Part] = []
        for demand in filter(self.still_stands, demands):
            if not (holders := self._holders(demand, parts)):
                return self.quoting(fact, parts)
            found += holders
        return list(dict.fromkeys(found)) or self.quoting(fact, parts)

    def quoting(self, fact: Fact, parts: Iterable[Part]) -> list[Part]:
        """A word or two stand in any tool's output, so only a summary can quote those."""
        distinct = len(words_of(fact.text).weights) >= _SHORTEST_QUOTATION
        able = (part for part in parts if distinct or part in self.memory)
        return list(islice((part for part in able if self.finder.reading(part).has_wording(fact.value)), 1))

    def closest(self, demand: Demand) -> Match:
        readings = map(self.finder.reading, self.memory)
        matches = (reading.lines.closest(text) for reading in readings for text in demand.wordings)
        return max(matches, key=lambda match: match.strength, default=Match())

    def still_stands(self, demand: Demand) -> bool:
        return not demand.values or any(value in self._values.current for value in demand.values)

    def _holders(self, demand: Demand, parts: Sequence[Part]) -> list[Part]:
        if demand.values:
            moves = [self._values.current[one] for one in demand.values if one in self._values.current]
            kept = all(move.home.status is Status.KEPT for move in moves)
            return [move.part for move in moves if move.part] if kept else []
        prose = (part for part in parts if is_prose(part))
        return list(islice((part for part in prose if self._restates(part, demand)), 1))

    def _restates(self, part: Part, demand: Demand) -> bool:
        lines = self.finder.reading(part).lines
        if part in self.memory:
            return any(lines.closest(text).strength >= 1 for text in demand.wordings)
        telling = (text for text in demand.wordings if len(words_of(text).weights) > 1)
        return any(lines.closest(text).share >= ECHOED for text in telling)


def _may_recall(part: Part, context: Context) -> bool:
    return context.home(part) in MEMORY or part.partition in (Partition.SYSTEM, Partition.RETRIEVAL)
