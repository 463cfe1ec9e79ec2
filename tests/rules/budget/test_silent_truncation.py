import pytest

from tests.budget_builders import claude, prose
from tests.builders import assistant, findings, record, user, verdict

RULE = "silent-truncation"
LONG = [user(prose(6_000))]


def test_an_error_where_our_count_is_exact():
    (finding,) = findings(RULE, [record(LONG, "ok", usage=2_048)])
    assert finding.severity == "error"
    assert finding.message == "6,007 tokens were sent, but the provider counted only 2,048"
    assert not findings(RULE, [record(LONG, "ok", usage=6_007)])


def test_a_warning_where_it_is_an_estimate_and_one_finding_for_all_turns():
    history = [user(prose(6_000, chinese=True)), assistant("好"), user("继续")]
    lines = [record(history[:n], "好", model="llama3", usage=2_050) for n in (1, 3)]
    assert [(finding.severity, finding.turn.number) for finding in findings(RULE, lines)] == [("warning", 1)]


def test_the_rest_is_cached():
    usage = {"input_tokens": 20, "cache_read_input_tokens": 6_400, "output_tokens": 1}
    assert not findings(RULE, [claude(LONG, "ok", usage=usage)])
    gateway = {"prompt_tokens": 3_500, "prompt_tokens_details": {"cached_tokens": 2_500}}
    assert not findings(RULE, [record(LONG, "ok", usage=gateway)])


def test_a_server_that_counts_only_what_is_new():
    longer = [*LONG, assistant("ok"), user(prose(100, 1))]
    assert not findings(RULE, [record(LONG, "ok", usage=6_007), record(longer, "ok", usage=108)])


@pytest.mark.parametrize(
    "message",
    [
        assistant(f"<think>{prose(6_000)}</think>ok"),
        user([{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}] * 8),
    ],
    ids=["reasoning", "media of unknown size"],
)
def test_what_we_may_overcount(message):
    assert not findings(RULE, [record([user("hi"), message, user("and?")], "ok", usage=300)])


def test_edits_that_the_server_reports():
    line = claude(LONG, "ok", usage={"input_tokens": 900})
    assert findings(RULE, [line])
    line["response"]["context_management"] = {"applied_edits": [{"cleared_input_tokens": 5_500}]}
    assert not findings(RULE, [line])


def test_history_before_the_servers_own_summary():
    summary = {"role": "assistant", "content": [{"type": "compaction", "content": "They talked."}]}
    assert not findings(RULE, [claude([*LONG, summary, user("and?")], "ok", usage={"input_tokens": 40})])


def test_what_it_lacks():
    rebuilt = verdict(RULE, [record(LONG, "ok", usage=2_048, rebuilt=True)])
    assert (rebuilt.findings, rebuilt.ran) == ([], [])
    assert verdict(RULE, [record(LONG, "ok")]).not_run[RULE].reason == "no usage recorded"


def test_the_server_compacted_during_the_call():
    line = claude(LONG, "ok", usage={"input_tokens": 60, "output_tokens": 1})
    assert findings(RULE, [line])
    line["response"]["content"] = [{"type": "compaction", "content": "A list of words."}]
    assert not findings(RULE, [line])
