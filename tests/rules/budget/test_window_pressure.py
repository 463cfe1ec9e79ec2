import pytest

from tests.budget_builders import claude, prose, with_settings
from tests.builders import conversation, findings, record, small_talk, system, user, verdict
from tests.session_builders import CodingSession

RULE = "window-pressure"


def growing(*sizes, **options):
    talk = small_talk(len(sizes))
    return [record(talk[: 2 * n + 1], talk[2 * n + 1], usage=size, **options) for n, size in enumerate(sizes)]


@pytest.mark.parametrize(
    ("tokens", "severity"),
    [(6_999, None), (7_000, "note"), (8_000, "warning"), (9_000, "warning"), (9_001, "error")],
)
def test_levels(tokens, severity):
    found = findings(RULE, growing(tokens), window=10_000)
    assert [finding.severity for finding in found] == ([severity] if severity else [])


def test_one_finding_at_the_first_turn_of_the_worst_level_over_all_sessions():
    (finding,) = findings(RULE, growing(7_100, 9_200, 9_500) + growing(8_500, session="s2"), window=10_000)
    assert (finding.severity, finding.turn.number) == ("error", 2)
    assert finding.evidence[-1] == "this happens on 4 turns in 2 sessions"


def test_shares_are_of_the_effective_window():
    assert not findings(RULE, growing(85_000))
    (finding,) = findings(RULE, growing(85_000), effective_window=100_000)
    assert "85% of the effective window of 100,000" in finding.message


def test_an_output_limit_that_no_longer_fits_is_an_error_with_its_own_fix():
    (finding,) = findings(RULE, [with_settings(growing(5_000)[0], max_tokens=6_000)], window=10_000)
    assert finding.severity == "error"
    assert "Lower the output limit" in finding.fix


def test_gpt_5_has_its_output_room_beside_the_input_limit():
    assert not findings(RULE, [with_settings(growing(180_000, model="gpt-5")[0], max_tokens=128_000)])


def test_chinese_is_counted_by_tokens_not_characters():
    assert findings(RULE, [record([user(prose(1_000, chinese=True))])], window=1_000)[0].severity == "error"


def test_an_overflow_needs_no_known_window():
    error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}
    (finding,) = findings(RULE, [record([user("hi")], model="qwen3", error=error)])
    assert finding.severity == "error"
    assert "refused" in finding.message


def test_an_anthropic_overflow_is_quoted_and_other_errors_are_not_overflows():
    line = claude([user("hi")])
    (finding,) = findings(RULE, [line | {"error": "prompt is too long: 210000 tokens > 200000 maximum"}])
    assert "“prompt is too long" in finding.evidence[1]
    assert not findings(RULE, [line | {"error": "rate limit: 30000 tokens per minute"}])


def test_an_unknown_window_is_not_a_pass():
    result = verdict(RULE, growing(50_000, model="qwen3"))
    assert (result.ran, result.not_run[RULE].reason) == ([], "window unknown; set --window")


def test_a_client_that_compacts_by_itself_gets_one_note():
    (finding,) = findings(RULE, CodingSession(166_000).work(3).compact().work(2).records)
    assert (finding.severity, finding.turn.number) == ("note", 3)
    assert "had to compact the context at 166,160 tokens" in finding.message
    assert not findings(RULE, CodingSession(166_000).work(3).compact("manual").work(2).records)


def test_a_window_that_the_user_sets_for_a_coding_agent_is_obeyed():
    records = CodingSession(190_000, model="claude-opus-4-5").work(2).records
    (finding,) = findings(RULE, records)
    assert finding.severity == "note"
    assert findings(RULE, records, window=200_000)[0].severity == "error"


@pytest.mark.parametrize(("tokens", "expected"), [(245_000, ["error"]), (240_000, ["note"]), (99_000, [])])
def test_codex_states_its_window_and_should_have_compacted_before_the_end_of_it(tokens, expected):
    usage = {"input_tokens": tokens}
    info = {"last_token_usage": usage, "total_token_usage": usage, "model_context_window": 258_400}
    items = [
        ("session_meta", {"id": "t1"}),
        ("turn_context", {"model": "gpt-5.6"}),
        ("response_item", {"type": "message", "role": "user", "content": "Go on."}),
        ("response_item", {"type": "message", "role": "assistant", "content": "Done."}),
        ("event_msg", {"type": "token_count", "info": info}),
    ]
    found = findings(RULE, [{"timestamp": 1, "type": kind, "payload": payload} for kind, payload in items])
    assert [one.severity for one in found] == list(expected)


@pytest.mark.parametrize(
    ("error", "fires"),
    [
        ("Current length is 5100 while limit is 4096", True),
        ("Too many input tokens. Max input tokens: 4096", True),
        ("too many tokens: the prompt may hold 4096", True),
        ("Input too long for this model", True),
        ("The maximum input length is 4096 tokens", True),
        ("Too many tokens, please wait before trying again.", False),
        ("Rate limit: too many tokens per minute", False),
    ],
)
def test_more_wordings_of_an_overflow(error, fires):
    found = findings(RULE, [record([user("hi")], model="qwen3", error=error)])
    assert [one.severity for one in found] == ["error"] * fires


def test_a_summary_request_that_is_refused_is_named_as_the_cause():
    talk = small_talk(3)
    transcript = "\n".join(message["content"] for message in talk)
    asking = [system("You summarise conversations."), user(f"Summarise this conversation:\n{transcript}")]
    lines = conversation([system(), *talk])
    refused = record(asking, error="This model's maximum context length is 4096 tokens.")
    (finding,) = findings(RULE, [*lines, refused])
    assert "compaction cannot succeed" in finding.message
    assert "chunks" in finding.fix
    assert not findings(RULE, [*lines, record(asking, "They asked about three items.")])
