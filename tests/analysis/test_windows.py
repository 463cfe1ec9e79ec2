import pytest

from ctxdbg.model import Window
from tests.budget_builders import with_settings
from tests.builders import analyse, record, turns_of, user
from tests.session_builders import CodingSession


def window(model, request=None, config=None, **envelope):
    analysis = analyse(
        [with_settings(record([user("hi")], model=model, **envelope), **request or {})], **config or {}
    )
    return analysis.window(turns_of(analysis)[0])


@pytest.mark.parametrize(
    ("model", "limit", "config", "usable"),
    [
        ("gpt-4o", None, {}, 128_000),
        ("gpt-4o", 16_000, {}, 112_000),
        ("gpt-4o", 16_000, {"output_reserve": 0}, 128_000),
        ("gpt-4o", 128_000, {}, 128_000),
        ("gpt-5", 128_000, {}, 272_000),
        ("gpt-5.4", 64_000, {}, 922_000),
        ("gpt-5", 128_000, {"output_reserve": 2_000}, 270_000),
        ("gpt-5", 128_000, {"window": 400_000}, 272_000),
        ("gpt-5", 128_000, {"windows": {"gpt-5": 400_000}}, 272_000),
        ("gpt-5-chat-latest", 16_000, {}, 112_000),
        ("gemini-2.5-flash", 65_536, {}, 1_048_576),
    ],
)
def test_the_reserve(model, limit, config, usable):
    assert window(model, {"max_tokens": limit}, config).usable == usable


def test_the_effective_window_lies_within_the_window_or_stands_in_for_it():
    assert window("gpt-4o", config={"effective_window": 100_000}) == Window(128_000, 100_000, 0)
    assert window("gpt-4", config={"effective_window": 100_000}).effective == 8_192
    assert window("qwen3", {"max_tokens": 8_000}, {"effective_window": 100_000}).usable == 100_000


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 32768 tokens. However, you requested 40000 tokens.",
        "prompt is too long: 40000 tokens > 32768 maximum",
        "The input token count (40000) exceeds the maximum number of tokens allowed (32768).",
        "Range of input length should be [1, 32768]",
    ],
)
def test_an_overflow_error_teaches_the_window(message):
    assert window("qwen3", error=message).size == 32_768


def test_ollama_names_its_own_and_the_configuration_wins():
    assert window("qwen3") is None
    assert window("qwen3", {"options": {"num_ctx": 4_096}}).size == 4_096
    assert window("qwen3", {"options": {"num_ctx": 4_096}}, {"window": 9_000}).size == 9_000


def test_a_model_that_answered_more_than_its_listed_window_has_an_unknown_one():
    assert window("claude-sonnet-4-5", usage=300_000) is None


def test_the_working_window_is_where_the_client_compacts_unless_it_later_goes_far_past_that():
    def first_window(session, **settings):
        analysis = analyse(session.records, **settings)
        return analysis.window(turns_of(analysis)[0])

    session = CodingSession(167_000).work(1).compact().work(1)
    assert first_window(session) == Window(167_080, 167_080, 0, compacts=True)
    assert first_window(session, windows={"claude-*": 500_000}).size == 500_000
    assert first_window(session.grow(300_000).work(1)).size == 1_000_000
