import gc
import tracemalloc

import pytest

import ctxdbg
from tests.builders import conversation, record, small_talk, tool_use, user, write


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


def test_a_check_keeps_no_text_after_it_returns():
    def check(run):
        words = " ".join(f"word{run}x{n}" for n in range(20_000))
        ctxdbg.check(write([record([user("Read this."), *tool_use("read", {}, words)])]))

    check(0)
    tracemalloc.start()
    try:
        for run in range(1, 11):
            check(run)
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 500_000  # the ten texts are 2.4 MB
