"""Finds where one agent passes the conversation to another."""

import re
from collections import deque
from typing import NamedTuple

from ctxdbg.ingest.threads.evidence import SHORTEST_UNIQUE_CALL_ID, Setup, blocks_of, clues
from ctxdbg.ingest.threads.links import Link, Transfer
from ctxdbg.model import Block, Call, Kind, Role
from ctxdbg.support.text.json import as_dict, structure
from ctxdbg.support.text.regex import lazy_regex

_MOST_OPEN = 64
_TOOL = lazy_regex(
    r"(?:transfer|hand_?(?:off|over)|switch)(?:[_-]?back)?(?:[_-]?to[_-]?(?P<agent>.+))?", re.IGNORECASE
)
_QUOTED = 200


class _Offer(NamedTuple):
    giver: Link
    call: Block
    agent: str


class HandOffs:
    """Takes calls in time order. A call of a transfer tool counts only once another agent takes over."""

    def __init__(self) -> None:
        self._open: deque[_Offer] = deque(maxlen=_MOST_OPEN)

    def add(self, link: Link) -> None:
        for answered in [offer for offer in self._open if offer.giver is link.previous]:
            self._open.remove(answered)
        for block in link.call.reply.blocks or ():
            if block.kind is Kind.TOOL_CALL and (agent := _addressee(block)):
                self._open.append(_Offer(link, block, agent))

    def taken_by(self, call: Call) -> Transfer | None:
        offer = max(self._open, key=lambda offer: _evidence(offer, call), default=None)
        if offer is None or not _evidence(offer, call):
            return None
        self._open.remove(offer)
        return Transfer(offer.giver, offer.agent)


def _addressee(call: Block) -> str:
    """Name the agent of `transfer_to_billing()` or `transfer_to_agent(agent_name="billing")`."""
    if not (tool := _TOOL.fullmatch(call.name)):
        return ""
    if tool["agent"] and tool["agent"].lower() != "agent":
        return tool["agent"]
    arguments = as_dict(structure(call.text))
    return next((v for k, v in arguments.items() if isinstance(v, str) and "agent" in k.lower()), "")


def _evidence(offer: _Offer, call: Call) -> int:
    """Count the signs that this call comes from the agent that was asked to take over."""
    giver, snapshot = offer.giver.call, call.request.snapshot
    if call.labels.agent == giver.labels.agent and Setup(snapshot).resembles(Setup(giver.request.snapshot)):
        return 0
    blocks = [*snapshot.instructions, *blocks_of(snapshot.history)]
    question = next(
        (m for m in reversed(offer.giver.history) if m.blocks and m.blocks[0].role is Role.USER), None
    )
    asked = [clue[:_QUOTED] for clue in clues(question.blocks if question else ())]
    call_id = offer.call.call_id
    holds_question = any(clue in block.text for clue in asked for block in blocks)
    holds_tool_call = len(call_id) >= SHORTEST_UNIQUE_CALL_ID and any(
        call_id == block.call_id or call_id in block.text for block in blocks
    )
    has_the_name = call.labels.agent.lower() == offer.agent.lower()
    return holds_question + 2 * holds_tool_call + has_the_name
