import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.pairs import faults
from ctxdbg.analysis.tools.reasoning import REASONING_REQUIREMENTS
from ctxdbg.analysis.windows import is_overflow
from ctxdbg.model import Api, Block, Event, Finding, Kind, Message, Session, Severity, Thread, Turn
from ctxdbg.model.parts import history_address
from ctxdbg.rules.base import Coverage, Rule, show_command
from ctxdbg.rules.common import NO_REPLIES
from ctxdbg.rules.grouping import Grouping, grouped
from ctxdbg.rules.refusals import complaint, displaced_prompt, is_refusal, pairing_refusal
from ctxdbg.support.text.display import plural, quote
from ctxdbg.support.text.json import loads
from ctxdbg.support.text.regex import lazy_regex

_ADDRESS = lazy_regex(r"\b(?P<field>messages|input|contents|tools)(?:\[|\.\[?|, )(?P<index>\d{1,6})\b")
_VARYING = lazy_regex(r"[\w-]*\d[\w-]*")
_ABOUT_JSON = lazy_regex(r"json|argument|unterminated|expecting|pars|delimiter|dictionary|tool.?(?:call|use)")
_ABOUT_BLANKS = lazy_regex(r"empty|blank|whitespace|required|must have|at least|too short|null|不能为空")
_ABOUT_ROLES = lazy_regex(r"alternat|role|consecutive|successive|交替")


class _Cause(NamedTuple):
    subject: str
    text: str
    fix: str = ""
    block: Block | None = None


@dataclass(frozen=True)
class RefusedRequest(Rule[Finding]):
    """The provider refused a request because of its content.

    The bad content usually stays in the history, so every later request fails too. The finding quotes the
    provider and points to the message. Errors about keys, rate limits and overload are ignored. It is a
    note if the same context was accepted later.

    Example: a tool call was cut at the output limit. Its arguments are not JSON, they stay in the history,
    and the next eleven requests get a 400.
    """

    id = "refused-request"
    group = "budget"
    severity = Severity.ERROR
    fix = "Fix or remove what the provider names before the next call. The same request will fail again."
    compares_turns = False
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        for thread in session.threads:
            refused = filter(is_refusal, thread.turns)
            for turns in grouped(refused, lambda turn: _VARYING.sub("", complaint(turn))):
                if not _is_explained(turns[0]):
                    yield self._report(thread, turns)
        replies = (turn.call.reply for turn in session.turns_by_thread())
        if all(reply.blocks is None and reply.error is None for reply in replies):
            yield Coverage(False, NO_REPLIES, tolerable=True)

    def _report(self, thread: Thread, turns: list[Turn]) -> Finding:
        turn, cause = turns[0], _cause(turns[0])
        error = turn.call.reply.error
        evidence = [f"the provider said {quote(error.message if error else '', 160)}"]
        fix = cause.fix or self.fix
        if retries := sum(Event.RETRIED in later.events for later in turns[1:]):
            evidence.append(f"it was sent again unchanged {plural(retries, 'time')}")
            fix += f" Do not retry a {error.status if error and error.status else 'refusal'}."
        answered = {t.snapshot for t in thread.turns if t.order > turn.order and not t.call.reply.error}
        refused = "the request was" if len(turns) == 1 else f"{len(turns):,} requests were"
        return self.finding(
            turn,
            f"{refused} refused{cause.text}",
            severity=Severity.NOTE if all(other.snapshot in answered for other in turns) else None,
            subject=cause.subject,
            times=len(turns),
            evidence=evidence,
            block=cause.block,
            command=show_command(turn),
            fix=fix,
        )


def _is_explained(turn: Turn) -> bool:
    words = complaint(turn)
    return bool(
        is_overflow(turn.call.reply.error)
        or pairing_refusal(turn)
        or any(re.search(need.refusal, words) for need in REASONING_REQUIREMENTS)
        or displaced_prompt(turn)
        or (not turn.call.request.rebuilt and re.search("tool|function", words) and faults(turn))
    )


def _cause(turn: Turn) -> _Cause:
    """Look where the provider points, or else at what is new since the last request that it accepted."""
    words, api, history = complaint(turn), turn.call.request.api, turn.snapshot.history
    accepted = next((other for other in reversed(turn.lineage()) if not other.call.reply.error), None)
    start = history.shared_length(accepted.snapshot.history) if accepted else 0
    messages = list(history)
    named = _ADDRESS.search(words)
    index = int(named["index"]) if named else len(messages)
    subject = " ".join(_VARYING.sub("", words).split())[:80]
    if named and named["field"] == "tools":
        tool = turn.snapshot.tools[index] if index < len(turn.snapshot.tools) else None
        return _Cause(
            subject, f" because of the definition of {quote(tool.name)}" if tool else "", block=tool
        )
    pointed = [index] if index < len(messages) else []
    for position in (*pointed, *range(start, len(messages))):
        if cause := _known_fault(messages, position, api, words):
            return cause
    if pointed and (blocks := messages[index].blocks):
        return _Cause(
            subject, f" because of {history_address(index, api)}, {quote(blocks[0].text)}", block=blocks[0]
        )
    if accepted and start < len(messages) and messages[-1].blocks:
        news = f"; the messages from {history_address(start, api)} on are new since turn {accepted.number}"
        return _Cause(subject, news, block=messages[-1].blocks[-1])
    return _Cause(subject, "")


def _known_fault(messages: list[Message], position: int, api: Api, words: str) -> _Cause | None:
    message, address = messages[position], history_address(position, api)
    first = message.blocks[0] if message.blocks else None
    for call in (block for block in message.blocks if block.kind is Kind.TOOL_CALL):
        if not _is_json(call.text) and (call.text.lstrip().startswith("{") or _ABOUT_JSON.search(words)):
            text = f": {address} has a call to {call.name} whose arguments are not JSON"
            return _Cause("broken arguments", text, "Repair the call, or drop it with its result.", call)
    if _ABOUT_BLANKS.search(words):
        fix = "Filter out empty text blocks and messages before sending."
        if empty := message.empty_parts:
            place = f"{address}.{'parts' if api is Api.GEMINI else 'content'}[{empty[0]}]"
            return _Cause("empty content", f": {place} is empty text", fix, first)
        blank = (b for b in message.blocks if b.kind in (Kind.TEXT, Kind.TOOL_RESULT) and not b.text.strip())
        if first is None or (block := next(blank, None)):
            return _Cause("empty content", f": {address} is empty", fix, first and block)
    again = position and message.role is messages[position - 1].role and first and first.kind is Kind.TEXT
    if again and _ABOUT_ROLES.search(words):
        text = f": {address} is the second {message.role} message in a row"
        return _Cause("order of roles", text, "Merge consecutive messages that have the same role.", first)
    return None


def _is_json(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True
