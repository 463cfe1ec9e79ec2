"""Follows every sentence that the user typed. A sentence is searched for only when its copy leaves."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import islice

from ctxdbg.analysis.facts import weight
from ctxdbg.analysis.facts.context import MEMORY, CurrentContext, Removal, is_prose
from ctxdbg.analysis.facts.extract.prose import tidy
from ctxdbg.analysis.facts.fact import Move, Requirement, SentenceFact, ValueFact
from ctxdbg.analysis.facts.judging import JudgeClient
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.words import ECHOED, Match, words_of
from ctxdbg.analysis.facts.requirements import requirements_of
from ctxdbg.analysis.facts.state import FactState, FactT, ValueState
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.analysis.judges import Judgement
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.analysis.origins.summaries import summary_body
from ctxdbg.model import Part, Partition, Turn
from ctxdbg.model.facts import Home, LossCause, Standing, Status
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.sections import section_content

_NEARLY_KEPT = 0.85
_RESEMBLES = 0.4
_SHORTEST_QUOTATION = 3  # words
_MOST_RECHECKED = 50
"""Only the latest sentences are searched for again, so that a long thread costs linear time."""


class SentenceTracker:
    def __init__(self, first: Turn, all_sentences: list[SentenceFact], judge: JudgeClient) -> None:
        """New sentences are appended to `all_sentences`, which the branches of a thread share."""
        self.state = FactState[SentenceFact](first)
        self._all_sentences = all_sentences
        self._judge = judge
        self._by_text: dict[str, SentenceFact] = {}

    def copy(self) -> SentenceTracker:
        twin = copy.copy(self)
        twin.state, twin._by_text = self.state.copy(), self._by_text.copy()
        return twin

    def add(
        self, message: str, part: Part, stated: Turn, values: Sequence[ValueFact] = ()
    ) -> list[SentenceFact]:
        """Follow the sentences of a message, and return them. `values` were extracted from the message."""
        sentences = [self._sentence(text, stated, values) for text in typed_sentences(message)]
        self.state.place(sentences, part, Home.HISTORY)
        return sentences

    def review(
        self,
        context: CurrentContext,
        finder: Finder,
        removal: Removal,
        new_text: dict[Part, Part],
        values: ValueState,
    ) -> None:
        """Search for the sentences whose copy has left, and for lost ones that new text may bring back."""
        evicted = dict(evict_unless_requoted(self.state, removal, context, finder))
        memories = {new: part for part, new in new_text.items() if _may_recall(part, context)}
        key_facts = list(context.parts(Home.KEY_FACTS))
        if not (evicted or key_facts or (memories and self.state.absent)):
            return
        search = _Search(context, finder, values)
        if memories:
            self._find_absent(memories, search)
        if key_facts and any(part.typed or part in key_facts for part in removal.step.arrived):
            self._find_in_key_facts(key_facts, search)
        if evicted:
            self._find_evicted(evicted, removal, search)

    def _find_absent(self, memories: dict[Part, Part], search: _Search) -> None:
        """`memories` maps the new lines of each part to the whole part."""
        for sentence in self.state.latest_absent(_MOST_RECHECKED):
            # Shared words cannot overrule a judge. Only a quotation can.
            find = search.quoting if sentence.judged else search.holders
            holders = find(sentence, list(memories))
            self._place(sentence, [memories.get(holder, holder) for holder in holders], search)

    def _find_in_key_facts(self, key_facts: list[Part], search: _Search) -> None:
        for sentence in self.state.latest(_MOST_RECHECKED):
            if sentence.binding and self.state.home(sentence) is Home.HISTORY:
                holders = search.holders(sentence, key_facts)
                self._place(sentence, holders if set(holders) <= set(key_facts) else [], search)

    def _find_evicted(self, evicted: dict[SentenceFact, Part], removal: Removal, search: _Search) -> None:
        turn, parts = self.state.turn, list(search.context.parts())
        holders_by_sentence = {sentence: search.holders(sentence, parts) for sentence in evicted}
        verdicts = self._verdicts(holders_by_sentence, search)
        for sentence, holders in holders_by_sentence.items():
            verdict, part = verdicts.get(sentence), evicted[sentence]
            sentence.judged = verdict is not None
            if verdict is Judgement.KEPT:
                self._place(sentence, holders or search.memory, search)
            elif verdict is Judgement.CONTRADICTED:
                self._mark_lost(sentence, Move(turn, Home.GONE, part, LossCause.CONTRADICTED), search)
            elif holders and (sentence not in verdicts or sentence.covered_by_values):
                self._place(sentence, holders, search)
            else:
                judge_failed = holders and not sentence.judged
                hidden = search.context.hides(sentence.statement, turn, by_language=not sentence.judged)
                home = Home.UNKNOWN if judge_failed or hidden else Home.GONE
                self._mark_lost(sentence, Move(turn, home, part, removal.cause(part)), search)

    def _sentence(self, text: str, stated: Turn, values: Sequence[ValueFact]) -> SentenceFact:
        """A sentence that the user repeats stays the same fact."""
        bare = tidy(text) or text
        if sentence := self._by_text.get(bare.lower()):
            sentence.doubt = ""
            return sentence
        statement = Statement(FactKind.PHRASE, bare, text, frozenset(), negated=words_of(text).negated)
        sentence = self._by_text[bare.lower()] = SentenceFact(statement, stated)
        self._all_sentences.append(sentence)
        values = [value for value in values if value.text in text]
        for value in values:
            value.sentence = sentence
        sentence.requirements = requirements_of(sentence, values)
        if sentence.weight >= weight.LIKELY:
            sentence.standing = Standing.CONSTRAINT
            for value in (value for requirement in sentence.requirements for value in requirement.values):
                if value.standing is Standing.MENTION:
                    value.standing = Standing.CONSTRAINT
        return sentence

    def _verdicts(
        self, holders_by_sentence: dict[SentenceFact, list[Part]], search: _Search
    ) -> dict[SentenceFact, Judgement | None]:
        """Ask the judge about the instructions that only a summary could hold, unless it quotes them."""
        if not (self._judge.is_configured and search.memory):
            return {}
        asked = [
            sentence
            for sentence, holders in holders_by_sentence.items()
            if sentence.binding
            and all(part in search.memory for part in holders)
            and not search.quoting(sentence, holders)
        ]
        summary = "\n".join(search.finder.reading(part).text for part in search.memory)
        verdicts = self._judge.verdicts([sentence.text for sentence in asked], summary)
        return dict(zip(asked, verdicts, strict=True))

    def _place(self, sentence: SentenceFact, holders: Sequence[Part], search: _Search) -> None:
        if holders:
            self.state.place([sentence], holders[0], search.context.home(holders[0]), holders[1:])

    def _mark_lost(self, sentence: SentenceFact, move: Move, search: _Search) -> None:
        """Record the loss, and for an instruction also any reason to doubt it."""
        self.state.move(sentence, move)
        if sentence.standing is not Standing.CONSTRAINT:
            return
        if not any(map(search.still_applies, sentence.requirements)):
            sentence.doubt = "the user has changed it since"
        match = min(map(search.closest, sentence.requirements), key=lambda match: match.strength)
        sentence.closest_line = match.line if match.strength >= _RESEMBLES else ""
        sentence.may_be_reworded = not sentence.judged and bool(
            sentence.closest_line or self._summary_has_unknown_rule(sentence, search)
        )
        is_settled = sentence.judged or sentence.doubt or sentence.covered_by_values
        if match.strength >= _NEARLY_KEPT and not is_settled:
            sentence.doubt = f"this may be the same in other words: {quote(match.line, 80)}"

    def _summary_has_unknown_rule(self, sentence: SentenceFact, search: _Search) -> bool:
        """True if the summary has a rule that matches no other sentence. It may be this one, reworded."""
        if not weight.is_firm(sentence.text):
            return False
        others = (other for other in self.state.latest(_MOST_RECHECKED) if other is not sentence)
        matches = (search.closest(requirement) for other in others for requirement in other.requirements)
        known = {match.line for match in matches if match.strength >= _RESEMBLES}
        bodies = (part._replace(text=summary_body(part, self.state.turn)) for part in search.memory)
        lines = (line for body in bodies for line in search.finder.reading(body).lines.all)
        return any(
            words_of(line).negated or weight.weigh(line) >= weight.LIKELY
            for line in lines
            if line not in known
        )


class _Search:
    """Searches one turn's context for sentences."""

    def __init__(self, context: CurrentContext, finder: Finder, values: ValueState) -> None:
        self.context = context
        self.finder = finder
        self.memory = [part for part in context.parts(*MEMORY) if section_content(part.text)]
        """The summaries and key facts that are not empty."""
        self._values = values

    def holders(self, sentence: SentenceFact, parts: Sequence[Part]) -> list[Part]:
        """Return the parts that together hold a sentence. The list is empty if some of it is missing."""
        all_holders: list[Part] = []
        for requirement in filter(self.still_applies, sentence.requirements):
            if not (holders := self._holders(requirement, parts)):
                return self.quoting(sentence, parts)
            all_holders += holders
        return list(dict.fromkeys(all_holders)) or self.quoting(sentence, parts)

    def quoting(self, sentence: SentenceFact, parts: Iterable[Part]) -> list[Part]:
        """Return the first part that has the sentence word for word, if there is one."""
        # A word or two can occur in any tool's output by chance, so those count only in a summary.
        is_distinctive = len(words_of(sentence.text).weights) >= _SHORTEST_QUOTATION
        candidates = (part for part in parts if is_distinctive or part in self.memory)
        quoting = (part for part in candidates if self.finder.reading(part).has_wording(sentence.value))
        return list(islice(quoting, 1))

    def closest(self, requirement: Requirement) -> Match:
        readings = map(self.finder.reading, self.memory)
        matches = (reading.lines.closest(text) for reading in readings for text in requirement.wordings)
        return max(matches, key=lambda match: match.strength, default=Match())

    def still_applies(self, requirement: Requirement) -> bool:
        """False if the user has replaced all of its values."""
        return not requirement.values or any(value in self._values.current for value in requirement.values)

    def _holders(self, requirement: Requirement, parts: Sequence[Part]) -> list[Part]:
        if requirement.values:
            moves = list(filter(None, map(self._values.current.get, requirement.values)))
            kept = all(move.home.status is Status.KEPT for move in moves)
            return [move.part for move in moves if move.part] if kept else []
        prose = filter(is_prose, parts)
        return list(islice((part for part in prose if self._restates(part, requirement)), 1))

    def _restates(self, part: Part, requirement: Requirement) -> bool:
        lines = self.finder.reading(part).lines
        if part in self.memory:
            return any(lines.closest(text).strength >= 1 for text in requirement.wordings)
        phrases = (text for text in requirement.wordings if len(words_of(text).weights) > 1)
        return any(lines.closest(text).share >= ECHOED for text in phrases)


def evict_unless_requoted(
    state: FactState[FactT], removal: Removal, context: CurrentContext, finder: Finder
) -> list[tuple[FactT, Part]]:
    """Return the facts whose copy has left, each with that copy.

    A rolling summary is replaced again and again by one that repeats most of it word for word. The facts
    in those sentences move over together, since a search for each would take quadratic time.
    """
    evicted = state.evict(removal.gone)
    from_summary = [fact for fact, part in evicted if part.partition is Partition.SUMMARY]
    for summary in context.parts(Home.SUMMARY) if from_summary else ():
        reading = finder.reading(summary)
        requoted = dict.fromkeys(fact for fact in from_summary if reading.has_sentence(fact.quotation))
        state.place(requoted, summary, Home.SUMMARY)
        evicted = [(fact, part) for fact, part in evicted if fact not in requoted]
    return evicted


def _may_recall(part: Part, context: CurrentContext) -> bool:
    """True for the places where an application puts back what the user said earlier."""
    return context.home(part) in MEMORY or part.partition in (Partition.SYSTEM, Partition.RETRIEVAL)
