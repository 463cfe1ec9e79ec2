"""Values in a summary that nothing before it held."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxdbg.analysis.core import Analysis
from ctxdbg.analysis.facts.amounts import MONEY, dimension
from ctxdbg.analysis.facts.context import is_prose
from ctxdbg.analysis.facts.copies import Finder
from ctxdbg.analysis.facts.cues import bound_in
from ctxdbg.analysis.facts.dates import find_dates
from ctxdbg.analysis.facts.reading import Reading
from ctxdbg.analysis.facts.setting import today_at
from ctxdbg.analysis.facts.value import FactKind, Value
from ctxdbg.analysis.parts import Part
from ctxdbg.model import Missing, Partition, Thread, Turn

_MOST_VALUES = 300
_MEASURES = ("%", "kg", "km", "gb", "tb", "inch")
_CODE = re.compile(r"#?[a-z-]*\d[a-z\d-]{3,}|[\w.+-]+@.+")
_PATH = re.compile(r"[/\\]|\.[a-z]{1,5}$")


class Invention(NamedTuple):
    turn: Turn
    summary: Part
    values: list[str]


def inventions(analysis: Analysis, thread: Thread) -> Iterator[Invention]:
    earlier: dict[Part, None] = {}
    for turn in thread.turns:
        step = analysis.step(turn)
        summaries = [p for p in step.arrived if p.partition is Partition.SUMMARY or p in step.replacement]
        earlier |= dict.fromkeys(part for part in step.arrived if part not in summaries)
        if step.before and Missing.HISTORY not in turn.call.request.missing:
            replied = step.before.call.reply.blocks or ()
            # A reply that comes back as the summary is no source for itself.
            sources = [
                b for b in replied if summaries and not any(b.text.strip() in s.text for s in summaries)
            ]
            earlier |= dict.fromkeys(part for block in sources for part in analysis.parts(block))
            for summary in summaries:
                if values := _unsourced(analysis, turn, summary, earlier):
                    yield Invention(turn, summary, values)
        earlier |= dict.fromkeys(summaries)


def _unsourced(analysis: Analysis, turn: Turn, summary: Part, earlier: dict[Part, None]) -> list[str]:
    today = today_at(turn)
    finder = Finder(analysis, today)
    reading = finder.reading(summary)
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
    """Counts of things are the summary's own. Paths and dates may come from a prompt that the log lacks."""
    form = min(value.forms)
    if value.kind is FactKind.AMOUNT:
        limit = not value.unit and len(form) > 2 and bound_in(text[max(0, value.start - 24) : value.start])
        return form != "0" and bool(
            dimension(value.unit) == MONEY or (whole and value.unit in _MEASURES) or limit
        )
    if value.kind is FactKind.IDENTIFIER:
        return bool(_CODE.fullmatch(form) or (whole and _PATH.search(form)))
    return whole and value.kind is FactKind.DATE and all("/" in form for form in value.forms)


def _is_in(source: Reading, value: Value, prose: bool) -> bool:
    if value.kind is FactKind.DATE:
        dates = source.values if prose else find_dates(source.text, None)
        # "Next Friday" may be any date, unless today's is known.
        return any(
            one.kind is FactKind.DATE
            and (one.forms & value.forms or not any("/" in form for form in one.forms))
            for one in dates
        )
    form = min(value.forms)
    if value.kind is FactKind.IDENTIFIER:
        return re.split(r"[/\\]", form.rstrip("/"))[-1] in source.lowered
    held = (
        {end for one in source.values for other in one.forms for end in other.split("~")} if prose else set()
    )
    return any(end in held or source.has_number(end) for end in form.split("~"))
