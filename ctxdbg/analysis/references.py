"""Chooses the earlier calls whose cached prompt a thread's first call could have reused.

The choice needs only a few digests of each call. So the pipeline can make it for a whole fleet before it
cuts the fleet into batches, and gets the same result as an analysis that holds every session.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from ctxdbg.ingest.threads.membership import group_key, is_unique_id, session_label
from ctxdbg.model import Block, Call, Role, Trace, Turn
from ctxdbg.support.text.similarity import digest

_ATTRIBUTION = "x-anthropic-billing-header:"
_MAX_SYSTEM_MESSAGES = 8
_MAX_SIMILAR = 4


class Opening(NamedTuple):
    """The first call of a thread, which continues no other call."""

    order: int
    prompt: int
    """A digest of the model, the tools and the system prompt."""
    setup: int
    """A digest of the model and the names of the tools."""


class References(NamedTuple):
    """The calls to compare an opening with, each given by its `order`."""

    same_prompt: int | None = None
    """The last call that had exactly this prompt."""
    similar: tuple[int, ...] = ()
    """If there is none: the last few calls that had the same model and tools."""

    @property
    def orders(self) -> tuple[int, ...]:
        return self.similar if self.same_prompt is None else (self.same_prompt,)


def instructions_of(call: Call) -> tuple[Block, ...]:
    """Return the instructions, without Claude Code's attribution block if Anthropic's API removes it."""
    blocks, url = call.request.snapshot.instructions, call.url
    removed = blocks and blocks[0].text.startswith(_ATTRIBUTION) and (not url or "api.anthropic.com" in url)
    return blocks[1:] if removed else blocks


def system_blocks(call: Call) -> tuple[Block, ...]:
    """Return the system text that comes before the conversation."""
    leading = takewhile(lambda message: message.role is Role.SYSTEM, call.request.snapshot.history)
    messages = islice(leading, _MAX_SYSTEM_MESSAGES)
    return (*instructions_of(call), *(block for message in messages for block in message.blocks))


def opening_of(call: Call) -> Opening:
    model, tools = call.request.model or call.reply.model, call.request.snapshot.tools
    prompt = [model, *(block.text for block in (*tools, *system_blocks(call)))]
    setup = [model, *sorted({tool.name for tool in tools})]
    return Opening(call.order, digest("\0".join(prompt)), digest("\0".join(setup)))


def leading_calls(calls: Iterable[Call]) -> dict[tuple[str, ...], Call]:
    """Return each agent's first call in each group. Only these are compared with other groups.

    A simple session id such as `1` may be reused in each file, so the file is then part of the key. A coding
    agent's log has no leading calls, because it lacks the prompt and is scanned separately.
    """
    first: dict[tuple[str, ...], Call] = {}
    for call in sorted(calls, key=lambda call: call.order):
        if not (call.request.rebuilt and call.request.client):
            label = session_label(call)
            file = call.path if label and not is_unique_id(label) else ""
            first.setdefault((group_key(call), call.labels.agent, file), call)
    return first


def choose_references(openings: Iterable[Opening]) -> Iterator[tuple[int, References]]:
    """Take openings in time order, and yield the order of each with its references."""
    latest: dict[int, int] = {}
    recent: defaultdict[int, deque[int]] = defaultdict(lambda: deque(maxlen=_MAX_SIMILAR))
    for order, prompt, setup in openings:
        if prompt in latest:
            yield order, References(latest[prompt])
        else:
            yield order, References(None, tuple(recent[setup]))
            recent[setup].append(order)
        latest[prompt] = order


def references_between_groups(trace: Trace) -> dict[int, References]:
    calls = leading_calls(turn.call for turn in trace.turns()).values()
    return dict(choose_references(map(opening_of, calls)))


def references_within_groups(trace: Trace) -> dict[int, References]:
    groups: defaultdict[str, list[Turn]] = defaultdict(list)
    for turn in sorted((turn for turn in trace.turns() if not turn.previous), key=lambda turn: turn.order):
        groups[group_key(turn.call)].append(turn)
    references: dict[int, References] = {}
    for turns in groups.values():
        if len(turns) > 1:
            references.update(choose_references(opening_of(turn.call) for turn in turns))
    return references
