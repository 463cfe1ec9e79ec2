import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.cost.prefix import divergence
from ctxdbg.analysis.tools.reasoning import REASONING_REQUIREMENTS, missing_reasoning, orphaned_item
from ctxdbg.model import INSTRUCTIONS, TOOLS, Finding, Kind, Session, Severity, Stop, Turn
from ctxdbg.model.parts import history_address
from ctxdbg.rules.base import Coverage, Rule, diff_command, show_command
from ctxdbg.rules.common import NO_REPLIES, REBUILT
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import quote

_BOUND = "bound to a different conversation"
_NOTHING_FOLLOWS = "required following item"
_KEEP_THE_PREFIX = (
    "Only append to the history, and keep the system prompt, the tools and earlier messages as they were."
    " Or set"
    ' thinking.block_binding.prefix_mismatch_behavior to "drop_block", with the beta header'
    " thinking-binding-controls-2026-08-01."
)


@dataclass(frozen=True)
class DroppedReasoning(Rule[Finding]):
    """A request leaves out reasoning that the provider needs back.

    During a loop of tool calls, Claude needs its thinking blocks, the Responses API its reasoning items,
    Gemini 3 its thought signatures and DeepSeek its `reasoning_content`. Without them the model loses its
    train of thought (a warning), or the provider refuses the request (an error).

    Example: the application rebuilds the assistant's message from its text and tool calls, and leaves out
    the `thinking` block.
    """

    id = "dropped-reasoning"
    group = "memory"
    severity = Severity.WARNING
    fix = "Append the provider's reply to the history unchanged. Do not rebuild it."
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        turns = session.turns_by_thread()
        suspects = (turn for turn in turns if _may_lack_reasoning(analysis, turn))
        findings = [finding for turn in suspects for finding in self._check_turn(analysis, turn)]
        yield from findings
        if all(turn.call.reply.blocks is None for turn in turns):
            yield Coverage(bool(findings), NO_REPLIES, tolerable=not findings)
        elif all(turn.call.request.rebuilt for turn in turns):
            yield Coverage(bool(findings), REBUILT, tolerable=not findings)

    def _check_turn(self, analysis: Analysis, turn: Turn) -> Iterator[Finding]:
        reply = turn.call.reply
        complaint = reply.error.message[:2_000] if reply.error else reply.stop_reason
        plain = complaint.lower().replace("`", "").replace("'", "")
        for requirement in REASONING_REQUIREMENTS:
            block = missing_reasoning(analysis, turn, requirement)
            refused = re.search(requirement.refusal, plain) is not None
            if not block and not refused:
                continue
            if not refused:
                message, fix = (
                    f"the {requirement.what} that came with a tool call is not sent back",
                    requirement.fix,
                )
            elif _BOUND in plain:
                message, fix = (
                    f"{_what_changed(analysis, turn)} before a {requirement.what}",
                    _KEEP_THE_PREFIX,
                )
            elif _NOTHING_FOLLOWS in plain and (orphan := orphaned_item(turn)):
                message = f"the input has a {requirement.what} without the message or call that followed it"
                block, fix = orphan, "Keep or drop a reasoning item together with the item that follows it."
            else:
                message, fix = f"a {requirement.what} is missing or altered", requirement.fix
            yield self.finding(
                turn,
                f"{message}, and the provider refused the request" if refused else message,
                severity=Severity.ERROR if refused else None,
                subject=requirement.what,
                evidence=[quote(text, 140) for text in (refused and complaint, block and block.text) if text],
                block=block,
                command=diff_command(turn) if turn.previous else show_command(turn),
                fix=fix,
            )


def _what_changed(analysis: Analysis, turn: Turn) -> str:
    accepted = next((other for other in reversed(turn.lineage()) if not other.call.reply.error), None)
    place = divergence(analysis, accepted, turn) if accepted else None
    if place is None:
        return "the system prompt, the tools or an earlier message changed"
    if place.message == TOOLS:
        return "the tools changed"
    if place.message == INSTRUCTIONS:
        return "the system prompt changed"
    return f"{history_address(place.message, turn.call.request.api)} changed"


def _may_lack_reasoning(analysis: Analysis, turn: Turn) -> bool:
    reply = turn.call.reply
    answer = turn.previous.call.reply.blocks if turn.previous else None
    reasoned = any(block.kind is Kind.REASONING or block.signature for block in answer or ())
    return bool(reasoned or reply.error or reply.stop is Stop.OTHER or analysis.step(turn).dropped)
