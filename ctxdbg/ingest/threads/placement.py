"""Decides whether a call that draws on earlier calls continues their conversation, or works for it."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ctxdbg.ingest.threads.borrowers import holds_reply_of
from ctxdbg.ingest.threads.evidence import Setup, has_answers, reply_text, same_template, texts_of
from ctxdbg.ingest.threads.links import Lineage, Link, Quoted, QuoteKind
from ctxdbg.model import Call, Role

_MOST_HOSTS = 4
_MOST_FORERUNNERS = 2
_SHORTEST_QUESTION = 30
_LONGEST_LABEL = 200


class Placement(NamedTuple):
    """Where a call belongs: after `previous`, or at the start of a new lineage, which may have a host."""

    previous: Link | None = None
    doubtful: bool = False
    host: Lineage | None = None
    source: Quoted | None = None


def with_host(call: Call, place: Placement) -> Placement:
    """A call that holds a helper's reply continues the conversation that the helper worked for."""
    helper = place.previous
    if helper is None or helper.lineage.source is None or helper.lineage.has_task:
        return place
    if call.request.snapshot.history.shared_length(helper.history) == len(helper.history):
        return place
    home = _home(call, helper.lineage)
    return Placement(home.tip) if home and home is not helper.lineage else place


def place_by_quotes(
    call: Call, quoted: Quoted, guess: Placement, session: Iterable[Lineage] | None
) -> Placement:
    """Place a call that quotes another. `session` is the latest lineages of its session, if it has an id."""
    lineage, setup = quoted.link.lineage, Setup(call.request.snapshot)
    home = _home(call, lineage)
    works_for_it = guess if guess.previous else Placement(host=lineage, source=quoted)
    if QuoteKind.TASK in quoted.kinds and (session is not None or not setup.matches(lineage.setup)):
        return works_for_it
    if QuoteKind.REPLY not in quoted.kinds:
        # Users ask alike, so an input counts only where a call of another kind wraps it in its own prompt.
        is_other_kind = not setup.resembles(lineage.setup) or (setup.is_bare and quoted.texts > 1)
        return works_for_it if is_other_kind and not home and not call.request.snapshot.tools else guess
    if home is None:
        return works_for_it
    if home.source and len(home.links) == 1:  # one more call of the same helper
        return guess if guess.previous else Placement(host=home.host, source=quoted)
    if session is not None and home is not next((o for o in session if _is_same_agent(call, o)), home):
        return guess
    # A reply that is pasted into the next prompt may start a new task, so that join is only a guess.
    read_home = lineage.source is not None and QuoteKind.INPUT in lineage.source.kinds
    sure = home is not lineage and (read_home or has_answers(home.tip.history))
    return Placement(home.tip, not sure, source=quoted)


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


def _home(call: Call, lineage: Lineage) -> Lineage | None:
    """Find the call's own agent: this lineage, or one that it works for."""
    chain = list(islice(lineage.with_hosts(), _MOST_HOSTS))
    if home := next((other for other in chain if _is_same_agent(call, other)), None):
        return home
    # Without a system prompt, a conversation is known only by taking the reply of its helper.
    if not _is_bare_but_for(lineage.tip, call):
        return None
    # A helper may have borrowed its messages. Another bare helper would be sent a single message.
    snapshot = call.request.snapshot
    is_history = Setup(snapshot).is_bare and len(snapshot.history) > 1 and has_answers(lineage.tip.history)
    if lineage.setup.is_bare and (lineage.tip.changes_setup or (is_history and not lineage.source)):
        return lineage
    host = lineage.host
    if host and lineage.source and host.setup.is_bare:
        return host if QuoteKind.INPUT in lineage.source.kinds or has_answers(host.tip.history) else None
    return None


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
