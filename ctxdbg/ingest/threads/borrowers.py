"""Finds helper calls that are sent the conversation's own messages.

Such a call looks like the next step when it is made. Only the call after it shows that it was not one.
"""

from collections.abc import Container, Iterable

from ctxdbg.ingest.threads.evidence import (
    Setup,
    blocks_of,
    clues,
    has_answers,
    newest_input,
    output_text,
    text_length,
    texts_of,
)
from ctxdbg.ingest.threads.links import Lineage, Link
from ctxdbg.model import Block, Call, Event, Kind, Partition, Role
from ctxdbg.support.text.quoting import ENOUGH_OF_A_REPLY, quoted_share

_MOST_IN_A_ROW = 8
_NOT_ANSWERS = (Role.SYSTEM, Role.USER)


def borrowers_before(call: Call, lineage: Lineage) -> int:
    """Count the calls at the end of a lineage that this call shows to have been helpers."""
    snapshot, tip = call.request.snapshot, lineage.tip
    if len(lineage.links) > 1 and Event.SUMMARISER in tip.call.events:  # the log says so
        return 1
    extends = snapshot.history.shared_length(tip.history) == len(tip.history)
    if len(lineage.links) == 1 or (extends and snapshot[:2] == tip.call.request.snapshot[:2]):
        return 0
    recent = lineage.links[-_MOST_IN_A_ROW - 1 :]
    if (count := _with_other_setup(call, recent)) or tip.call.request.rebuilt:
        return count
    return _with_same_request(recent) if _became_memory(tip, call, recent[-2]) else 0


def borrowers_at_end(lineage: Lineage) -> int:
    """Count the helpers that no call follows: they have the setup or the request of an earlier helper."""
    count = 0
    for link, before in zip(reversed(lineage.links), lineage.links[-2::-1], strict=False):
        if count == _MOST_IN_A_ROW or not _repeats_a_helper(link, before):
            break
        count += 1
    return count


def holds_reply_of(link: Link, call: Call, roles: Container[Role] = tuple(Role)) -> bool:
    """Say whether a request quotes a call's reply, in a message of one of these roles."""
    written = output_text(link.call.reply)
    texts = (block.text for block in texts_of(call.request.snapshot) if block.role in roles)
    return any(quoted_share(written, text) >= ENOUGH_OF_A_REPLY for text in texts)


def _with_other_setup(call: Call, recent: list[Link]) -> int:
    """Count the helpers since the last call that had this call's system prompt and tools."""
    setup = Setup(call.request.snapshot)
    setups = list(enumerate(link.setup for link in recent))
    steps = [n for n, other in setups if setup.matches(other)] or [
        n for n, other in setups if setup.resembles(other)
    ]
    if not steps:
        return 0
    step, *others = recent[steps[-1] :]
    if any(map(_runs_tools, others[1:])) or any(_was_answer(link, call, step) for link in others):
        return 0
    return len(others)


def _runs_tools(link: Link) -> bool:
    """Say whether a call answers the tool calls before it. An agent does that, and a helper does not."""
    called = (link.previous.call.reply.blocks or ()) if link.previous else ()
    answered = any(block.kind is Kind.TOOL_RESULT for block in link.history.last.blocks)
    return answered and any(block.kind is Kind.TOOL_CALL for block in called)


def _was_answer(link: Link, call: Call, step_before: Link) -> bool:
    """Say whether a link's reply comes back in this call as an ordinary answer.

    A summary may come back in the assistant's role too, but then it replaces older messages.
    """
    history = call.request.snapshot.history
    earlier = blocks_of(newest_input(history).before)
    is_input_kept = not set(clues(newest_input(link.history).last.blocks)).isdisjoint(clues(earlier))
    if not link.call.reply.blocks:
        return is_input_kept
    after = _after_reply(link, call)
    if after is None or _has_answer_of(step_before, after):
        return False
    if any(block.kind is Kind.TOOL_CALL for block in link.call.reply.blocks):
        return True
    if _has_answer_of(step_before, blocks_of(history)):
        return True
    return is_input_kept and len(history) >= len(step_before.history)


def _became_memory(link: Link, call: Call, step_before: Link) -> bool:
    """Say whether a call's reply came back as something other than an answer, without its request."""
    reply, snapshot = link.call.reply.blocks or (), call.request.snapshot
    if not reply or not link.history.last.blocks or any(block.kind is Kind.TOOL_CALL for block in reply):
        return False
    if reply[-1].partition is Partition.SUMMARY:  # the provider compacted, and wrote nothing else
        return reply[-1] in blocks_of(snapshot.history)
    if (after := _after_reply(link, call)) is not None:
        if not (_has_answer_of(step_before, after) or _is_all_that_is_left(link, call)):
            return False
    else:
        had_history = has_answers(link.history) or link.quotes_its_lineage
        if not had_history or not holds_reply_of(link, call, _NOT_ANSWERS):
            return False
    request = link.history.last.blocks[-1]
    return request.kind is Kind.TEXT and not any(request.text.strip() in b.text for b in texts_of(snapshot))


def _is_all_that_is_left(link: Link, call: Call) -> bool:
    """Say whether a long history shrank to its last reply. A trimmer would have had room for more."""
    before, history = link.history, call.request.snapshot.history
    first = next((message for message in history if message.role is not Role.SYSTEM), history.last)
    is_much_shorter = len(before) >= 2 * len(history) and text_length(before) > 2 * text_length(history)
    return is_much_shorter and _has_answer_of(link, first.blocks)


def _with_same_request(recent: list[Link]) -> int:
    """Count the attempts of one summariser. If its request is too long, it is sent again with less."""
    request = recent[-1].history.last.blocks[-1]
    count = 1
    while count < len(recent) - 1 and request in recent[-count - 1].history.last.blocks:
        count += 1
    return count


def _repeats_a_helper(link: Link, before: Link) -> bool:
    for helper in link.lineage.helpers[-_MOST_IN_A_ROW:]:
        step = helper.previous or before
        if not helper.setup.matches(step.setup):
            if link.setup.matches(helper.setup):
                return True
        elif link.history.last.blocks[-1:] == helper.history.last.blocks[-1:]:
            return True
    return False


def _after_reply(link: Link, call: Call) -> list[Block] | None:
    """Return the blocks that follow a reply where it is resent as an answer; None if it is not."""
    after: list[Block] = []
    for message in reversed(call.request.snapshot.history):
        if _has_answer_of(link, message.blocks):
            return after
        after += message.blocks
    return None


def _has_answer_of(link: Link, blocks: Iterable[Block]) -> bool:
    answers = clues(block for block in blocks if block.role is Role.ASSISTANT)
    return not set(clues(link.call.reply.blocks or ())).isdisjoint(answers)
