"""Checks that each tool call in a request has its result, in the position that the API requires."""

from collections.abc import Iterable
from itertools import takewhile

from ctxdbg.model import Api, Block, Kind, Message, Missing, Role, Turn

NO_RESULT = "call without result"
NO_CALL = "result without call"


def faults(turn: Turn) -> dict[str, Block]:
    first_by_fault = unpaired(block for message in turn.snapshot.history for block in message.blocks)
    if Missing.HISTORY in turn.call.request.missing:
        first_by_fault.pop(NO_CALL, None)
    return first_by_fault


def unpaired(blocks: Iterable[Block]) -> dict[str, Block]:
    """Return the first block with each kind of fault."""
    first_by_fault: dict[str, Block] = {}
    called: set[str] = set()
    waiting: dict[str, Block] = {}
    for block in blocks:
        if block.kind is Kind.TOOL_CALL:
            called.add(block.call_id)
            if block.call_id and not block.server_side:
                waiting[block.call_id] = block
        elif block.kind is Kind.TOOL_RESULT:
            waiting.pop(block.call_id or next(iter(waiting), ""), None)
            if block.call_id and not block.server_side and called.isdisjoint((block.call_id, "")):
                first_by_fault.setdefault(NO_CALL, block)
    if waiting:
        first_by_fault[NO_RESULT] = next(iter(waiting.values()))
    return first_by_fault


def precedes_its_call(turn: Turn, result: Block) -> bool:
    """Return True if the call of this unmatched result comes later in the request."""
    calls = (block for block in turn.snapshot.blocks() if block.kind is Kind.TOOL_CALL)
    return any(call.call_id == result.call_id != "" for call in calls)


def faults_by_count(turn: Turn, start: int) -> dict[str, Block]:
    """Without ids, match the calls from message `start` on with the results that follow them, by name."""
    first_by_fault: dict[str, Block] = {}
    waiting: list[Block] = []
    answering = False
    for block in (block for message in turn.snapshot.history.since(start) for block in message.blocks):
        if block.server_side or block.role is Role.SYSTEM:
            continue
        if block.kind is Kind.TOOL_RESULT:
            answering = True
            if call := next((call for call in waiting if block.name in ("", call.name)), None):
                waiting.remove(call)
            else:
                first_by_fault.setdefault(NO_CALL, block)
        elif waiting and block.role is not Role.TOOL and (answering or block.role is Role.USER):
            first_by_fault.setdefault(NO_RESULT, waiting[0])
            waiting = []
        if block.kind is Kind.TOOL_CALL:
            waiting.append(block)
            answering = False
    if waiting:
        first_by_fault.setdefault(NO_RESULT, waiting[0])
    return first_by_fault


def split_results(turn: Turn, start: int) -> list[Block]:
    """Return the results of parallel calls that are in several messages, if the API requires one."""
    if turn.call.request.api in (Api.BEDROCK, Api.GEMINI):
        messages = turn.snapshot.history.since(start)
        for position, message in enumerate(messages):
            if sum(block.kind is Kind.TOOL_CALL for block in message.blocks) > 1:
                answers = list(takewhile(bool, map(_results, messages[position + 1 :])))
                if len(answers) > 1:
                    return [results[0] for results in answers]
    return []


def misplaced_result(turn: Turn) -> str:
    """Describe a result in the wrong position, in a request in which every call has a result."""
    waiting: set[str] = set()
    answered: set[str] = set()
    for position, message in enumerate(turn.snapshot.history):
        for block in message.blocks:
            if block.kind is Kind.TOOL_CALL and not block.server_side:
                waiting.add(block.call_id)
                answered.discard(block.call_id)
            elif block.kind is Kind.TOOL_RESULT and block.call_id:
                if block.call_id in answered:
                    return f"message {position} answers a call that already has its result"
                waiting.discard(block.call_id)
                answered.add(block.call_id)
            elif waiting - {""} and block.role in (Role.USER, Role.SYSTEM):
                return f"{block.role} text in message {position} comes between a call and its result"
    return ""


def _results(message: Message) -> list[Block]:
    return [block for block in message.blocks if block.kind is Kind.TOOL_RESULT]
