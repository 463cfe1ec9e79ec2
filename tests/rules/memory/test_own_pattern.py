import pytest

from ctxdbg.errors import UsageError
from tests.builders import assistant, conversation, findings, record, system, tool_use, user, verdict, write

POLICY = {"name": "refunds", "partition": "system", "must": "Never promise a refund"}
HOSTS = {"name": "hosts", "partition": "tool_results", "never": r"\w+\.corp"}


def chat(*prompts):
    history = [user("Hi"), assistant("Hello."), user("A refund?"), assistant("Let me see."), user("Well?")]
    return [record([system(prompt), *history[: 2 * n + 1]]) for n, prompt in enumerate(prompts)]


def test_a_pattern_that_must_be_there_is_missed_on_the_turn_that_lacks_it():
    kept = "Be kind. Never promise a refund."
    assert findings("own-pattern", chat(kept, kept, kept), patterns=[POLICY]) == []
    (finding,) = findings("own-pattern", chat(kept, "Be kind.", "Be kind."), patterns=[POLICY])
    assert (finding.turn.number, finding.severity, finding.evidence) == (2, "error", ("on 2 of 3 turns",))


def test_a_forbidden_pattern_counts_only_in_its_partition_and_is_not_quoted():
    asked = [system(), user("Is db7.corp up?")]
    assert (
        findings("own-pattern", conversation([*asked, *tool_use("ping", {}, "up")]), patterns=[HOSTS]) == []
    )
    leaking = conversation([*asked, *tool_use("ping", {}, "db9.corp is up")])
    (finding,) = findings("own-pattern", leaking, patterns=[HOSTS])
    assert finding.turn.number == 2
    assert "db9" not in finding.message + "".join(finding.evidence)


def test_the_current_input_is_the_newest_message_alone():
    pattern = {"name": "asks", "partition": "current_input", "never": "refund"}
    (finding,) = findings("own-pattern", chat("a", "a", "a"), patterns=[pattern])
    assert (finding.turn.number, finding.evidence) == (2, ("on 1 of 3 turns",))


def test_a_partition_that_the_log_lacks_is_not_passed():
    line = {"request": {"model": "gpt-4o", "input": "Well?", "previous_response_id": "resp_unknown"}}
    found = verdict("own-pattern", [line], patterns=[{"name": "n", "partition": "history", "never": "x"}])
    assert (found.ran, list(found.not_run)) == ([], ["own-pattern"])


def test_an_older_baseline_does_not_excuse_it(cli, tmp_path):
    (tmp_path / "baseline.json").write_text('{"version": 1, "recordings": []}')
    (tmp_path / "ctxdbg.toml").write_text("[[patterns]]\nname = 'kind'\nmust = 'kind'")
    assert cli("check", write(chat("Be brief.")), "--baseline", "baseline.json").status == 1


@pytest.mark.parametrize("table", [{}, {"must": "a", "never": "b"}, {"must": "a", "partition": "sistem"}])
def test_a_table_that_makes_no_sense_is_refused(table):
    with pytest.raises(UsageError, match=r"patterns\[0\]"):
        findings("own-pattern", chat("a"), patterns=[{"name": "n", **table}])
