"""Builds messages and replies from the fields that a program's own log gives them."""

import re
from collections.abc import Iterable
from typing import Any

from ctxdbg.ingest.dialects import read_error
from ctxdbg.ingest.dialects.blocks import result_blocks
from ctxdbg.ingest.dialects.content import read_content, read_result_content
from ctxdbg.ingest.dialects.replies import read_stop
from ctxdbg.model import Block, Message, Reply, Role, Usage
from ctxdbg.support.text.json import as_count, as_text
from ctxdbg.support.text.regex import lazy_regex

_NO_USAGE = Usage()
_REFUSAL = lazy_regex(r"\b(?:400|413)\b|context|tokens|too long", re.IGNORECASE)
_TOOL_STOPS = ("tool-calls", "toolUse", "tool_call")


def said(role: Role, content: Any) -> Message:
    return Message(role, tuple(read_content(content, role)))


def answered(blocks: Iterable[Block]) -> Message:
    return Message(Role.ASSISTANT, tuple(blocks))


def returned(content: Any, call_id: Any, name: Any = "", *, failed: bool = False) -> Message:
    return Message(
        Role.TOOL, tuple(result_blocks(read_result_content(content), call_id, name, failed=failed))
    )


def cut_middle(text: str, kept: int, marker: str) -> str:
    """Shorten a text to its two ends, as agents do with a long output that they log whole."""
    return text if len(text) <= kept else text[: kept // 2] + marker + text[len(text) - kept // 2 :]


def usage_of(whole: Any, output: Any, read: Any = None, write: Any = None) -> Usage:
    """For a log whose input count includes the cache. Zero is what it writes when it has no figure."""
    if not as_count(whole):
        return Usage(output=as_count(output) or None)
    return Usage(*map(as_count, (whole, output, read, write)))  # type: ignore[arg-type]


def usage_beside_cache(fresh: Any, output: Any, read: Any, write: Any) -> Usage:
    return usage_of(total(fresh, read, write), output, read, write)


def total(*counts: Any) -> int:
    return sum(as_count(count) or 0 for count in counts)


def was_refused(reply: Reply) -> bool:
    """Say whether the provider turned a request down. That was a call, unlike a dropped connection."""
    return bool(reply.error and _REFUSAL.search(reply.error.message))


def reply_of(
    model: Any, usage: Usage = _NO_USAGE, stop: Any = None, *, identity: Any = None, error: Any = None
) -> Reply:
    reason = as_text(stop)
    return Reply(
        usage=usage,
        stop=read_stop("tool_calls" if reason in _TOOL_STOPS else reason.replace("unknown", "")),
        stop_reason=reason,
        error=read_error(error),
        id=as_text(identity),
        model=as_text(model),
    )
