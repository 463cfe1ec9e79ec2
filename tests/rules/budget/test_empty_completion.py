import pytest

from tests.budget_builders import claude, prose
from tests.builders import assistant, findings, record, tool_call, tool_use, user, verdict

RULE = "empty-completion"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "<think>",
        "<think>\n\n</think>\n",
        "<think>用户想知道价格。</think>",
        {"role": "assistant", "content": None, "reasoning_content": "Let me see."},
    ],
)
def test_blank_replies(reply):
    assert [finding.severity for finding in findings(RULE, [record([user("hi")], reply)])] == ["error"]


@pytest.mark.parametrize(
    ("reply", "finish"),
    [
        ("<think>想一想</think>好的", "stop"),
        (tool_call("search") | {"content": "<think>look it up</think>"}, "stop"),
        ("<think>so far", "length"),
        ("<think>so far", None),
        ("", "content_filter"),
        ("", "tool_calls"),
    ],
)
def test_answers_calls_and_other_stops_pass(reply, finish):
    assert not findings(RULE, [record([user("hi")], reply, finish=finish)])


def test_it_says_how_full_the_window_was_and_what_filled_it():
    history = [user("find it"), *tool_use("search", {}, prose(3_000))]
    (finding,) = findings(RULE, [record(history, "<think>", usage=3_050)], effective_window=3_200)
    assert "95% of the effective window" in finding.message
    assert finding.evidence[0].startswith("the largest parts of the context: tool_results")
    assert "smaller context" in finding.fix


def test_without_a_window_it_compares_with_the_largest_answered_turn():
    first = record([user("a")], "b", model="qwen3", usage=9_000)
    second = record([user("a"), assistant("b"), user("c")], "<think>", model="qwen3", usage=12_000)
    (finding,) = findings(RULE, [first, second])
    assert finding.message.endswith("12,000 tokens; the largest request that got an answer had 9,000")


def test_a_small_context_is_not_blamed():
    assert "not full" in findings(RULE, [record([user("hi")], "")])[0].fix


def test_anthropic_thinking_alone_counts_unless_the_turn_is_paused():
    thinking = [{"type": "thinking", "thinking": "hm", "signature": "c2ln"}]
    assert findings(RULE, [claude([user("hi")], thinking)])
    assert not findings(RULE, [claude([user("hi")], thinking, stop="pause_turn")])


def test_requests_alone_are_not_a_pass():
    result = verdict(RULE, [record([user("hi")])])
    assert (result.ran, result.not_run[RULE].reason) == ([], "no replies recorded")


@pytest.mark.parametrize(("stream", "found", "not_run"), [(False, 1, False), (True, 0, True)])
def test_a_blank_without_a_stop_reason_is_a_finding_unless_a_stream_may_have_broken(stream, found, not_run):
    line = record([user("Hello")]) | {"response": {"content": ""}}
    line["request"]["stream"] = stream
    result = verdict("empty-completion", [line])
    assert (len(result.findings), bool(result.not_run)) == (found, not_run)
