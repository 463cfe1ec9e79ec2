import subprocess
import sys

import pytest

from ctxdbg.cost.prices import break_cost, modelled_cost, turn_cost
from ctxdbg.model import Cost
from tests.budget_builders import chat, claude, marked, prose
from tests.builders import analyse, record, turns_of, user, write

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


def test_plain_inspect_does_not_load_the_catalogue():
    script = (
        "import atexit, sys; from ctxdbg.cli import main;"
        "atexit.register(lambda: print('genai_prices' in sys.modules)); main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "inspect", write(chat([prose(2_000)] * 2))]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("False\n")
