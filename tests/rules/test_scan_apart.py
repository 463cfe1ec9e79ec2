import pytest

from ctxdbg.model import Finding, Trace
from ctxdbg.rules import scanning
from ctxdbg.rules.engine import rule_named
from tests.builders import analyse
from tests.fleet_builders import MONDAY, chat


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("workers", [1, 2])
def test_each_part_gets_its_own_hits(monkeypatch, workers):
    monkeypatch.setattr(scanning, "WORTH_WORKERS_FROM_TURNS", 1)
    analysis = analyse([*chat("a", MONDAY, prompt="Help."), *chat("b", MONDAY, prompt="Help.", forgets=True)])
    parts = [Trace([session]) for session in analysis.trace.sessions]
    scans = scanning.scan_apart(analysis, parts, [rule_named("lost-fact")()], workers)
    assert [any(isinstance(hit, Finding) for hit in scan["lost-fact"]) for (scan,) in scans] == [False, True]
