import json

import pytest

from ctxdbg.analysis.cost.cache_terms import cache_terms
from ctxdbg.analysis.cost.prices import modelled_cost, turn_cost
from ctxdbg.analysis.cost.weights import break_cost
from ctxdbg.ingest.formats.export import trace_lines
from ctxdbg.model import Cost
from tests.budget_builders import chat, claude, marked, prose
from tests.builders import analyse, record, turns_of, user

PRICES = {"gpt-*": {"input": 10, "output": 30, "cache_read": 1}}


def costs(lines, of=turn_cost, **settings):
    analysis = analyse(lines, **settings)
    return [of(analysis, turn) for turn in turns_of(analysis)]


def test_reported_usage_at_the_configured_price():
    usage = {
        "prompt_tokens": 3_000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 2_000},
    }
    assert costs([record([user("hi")], "ok", usage=usage)], prices=PRICES) == [Cost(0.015, estimated=False)]


@pytest.mark.parametrize(("ttl", "write_price"), [(None, 3.75), ("1h", 6)])
def test_anthropics_published_prices(ttl, write_price):
    usage = {"input_tokens": 1_000, "cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 2_000}
    (cost,) = costs([claude([user(marked("hi", ttl))], "ok", usage=usage | {"output_tokens": 100})])
    assert cost.dollars == pytest.approx((1_000 * 3 + 10_000 * 0.3 + 2_000 * write_price + 100 * 15) / 1e6)


def test_a_long_context_is_paid_at_its_tier():
    (cost,) = costs([claude([user("hi")], "ok", usage={"input_tokens": 300_000, "output_tokens": 0})])
    assert cost.dollars == pytest.approx(1.8)


@pytest.mark.parametrize(
    "model", ["openai/gpt-4o", "GPT-4o-2024-08-06", "us.anthropic.claude-sonnet-4-20250514-v1:0"]
)
def test_spellings_of_known_models(model):
    assert costs([record([user("hi")], model=model)])[0].dollars > 0


@pytest.mark.parametrize("model", ["our-own-model", "Qwen/Qwen3-32B", ""])
def test_an_unknown_model_has_no_price(model):
    assert costs([record([user("hi")], model=model)]) == [None]


def test_without_usage_the_cache_is_modelled():
    first, second = costs(chat([prose(2_000)] * 2), prices=PRICES)
    assert first.estimated
    assert first.dollars == pytest.approx(2_000 * 10 / 1e6, rel=0.03)
    assert second.dollars == pytest.approx((1_920 * 1 + 120 * 10 + 8 * 30) / 1e6, rel=0.1)


def test_the_modelled_cost_is_the_same_with_and_without_usage():
    prompts = [prose(2_000)] * 2
    assert costs(chat(prompts, usage=9_000), modelled_cost, prices=PRICES) == costs(
        chat(prompts), prices=PRICES
    )


def test_a_break_costs_the_difference_to_a_hit():
    first, second = costs(chat([f"10:0{n} {prose(2_000)}" for n in range(2)]), break_cost, prices=PRICES)
    assert first is None
    assert second.dollars == pytest.approx(2_000 * (10 - 1) / 1e6, rel=0.02)


def test_a_write_of_unknown_lifetime_is_an_estimate():
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 2_000, "output_tokens": 9}
    line = claude([user("hi")], "ok", usage=usage)
    assert [costs([line | {"rebuilt": rebuilt}])[0].estimated for rebuilt in (False, True)] == [False, True]


def test_a_write_that_is_kept_for_an_hour_costs_twice_the_input_price():
    lifetimes = {"ephemeral_1h_input_tokens": 100_000}
    usage = {"input_tokens": 0, "cache_creation_input_tokens": 100_000, "cache_creation": lifetimes}
    line = claude([user("hi")], "ok", usage=usage | {"output_tokens": 9}) | {"rebuilt": True}
    line["request"]["model"] = "claude-opus-4-5"  # $5 a million tokens in, and $25 out
    (cost,) = costs([line])
    assert (cost.dollars, cost.estimated) == (pytest.approx(1 + 9 * 25e-6), False)


def test_a_refused_call_is_free():
    assert costs([record([user("hi")], error="overloaded")], prices=PRICES)[0].dollars == 0


def bill(model, usage, url="", **request):
    """The cost of one call, which its export must have too."""
    response = {"content": "ok", "stop_reason": "end_turn", "usage": usage}
    line = {
        "url": url,
        "request": {"model": model, "messages": [user("hi")], **request},
        "response": response,
    }
    analysis = analyse([line | {"timestamp": "2026-12-20T10:00:00Z"}])
    (turn,) = turns_of(analysis)
    cost = turn_cost(analysis, turn)
    assert costs(map(json.loads, trace_lines([turn.call]))) == [cost]
    return round(cost.dollars, 6), cost.estimated


def counts(fresh, output=0, **more):
    return {"input_tokens": fresh, "output_tokens": output, **more}


SONNET = "claude-sonnet-4-6"  # $3 a million tokens in, and $15 out


@pytest.mark.parametrize(
    ("passes", "dollars"),
    [
        ([counts(20_000, 10, type="message"), counts(40_000, 90, type="message")], 0.1815),
        ([counts(4_000, 200, type="compaction"), counts(60, 100, type="message")], 0.01668),
        (
            [
                counts(1_000, 100, type="message"),
                counts(2_000, 400, type="advisor_message", model="claude-opus-4-7"),
            ],
            0.0245,
        ),
    ],
)
def test_every_pass_is_billed_at_its_models_price(passes, dollars):
    assert bill(SONNET, counts(1, 100, iterations=passes)) == (dollars, False)


def test_what_a_gemini_tool_fetched_is_billed():
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 400, "toolUsePromptTokenCount": 99_990}
    assert bill("gemini-2.5-flash", usage) == (0.031, False)


@pytest.mark.parametrize(
    ("served", "asked", "expected"),
    [
        ({}, {"speed": "fast"}, (1.05, False)),
        ({"speed": "standard"}, {"speed": "fast"}, (0.525, False)),
        ({"service_tier": "batch"}, {}, (0.2625, False)),
        ({"service_tier": "unlisted"}, {}, (0.525, True)),
        ({"server_tool_use": {"web_search_requests": 2}}, {}, (0.525, True)),
    ],
)
def test_tier_and_speed(served, asked, expected):
    assert bill("claude-opus-5", counts(100_000, 1_000, **served), **asked) == expected


@pytest.mark.parametrize(
    ("model", "dollars"),
    [("us.anthropic.claude-sonnet-4-6", 0.003383), ("global.anthropic.claude-opus-4-7", 0.005125)],
)
def test_claude_on_bedrock(model, dollars):
    assert bill(model, {"inputTokens": 1_000, "outputTokens": 5})[0] == pytest.approx(dollars, abs=2e-6)


def test_the_host_sets_the_price():
    groq = "https://api.groq.com/openai/v1/chat/completions"
    assert (
        bill("llama-3.3-70b-versatile", {"prompt_tokens": 100_000, "completion_tokens": 1}, groq)[0]
        == 0.059001
    )


def test_a_partial_output_count_gives_way_to_ours():
    response = {"content": prose(1_000), "stop_reason": None, "usage": counts(10, 1)}
    (cost,) = costs([{"request": {"model": SONNET, "messages": [user("hi")]}, "response": response}])
    assert cost.estimated
    assert cost.dollars > 1_000 * 15 / 1e6


@pytest.mark.parametrize(
    ("model", "minimum"),
    [
        ("gemini-3.5-flash", 4_096),
        ("gemini-2.5-pro", 2_048),
        ("claude-haiku-5-5", 512),
        ("claude-sonnet-5", 1_024),
    ],
)
def test_the_shortest_prefix_that_is_cached(model, minimum):
    assert cache_terms(turns_of(analyse([record([user("hi")], model=model)]))[0]).minimum == minimum
