import pytest

from ctxdbg.pipeline import index, portions


@pytest.fixture
def in_small_steps(monkeypatch):
    """Make a small fleet go the way of a large one: many slices to a file, and few sessions to a batch."""

    def shrink():
        monkeypatch.setattr(portions, "SLICE_BYTES", 30_000)
        monkeypatch.setattr(portions, "_LINES_WANTED", 1)
        monkeypatch.setattr(index, "BATCH_CALLS", 7)

    return shrink
