"""Checks that the system prompt stays in place, and that an agent has the same one by every route."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.analysis.references import system_blocks
from ctxdbg.analysis.tools.runs import calls_in_reply
from ctxdbg.model import (
    CallRole,
    Event,
    Identity,
    Kind,
    Missing,
    Part,
    Partition,
    Session,
    Severity,
    Thread,
    Turn,
    TurnRef,
)
from ctxdbg.rules.memory.history.fault import HistoryFault
from ctxdbg.rules.refusals import displaced_prompt, is_refusal
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sentences import sentences
from ctxdbg.support.text.similarity import digest, terms

_LONGEST_PROMPT = 20_000
_INSTRUCTION = lazy_regex(
    r"\b(?:you(?:r| are| must| should| may| can)|must|never|always|do not|don't|only)\b"
    r"|^\W*(?:answer|reply|respond|use|keep|write|be|ask|call|follow|cite|refuse|avoid|check|end|speak)\b"
    r"|你是|必须|务必|不要|不得|不能|禁止|始终|只能|只用|请",
    re.IGNORECASE,
)
_MUCH_SHORTER = 0.75
_STILL_THERE = 0.7
"""A sentence is still in a prompt that holds this share of its words, as when only a date has changed."""


class PromptRoute(StrEnum):
    """How an agent came to be called. Programs often build the prompt in a different place for each."""

    DIRECT = "when it is called directly"
    STREAMED = "when it streams"
    DELEGATED = "when another agent calls it"
    HANDED_OVER = "after a hand-off"
    TOOL_RESULT = "after a tool result"
    COMPACTED = "after a compaction"


class AgentPrompt(NamedTuple):
    """An agent's system prompt, on the first turn that came by this route, or on which it first shrank."""

    agent: str
    """The agent's name, or else the names of its tools, or else the first sentence of its prompt."""
    named: bool
    route: PromptRoute
    turn: TurnRef
    text: str
    has_session_id: bool

    def key(self, route: PromptRoute) -> int:
        return digest(f"{self.agent}\0{route.name}")


def prompt_faults(analysis: Analysis, thread: Thread) -> Iterator[HistoryFault]:
    for turn in thread.turns:
        yield from filter(None, [_vanished(analysis, analysis.step(turn)), _displaced(turn)])


def prompts_by_route(analysis: Analysis, session: Session) -> Iterator[AgentPrompt]:
    seen = set()
    has_session_id = session.identity is Identity.RECORDED
    for turn in session.turns():
        request, name = turn.call.request, turn.call.labels.agent
        hidden = request.rebuilt or request.client or Missing.INSTRUCTIONS in request.missing
        if hidden or turn.role is CallRole.HELPER:
            continue
        step, route = analysis.step(turn), _route(analysis, turn)
        # Without ids, only a tool call and its result show for sure that two requests are one agent's.
        in_run = route is PromptRoute.TOOL_RESULT or calls_in_reply(turn)
        if not has_session_id and not in_run:
            continue
        shrank = _system_length(step.left) > _system_length(step.arrived)
        if (turn.thread, route, shrank) not in seen:
            seen.add((turn.thread, route, shrank))
            parts = (part for block in system_blocks(turn.call) for part in analysis.parts(block))
            text = "\n".join(part.text for part in parts if part.partition is Partition.SYSTEM)
            tools = " ".join(sorted(tool.name for tool in turn.snapshot.tools if not tool.server_side))
            agent = name or tools or next(_sentences_of(text), "")
            if agent and len(text) <= _LONGEST_PROMPT:
                yield AgentPrompt(agent, bool(name), route, turn.ref, text, has_session_id)


def missing_instructions(prompt: AgentPrompt, reference: AgentPrompt) -> list[str]:
    """Return the instructions that the same agent has by another route, and lacks by this one."""
    if prompt.text == reference.text or not _are_comparable(prompt, reference):
        return []
    # Most prompts differ in only a line, such as the time, so the other lines need no reading.
    lines = set(prompt.text.split("\n"))
    changed = "\n".join(line for line in reference.text.split("\n") if line not in lines)
    if prompt.text.strip() and not any(map(_INSTRUCTION.search, _sentences_of(changed))):
        return []
    words = terms(prompt.text)
    lost = [
        text for text in _sentences_of(changed) if len(terms(text) & words) < _STILL_THERE * len(terms(text))
    ]
    lost_share = sum(map(len, lost)) / len(reference.text)
    # A route may add a few instructions of its own, such as how to report back.
    if reference.route not in (PromptRoute.DIRECT, PromptRoute.STREAMED) and lost_share < 0.5:
        return []
    # A prompt that says something else instead is another agent's, or another version.
    gained = len(words - terms(reference.text))
    if gained > (0.5 if prompt.named else 0.1) * len(terms(" ".join(lost))):
        return []
    return [text for text in lost if _INSTRUCTION.search(text) or not words]


def _system_length(parts: list[Part]) -> int:
    return sum(len(part.text) for part in parts if part.partition is Partition.SYSTEM)


def _sentences_of(text: str) -> Iterator[str]:
    return filter(None, (text[start:end].strip() for start, end in sentences(text)))


def _are_comparable(prompt: AgentPrompt, reference: AgentPrompt) -> bool:
    within_run = (PromptRoute.TOOL_RESULT, PromptRoute.COMPACTED)
    if prompt.route in within_run or reference.route in within_run:
        same_thread = prompt.turn.thread == reference.turn.thread
        return same_thread and reference.route not in within_run and reference.turn.order < prompt.turn.order
    if not (prompt.has_session_id and reference.has_session_id):
        return False
    if prompt.route is reference.route:
        # In another session, a different prompt may be a new version, but an empty one is a fault.
        is_later = prompt.turn.thread == reference.turn.thread and reference.turn.order < prompt.turn.order
        is_shorter = len(prompt.text) < _MUCH_SHORTER * len(reference.text)
        return (is_later and is_shorter) or (prompt.named and not prompt.text.strip())
    return True


def _route(analysis: Analysis, turn: Turn) -> PromptRoute:
    call = turn.call
    if Event.COMPACTED in analysis.step(turn).events:
        return PromptRoute.COMPACTED
    if turn.handed_from:
        return PromptRoute.HANDED_OVER
    if turn.previous and any(block.kind is Kind.TOOL_RESULT for block in turn.snapshot.history.last.blocks):
        return PromptRoute.TOOL_RESULT
    if call.labels.parent_agent or turn.role is CallRole.SUB_AGENT:
        return PromptRoute.DELEGATED
    streams = call.request.settings.get("stream") is True or "stream" in call.url.rpartition("/")[2].lower()
    return PromptRoute.STREAMED if streams else PromptRoute.DIRECT


def _displaced(turn: Turn) -> HistoryFault | None:
    if turn.call.request.rebuilt or not (prompt := displaced_prompt(turn)):
        return None
    error = turn.call.reply.error if is_refusal(turn) else None
    return HistoryFault(
        turn,
        "place of the system prompt",
        "the system prompt moved from the start of the request to after the history"
        + (", and the server refused the request" if error else ""),
        "Put the system prompt first, then the history, then the new message.",
        Severity.ERROR if error else Severity.WARNING,
        (quote(error.message, 140),) if error else (),
        prompt,
    )


def _vanished(analysis: Analysis, step: Step) -> HistoryFault | None:
    turn = step.after
    opening = (c.old.part for c in step.changes if c.old and not c.new and c.old.message <= 0)
    prompt = next((part for part in opening if part.partition is Partition.SYSTEM), None)
    if not prompt or not _same_conversation(step) or Missing.INSTRUCTIONS in turn.call.request.missing:
        return None
    left = [placed.part for placed in analysis.splitter.place_all(turn.snapshot)]
    system_text = sum(len(part.text) for part in left if part.partition is Partition.SYSTEM)
    since = lifetime_of(analysis, turn.thread, prompt).first
    was_temporary = since.previous and not any(
        p.partition is Partition.SYSTEM for p in analysis.step(since).left
    )
    if (
        was_temporary
        or 2 * system_text >= len(prompt.text)
        or any(prompt.text.strip() in p.text for p in left)
    ):
        return None
    return HistoryFault(
        turn,
        "system prompt",
        f"the system prompt, {quote(prompt.text)}, is missing from this request",
        "Send `instructions` with every request: previous_response_id does not carry them over."
        if turn.call.request.continues
        else "Trim only the history, and then add the system prompt at the start.",
        block=prompt.block,
        tokens=analysis.tokens(prompt, turn),
    )


def _same_conversation(step: Step) -> bool:
    """Without ids, two agents that were asked the same may have been joined. The answer tells them apart."""
    if step.before and step.after.session.identity is Identity.INFERRED:
        answer = {block.call_id or block.text.strip() for block in step.before.call.reply.blocks or ()}
        if answer and answer.isdisjoint(part.block.call_id or part.text.strip() for part in step.added):
            return False
    return Event.RESTARTED not in step.events
