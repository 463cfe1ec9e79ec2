"""Usage objects. The shape decides what a field means, never the model's name.

The extractors of genai-prices need the provider's name, take a second to load, and cannot tell a
missing count from zero. So they don't run here; the tests hold this module to them.
"""

from typing import Any

from ctxdbg.model import Pass, Usage, replace
from ctxdbg.support.text.json import Json, as_count, as_dict, as_text, dicts, dig, first

_ANTHROPIC = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_BEDROCK = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
_CACHE_READS = ("prompt_cache_hit_tokens", "cached_input_tokens", "cache_read_input_tokens", "cached_tokens")
_ANSWERING = ("message", "fallback_message")
# On the wire, in a Python dump, and in the Interactions API.
_GEMINI = (
    ("promptTokenCount", "prompt_token_count", "total_input_tokens"),
    ("candidatesTokenCount", "candidates_token_count", "total_output_tokens"),
    ("thoughtsTokenCount", "thoughts_token_count", "total_thought_tokens"),
    ("cachedContentTokenCount", "cached_content_token_count", "total_cached_tokens"),
    ("toolUsePromptTokenCount", "tool_use_prompt_token_count", "total_tool_use_tokens"),
)


def read_usage(raw: Any) -> Usage:
    usage = as_dict(raw)
    if usage.get("prompt_tokens") is not None:
        found = _inclusive(usage, "prompt_tokens", "completion_tokens")
    elif "input_tokens_details" in usage or "cached_input_tokens" in usage:
        found = _inclusive(usage, "input_tokens", "output_tokens")
    elif "input_tokens" in usage:
        found = _anthropic(usage)
    elif "inputTokens" in usage:
        found = _exclusive(usage, _BEDROCK)
    elif "prompt_eval_count" in usage:
        found = Usage(as_count(usage["prompt_eval_count"]), as_count(usage.get("eval_count")))
    else:
        found = _gemini(usage)
    # No request is empty: zero is what clients and gateways write when they have no figure.
    return found if found.input else Usage(output=found.output or None, passes=found.passes)


def _inclusive(usage: Json, input_key: str, output_key: str) -> Usage:
    inward, outward = as_dict(usage.get(f"{input_key}_details")), as_dict(usage.get(f"{output_key}_details"))
    if (read := as_count(inward.get("cached_tokens"))) is None:
        read = as_count(first(usage, *_CACHE_READS))
    if (write := as_count(inward.get("cache_write_tokens"))) is None:
        write = as_count(first(usage, "cache_creation_input_tokens", "cache_write_input_tokens"))
    whole, output = as_count(usage.get(input_key)), as_count(usage.get(output_key))
    if whole and output is not None:
        unnamed = (as_count(usage.get("total_tokens")) or 0) - whole - output
        thoughts = as_count(outward.get("reasoning_tokens")) or 0
        # xAI and Gemini's compatible endpoint leave reasoning out of the output, but not out of the total.
        if thoughts > output or thoughts == unnamed:
            output += thoughts
        elif unnamed > 0 and not thoughts and unnamed not in (read, (read or 0) + (write or 0)):
            output += unnamed
    sound = bool(inward.get("audio_tokens") or outward.get("audio_tokens"))
    return Usage(whole, output, read, write, _for_an_hour(usage), surcharged=sound)


def _exclusive(usage: Json, keys: tuple[str, ...], **terms: Any) -> Usage:
    fresh, output, read, write = (as_count(usage.get(key)) for key in keys)
    return Usage((fresh or 0) + (read or 0) + (write or 0), output, read, write, _for_an_hour(usage), **terms)


def _for_an_hour(usage: Json) -> int | None:
    if lifetimes := usage.get("cacheDetails"):
        return sum(
            as_count(one.get("inputTokens")) or 0 for one in dicts(lifetimes) if one.get("ttl") == "1h"
        )
    return as_count(dig(usage, "cache_creation", "ephemeral_1h_input_tokens"))


def _anthropic(usage: Json) -> Usage:
    terms: Json = {
        "tier": as_text(usage.get("service_tier")),
        "speed": as_text(usage.get("speed")),
        "surcharged": bool(dig(usage, "server_tool_use", "web_search_requests"))
        or usage.get("inference_geo") == "us",
    }
    if not (passes := dicts(usage.get("iterations"))):
        return _exclusive(usage, _ANTHROPIC, **terms)
    # The top level adds up the passes that answer, and leaves out the others. The last one is the context.
    answering = [one for one in passes if one.get("type") in _ANSWERING]
    last = answering[-1] if answering else usage
    output = as_count(usage.get("output_tokens")) or sum(
        as_count(one.get("output_tokens")) or 0 for one in answering
    )
    others = tuple(_pass(one) for one in passes if one is not last)
    return _exclusive(last | {"output_tokens": output}, _ANTHROPIC, passes=others, **terms)


def _pass(usage: Json) -> Pass:
    counts = _exclusive(usage, _ANTHROPIC)
    return Pass(
        replace(counts, output=0) if usage.get("type") in _ANSWERING else counts, as_text(usage.get("model"))
    )


def _gemini(usage: Json) -> Usage:
    prompt, answer, thoughts, cached, fetched = (as_count(first(usage, *names)) for names in _GEMINI)
    modalities = dicts(usage.get("promptTokensDetails")) + dicts(usage.get("candidatesTokensDetails"))
    return Usage(
        input=prompt,
        output=answer if thoughts is None else (answer or 0) + thoughts,
        cache_read=cached,
        passes=(Pass(Usage(fetched, 0)),) if fetched else (),
        tier=as_text(usage.get("serviceTier")).lower(),
        surcharged=any(one.get("modality") == "AUDIO" for one in modalities),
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
