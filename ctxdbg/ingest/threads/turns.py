"""Makes a session's threads and turns out of its lineages."""

from collections import defaultdict
from itertools import pairwise

from ctxdbg.ingest.threads.evidence import Setup, texts_of
from ctxdbg.ingest.threads.links import Lineage, Link, QuoteKind
from ctxdbg.model import MAIN, CallRole, Event, Identity, Role, Session, Thread, Turn

_MOST_TEXTS_IN_A_TASK = 2
"""An agent with more user messages than a context and a task is in a chat, not in a pipeline."""


def add_threads(session: Session, lineages: list[Lineage]) -> None:
    by_agent: defaultdict[str, list[Lineage]] = defaultdict(list)
    for lineage in lineages:
        first = lineage.links[0]
        by_agent[first.call.labels.agent or (first.hand_off.agent if first.hand_off else "")].append(lineage)
    unnamed = by_agent.pop("", [])
    main, sides = _main_and_sides(unnamed)
    if main:
        by_agent[MAIN] += main
    for name, members in by_agent.items():
        session.threads.append(_thread(name, session, members))
    for number, lineage in enumerate(sides, 1):
        session.threads.append(_thread(f"side-{number}", session, [lineage], side=True))
    session.threads.sort(key=lambda thread: (thread.name != MAIN, thread.turns[0].order))
    turns = {turn.order: turn for turn in session.turns_by_thread()}
    for link in (link for lineage in lineages for link in lineage.links):
        if link.hand_off:
            turns[link.order].handed_from = turns.get(link.hand_off.giver.order)
            turns[link.order].events |= {Event.HAND_OFF}
    _set_parents(session)
    for lineage in sides:
        _set_side_role(lineage, turns, session)
    for thread in session.threads:
        first = thread.turns[0]
        # A coding agent names no thread but those of its sub-agents.
        is_started = thread.parent or (first.call.request.client and thread is not session.main)
        if is_started and not thread.side and not first.handed_from:
            _set_role(thread, CallRole.SUB_AGENT)


def _main_and_sides(lineages: list[Lineage]) -> tuple[list[Lineage], list[Lineage]]:
    """A call that shares no history stays in `main` if it is the same agent's: that may be the bug."""
    if not lineages:
        return [], []
    anchor = max(lineages, key=_claim_to_be_main)
    main, sides = [], []
    busy_until = -1
    for lineage in lineages:
        start, end = lineage.links[0].order, lineage.tip.order
        around_anchor = start < anchor.tip.order and end > anchor.links[0].order
        side_by_side = len(lineage.links) > 1 and (start < busy_until or around_anchor)
        works_for_host = _works_for_host(lineage, anchor)
        is_unlogged = not lineage.tip.history  # a call with no logged messages is no sign of another thread
        if (
            lineage is anchor
            or is_unlogged
            or (lineage.setup.resembles(anchor.setup) and not (side_by_side or works_for_host))
        ):
            main.append(lineage)
            busy_until = max(busy_until, end)
        else:
            sides.append(lineage)
    return main, sides


def _works_for_host(lineage: Lineage, anchor: Lineage) -> bool:
    if lineage.source is None or lineage.has_task:
        return lineage.has_task
    return not lineage.converses and (lineage.setup.is_bare or not lineage.setup.matches(anchor.setup))


def _claim_to_be_main(lineage: Lineage) -> tuple[int, ...]:
    """A lineage that has a host and quotes nothing came after a forerunner, such as a title's call."""
    tip = lineage.tip
    rank = (
        bool(tip.history),
        not lineage.has_task,
        lineage.converses,
        len(lineage.links),
        lineage.source is None,
    )
    return *rank, bool(tip.call.request.snapshot.tools), lineage.host is not None, len(tip.history)


def _set_side_role(lineage: Lineage, turns: dict[int, Turn], session: Session) -> None:
    thread = turns[lineage.tip.order].thread
    if lineage.has_task and lineage.host and (host := turns.get(lineage.host.tip.order)):
        thread.parent = host.thread
    is_agent = lineage.converses or any(link.call.request.snapshot.tools for link in lineage.links[1:])
    if lineage.has_task or _is_next_stage(lineage):
        _set_role(thread, CallRole.SUB_AGENT)
    elif not is_agent:
        _set_role(thread, CallRole.HELPER)
    elif not lineage.setup.resembles(Setup(session.main.turns[0].snapshot)):
        _set_role(thread, CallRole.SUB_AGENT)


def _is_next_stage(lineage: Lineage) -> bool:
    """An agent in a pipeline is given the reply of one that has finished. A helper also reads the user."""
    if lineage.source is None or lineage.host is None or QuoteKind.INPUT in lineage.source.kinds:
        return False
    host = lineage.host.tip
    texts = (block for block in texts_of(host.call.request.snapshot) if block.role is Role.USER)
    return host.order < lineage.links[0].order and len(list(texts)) <= _MOST_TEXTS_IN_A_TASK


def _set_role(thread: Thread, role: CallRole) -> None:
    for turn in thread.turns:
        if turn.role is CallRole.CONVERSATION:
            turn.role = role


def _thread(name: str, session: Session, lineages: list[Lineage], *, side: bool = False) -> Thread:
    thread = Thread(name, session, side=side)
    links = [link for lineage in lineages for link in (*lineage.links, *lineage.helpers)]
    links.sort(key=lambda link: link.order)
    latest = None
    turn_of: dict[Link, Turn] = {}
    for link, number in zip(links, _numbers(links), strict=True):
        fresh = None if Event.BRANCHED in link.call.events else latest
        previous = turn_of[link.previous] if link.previous else fresh
        doubtful = link.doubtful and link.previous is not None and session.identity is Identity.INFERRED
        turn = turn_of[link] = Turn(number, link.sent, thread, link.order, previous, doubtful=doubtful)
        turn.events = _events(turn, latest)
        thread.turns.append(turn)
        if link.is_helper:
            _mark_aside(turn)
        else:
            latest = turn
    _mark_dead_ends({link: turn for link, turn in turn_of.items() if not link.is_helper})
    return thread


def _numbers(links: list[Link]) -> list[int]:
    given = [link.call.labels.turn or 0 for link in links]
    rising = all(earlier < later for earlier, later in pairwise([0, *given]))
    return given if rising else list(range(1, len(links) + 1))


def _events(turn: Turn, latest: Turn | None) -> frozenset[Event]:
    events = set(turn.call.events)
    if turn.call.reply.error:
        events.add(Event.FAILED)
    if turn.previous and turn.previous.snapshot == turn.snapshot and turn.snapshot.history:
        events.add(Event.RETRIED)
    if turn.previous is not latest:
        events.add(Event.BRANCHED)
    return frozenset(events)


def _mark_aside(turn: Turn) -> None:
    turn.role = CallRole.HELPER
    turn.events |= {Event.ASIDE}


def _mark_dead_ends(turn_of: dict[Link, Turn]) -> None:
    """A history that an agent was still working on beside another is no dead end."""
    turns = list(turn_of.values())
    if not any(Event.BRANCHED in turn.events for turn in turns):
        return
    alive: set[Turn] = set()
    recorded = any(Event.BRANCHED in turn.call.events for turn in turns)
    tips = [turns[-1]] if recorded else [turn_of[link.lineage.tip] for link in turn_of]
    for tip in tips:
        turn: Turn | None = tip
        while turn and turn not in alive:
            alive.add(turn)
            turn = turn.previous
    continued = {turn.previous for turn in turns}
    latest = None
    for link, turn in turn_of.items():
        if turn not in continued and turn is not turns[-1] and _is_aside(link, turn):
            _mark_aside(turn)
            continue
        if turn not in alive:
            turn.events |= {Event.REWOUND}
        if turn.previous is latest:  # passing over asides is no going back
            turn.events -= {Event.BRANCHED} - turn.call.events
        latest = turn


def _is_aside(link: Link, turn: Turn) -> bool:
    """A call that nothing continues is an aside if it has another prompt, or neither prompt nor history."""
    if turn.previous is None or turn.call.request.rebuilt or link.hand_off:
        return False
    setup = Setup(turn.snapshot)
    return (setup.is_bare and link.previous is None) or not setup.resembles(Setup(turn.previous.snapshot))


def _set_parents(session: Session) -> None:
    named = {thread.name: thread for thread in session.threads}
    for thread in session.threads:
        wanted = thread.turns[0].call.labels.parent_agent or (MAIN if thread.side else "")
        giver = thread.turns[0].handed_from
        ancestor = parent = named.get(wanted) or (giver.thread if giver else None)
        while ancestor and ancestor is not thread:
            ancestor = ancestor.parent
        if ancestor is None:  # a log may name parents in a circle
            thread.parent = parent
