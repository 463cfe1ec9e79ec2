import pickle

import pytest

from ctxdbg.pipeline import scanning
from tests.builders import analyse
from tests.plain import live_objects

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


@pytest.mark.parametrize("trace", [".", "shopping-en.jsonl"])
def test_workers_give_the_same_hits_as_one_process(samples, monkeypatch, trace):
    monkeypatch.setattr(scanning, "WORTH_WORKERS_FROM_TURNS", 0)
    analysis = analyse(samples / trace)
    together, alone = scanning.scan_sessions(analysis, workers=3), scanning.scan_sessions(analysis)
    assert together == alone
    assert any("lost-fact" in session.scan.hits for session in together)


def test_a_scanned_session_holds_none_of_its_context(samples):
    sessions = scanning.scan_sessions(analyse(samples / "shopping-en.jsonl"), for_baseline=True)
    assert live_objects(sessions) == set()
    # The inventory that the tool dumped is over 10,000 characters by itself.
    assert len(pickle.dumps(sessions)) < 10_000
