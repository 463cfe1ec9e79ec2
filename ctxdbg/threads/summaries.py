"""Finds the conversation that a summary stands for, when no other history is left."""

from collections import Counter
from collections.abc import Iterable

from ctxdbg.model import Call
from ctxdbg.text import terms
from ctxdbg.threads.evidence import (
    Setup,
    blocks_of,
    clues,
    has_answers,
    opening_blocks,
    summary_in,
)
from ctxdbg.threads.links import Lineage, Link


def summarised_by(call: Call, candidates: Iterable[Lineage]) -> Link | None:
    """Return the end of the one conversation that could be the source of the call's summary."""
    snapshot = call.request.snapshot
    if (summary := summary_in(opening_blocks(snapshot))) is None:
        return None
    setup = Setup(snapshot)
    sources = [one for one in candidates if one.setup.resembles(setup) and has_answers(one.tip.history)]
    if len(sources) > 1:
        sources = _named_by(summary, sources)
    return sources[0].tip if len(sources) == 1 else None


def _named_by(summary: str, sources: list[Lineage]) -> list[Lineage]:
    """Keep the conversation whose own words the summary uses, if it clearly is one."""
    wanted = terms(summary)
    used = {
        lineage: wanted & terms(" ".join(clue[:500] for clue in clues(blocks_of(lineage.tip.history))))
        for lineage in sources
    }
    holders = Counter(word for words in used.values() for word in words)
    own = {lineage: sum(holders[word] == 1 for word in words) for lineage, words in used.items()}
    best, rival = sorted(sources, key=own.__getitem__, reverse=True)[:2]
    return [best] if own[best] >= 2 * own[rival] + 2 else sources
