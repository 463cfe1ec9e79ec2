"""Makes a session's threads and turns out of its lineages."""

from collections import defaultdict
from itertools import pairwise

from ctxdbg.ingest.threads.evidence import Setup
from ctxdbg.ingest.threads.links import Lineage, Link
from ctxdbg.ingest.threads.roles import conversation_among, main_and_sides, role_of_side, works_for_host
from ctxdbg.model import MAIN, CallRole, Event, Identity, Session, Thread, Turn


def add_threads(session: Session, lineages: list[Lineage]) -> None:
    """Give each named agent a thread. The unnamed lineages become `main` and the side threads."""
    by_agent: defaultdict[str, list[Lineage]] = defaultdict(list)
    for lineage in lineages:
        first = lineage.links[0]
        by_agent[first.call.labels.agent or (first.hand_off.agent if first.hand_off else "")].append(lineage)
    unnamed = by_agent.pop("", [])
    for members in by_agent.values():
        _mark_helpers_of_agent(members)
    conversation = conversation_among(unnamed or lineages)
    main, sides = main_and_sides(unnamed, conversation)
    if main:
        by_agent[MAIN] += main
    for name, members in by_agent.items():
        session.threads.append(_thread(name, session, members))
    for number, lineage in enumerate(sides, 1):
        session.threads.append(_thread(f"side-{number}", session, [lineage], side=True))
        _set_role(session.threads[-1], role_of_side(lineage, conversation))
    session.threads.sort(key=lambda thread: (thread.name != MAIN, thread.turns[0].order))
    _connect_threads(session, lineages, sides)


def _connect_threads(session: Session, lineages: list[Lineage], sides: list[Lineage]) -> None:
    """Record the hand-offs, each thread's parent, and which named threads are sub-agents."""
    turns = {turn.order: turn for turn in session.turns_by_thread()}
    for link in (link for lineage in lineages for link in lineage.links):
        if link.hand_off:
            turns[link.order].handed_from = turns.get(link.hand_off.giver.order)
            turns[link.order].events |= {Event.HAND_OFF}
    _set_parents(session)
    for lineage in sides:
        if lineage.has_task and lineage.host and (caller := turns.get(lineage.host.tip.order)):
            turns[lineage.tip.order].thread.parent = caller.thread
    for thread in filter(_is_named_sub_agent, session.threads):
        _set_role(thread, CallRole.SUB_AGENT)


def _mark_helpers_of_agent(lineages: list[Lineage]) -> None:
    """Mark the helpers among an agent's calls. Frameworks label them with the agent that they work for."""
    conversation = conversation_among(lineages)
    for lineage in lineages:
        is_apart = lineage is not conversation and works_for_host(lineage, conversation)
        if is_apart and len(lineage.links) == 1 and role_of_side(lineage, conversation) is CallRole.HELPER:
            lineage.tip.is_helper = True


def _is_named_sub_agent(thread: Thread) -> bool:
    first = thread.turns[0]
    if thread.side or first.handed_from:
        return False
    # A coding agent names no threads but those of its sub-agents.
    return bool(thread.parent or (first.call.request.client and thread is not thread.session.main))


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
        if link.previous and not link.previous.is_helper:
            previous: Turn | None = turn_of[link.previous]
        else:
            previous = None if Event.BRANCHED in link.call.events else latest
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
    """Use the turn numbers in the log if they rise strictly. Otherwise count from 1."""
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
    """Mark the turns that the conversation abandoned, as rewound or as asides.

    Two histories that an agent works on side by side both stay active.
    """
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
        if turn.previous is latest:  # skipping an aside is not going back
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
