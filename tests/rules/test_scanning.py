import pickle

import pytest

from ctxdbg.rules import run_rules, scanning
from ctxdbg.rules.engine import configured_rules
from tests.builders import analyse
from tests.plain import live_objects

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


@pytest.mark.parametrize("trace", [".", "shopping-en.jsonl"])
def test_workers_give_the_same_verdict_as_one_process(samples, monkeypatch, trace):
    monkeypatch.setattr(scanning, "WORTH_WORKERS_FROM_TURNS", 0)
    analysis = analyse(samples / trace)
    together, alone = run_rules(analysis, workers=3), run_rules(analysis)
    assert [(f.rule, f.turn, f.message) for f in together.findings] == [
        (f.rule, f.turn, f.message) for f in alone.findings
    ]
    assert "lost-fact" in {finding.rule for finding in together.findings}


def test_hits_hold_nothing_of_the_trace_but_addresses_and_blocks(samples):
    analysis = analyse(samples)
    scans = scanning.scan_trace(analysis, [rule for rule, _ in configured_rules(analysis.config)])
    assert live_objects(scans) == set()
    assert len(pickle.loads(pickle.dumps(scans))) == len(analysis.trace.sessions)
