import pytest

from ctxdbg.ingest.dialects import read_reply, read_usage
from ctxdbg.model import Store

CHAT = {"prompt_tokens": 900, "completion_tokens": 30, "total_tokens": 930}
THOUGHTS = {"completion_tokens_details": {"reasoning_tokens": 20}}
CLAUDE = {
    "input_tokens": 7,
    "output_tokens": 30,
    "cache_read_input_tokens": 500,
    "cache_creation_input_tokens": 90,
}
CACHE = {"cached_tokens": 500, "cache_write_tokens": 90}
GEMINI = {"promptTokenCount": 900, "candidatesTokenCount": 30, "thoughtsTokenCount": 20}
BEDROCK = {"inputTokens": 7, "outputTokens": 30, "cacheReadInputTokens": 500, "cacheWriteInputTokens": 90}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("provider", "flavour", "usage"),
    [
        ("openai", "chat", CHAT | THOUGHTS | {"prompt_tokens_details": CACHE}),
        ("openai", "responses", {"input_tokens": 900, "output_tokens": 30, "input_tokens_details": CACHE}),
        ("x-ai", "chat", CHAT | THOUGHTS | {"total_tokens": 950}),
        ("anthropic", "default", CLAUDE | {"cache_creation": {"ephemeral_1h_input_tokens": 60}}),
        ("google", "default", GEMINI | {"cachedContentTokenCount": 500, "toolUsePromptTokenCount": 4_000}),
        ("aws", "default", BEDROCK | {"cacheDetails": [{"ttl": "1h", "inputTokens": 90}]}),
        ("deepseek", "chat", CHAT | {"prompt_tokens_details": {"cached_tokens": 500}}),
    ],
)
def test_the_billed_counts_are_those_of_genai_prices(provider, flavour, usage):
    from genai_prices import extract_usage

    body = {"usage": usage, "usageMetadata": usage}
    theirs, ours = extract_usage(body, provider_id=provider, api_flavor=flavour).usage, read_usage(usage)
    assert ours.input + sum(one.usage.input for one in ours.passes) == theirs.input_tokens
    assert (ours.output, ours.cache_read or 0) == (theirs.output_tokens, theirs.cache_read_tokens)
    assert (ours.cache_write or 0) == theirs.cache_write_tokens
    assert (ours.cache_write_1h or 0) == theirs.reported_value("cache_write_1h_tokens")


@pytest.mark.parametrize(
    ("more", "output"),
    [
        ({"total_tokens": 1_030}, 130),  # Gemini's compatible endpoint
        ({"total_tokens": None, "completion_tokens_details": {"reasoning_tokens": 100}}, 130),
        ({"total_tokens": 1_430, "cache_read_input_tokens": 500}, 30),
    ],
)
def test_reasoning_that_is_left_out_of_the_output(more, output):
    assert read_usage(CHAT | more).output == output


def test_iterations_are_used_when_the_top_level_count_is_zero():
    usage = read_usage(dict.fromkeys(CLAUDE, 0) | {"iterations": [CLAUDE | {"type": "message"}]})
    assert (usage.input, usage.output, usage.passes) == (597, 30, ())


def test_gemini_interactions():
    usage = read_usage({"total_input_tokens": 25, "total_output_tokens": 4, "total_thought_tokens": 20})
    assert (usage.input, usage.output, usage.cache_read) == (25, 24, None)


def test_output_is_partial_until_the_answer_has_stopped():
    bodies = ({"content": "hi", "usage": CLAUDE, "stop_reason": reason} for reason in (None, "end_turn"))
    assert [read_reply(body, Store()).usage.partial_output for body in bodies] == [True, False]
