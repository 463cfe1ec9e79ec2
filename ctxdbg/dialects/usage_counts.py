"""Token counts that a tracing tool keeps in fields of its own."""

from typing import Any

from ctxdbg.jsonish import Json, as_count


def chat_usage(prompt: Any, completion: Any, cache_read: Any = None, cache_write: Any = None) -> Json | None:
    """Return the counts as the usage of a chat completion, or None without an input count."""
    whole, read, written = map(as_count, (prompt, cache_read, cache_write))
    if whole is None:
        return None
    cached = (read or 0) + (written or 0)
    return {
        # Some tools copy Anthropic's figure, which leaves the cache out.
        "prompt_tokens": whole + cached if cached > whole else whole,
        "completion_tokens": completion,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
    }
