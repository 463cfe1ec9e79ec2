"""Reads token usage. The shape of the object decides what a field means; the model's name never does.

We don't use the extractors of genai-prices: they need the provider's name, take a second to load, and treat a
missing count as zero. The tests check that this module agrees with them.
"""

from typing import Any

from ctxdbg.model import Pass, Usage, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig, first

_ANTHROPIC = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_BEDROCK = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
_CACHE_READS = ("prompt_cache_hit_tokens", "cached_input_tokens", "cache_read_input_tokens", "cached_tokens")
_ANSWER_TYPES = ("message", "fallback_message")
# Each count has three names: over HTTP, in a Python dump, and in the Interactions API.
_GEMINI = (
    ("promptTokenCount", "prompt_token_count", "total_input_tokens"),
    ("candidatesTokenCount", "candidates_token_count", "total_output_tokens"),
    ("thoughtsTokenCount", "thoughts_token_count", "total_thought_tokens"),
    ("cachedContentTokenCount", "cached_content_token_count", "total_cached_tokens"),
    ("toolUsePromptTokenCount", "tool_use_prompt_token_count", "total_tool_use_tokens"),
)
_GEMINI_KEYS = frozenset(name for names in _GEMINI for name in names)
_NO_USAGE = Usage()


def sum_counts(*counts: Any) -> int:
    return sum(as_count(count) or 0 for count in counts)


def read_usage(raw: Any) -> Usage:
    usage = as_dict(raw)
    if usage.get("prompt_tokens") is not None:
        counts = _read_including_cache(usage, "prompt_tokens", "completion_tokens")
    elif "input_tokens_details" in usage or "cached_input_tokens" in usage:
        counts = _read_including_cache(usage, "input_tokens", "output_tokens")
    elif "input_tokens" in usage:
        counts = _anthropic(usage)
    elif "inputTokens" in usage:
        counts = _read_excluding_cache(usage, _BEDROCK)
    elif "prompt_eval_count" in usage:
        counts = Usage(as_count(usage["prompt_eval_count"]), as_count(usage.get("eval_count")))
    elif _GEMINI_KEYS.isdisjoint(usage):
        return _NO_USAGE
    else:
        counts = _gemini(usage)
    # No request is empty. Clients and gateways write zero when they don't know the count.
    return counts if counts.input else Usage(output=counts.output or None, passes=counts.passes)


def _read_including_cache(usage: Json, input_key: str, output_key: str) -> Usage:
    input_details = as_dict(usage.get(f"{input_key}_details"))
    output_details = as_dict(usage.get(f"{output_key}_details"))
    if (read := as_count(input_details.get("cached_tokens"))) is None:
        read = as_count(first(usage, *_CACHE_READS))
    if (write := as_count(input_details.get("cache_write_tokens"))) is None:
        write = as_count(first(usage, "cache_creation_input_tokens", "cache_write_input_tokens"))
    input_tokens, output = as_count(usage.get(input_key)), as_count(usage.get(output_key))
    if input_tokens and output is not None:
        remainder = (as_count(usage.get("total_tokens")) or 0) - input_tokens - output
        reasoning = as_count(output_details.get("reasoning_tokens")) or 0
        # xAI and Gemini's OpenAI endpoint count reasoning in the total, but not in the output.
        if reasoning > output or reasoning == remainder:
            output += reasoning
        elif remainder > 0 and not reasoning and remainder not in (read, (read or 0) + (write or 0)):
            output += remainder
    has_audio = bool(input_details.get("audio_tokens") or output_details.get("audio_tokens"))
    return Usage(input_tokens, output, read, write, _one_hour_writes(usage), surcharged=has_audio)


def _read_excluding_cache(usage: Json, keys: tuple[str, ...], **billing: Any) -> Usage:
    uncached, output, read, write = (as_count(usage.get(key)) for key in keys)
    return Usage(sum_counts(uncached, read, write), output, read, write, _one_hour_writes(usage), **billing)


def _one_hour_writes(usage: Json) -> int | None:
    if lifetimes := usage.get("cacheDetails"):
        return sum_counts(
            *(entry.get("inputTokens") for entry in dicts(lifetimes) if entry.get("ttl") == "1h")
        )
    return as_count(dig(usage, "cache_creation", "ephemeral_1h_input_tokens"))


def _anthropic(usage: Json) -> Usage:
    billing: Json = {
        "tier": as_text(usage.get("service_tier")),
        "speed": as_text(usage.get("speed")),
        "surcharged": bool(dig(usage, "server_tool_use", "web_search_requests"))
        or usage.get("inference_geo") == "us",
    }
    if not (passes := dicts(usage.get("iterations"))):
        return _read_excluding_cache(usage, _ANTHROPIC, **billing)
    # One request can run the model several times. The last run that answers gives the context size.
    answers = [step for step in passes if step.get("type") in _ANSWER_TYPES]
    last = answers[-1] if answers else usage
    output = as_count(usage.get("output_tokens")) or sum_counts(
        *(step.get("output_tokens") for step in answers)
    )
    others = tuple(_pass(step) for step in passes if step is not last)
    return _read_excluding_cache(last | {"output_tokens": output}, _ANTHROPIC, passes=others, **billing)


def _pass(usage: Json) -> Pass:
    counts = _read_excluding_cache(usage, _ANTHROPIC)
    billed = replace(counts, output=0) if usage.get("type") in _ANSWER_TYPES else counts
    return Pass(billed, as_text(usage.get("model")))


def _gemini(usage: Json) -> Usage:
    prompt, answer, thoughts, cached, fetched = (as_count(first(usage, *names)) for names in _GEMINI)
    modalities = dicts(usage.get("promptTokensDetails")) + dicts(usage.get("candidatesTokensDetails"))
    return Usage(
        input=prompt,
        output=answer if thoughts is None else (answer or 0) + thoughts,
        cache_read=cached,
        passes=(Pass(Usage(fetched, 0)),) if fetched else (),
        tier=as_text(usage.get("serviceTier")).lower(),
        surcharged=any(entry.get("modality") == "AUDIO" for entry in modalities),
    )


def chat_usage(prompt: Any, completion: Any, cache_read: Any = None, cache_write: Any = None) -> Json | None:
    """Return the counts as a Chat Completions usage object, or None if there is no input count."""
    input_tokens, read, written = map(as_count, (prompt, cache_read, cache_write))
    if input_tokens is None:
        return None
    cached = (read or 0) + (written or 0)
    return {
        # Some tools copy Anthropic's count, which does not include the cached tokens.
        "prompt_tokens": input_tokens + cached if cached > input_tokens else input_tokens,
        "completion_tokens": completion,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
    }
