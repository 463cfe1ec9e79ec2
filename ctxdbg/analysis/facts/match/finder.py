"""Finds the copies of a fact among the parts of a context."""

from datetime import date

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.facts.context import CurrentContext, is_prose
from ctxdbg.analysis.facts.match.pins import PinMatcher
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.analysis.facts.match.words import ECHOED
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.values.dates import stated_today
from ctxdbg.analysis.facts.values.scan import plain
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.model import Part, Partition
from ctxdbg.model.facts import Home


@memoized
def _prose(_: Analysis, text: str, system: bool, today: date | None) -> Reading:
    # A prompt that gives today's date is no copy of a booking for today.
    stated = stated_today(text) if system else None
    return Reading(text.replace(stated[1], "") if stated else text, today)


class Finder:
    def __init__(
        self, analysis: Analysis, today: date | None = None, context: CurrentContext | None = None
    ) -> None:
        self._analysis = analysis
        self._today = today
        self._context = context
        self._other_readings: dict[str, Reading] = {}
        """Tool results and the like. These are large, so they are cached only while this finder lives."""

    def reading(self, part: Part) -> Reading:
        if self._is_prose(part):
            return _prose(self._analysis, part.text, part.partition is Partition.SYSTEM, self._today)
        if part.text not in self._other_readings:
            self._other_readings[part.text] = Reading(part.text, self._today)
        return self._other_readings[part.text]

    def holds(self, part: Part, statement: Statement) -> bool:
        reading = self.reading(part)
        if not self._is_prose(part):
            return reading.quotes(statement)
        if statement.text != statement.value and reading.has_word(plain(statement.text).lower()):
            return True  # the whole clause is quoted, so the value need not be parsed
        # An assistant that talks about battery life has not said that it must be long.
        echo = part.partition is Partition.ASSISTANT and statement.kind is FactKind.PHRASE
        return reading.holds(statement, ECHOED) if echo else reading.holds(statement)

    def holds_pin(self, part: Part, matcher: PinMatcher) -> bool:
        reading = self.reading(part)
        return matcher.offset_in(reading) is not None or (
            self._is_prose(part) and matcher.is_reworded_in(reading)
        )

    def _is_prose(self, part: Part) -> bool:
        """A summary is prose even where it arrives as a tool's result."""
        return is_prose(part) or (self._context is not None and self._context.home(part) is Home.SUMMARY)
