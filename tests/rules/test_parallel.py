import pytest

from ctxdbg.rules import parallel, run_rules
from tests.builders import analyse

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


@pytest.fixture(autouse=True)
def fork_for_any_trace(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_FORKING_FROM_TURNS", 0)


def test_workers_give_the_same_verdict_as_one_process(samples):
    analysis = analyse(samples)
    together, alone = run_rules(analysis, workers=3), run_rules(analysis)
    assert together == alone
    assert {"lost-fact", "bloated-output", "session-leak"} <= {finding.rule for finding in together.findings}


def test_the_rules_of_a_child_that_dies_still_run(samples, monkeypatch):
    monkeypatch.setattr(parallel, "_Sender", None)
    verdict = run_rules(analyse(samples / "shopping-en.jsonl"), workers=2)
    assert "lost-fact" in [finding.rule for finding in verdict.findings]
