import pytest

from ctxdbg.pipeline import chunks, plan, survey


@pytest.fixture
def in_small_steps(monkeypatch):
    """Make a small fleet go the way of a large one: many slices to a file, and few sessions to a batch."""

    def shrink():
        monkeypatch.setattr(survey, "SMALL_INPUT_BYTES", 0)
        monkeypatch.setattr(chunks, "SLICE_BYTES", 30_000)
        monkeypatch.setattr(chunks, "_LINES_PER_SLICE", 1)
        monkeypatch.setattr(plan, "BATCH_CALLS", 7)

    return shrink
