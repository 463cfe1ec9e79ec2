"""Usage objects. The shape decides what a field means, never the model's name."""

from typing import Any

from ctxdbg.model import Usage
from ctxdbg.text.json import Json, as_count, as_dict, dicts, dig, first


def read_usage(raw: Any) -> Usage:
    usage = as_dict(raw)
    if usage.get("prompt_tokens") is not None:
        found = _inclusive(usage, "prompt_tokens", "completion_tokens")
    elif "input_tokens_details" in usage or "cached_input_tokens" in usage:
        found = _inclusive(usage, "input_tokens", "output_tokens")
    elif "input_tokens" in usage:
        found = _anthropic(usage)
    elif "inputTokens" in usage:
        found = _exclusive(
            usage, "inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"
        )
    elif "prompt_eval_count" in usage:
        found = Usage(as_count(usage["prompt_eval_count"]), as_count(usage.get("eval_count")))
    else:
        found = _gemini(usage)
    # No request is empty: zero is what clients and gateways write when they have no figure.
    return found if found.input else Usage(output=found.output or None)


def _inclusive(usage: Json, input_key: str, output_key: str) -> Usage:
    read = dig(usage, f"{input_key}_details", "cached_tokens")
    if read is None:
        read = first(usage, "prompt_cache_hit_tokens", "cached_input_tokens", "cache_read_input_tokens")
    write = dig(usage, f"{input_key}_details", "cache_write_tokens")
    if write is None:
        write = usage.get("cache_creation_input_tokens")
    whole, output = as_count(usage.get(input_key)), as_count(usage.get(output_key))
    return Usage(whole, output, as_count(read), as_count(write), _for_an_hour(usage))


def _exclusive(usage: Json, *keys: str) -> Usage:
    fresh, output, read, write = (as_count(usage.get(key)) for key in keys)
    return Usage((fresh or 0) + (read or 0) + (write or 0), output, read, write, _for_an_hour(usage))


def _for_an_hour(usage: Json) -> int | None:
    return as_count(dig(usage, "cache_creation", "ephemeral_1h_input_tokens"))


def _anthropic(usage: Json) -> Usage:
    # With server-side tool loops the top level adds up several calls; the last one is the context.
    passes = [entry for entry in dicts(usage.get("iterations")) if entry.get("type") == "message"]
    if len(passes) > 1:
        usage = {**passes[-1], "output_tokens": usage.get("output_tokens")}
    keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return _exclusive(usage, *keys)


def _gemini(usage: Json) -> Usage:
    answer = as_count(first(usage, "candidatesTokenCount", "candidates_token_count"))
    thoughts = as_count(first(usage, "thoughtsTokenCount", "thoughts_token_count"))
    return Usage(
        input=as_count(first(usage, "promptTokenCount", "prompt_token_count")),
        output=answer if thoughts is None else (answer or 0) + thoughts,
        cache_read=as_count(first(usage, "cachedContentTokenCount", "cached_content_token_count")),
    )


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
