import pytest

from ctxdbg.analysis.cost.cache import cache_use
from tests.budget_builders import chat, claude, marked, prose, with_settings
from tests.builders import analyse, assistant, record, system, turns_of, user

PROMPT = prose(2_000)


def uses(lines, **options):
    analysis = analyse(lines)
    return [cache_use(analysis, turn, **options) for turn in turns_of(analysis)]


def claude_turns(mark=marked, seconds=10, **options):
    history = [user(mark("one")), user("one"), assistant("ok"), user(mark(prose(300, 1)))]
    return [
        claude(messages, "ok", system=PROMPT, timestamp=1_790_000_000 + at, **options)
        for messages, at in ((history[:1], 0), (history[1:], seconds))
    ]


def test_a_growing_conversation_can_reuse_all_of_the_turn_before():
    first, second = uses(chat([PROMPT] * 2))
    assert (first.cacheable, second.cacheable, second.cached, second.broken) == (0, first.total, None, None)
    assert second.expected_read == 1_920  # 15 steps of 128
    assert second.static == pytest.approx(2_000, abs=10)


def test_nothing_under_the_minimum_is_cacheable():
    assert uses(chat([prose(900)] * 2))[1].cacheable == 0
    assert uses(claude_turns(model="claude-haiku-4-5"))[1].cacheable == 0


def test_a_new_session_reuses_the_prompt_of_an_earlier_one():
    lines = [record([system(PROMPT), user(text)], session=text) for text in ("hello", "你好")]
    assert uses(lines)[1].cacheable == pytest.approx(2_000, abs=10)


def test_the_prefix_ends_at_the_first_differing_character():
    second = uses(chat([f"{prose(1_500)} at 10:0{n} {prose(500, 1)}" for n in range(2)]))[1]
    assert second.cacheable == pytest.approx(1_500, rel=0.03)
    assert (second.broken.cause, second.broken.lost) == ("system-edited", pytest.approx(510, rel=0.1))


def test_anthropic_reads_what_a_mark_wrote_and_writes_the_rest():
    first, second = uses(claude_turns())
    assert (first.expected_read, first.expected_write) == (0, first.total)
    assert (second.expected_read, second.expected_write) == (first.total, second.total - first.total)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mark": str}, "no-cache-mark"),
        ({"seconds": 301}, "expired"),
        ({"seconds": 301, "mark": lambda text: marked(text, "1h")}, None),
        ({"usage": {"input_tokens": 2_400, "cache_read_input_tokens": 0}}, "unexplained"),
        ({"seconds": 900, "usage": {"input_tokens": 300, "cache_read_input_tokens": 2_100}}, None),
    ],
)
def test_misses_of_an_unchanged_prefix(options, cause):
    broken = uses(claude_turns(**options))[1].broken
    assert (broken and broken.cause) == cause


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "gpt-4.1"}, "model-changed"),
        ({"prompt_cache_key": "b"}, "settings-changed"),
        ({"temperature": 1}, None),
    ],
)
def test_changes_beside_the_text(settings, cause):
    first, second = chat([PROMPT] * 2)
    broken = uses([first, with_settings(second, **settings)])[1].broken
    assert (broken and broken.cause) == cause


def test_a_failed_call_stores_nothing():
    (line,) = chat([PROMPT])
    assert uses([record(line["request"]["messages"], error="overloaded"), line])[1].cacheable == 0


def test_the_modelled_view_ignores_reported_usage():
    usage = {"prompt_tokens": 3_000, "prompt_tokens_details": {"cached_tokens": 2_816}}
    reported, plain = uses(chat([PROMPT] * 2, usage=usage), modelled=True), uses(chat([PROMPT] * 2))
    assert reported == plain


def test_the_prefix_agrees_with_what_anthropic_reported(shared):
    found = uses(shared / "traces/claude-code/long-v1.jsonl")[1:]
    close = [use for use in found if abs(use.cacheable - use.cached) <= 0.02 * use.total]
    assert len(close) >= 0.95 * len(found)
