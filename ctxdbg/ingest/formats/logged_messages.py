"""Builds messages, replies and usage from the fields in an agent's log."""

import re
from collections.abc import Iterable
from typing import Any

from ctxdbg.ingest.dialects import read_error
from ctxdbg.ingest.dialects.blocks import result_blocks
from ctxdbg.ingest.dialects.content import read_content, read_result_content
from ctxdbg.ingest.dialects.replies import read_stop
from ctxdbg.ingest.dialects.usage import sum_counts
from ctxdbg.ingest.formats.injected import as_injected
from ctxdbg.model import Block, Message, Reply, Role, Usage
from ctxdbg.support.text.json import as_count, as_text
from ctxdbg.support.text.regex import lazy_regex

_NO_USAGE = Usage()
_REFUSAL = lazy_regex(r"\b(?:400|413)\b|context|tokens|too long", re.IGNORECASE)


def make_message(role: Role, content: Any) -> Message:
    return Message(role, tuple(read_content(content, role)))


def make_injected(content: Any) -> Message:
    """Make a user message that the harness wrote."""
    return as_injected(make_message(Role.USER, content))


def make_answer(blocks: Iterable[Block]) -> Message:
    return Message(Role.ASSISTANT, tuple(blocks))


def make_result(content: Any, call_id: Any, name: Any = "", *, failed: bool = False) -> Message:
    blocks = result_blocks(read_result_content(content), call_id, name, failed=failed)
    return Message(Role.TOOL, tuple(blocks))


def cut_middle(text: str, kept: int, marker: str) -> str:
    """Keep only the start and end of a long text. Agents do this to an output before they send it."""
    return text if len(text) <= kept else text[: kept // 2] + marker + text[len(text) - kept // 2 :]


def usage_of(input_tokens: Any, output: Any, read: Any = None, write: Any = None) -> Usage:
    """Build usage from an input count that includes the cache. An input of zero means "not reported"."""
    if not as_count(input_tokens):
        return Usage(output=as_count(output) or None)
    return Usage(*map(as_count, (input_tokens, output, read, write)))  # type: ignore[arg-type]


def usage_plus_cache(uncached: Any, output: Any, read: Any, write: Any) -> Usage:
    """Build usage from an input count that does not include the cache."""
    return usage_of(sum_counts(uncached, read, write), output, read, write)


def was_refused(reply: Reply) -> bool:
    """True if the provider rejected the request. That counts as a call, but a lost connection does not."""
    return bool(reply.error and _REFUSAL.search(reply.error.message))


def reply_of(
    model: Any, usage: Usage = _NO_USAGE, stop: Any = None, *, response_id: Any = None, error: Any = None
) -> Reply:
    reason = as_text(stop)
    return Reply(
        usage=usage,
        stop=read_stop(reason.replace("unknown", "")),
        stop_reason=reason,
        error=read_error(error),
        id=as_text(response_id),
        model=as_text(model),
    )
