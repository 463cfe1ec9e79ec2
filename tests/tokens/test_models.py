import pytest

from ctxdbg.tokens.models import window_of


@pytest.mark.parametrize(
    ("model", "window"),
    [
        ("OpenAI/GPT-4o-2024-08-06", 128_000),
        ("gpt-4", 8_192),
        ("gpt-4-1106-preview", 128_000),
        ("gpt-4.1-mini", 1_047_576),
        ("gpt-5-2025-08-07", 272_000),
        ("gpt-5.4-mini", 272_000),
        ("gpt-5.4", 922_000),
        ("gpt-6-sol", 922_000),
        ("gpt-6.2-sol", 922_000),
        ("claude-haiku-5-5", 1_000_000),
        ("gpt-5-chat-latest", 128_000),
        ("o3-mini", 200_000),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", 200_000),
        ("claude-3-5-haiku-latest", 200_000),
        ("claude-sonnet-4-5-20250929", 200_000),
        ("claude-sonnet-4-5-20250929[1m]", 1_000_000),
        ("anthropic/claude-opus-4.6", 1_000_000),
        ("models/gemini-2.5-flash", 1_048_576),
        ("Qwen/Qwen3-32B", None),
        ("", None),
    ],
)
def test_common_models(model, window):
    assert window_of(model, {}) == window


@pytest.mark.parametrize(
    ("model", "window"),
    [("kimi-k2-thinking", 262_144), ("us.amazon.nova-pro-v1:0", 300_000), ("our-own-model", None)],
)
def test_other_models_are_looked_up_in_genai_prices(model, window):
    assert window_of(model, {}) == window


def test_configured_names_come_before_globs_and_globs_before_the_table():
    configured = {"gpt-*": 1, "gpt-4o": 2, "claude-opus-4-5[1m]": 3}
    models = ("GPT-5", "gpt-4o", "GPT-4o", "Claude-Opus-4-5[1m]", "o3")
    assert [window_of(model, configured) for model in models] == [1, 2, 2, 3, 200_000]
