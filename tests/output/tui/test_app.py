import json
import threading
from pathlib import Path

import pytest

from ctxdbg.errors import ExitStatus
from ctxdbg.ingest.threads import load_trace
from tests.builders import write
from tests.output.tui.driving import Driver, asynchronous, make_app, replaying, shopping, until


def append(text):
    with Path("trace.jsonl").open("a", encoding="utf-8") as file:
        file.write(text)


@asynchronous
async def test_it_opens_at_the_session_and_turn_that_were_named():
    records = shopping() + [line | {"session_id": "other"} for line in shopping()]
    async with replaying(records, session="oth", turn="turn4") as ui:
        assert "other › main" in ui.text
        assert "turn 4/5" in ui.text


@pytest.mark.parametrize(
    ("content", "order", "status", "words"),
    [
        ("hello\n", {}, ExitStatus.INPUT, "no model calls in trace.jsonl"),
        ("%PDF-1.4\n\0\1\2\0\0", {"follow": True}, ExitStatus.INPUT, "application/pdf"),
        (json.dumps(shopping()[0]), {"turn": "9"}, ExitStatus.USAGE, "there is no turn 9"),
    ],
    ids=["not a trace", "followed", "no such turn"],
)
def test_it_ends_with_the_error_that_keeps_it_from_opening(content, order, status, words):
    append(content)
    error = make_app("trace.jsonl", **order).run(headless=True)
    assert (error.status, words in error.message) == (status, True)


@asynchronous
async def test_progress_is_shown_and_keys_work_while_the_trace_is_read(monkeypatch):
    finished = threading.Event()

    def slow_load(paths, input_format, progress):
        progress(3_000_000)
        finished.wait()
        return load_trace(paths)

    monkeypatch.setattr("ctxdbg.output.tui.feed.size_of", lambda _: 12_000_000)
    monkeypatch.setattr("ctxdbg.output.tui.feed.load_trace", slow_load)
    async with make_app(str(Path(write(shopping())).resolve())).run_test() as pilot:
        await until(lambda: "3 of 12 MB" in Driver(pilot).text)
        await pilot.press("q")
        assert pilot.app.return_code == 0
    finished.set()


@asynchronous
async def test_following_keeps_the_selection_the_mark_and_the_search():
    *first, fourth, fifth = shopping()
    async with replaying(first, follow=True, turn="3") as ui:
        await ui.enter("slash", "laptop")
        await ui.press("m")
        await ui.click("My budget")
        append(json.dumps(fourth) + "\n" + json.dumps(fifth)[:50])
        await until(lambda: len(ui.state.thread.turns) == 4)
        await ui.settle()
        assert "skipped" not in ui.text
        append(json.dumps(fifth)[50:] + "\n")
        await until(lambda: len(ui.state.thread.turns) == 5)
        await ui.settle()
        assert "turn 3/5" in ui.text
        assert "My budget" in ui.selected
        assert "is in 4 turns: 2–5" in ui.text
        assert ui.state.marked is ui.state.turn


@asynchronous
async def test_following_waits_for_the_first_call_and_outlives_a_rotation():
    async with make_app([], follow=True).run_test(notifications=True) as pilot:
        ui = Driver(pilot)
        await until(lambda: "Waiting for the first model call" in ui.text)
        write(shopping())
        await ui.settle()
        Path("trace.jsonl").rename("old")
        await until(lambda: "Still following" in ui.notifications)
        write(shopping()[:2])
        await until(lambda: "truncated or replaced" in ui.notifications)
        await ui.settle()
        assert "turn 1/2" in ui.text
