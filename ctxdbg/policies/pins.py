"""The configuration's pins, which no step may drop."""

from collections.abc import Sequence

from ctxdbg.analysis.facts.pins import Sought
from ctxdbg.analysis.facts.reading import Reading


def pinned_in(text: str, pins: Sequence[Sought]) -> list[str]:
    reading = Reading(text)
    return [sought.pin.text for sought in pins if sought.offset_in(reading) is not None]
