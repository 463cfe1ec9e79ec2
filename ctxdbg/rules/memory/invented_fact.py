import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts.context import is_prose
from ctxdbg.analysis.facts.extract.cues import bound_in
from ctxdbg.analysis.facts.extract.dialogue import today_at
from ctxdbg.analysis.facts.match.finder import Finder
from ctxdbg.analysis.facts.match.text import Reading
from ctxdbg.analysis.facts.values.amounts import MONEY, dimension
from ctxdbg.analysis.facts.values.dates import find_dates
from ctxdbg.analysis.facts.values.value import FactKind, Value
from ctxdbg.analysis.origins.summaries import summary_body
from ctxdbg.model import Event, Finding, Missing, Part, Partition, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, diff_command
from ctxdbg.rules.memory.history.summaries import stand_in
from ctxdbg.rules.memory.quotes import false_quotes
from ctxdbg.support.text.display import listed, quote
from ctxdbg.support.text.regex import lazy_regex

_MOST_VALUES = 300
_MEASURES = ("%", "kg", "km", "gb", "tb", "inch")
_CODE = lazy_regex(r"#?[a-z-]*\d[a-z\d-]{3,}|[\w.+-]+@.+")
_PUBLIC_NAME = lazy_regex(r"[a-z][a-z-]*(?:(?:19|20)\d\d|\d{1,3})(?:[a-z-]+\d{0,2})?|(?:iso|rfc|pep)-?\d+")
"""Standards and products are named by a word and a year or a short number: ES2022, SHA-256, x86-64."""
_ID_LABEL = lazy_regex(
    r"(?:\b(?:id|no|number|code|ref|reference|order|ticket|booking|invoice|flight|account)\b"
    r"|号|订单|编码)\W*(?:is|是|为)?\W*$",
    re.IGNORECASE,
)
_PATH = lazy_regex(r"[/\\]|\.[a-z]{1,5}$")

_SUMMARY_LABEL = lazy_regex(
    r"([a-z]{1,2})\d{1,2}-\1?\d{1,2}|(?:step|phase|option|task|stage|round|case|item)-?\d{1,2}(?:-\d{1,2})?"
    r"|.*(?:xxx|@example\.).*"
)
"""A summary's own numbering, or a placeholder."""
_LISTED = 5


class Invention(NamedTuple):
    turn: Turn
    summary: Part
    values: list[str]
    quotes: list[str]


@dataclass(frozen=True)
class InventedFact(Rule[Finding]):
    """A new summary contains an amount, a date, an identifier or a quotation that nobody gave.

    From then on, the model treats it as something that was said. The rule ignores other spellings of an
    earlier value, counts, placeholders and public names such as ES2022. If the log has no system prompt, it
    does not check dates and paths.

    Example: the user's budget is 5000, and the summary says "budget: 5500".
    """

    id = "invented-fact"
    group = "memory"
    severity = Severity.WARNING
    fix = "Copy amounts, dates and identifiers into the summary with code, or check them against the history."
    revision = 2

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        for thread in session.threads:
            yield from map(self._report, inventions(analysis, thread))
        partial = (turn for thread in session.threads for turn in dropwhile(_has_all_history, thread.turns))
        if any(Event.COMPACTED in analysis.step(turn).events for turn in partial):
            yield Coverage(True, "the log lacks the start of the conversation")

    def _report(self, invention: Invention) -> Finding:
        turn, summary, values, quotes = invention
        claims = [
            f"the new summary quotes the user as saying {quote(text, 100)}, but the user never did"
            for text in quotes
        ]
        if values:
            named = listed((quote(value, 40) for value in values), _LISTED)
            claims.insert(0, f"the new summary contains {named}, which appeared nowhere before")
        return self.finding(
            turn,
            claims[0],
            subject=(values or quotes)[0],
            evidence=claims[1:_LISTED],
            block=summary.block,
            command=diff_command(turn),
            fix=_fix(invention),
        )


def _fix(invention: Invention) -> str:
    if invention.turn.call.request.client:
        return "Tell the agent that you never said so, and check what it has done since."
    return (
        ""
        if invention.values
        else "Copy the user's messages into the summary with code. Do not let the model quote them."
    )


def _has_all_history(turn: Turn) -> bool:
    """Once the log has lacked some history, any later summary may draw on it."""
    return Missing.HISTORY not in turn.call.request.missing


def inventions(analysis: Analysis, thread: Thread) -> Iterator[Invention]:
    earlier: dict[Part, None] = {}
    for turn in takewhile(_has_all_history, thread.turns):
        step = analysis.step(turn)
        summaries = [p for p in step.arrived if p.partition is Partition.SUMMARY or p in step.replacement]
        earlier |= dict.fromkeys(part for part in step.arrived if part not in summaries)
        if step.before:
            replied = () if step.before.summariser else step.before.call.reply.blocks or ()
            # A reply that comes back as the summary cannot be the source of its own values.
            sources = [
                b for b in replied if summaries and not any(b.text.strip() in s.text for s in summaries)
            ]
            earlier |= dict.fromkeys(part for block in sources for part in analysis.parts(block))
            # `broken-history` reports an error message in place of a summary.
            for summary in (part for part in summaries if not stand_in(part)):
                values = _unsourced(analysis, turn, summary, earlier)
                # An agent's log lacks what the user typed while it was busy.
                quotes = [] if turn.call.request.rebuilt else false_quotes(summary, earlier)
                if values or quotes:
                    yield Invention(turn, summary, values, quotes)
        earlier |= dict.fromkeys(summaries)


def _unsourced(analysis: Analysis, turn: Turn, summary: Part, earlier: dict[Part, None]) -> list[str]:
    today = today_at(turn)
    finder = Finder(analysis, today)
    reading = finder.reading(summary._replace(text=summary_body(summary, turn)))
    whole = not turn.call.request.missing
    claims = {value.forms: value for value in reading.values if _is_claim(value, reading.text, whole)}
    suspects = list(claims.values())[:_MOST_VALUES]
    # Prose is small and is where most values come from, so it goes first.
    for prose in (True, False):
        for part in reversed(earlier):
            if not suspects:
                return []
            if is_prose(part) is prose:
                source = (
                    Reading(part.text, today) if part.partition is Partition.SYSTEM else finder.reading(part)
                )
                suspects = [value for value in suspects if not _is_in(source, value, prose)]
    return [reading.text[value.start : value.end].strip() for value in suspects]


def _is_claim(value: Value, text: str, whole: bool) -> bool:
    """Say whether a value needs a source. A count does not, and a date may come from an unlogged prompt."""
    form = min(value.forms)
    if value.kind is FactKind.AMOUNT:
        limit = not value.unit and len(form) > 2 and bound_in(text[max(0, value.start - 24) : value.start])
        return form != "0" and bool(
            dimension(value.unit) == MONEY or (whole and value.unit in _MEASURES) or limit
        )
    if value.kind is FactKind.IDENTIFIER:
        if _SUMMARY_LABEL.fullmatch(form):
            return False
        labelled = _ID_LABEL.search(text, max(0, value.start - 24), value.start)
        is_code = _CODE.fullmatch(form) and (labelled or not _PUBLIC_NAME.fullmatch(form))
        return bool(is_code or (whole and _PATH.search(form)))
    return whole and value.kind is FactKind.DATE and all("/" in form for form in value.forms)


def _is_in(source: Reading, value: Value, prose: bool) -> bool:
    if value.kind is FactKind.DATE:
        dates = source.values if prose else find_dates(source.text, None)
        # "Next Friday" may be any date, unless today's is known.
        return any(
            other_value.kind is FactKind.DATE
            and (other_value.forms & value.forms or not any("/" in form for form in other_value.forms))
            for other_value in dates
        )
    form = min(value.forms)
    if value.kind is FactKind.IDENTIFIER:
        return re.split(r"[/\\]", form.rstrip("/"))[-1] in source.lowered
    return any((prose and end in source.single_forms) or source.has_number(end) for end in form.split("~"))
