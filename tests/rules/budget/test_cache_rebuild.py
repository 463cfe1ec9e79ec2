import pytest

from tests.budget_builders import chat, prose
from tests.builders import findings, verdict
from tests.session_builders import CodingSession

RULE = "cache-rebuild"


def interrupted(idle=0, steps=4, **options):
    return CodingSession(100_000, **options).work(steps).lose_cache(idle).work(steps).records


def test_an_idle_gap_is_named_with_its_share_and_its_dollars():
    (found,) = findings(RULE, interrupted(idle=1_800))
    assert (found.severity, found.turn.number) == ("warning", 5)
    # Two writes at 1.25 and six reads at 0.1, of which 1.15 was needless.
    assert "once, which took ~37% of the input cost" in found.message
    assert "after 30 min idle: turn 5" in found.evidence[0]
    assert found.cost.dollars == pytest.approx(0.1 * (6.25 - 0.5), rel=0.01)
    assert "lasts 5 min" in found.fix


def test_a_miss_within_the_lifetime_is_not_blamed_on_idling():
    (found,) = findings(RULE, interrupted(idle=60))
    assert "no cause in the log" in found.evidence[0]
    assert (found.severity, "no fix to suggest" in found.fix) == ("note", True)


@pytest.mark.parametrize(("idle", "cause"), [(0, "“/ship” switched the model: turns 5, 7"), (7_200, "idle")])
def test_a_slash_command_that_switches_the_model_is_named_unless_the_cache_had_expired(idle, cause):
    session = CodingSession(100_000).work(3).say(10)
    session.records[-1]["message"]["content"] = "<command-name>/ship</command-name>"
    session.model = "claude-haiku-4-5"
    session.lose_cache(idle).work(1).say(10)
    session.model = "claude-opus-4-6"
    (found,) = findings(RULE, session.lose_cache(idle).work(1).records)
    assert cause in found.evidence[0]


def test_a_healthy_session_and_a_compaction_are_no_rebuilds():
    assert not findings(RULE, CodingSession(100_000).work(8).records)
    assert not findings(RULE, CodingSession(100_000).work(4).compact().work(4).records)


def test_a_small_share_is_a_note_unless_the_configuration_says_otherwise():
    records = interrupted(steps=25)
    assert findings(RULE, records)[0].severity == "note"
    assert findings(RULE, records, rules={RULE: {"share": 0.1}})[0].severity == "warning"


def test_the_share_needs_no_price():
    (found,) = findings(RULE, interrupted(model="claude-unheard-of"))
    assert ("~37% of the input cost" in found.message, found.cost) == (True, None)


def with_reads(prompts, reads):
    lines = chat(prompts)
    for n, (line, read) in enumerate(zip(lines, reads, strict=True)):
        details = {"cached_tokens": read}
        line["response"]["usage"] = {"prompt_tokens": 5_020 + 20 * n, "prompt_tokens_details": details}
    return lines


def test_an_applications_unchanged_prefix_must_have_been_cached_before():
    prompts = [prose(5_000)] * 3
    assert findings(RULE, with_reads(prompts, [0, 4_992, 0]))[0].turn.number == 3
    assert not findings(RULE, with_reads(prompts, [0, 0, 0]))


def test_a_request_that_changed_is_left_to_cache_break():
    lines = with_reads([prose(5_000), prose(5_000), f"At 10:04. {prose(5_000)}"], [0, 4_992, 0])
    assert findings("cache-break", lines)
    assert not findings(RULE, lines)


def test_without_cache_usage_it_is_not_run():
    assert verdict(RULE, chat([prose(2_000)] * 2, usage=2_000)).ran == []
