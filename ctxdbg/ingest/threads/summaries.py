"""Follows the replies of helpers and sub-agents to the turns that use them, and so finds the summarisers."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import itemgetter

from ctxdbg.ingest.threads.evidence import (
    Setup,
    blocks_of,
    has_answers,
    is_more_than_a_title,
    newest_input,
    opening_blocks,
    output_text,
    reply_text,
    same_template,
    summary_in,
    text_length,
    texts_of,
)
from ctxdbg.model import Block, CallRole, Event, Kind, Partition, Role, Session, Snapshot, Turn
from ctxdbg.support.text.quoting import ENOUGH_OF_A_REPLY, phrases, quoted_share

_SOON = 8
"""Calls. A summary that is written in the background arrives a little later."""
_MOST_COMPARED = 16
_MOST_OF_A_MESSAGE = 0.5


def follow_replies(session: Session) -> None:
    """Set `used_in`, `summarised_by` and the summariser event."""
    if len(session.threads) == 1 and all(t.role is CallRole.CONVERSATION for t in session.threads[0].turns):
        return
    turns = session.turns()
    steps = [turn for turn in turns if turn.role is not CallRole.HELPER]
    for turn in turns:
        if turn.role is CallRole.HELPER or (turn.thread is not session.main and _ends_a_task(turn)):
            _follow(turn, _later(turn, steps))
    _mark_failed_summaries(turns)
    _mark_lost_summaries(turns, steps)
    _mark_unused_summaries(turns)


def _ends_a_task(turn: Turn) -> bool:
    return turn is turn.thread.turns[-1] or not has_answers(turn.snapshot.history)


def _later(turn: Turn, steps: Sequence[Turn]) -> list[Turn]:
    """Return the turns that may use a reply. Sub-agents may run in between, so the parent is tried too."""
    later: set[Turn] = set()
    for turns in (steps, turn.thread.parent.turns if turn.thread.parent else ()):
        start = bisect_right(turns, turn.order, key=lambda other: other.order)
        later.update(turns[start : start + _SOON])
    is_aside = Event.ASIDE in turn.events
    usable = (t for t in later if t.role is not CallRole.HELPER and (is_aside or t.thread is not turn.thread))
    return sorted(usable, key=lambda other: other.order)


def _follow(turn: Turn, later: list[Turn]) -> None:
    """Find the later turn that gains most of this turn's reply, and mark what the reply is used as."""
    reply = turn.call.reply
    written = output_text(reply)
    if not written:
        # Without a reply to follow, a helper is known by the summary that arrives right after it.
        if turn.role is CallRole.HELPER and later and _gains_summary(later[0]):
            _mark_summariser(turn, None if reply.error else later[0])
        return
    uses = ((quoted_share(written, b.text), receiver, b) for receiver in later for b in _new_blocks(receiver))
    share, receiver, holder = max(uses, key=itemgetter(0), default=(0.0, None, None))
    if turn.role is CallRole.HELPER and later and _keeps_summary(later[0], written):
        _mark_summariser(turn, later[0])
    elif receiver and holder and share >= ENOUGH_OF_A_REPLY:
        turn.used_in = receiver
        if holder.kind is Kind.TOOL_RESULT and turn.role is CallRole.CONVERSATION:
            _mark_sub_agent(turn)
        elif _replaces_history(turn, receiver, holder):
            _mark_summariser(turn, receiver)


def _mark_sub_agent(turn: Turn | None) -> None:
    while turn and turn.role is CallRole.CONVERSATION:
        turn.role, turn = CallRole.SUB_AGENT, turn.previous


def _mark_summariser(turn: Turn, receiver: Turn | None) -> None:
    turn.role, turn.used_in = CallRole.HELPER, receiver
    turn.events |= {Event.SUMMARISER}
    if receiver:
        receiver.summarised_by = turn


def _mark_failed_summaries(turns: list[Turn]) -> None:
    """A failed helper leaves no reply to follow. It is a summariser if it was sent most of the history."""
    step = None
    for turn in turns:
        if turn.role is CallRole.CONVERSATION:
            step = turn
        elif turn.role is CallRole.HELPER and turn.call.reply.error and step:
            history = step.snapshot.history
            if has_answers(history) and 2 * text_length(turn.snapshot.history) > text_length(history):
                turn.events |= {Event.SUMMARISER}


def _mark_lost_summaries(turns: list[Turn], steps: Sequence[Turn]) -> None:
    """Find a summariser whose reply never arrives: whenever it runs, the messages that it read are dropped.

    A helper that files memories in a store reads the history too, but it also runs when nothing is dropped.
    """
    unused: defaultdict[Hashable, list[Turn]] = defaultdict(list)
    for turn in turns:
        if (
            turn.role is CallRole.HELPER
            and not turn.used_in
            and is_more_than_a_title(reply_text(turn.call.reply))
        ):
            unused[Setup(turn.snapshot).key].append(turn)
    for helpers in unused.values():
        if all(_has_read_what_goes(helper, _later(helper, steps)) for helper in helpers):
            for helper in helpers:
                helper.events |= {Event.SUMMARISER}


def _has_read_what_goes(helper: Turn, later: list[Turn]) -> bool:
    read = "\n".join(block.text for block in helper.snapshot.blocks())
    gone = (block.text for turn in later[:1] for block in _dropped(turn) if block.role is Role.USER)
    return sum(quoted_share(text, read) >= _MOST_OF_A_MESSAGE for text in gone) > 1


def _mark_unused_summaries(turns: list[Turn]) -> None:
    """A helper that is asked in the same way as a summariser is one too, even if its reply goes nowhere."""
    summarisers = [turn for turn in turns if turn.summariser][-_MOST_COMPARED:]
    for turn in turns:
        is_apart = turn.role is CallRole.HELPER or (turn.thread.side and len(turn.thread.turns) == 1)
        if is_apart and any(_asked_alike(turn, other) for other in summarisers):
            turn.role = CallRole.HELPER
            turn.events |= {Event.SUMMARISER}


def _asked_alike(turn: Turn, other: Turn) -> bool:
    ours, theirs = turn.snapshot, other.snapshot
    setup = Setup(theirs)
    if not setup.resembles(Setup(ours)):
        return False
    if other.used_in and not setup.is_bare and not setup.matches(Setup(other.used_in.snapshot)):
        return setup.matches(Setup(ours))  # the summariser has a separate system prompt
    same_request = ours.history.last.blocks[-1:] == theirs.history.last.blocks[-1:]
    return same_request or (not has_answers(ours.history) and same_template(ours, theirs))


def _changed(turn: Turn) -> tuple[list[Block], list[Block]]:
    """Return the blocks that a turn dropped, and those that it added."""
    old, new = turn.previous.snapshot if turn.previous else Snapshot(), turn.snapshot
    shared = old.history.shared_length(new.history)
    before, after = (
        [line for block in (*s.instructions, *blocks_of(s.history.since(shared))) for line in block.lines()]
        for s in (old, new)
    )
    kept = set(before).intersection(after)
    return [block for block in before if block not in kept], [block for block in after if block not in kept]


def _dropped(turn: Turn) -> list[Block]:
    return [block for block in _changed(turn)[0] if block.role is not Role.SYSTEM]


def _new_blocks(turn: Turn) -> list[Block]:
    return _changed(turn)[1]


def _keeps_summary(turn: Turn, written: str) -> bool:
    """Say whether a turn drops history but keeps its summary, because the new one has the same words."""
    dropped, added = _dropped(turn), _new_blocks(turn)
    lines = (line for block in opening_blocks(turn.snapshot) for line in block.lines())
    return bool(dropped and phrases(written)) and any(written in b.text and b not in added for b in lines)


def _gains_summary(turn: Turn) -> bool:
    added = _new_blocks(turn)
    return any(map(_is_declared_summary, added)) or (bool(_dropped(turn)) and summary_in(added) is not None)


def _is_declared_summary(block: Block) -> bool:
    """Say whether the log itself calls a block a summary."""
    return block.partition is Partition.SUMMARY


def _replaces_history(helper: Turn, receiver: Turn, holder: Block) -> bool:
    """Tell a summary from a rewritten question, a route or a tool's result.

    `holder` is the block of `receiver` that holds the helper's reply.
    """
    if helper.role is CallRole.HELPER and _is_declared_summary(holder):
        return True
    if helper.role is CallRole.HELPER and holder.kind is Kind.TOOL_RESULT:
        return _has_read_what_goes(helper, [receiver])  # The model called a tool that compacts.
    if receiver.previous is None or holder.kind is not Kind.TEXT or not _dropped(receiver):
        return False
    if helper.role is CallRole.HELPER and summary_in([holder]):
        return True
    history = receiver.snapshot.history
    is_all_that_is_left = has_answers(receiver.previous.snapshot.history) and not has_answers(history)
    if holder.role is Role.USER and holder in newest_input(history).last.blocks and not is_all_that_is_left:
        return False
    # The reply is a summary if the helper read messages that are now gone. They may have gone turns earlier.
    read = "\n".join(block.text for block in helper.snapshot.blocks())
    kept = {block.text for block in texts_of(receiver.snapshot)}
    step: Turn | None = receiver
    for _ in range(_SOON):
        if step is None:
            break
        gone = (block.text for block in _dropped(step) if block.text not in kept)
        if any(quoted_share(text, read) >= _MOST_OF_A_MESSAGE for text in gone):
            return helper.role is CallRole.HELPER or not helper.snapshot.tools
        step = step.previous
    return False
