import pytest


@pytest.fixture(autouse=True)
def quick_and_dark(monkeypatch):
    monkeypatch.delenv("COLORFGBG", raising=False)
    monkeypatch.setattr("ctxdbg.output.tui.feed.POLL_SECONDS", 0.02)
    monkeypatch.setattr("ctxdbg.output.tui.screen.PLAY_SECONDS", 0.02)
