import pytest

import ctxdbg
from tests.builders import conversation, small_talk, write


def test_load_gives_the_model_and_check_takes_it(samples):
    trace = ctxdbg.load(samples / "shopping-en.jsonl")
    assert [turn.number for turn in trace.sessions[0].main.turns] == list(range(1, 15))
    (finding,) = ctxdbg.check(trace, select=["repeated-failure"])
    assert (finding.severity, finding.turn.number, finding.tool) == ("error", 10, "check_stock")


def test_assert_clean_fails_with_the_report(samples):
    ctxdbg.assert_clean(samples / "shopping-healthy.jsonl", fail_on="warning")
    with pytest.raises(AssertionError, match=r"lost-fact error  turn 13"):
        ctxdbg.assert_clean(samples / "shopping-en.jsonl")


def test_check_never_returns_nothing_for_missing_evidence():
    with pytest.raises(ctxdbg.CtxdbgError, match="could not run"):
        ctxdbg.check(write(conversation(small_talk(2), session=None)), select="session-leak")


def test_a_misspelt_option_is_refused(samples):
    with pytest.raises(TypeError, match="pin"):
        ctxdbg.check(samples / "shopping-healthy.jsonl", pin=["x"])


def test_every_public_name_loads():
    assert all(callable(getattr(ctxdbg, name)) for name in ctxdbg.__all__)
