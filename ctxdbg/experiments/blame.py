"""Runs the search for a cause on a recorded call."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from ctxdbg.analysis import Analysis
from ctxdbg.experiments.answers import Criteria, answer_text
from ctxdbg.experiments.client import ModelClient
from ctxdbg.experiments.editing import Edit, RequestEditor
from ctxdbg.experiments.guesses import likeness
from ctxdbg.experiments.journal import Journal
from ctxdbg.experiments.passages import SplitRequest, dropped_sentences
from ctxdbg.experiments.recorded import RecordedCall
from ctxdbg.experiments.search import (
    AnswerOutcome,
    Conclusion,
    Diagnosis,
    Obstacle,
    Piece,
    Variant,
    find_cause,
)
from ctxdbg.experiments.spending import Spending, SpendingEstimate
from ctxdbg.ingest.dialects.writers.choice import writer_for
from ctxdbg.model import Cost, Partition, TurnRef, replace
from ctxdbg.support.text.json import Json, dumps, unescape

_GUESSES = 5
_LEAST_LIKENESS = 0.1
"""The lowest similarity to show, as a share of the best guess's. Below it, only a common word matches."""


class BlamedText(NamedTuple):
    text: str
    partition: Partition
    turn: int
    """The first turn whose context held it."""
    tool: str = ""
    address: str = ""
    copies: int = 1


class BlameResult(Struct, frozen=True):
    """The result of `ctxdbg blame`."""

    turn: TurnRef
    conclusion: Conclusion
    """Its `length` is that of the whole request."""
    causes: list[BlamedText]
    """For `UNTESTED` these are guesses."""
    criteria: Criteria
    notes: list[str]
    estimate: SpendingEstimate | None = None
    """For `UNTESTED`: the most that a real run would use."""
    calls: int = 0
    replayed: int = 0
    """The answers that came from an interrupted search."""
    cost: Cost | None = None


class Investigation:
    """Gives the search a call's passages and dropped sentences as pieces, and sends its variants."""

    def __init__(
        self, analysis: Analysis, call: RecordedCall, criteria: Criteria, spending: Spending
    ) -> None:
        self._analysis, self._call, self._criteria, self._spending = analysis, call, criteria, spending
        context = SplitRequest(analysis, call.turn, writer_for(call.body, call.api))
        self._passages, self._editor = context.passages, RequestEditor(context)
        self._dropped = dropped_sentences(analysis, call.turn)
        texts = [unescape(passage.text) for passage in self._passages]
        self._matches = list(map(criteria.only_bad_matches, texts))
        question = " ".join(passage.text for passage in context.question)
        self._likeness = likeness(texts, self._matches, answer_text(call.turn.call.reply), question)

    def estimate(self, calls: int) -> SpendingEstimate:
        largest = self._editor.body(Edit(restored=[sentence.text for sentence in self._dropped]))
        return self._spending.estimate(calls, [(largest, self._call.model)])

    def guess(self, calls: int) -> BlameResult:
        ranked = sorted(range(len(self._passages)), key=lambda position: -self._likeness[position])
        least = max(self._likeness, default=0) * _LEAST_LIKENESS
        guesses = self._causes(
            [position for position in ranked[:_GUESSES] if self._likeness[position] > least]
        )
        return replace(self._result(Conclusion(Diagnosis.UNTESTED), guesses), estimate=self.estimate(calls))

    def search(self, client: ModelClient) -> BlameResult:
        patterns = [pattern and pattern.pattern for pattern in self._criteria]
        key = dumps([client.endpoint.name, self._call.model, patterns, self._call.body])
        journal = Journal(key, enabled=self._analysis.config.cache)

        def send(body: Json, stage: str) -> AnswerOutcome:
            return self._criteria.outcome(client.ask(body, self._call.model, stage))

        def ask(variant: Variant) -> AnswerOutcome:
            body = self._body(variant)
            if (outcome := journal.replay(body)) is None:
                journal.add(body, outcome := send(body, "Searching"))
            return outcome

        conclusion = find_cause(
            list(self._pieces()), ask, lambda variant: send(self._body(variant), "Confirming")
        )
        if conclusion.obstacle is not Obstacle.OUT_OF_CALLS:
            journal.clear()
        result = self._result(self._for_the_user(conclusion), self._causes(conclusion.causes))
        return replace(
            result, calls=client.calls, replayed=journal.replayed, cost=self._spending.cost(client.usages)
        )

    def _result(self, conclusion: Conclusion, causes: list[BlamedText]) -> BlameResult:
        return BlameResult(self._call.turn.ref, conclusion, causes, self._criteria, self._call.notes)

    def _for_the_user(self, conclusion: Conclusion) -> Conclusion:
        """Withdraw a verdict that the patterns cannot support, and give a length for the whole request."""
        if conclusion.diagnosis is Diagnosis.MODEL and not self._criteria.bad and self._passages:
            # A question alone seldom gets the good answer, so this does not show a fault in the model.
            return Conclusion(Diagnosis.UNDECIDED, obstacle=Obstacle.NO_BAD_PATTERN)
        if conclusion.length is None:
            return conclusion
        passage_tokens = sum(passage.tokens for passage in self._passages)
        least, most = map(
            self._spending.tokens_in, (self._editor.body(Edit(self._passages)), self._call.body)
        )
        return replace(conclusion, length=least + (most - least) * conclusion.length // passage_tokens)

    def _pieces(self) -> Iterator[Piece]:
        blocks: dict[tuple[int, int], int] = {}
        for passage, share, matches in zip(self._passages, self._likeness, self._matches, strict=True):
            block = blocks.setdefault((passage.message, passage.block), len(blocks))
            suspicion = 1 + share * len(self._passages)
            yield Piece(passage.text, passage.tokens, block, suspicion, holds_bad_answer=matches)
        for sentence in self._dropped:
            tokens = self._spending.tokens_of(sentence.text)
            yield Piece(sentence.text, tokens, sentence.turn, 0.3 + sentence.weight, missing=True)

    def _body(self, variant: Variant) -> Json:
        count, changed = len(self._passages), sorted(variant)
        cut = [self._passages[position] for position in changed if position < count]
        restored = [self._dropped[position - count].text for position in changed if position >= count]
        return self._editor.body(Edit(cut, restored))

    def _causes(self, positions: Sequence[int]) -> list[BlamedText]:
        copies = Counter(passage.text for passage in self._passages)
        causes: dict[str, BlamedText] = {}
        for position in positions:
            if position >= len(self._passages):
                text, turn, _ = self._dropped[position - len(self._passages)]
                causes[text] = BlamedText(text, Partition.USER, turn)
            elif (passage := self._passages[position]).text not in causes:
                text, turn = passage.text, self._first_turn(passage.text, passage.tool)
                causes[text] = BlamedText(
                    text, passage.partition, turn, passage.tool, passage.address, copies[text]
                )
        return list(causes.values())

    def _first_turn(self, text: str, tool: str) -> int:
        arguments = text.removeprefix(f"{tool}(").removesuffix(")") if tool else text
        spellings = {arguments, dumps(text)[1:-1]}  # a tool's definition is held as JSON
        for turn in self._call.turn.lineage():
            if any(
                spelling in part.text for part in self._analysis.step(turn).arrived for spelling in spellings
            ):
                return turn.number
        return self._call.turn.number
