"""Each use of a tool in a thread: the call, its result, and whether it failed."""

import re
from dataclasses import dataclass
from typing import Any

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.parts import Part
from ctxdbg.jsonish import as_count, as_text, first, structure, unescape
from ctxdbg.model import Block, Kind, Thread, Turn

UNNAMED = "(unnamed tool)"

_LONGEST_ERROR_OBJECT = 8_000
_ERROR_OPENINGS = (
    r"(?:error|exception|fatal|failed|failure)\s{0,3}(?:[:\]>!(]|- |\Z)",
    r"(?:error|exception|failed) (?:\d{3}|code|in|while|when|to|with|(?!handling|logging)\w+ing)\b",
    r"[\w.]{1,60}(?:error|exception)\b[:(]|traceback \(most recent|an error (?:has )?occurred",
    r"(?:http(?:/[\d.]+)? ?|status(?: code)?:? )[45]\d\d\b",
    r"[45]\d\d (?:bad|unauth|forbid|not found|too many|internal|service|gateway)",
    r"(?:[a-z][\w'-]{0,30} ){1,3}(?:failed(?:[:.]| with| to|\Z)|timed out\b|error:)|timeout(?::| after)",
    r"(?:connection|permission|access) (?:refused|denied|reset)|rate limit (?:exceeded|reached)",
    r"(?:unable to|could not|couldn't|cannot) (?:connect|reach|open|read|access|parse)",
    r"[\w ]{0,12}(?<![无有])(?:错误|失败|超时|出错|报错|异常)(?:[:：，,。！!(（\]】 ]|\Z)",
)
_ERROR_OPENING = re.compile(
    rf"[\s\[【<(❌⚠️]{{0,8}}(?:tool[ _](?:use[ _]|call |execution )?)?(?:{'|'.join(_ERROR_OPENINGS)})",
    re.IGNORECASE,
)
_FAILED_STATES = {"error", "failed", "failure", "fail", "timeout", "失败"}
_NO_ERROR = {"", "none", "null", "ok", "0", "false", "no error"}
_FAILURE_WORDS = re.compile("err|fail|false|timeout|失败|code|status", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ToolRun:
    turn: Turn
    """The first turn that saw the result."""
    tool: str
    call: Block | None
    result: Part
    error: str | None
    """What went wrong, or None if it worked."""


@memoized
def tool_runs(analysis: Analysis, thread: Thread) -> list[ToolRun]:
    runs = []
    # Ids can repeat, so a result answers the nearest earlier call.
    by_id: dict[str, Block] = {}
    unanswered: list[Block] = []
    for turn in thread.turns:
        unanswered.clear()
        for part in analysis.step(turn).added:
            block = part.block
            if block.kind is Kind.TOOL_CALL:
                by_id[block.call_id] = block
                unanswered.append(block)
            elif block.kind is Kind.TOOL_RESULT:
                call = by_id.get(block.call_id) if block.call_id else _take_call(unanswered, block, turn)
                tool = block.name or (call.name if call else "") or UNNAMED
                runs.append(ToolRun(turn, tool, call, part, error_in(block)))
    return runs


def _take_call(unanswered: list[Block], result: Block, turn: Turn) -> Block | None:
    """Pair by name and order. If the history leaves calls out, the last reply may still show it."""
    reply = (turn.previous.call.reply.blocks or ()) if turn.previous else ()
    for position, call in enumerate(unanswered):
        if result.name in ("", call.name):
            return unanswered.pop(position)
    return next((b for b in reply if b.kind is Kind.TOOL_CALL and result.name in ("", b.name)), None)


def error_in(result: Block) -> str | None:
    """Return the error that a result reports. A good result that merely mentions one gives None."""
    text = result.text
    if result.failed or _ERROR_OPENING.match(text[:200]):
        return unescape(text)
    if text[:1] == "{" and len(text) <= _LONGEST_ERROR_OBJECT and _FAILURE_WORDS.search(text):
        return _error_in_object(structure(text))
    return None


def _error_in_object(value: Any) -> str | None:
    if not isinstance(value, dict):
        return None
    if len(value) == 1 and isinstance(inner := first(value, "result", "output", "content"), str):
        return inner if _ERROR_OPENING.match(inner[:200]) else None
    error = first(value, "error", "err", "error_message", "errorMessage", "exception")
    stated = bool(error) and as_text(error).lower() not in _NO_ERROR
    flagged = (
        first(value, "success", "ok") is False
        or first(value, "is_error", "isError") is True
        or as_text(value.get("status")).lower() in _FAILED_STATES
        or 400 <= (as_count(first(value, "status", "status_code", "code")) or 0) < 600
    )
    if not (stated or flagged):
        return None
    detail = first(value, "message", "msg", "detail", "reason")
    described = [as_text(item) for item in (error, detail) if item and item is not True]
    return ": ".join(described) or as_text(value)
