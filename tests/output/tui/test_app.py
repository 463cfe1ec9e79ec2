import json
import re
import threading
from functools import partial
from pathlib import Path

import pytest

from ctxdbg.cli.inputs import newest_agent_logs
from ctxdbg.config import Config
from ctxdbg.errors import ExitStatus
from ctxdbg.ingest.threads import load_trace
from ctxdbg.output.tui.app import ReplayApp
from ctxdbg.output.tui.feed import ReplayOptions
from ctxdbg.views import replay
from tests.builders import write
from tests.ingest.formats.event_logs import write_lines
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
        await until(lambda: "turn 2/2" in ui.text)


@asynchronous
async def test_following_stays_on_the_newest_turn_until_the_user_moves():
    *first, third, fourth, fifth = shopping()
    async with replaying(first, follow=True) as ui:
        assert (ui.turn, "● live" in ui.text) == (2, True)
        append(json.dumps(third) + "\n")
        await until(lambda: ui.turn == 3)
        await ui.press("left")
        append(json.dumps(fourth) + "\n")
        await until(lambda: "turn 2/4" in ui.text)
        await ui.press("end")
        append(json.dumps(fifth) + "\n")
        await until(lambda: "turn 5/5" in ui.text and "lost-fact" in ui.text and "checking" not in ui.text)


@asynchronous
async def test_a_new_turn_is_shown_before_the_rules_run_again(monkeypatch):
    *first, fifth = shopping()
    rules_may_run, run_rules = threading.Event(), replay.run_rules
    async with replaying(first, follow=True) as ui:
        monkeypatch.setattr(
            replay, "run_rules", lambda analysis: rules_may_run.wait() and run_rules(analysis)
        )
        append(json.dumps(fifth) + "\n")
        await until(lambda: "turn 5/5" in ui.text)
        assert ("checking…" in ui.text, "lost-fact" in ui.text) == (True, False)
        rules_may_run.set()
        await until(lambda: "lost-fact" in ui.text)


@asynchronous
async def test_following_an_agent_waits_for_its_log_and_moves_to_its_next_session(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "claude")
    monkeypatch.setattr("ctxdbg.output.tui.feed._REST_AFTER_SEARCH", 0)

    def log_session(name, question):
        lines = [
            {"type": role, "uuid": role, "parentUuid": parent, "sessionId": name, "cwd": str(Path.cwd())}
            | {"message": {"role": role, "content": text}}
            for role, parent, text in (("user", None, question), ("assistant", "user", "Done."))
        ]
        write_lines(Path("claude/projects", re.sub(r"[\W_]", "-", str(Path.cwd())), f"{name}.jsonl"), lines)

    find_logs = partial(newest_agent_logs, claude=True, codex=False)
    async with ReplayApp(ReplayOptions([], Config(), follow=True, find_logs=find_logs)).run_test() as pilot:
        ui = Driver(pilot)
        await until(lambda: "Waiting for the first model call" in ui.text)
        log_session("before", "Fix the parser.")
        await until(lambda: "Fix the parser." in ui.text)
        log_session("cleared", "Write the docs.")
        await until(lambda: "Write the docs." in ui.text)
        assert [session.id for session in ui.state.results.trace.sessions] == ["cleared"]


@asynchronous
async def test_u_goes_to_the_users_next_message_and_passes_over_tool_results():
    async with replaying(shopping(), turn="2") as ui:
        await ui.press("u")
        assert (ui.turn, "tell me about the warranty" in ui.selected) == (4, True)
        await ui.press("U", "U", "U")
        assert (ui.turn, "no earlier message" in ui.notifications) == (1, True)
