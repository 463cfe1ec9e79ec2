"""An agent's log with usage is counted without a vocabulary."""

import pytest

from ctxdbg.tokens import worker
from tests.budget_builders import prose
from tests.builders import analyse, turns_of
from tests.conftest import ROOT
from tests.session_builders import CodingSession


def test_english_and_code_need_no_vocabulary_and_stay_close(monkeypatch):
    code = (ROOT / "ctxdbg/tokens/meter.py").read_text()
    analysis = analyse(CodingSession().read("meter.py", 3_000, code).work(1).records)
    last = turns_of(analysis)[-1]
    close = analysis.counted_with_vocabulary(last).tokens
    monkeypatch.setattr(worker, "count", None)
    assert analysis.counted(last).tokens == pytest.approx(close, rel=0.15)


def test_chinese_is_still_counted_with_the_vocabulary():
    text = prose(2_000, 1, True)
    analysis = analyse(CodingSession().read("notes.md", 3_000, text).work(1).records)
    last = turns_of(analysis)[-1]
    close, rough = analysis.counted_with_vocabulary(last), analysis.counted(last)
    assert rough.partitions["tool_results"] == close.partitions["tool_results"]
