import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.written_calls import WrittenCall, looks_like_result, written_call
from ctxdbg.model import Block, Event, Finding, Kind, Missing, Role, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.common import NO_REPLIES
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.regex import lazy_regex

_ASKS_FOR_A_SAMPLE = lazy_regex(r"example|format|syntax|look like|示例|例子|举例|格式", re.IGNORECASE)
_LONGEST_QUESTION = 300


class _Written(NamedTuple):
    turn: Turn
    block: Block
    call: WrittenCall
    native: bool
    """The API knows this tool, so the server should have parsed the call."""


@dataclass(frozen=True)
class UnexecutedCall(Rule[Finding]):
    """The model wrote a tool call as plain text, and the tool never ran.

    Either the server did not recognise the model's markup, or the model made up the tool's result. No error
    is raised, so the answer has no real data behind it. The rule is quiet if the application parsed the
    text and sent a result.

    Example: vLLM runs without a tool parser, so `<tool_call>{"name": "get_weather", …}</tool_call>` comes
    back as content, and `tool_calls` is empty.
    """

    id = "unexecuted-call"
    group = "tools"
    severity = Severity.ERROR
    fix = "Check that the server's tool parser and chat template suit this model, and retry such a reply."
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        for thread in session.threads:
            yield from self._in_thread(analysis, thread)
        if all(turn.call.reply.blocks is None for turn in session.turns_by_thread()):
            yield Coverage(False, NO_REPLIES, tolerable=True)

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        written = list(_written(thread))
        following = {turn.previous: turn for turn in thread.turns} if written else {}
        ran = [_ran(analysis, reply, following.get(reply.turn)) for reply in written]
        for reply, was_run in zip(written, ran, strict=True):
            after = following.get(reply.turn)
            if was_run or (after and Event.RETRIED in after.events):
                continue
            # Where the application parses calls itself, only a user's next question shows that it missed one.
            missed = (after or not any(ran)) if reply.native else (after and not any(ran) and _asks(after))
            if missed or reply.call.result:
                yield self._report(reply)

    def _report(self, reply: _Written) -> Finding:
        turn, block, call, native = reply
        if call.result:
            message = f"the model wrote the result of {call.tool} itself, and the tool never ran"
            fix = "End the reply after the call with a stop sequence, or use the API's tool calling."
        else:
            cause = "tool_calls is empty, so it" if native else "it"
            message = f"the reply contains a call to {call.tool} as text, and {cause} never ran"
            fix = "" if native else "Parse this form of call too, or use the API's tool calling."
        return self.finding(
            turn,
            message,
            subject="made-up result" if call.result else "call as text",
            tool=call.tool,
            evidence=[quote(call.result or block.text[call.start :], 100)],
            block=block,
            command=show_command(turn),
            fix=fix,
        )


def _written(thread: Thread) -> Iterator[_Written]:
    called: set[str] = set()
    for turn in thread.turns:
        blocks, request = turn.call.reply.blocks or (), turn.call.request
        if calls := {block.name for block in blocks if block.kind is Kind.TOOL_CALL}:
            called |= calls
            continue
        tools = called if Missing.TOOLS in request.missing else {tool.name for tool in turn.snapshot.tools}
        for block in blocks if not turn.summariser else ():
            call = written_call(block.text, tools) if block.kind is Kind.TEXT else None
            if call and not (call.in_prose and _wants_a_sample(turn)):
                yield _Written(turn, block, call, call.tool in tools or (call.tagged and bool(tools)))
                break


def _wants_a_sample(turn: Turn) -> bool:
    asked = turn.snapshot.history.last.blocks
    return any(block.role is Role.USER and _ASKS_FOR_A_SAMPLE.search(block.text[-500:]) for block in asked)


def _ran(analysis: Analysis, written: _Written, after: Turn | None) -> bool:
    if after is None:
        return False
    for part in analysis.step(after).arrived:
        if part.block.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT):
            return True
        # A result may be appended to the reply, or to a prompt that holds the reply.
        _, reply, rest = part.text.rpartition(written.block.text.strip())
        if (reply or part.text.strip() not in written.block.text) and looks_like_result(
            rest, written.call.tool
        ):
            return True
    return False


def _asks(turn: Turn) -> bool:
    text = "".join(block.text for block in turn.snapshot.history.last.blocks)
    return len(text) < _LONGEST_QUESTION and ("?" in text or "？" in text)
