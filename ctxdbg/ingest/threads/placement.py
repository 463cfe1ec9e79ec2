"""Decides whether a call that draws on earlier calls continues their conversation, or works for it."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ctxdbg.ingest.threads.borrowers import holds_reply_of
from ctxdbg.ingest.threads.evidence import (
    Setup,
    blocks_of,
    clues,
    first_text,
    has_answers,
    opening_blocks,
    reply_text,
    same_template,
    summary_in,
    texts_of,
)
from ctxdbg.ingest.threads.links import Lineage, Link, Quoted, QuoteKind
from ctxdbg.model import Call, Role, Snapshot
from ctxdbg.support.text.quoting import quoted_share
from ctxdbg.support.text.similarity import terms

_MOST_HOSTS = 4
_MOST_FORERUNNERS = 2
_SHORTEST_QUESTION = 30
_SHORTEST_PROMPT = 24
_LONGEST_LABEL = 200
_CLUE_SAMPLE = 500
_MOSTLY_THE_REPLY = 0.5


class Placement(NamedTuple):
    """Where a call belongs: after `previous`, or at the start of a new lineage, which may have a host."""

    previous: Link | None = None
    doubtful: bool = False
    host: Lineage | None = None
    source: Quoted | None = None


def past_helper(call: Call, place: Placement) -> Placement:
    """Move a call that seems to continue a helper to the conversation that the helper worked for."""
    helper = place.previous
    if helper is None or helper.lineage.source is None or helper.lineage.has_task:
        return place
    if call.request.snapshot.history.shared_length(helper.history) == len(helper.history):
        return place
    home = _lineage_of_caller(call, helper.lineage)
    return Placement(home.tip) if home and home is not helper.lineage else place


def place_by_quotes(
    call: Call, quoted: Quoted, guess: Placement, session: Iterable[Lineage] | None
) -> Placement:
    """Place a call that quotes another.

    `guess` is where its messages alone would place it. `session` holds the latest lineages of its session,
    and is None if the call has no session id.
    """
    lineage, setup = quoted.link.lineage, Setup(call.request.snapshot)
    home = _lineage_of_caller(call, lineage)
    as_side_call = guess if guess.previous else Placement(host=lineage, source=quoted)
    if QuoteKind.TASK in quoted.kinds and (session is not None or not setup.matches(lineage.setup)):
        return as_side_call
    if QuoteKind.REPLY not in quoted.kinds:
        # Different users ask the same questions, so a quoted input counts only under a different prompt.
        is_other_kind = not setup.resembles(lineage.setup) or (setup.is_bare and quoted.texts > 1)
        return as_side_call if is_other_kind and not home and not call.request.snapshot.tools else guess
    if home is None:
        return as_side_call
    if home.source and len(home.links) == 1:  # one more call of the same helper
        return guess if guess.previous else Placement(host=home.host, source=quoted)
    if session is not None and home is not next((o for o in session if _is_same_agent(call, o)), home):
        return guess  # the same agent has spoken since
    # A reply that is pasted into the next prompt may start a new task, so that join is only a guess.
    is_sure = home is not lineage and _has_read(lineage, home)
    return Placement(home.tip, not is_sure, source=quoted)


def shorter_prompt(call: Call, recent: Iterable[Lineage]) -> Link | None:
    """Find the call whose whole prompt this one repeats, with more lines appended to its last message."""
    snapshot = call.request.snapshot
    if not (text := _last_text(snapshot)):
        return None
    for tip in (lineage.tip for lineage in recent if lineage.tip.history.before is snapshot.history.before):
        start = _last_text(tip.call.request.snapshot).rstrip()
        is_extended = (
            len(start) >= _SHORTEST_PROMPT and text.startswith(start + "\n") and text.rstrip() != start
        )
        if is_extended and tip.setup.matches(Setup(snapshot)):
            return tip
    return None


def _last_text(snapshot: Snapshot) -> str:
    blocks = snapshot.history.last.blocks if snapshot.history else ()
    return blocks[0].text if len(blocks) == 1 and blocks[0].role is Role.USER else ""


def source_of_summary(call: Call, candidates: Iterable[Lineage]) -> Link | None:
    """Return the end of the one conversation that could be the source of the call's summary."""
    snapshot = call.request.snapshot
    if (summary := summary_in(opening_blocks(snapshot))) is None:
        return None
    setup = Setup(snapshot)
    sources = [
        other for other in candidates if other.setup.resembles(setup) and has_answers(other.tip.history)
    ]
    if len(sources) > 1:
        sources = _named_by(summary, sources)
    return sources[0].tip if len(sources) == 1 else None


def _named_by(summary: str, sources: list[Lineage]) -> list[Lineage]:
    """Keep only the conversation whose words the summary uses, if one clearly stands out."""
    wanted = terms(summary)
    used = {
        lineage: wanted
        & terms(" ".join(clue[:_CLUE_SAMPLE] for clue in clues(blocks_of(lineage.tip.history))))
        for lineage in sources
    }
    holders = Counter(word for words in used.values() for word in words)
    unique_words = {lineage: sum(holders[word] == 1 for word in words) for lineage, words in used.items()}
    best, rival = sorted(sources, key=unique_words.__getitem__, reverse=True)[:2]
    return [best] if unique_words[best] >= 2 * unique_words[rival] + 2 else sources


def forerunner(call: Call, recent: Iterable[Lineage]) -> Lineage | None:
    """Find a call that has just wrapped this question for a short reply, such as a title or a route."""
    snapshot = call.request.snapshot
    question = "".join(block.text for block in snapshot.history.last.blocks[-1:]).strip()
    if len(question.encode()) < _SHORTEST_QUESTION:
        return None
    for lineage in islice(recent, _MOST_FORERUNNERS):
        earlier = lineage.tip.call
        if lineage.tip.previous or lineage.host or earlier.request.snapshot.tools:
            continue
        wraps = any(
            question in b.text and question != b.text.strip() for b in texts_of(earlier.request.snapshot)
        )
        is_short = 0 < len(reply_text(earlier.reply)) <= _LONGEST_LABEL
        if wraps and is_short and not lineage.setup.resembles(Setup(snapshot)):
            return lineage
    return None


def _lineage_of_caller(call: Call, lineage: Lineage) -> Lineage | None:
    """Find the lineage of the agent that makes this call: the quoted lineage, or one of its hosts."""
    chain = list(islice(lineage.with_hosts(), _MOST_HOSTS))
    if home := next((other for other in chain if _is_same_agent(call, other)), None):
        return home
    # A conversation without a system prompt or tools is known only by using the reply of its helper.
    if not _is_bare_but_for(lineage.tip, call):
        return None
    if lineage.setup.is_bare and (lineage.tip.changes_setup or _starts_from_reply(call, lineage)):
        return lineage  # the helper borrowed its messages
    host = lineage.host
    return host if host and lineage.source and host.setup.is_bare and _has_read(lineage, host) else None


def _starts_from_reply(call: Call, lineage: Lineage) -> bool:
    """Say whether a call's history opens with a chat's last reply, and goes on after it."""
    snapshot = call.request.snapshot
    if lineage.source or len(snapshot.history) < 2 or not has_answers(lineage.tip.history):
        return False
    share = quoted_share(first_text(snapshot), reply_text(lineage.tip.call.reply))
    return Setup(snapshot).is_bare or share >= _MOSTLY_THE_REPLY


def _has_read(helper: Lineage, host: Lineage) -> bool:
    """Tell a helper that read a conversation from the next stage of a pipeline, which reads only a reply."""
    quotes_user = helper.source is not None and QuoteKind.INPUT in helper.source.kinds
    return quotes_user or has_answers(host.tip.history)


def _is_bare_but_for(helper: Link, call: Call) -> bool:
    """Say whether a call has no tools, and no system prompt except one that holds the helper's reply."""
    snapshot = call.request.snapshot
    return Setup(snapshot).is_bare or (not snapshot.tools and holds_reply_of(helper, call, [Role.SYSTEM]))


def _is_same_agent(call: Call, lineage: Lineage) -> bool:
    snapshot = call.request.snapshot
    setup = Setup(snapshot)
    is_alike = setup.opens_like if lineage.tip.previous else setup.matches
    if not (is_alike(lineage.setup) or is_alike(lineage.tip.setup)):
        return False
    return not setup.is_bare or same_template(snapshot, lineage.tip.call.request.snapshot)
