"""Each use of a tool in a thread: the call, its result, and whether it failed."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.parts import Part
from ctxdbg.errors import RecordError
from ctxdbg.jsonish import Json, as_count, as_dict, as_text, first, structure, unescape
from ctxdbg.model import Block, Kind, Role, Thread, Turn

UNNAMED = "(unnamed tool)"

_SHORTEST_UNIQUE_ID = 13
"""Servers that number their calls, as in `call_0`, use those ids again."""
_RECENT_MESSAGES = 16
_LONGEST_ERROR_OBJECT = 8_000
_ERROR_OPENINGS = (
    r"(?:error|exception|fatal|failed|failure)\s{0,3}(?:[:\]>!(]|- |\Z)",
    r"(?:error|exception|failed) (?:\d{3}|code|in|while|when|to|with|(?!handling|logging)\w+ing)\b",
    r"[\w.]{1,60}(?:error|exception)(?:[:(]|\s{0,3}\Z)|❌|traceback \(most recent|an error (?:has )?occurred",
    r"(?:http(?:/[\d.]+)? ?|status(?: code)?:? )[45]\d\d\b",
    r"[45]\d\d (?:bad|unauth|forbid|not found|too many|internal|service|gateway)",
    r"(?!no |zero |none )(?:[a-z][\w'-]{0,30} ){1,3}(?:failed(?:[:.]| with| to|\Z)|timed out\b|error:)",
    r"timeout(?::| after)",
    r"(?:[^\n:]{1,80}: ){1,3}(?:command not found|no such file or directory|permission denied)",
    r"(?:[\w-]{1,30} ){0,3}(?:is )?(?:temporarily|currently) unavailable|service unavailable",
    r"\w{0,10}(?:服务|系统|接口|网络)(?:暂时?|当前)?(?:不可用|繁忙|无响应)|无法(?:连接|访问)",
    r"(?:connection|permission|access) (?:refused|denied|reset)|rate limit (?:exceeded|reached)",
    r"(?:unable to|could not|couldn't|cannot) (?:connect|reach|open|read|access|parse)",
    r"(?:(?!未发现|未检测到|未出现|没有|无任何|0 ?[个条])[\w ]){0,12}(?<!无)"
    r"(?:错误|失败|超时|出错|报错|异常)(?:[:：，,。！!(（\]】 ]|\Z)",
)
_ERROR_OPENING = re.compile(
    r"(?:observation:)?[\s\[【<(⚠️]{0,8}(?:tool[ _](?:use[ _]|call |execution )?)?"
    rf"(?:{'|'.join(_ERROR_OPENINGS)})",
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
    media: tuple[Block, ...] = ()
    """The images and documents that came with the result."""


@memoized
def tool_runs(analysis: Analysis, thread: Thread) -> list[ToolRun]:
    runs: list[ToolRun] = []
    # Ids can repeat, so a result answers the nearest earlier call.
    by_id: dict[str, Block] = {}
    answered: set[str] = set()
    for turn in thread.turns:
        asked = calls_in_reply(turn.previous)
        by_id.update((call.call_id, call) for call in asked)
        # A result that comes back, as in a history that is appended twice, is no new run.
        answered.difference_update(call.call_id for call in asked)
        unanswered: list[Block] = []
        for part in _new_parts(analysis, turn):
            block = part.block
            if block.kind is Kind.TOOL_CALL:
                by_id[block.call_id] = block
                unanswered.append(block)
            elif block.kind is Kind.TOOL_RESULT and block.call_id not in answered:
                call = by_id.get(block.call_id) if block.call_id else _take_call(block, unanswered, asked)
                tool = block.name or (call.name if call else "") or UNNAMED
                runs.append(ToolRun(turn, tool, call, part, error_in(block)))
                if len(block.call_id) >= _SHORTEST_UNIQUE_ID:
                    answered.add(block.call_id)
            elif block.kind is Kind.MEDIA and block.role is Role.TOOL and runs:
                runs[-1] = replace(runs[-1], media=(*runs[-1].media, block))
    return runs


@memoized
def distinct_results(analysis: Analysis) -> list[ToolRun]:
    """Return the first run in which each of the application's own tools gave each text."""
    runs = (run for thread in analysis.trace.threads() for run in tool_runs(analysis, thread))
    found: dict[tuple[str, str], ToolRun] = {}
    for run in sorted(runs, key=lambda run: run.turn.order):
        if not run.result.block.server_side:
            found.setdefault((run.tool, run.result.text), run)
    return list(found.values())


def calls_in_reply(turn: Turn | None) -> list[Block]:
    blocks = turn.call.reply.blocks if turn else None
    return [block for block in blocks or () if block.kind is Kind.TOOL_CALL]


def _new_parts(analysis: Analysis, turn: Turn) -> list[Part]:
    """A window that slides over identical runs shows no change; only the newest call's id tells."""
    added = analysis.step(turn).added
    newest = turn.snapshot.history.last.blocks[:1]
    if not turn.previous or not newest or not newest[0].call_id or any(p.block == newest[0] for p in added):
        return added
    before = islice(reversed(turn.previous.snapshot.history), _RECENT_MESSAGES)
    if any(block.call_id == newest[0].call_id for message in before for block in message.blocks):
        return added
    recent = turn.snapshot.history.since(max(len(turn.snapshot.history) - _RECENT_MESSAGES, 0))
    run = (block for message in recent for block in message.blocks if block.call_id == newest[0].call_id)
    return [*added, *(part for block in run for part in analysis.parts(block))]


def _take_call(result: Block, unanswered: list[Block], asked: list[Block]) -> Block | None:
    """Pair by name and order. If the history leaves calls out, the last reply may still show them."""
    for calls in (unanswered, asked):
        for position, call in enumerate(calls):
            if result.name in ("", call.name):
                return calls.pop(position)
    return None


def arguments_of(call: Block | None) -> Json:
    try:
        return as_dict(structure(call.text)) if call else {}
    except RecordError:
        return {}


def error_in(result: Block) -> str | None:
    """Return the error that a result reports. A good result that merely mentions one gives None."""
    text = result.text
    if result.failed or _ERROR_OPENING.match(unescape(text[:400])):
        return unescape(text)
    if text[:1] == "{" and len(text) <= _LONGEST_ERROR_OBJECT and _FAILURE_WORDS.search(text):
        with suppress(RecordError):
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
        or as_text(first(value, "exit_code", "exitCode", "returncode", "errcode")) not in ("", "0")
        or 400 <= (as_count(first(value, "status", "status_code", "code")) or 0) < 600
    )
    if not (stated or flagged) or first(value, "success", "ok") is True:
        return None
    detail = first(value, "message", "msg", "errmsg", "detail", "reason", "stderr")
    described = [as_text(item) for item in (error, detail) if item and item is not True]
    return ": ".join(described) or as_text(value)
