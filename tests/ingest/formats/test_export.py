"""An export reads back as the calls that it was written from."""

from pathlib import Path

import pytest

from ctxdbg.ingest.formats import export
from ctxdbg.ingest.formats.export import trace_lines
from ctxdbg.model import (
    Api,
    Block,
    Call,
    Client,
    Compaction,
    Event,
    Kind,
    Labels,
    Message,
    Pass,
    Reply,
    Request,
    Role,
    Snapshot,
    Store,
    Usage,
    replace,
)
from tests.ingest.formats.event_logs import read


def test_details_that_chat_cannot_express_survive_an_export():
    message = Message(Role.USER, (Block(Kind.TEXT, Role.USER, "hi"),), empty_parts=(1,))
    request = Request(Snapshot(history=Store().history([message])), Api.ANTHROPIC, "claude-opus-5")
    request = replace(request, client=Client.CODEX, window=9_000, plain_system=(1,))
    passes = (Pass(Usage(400, 20, 300), "adviser"),)
    usage = Usage(9, 2, partial_output=True, passes=passes, tier="batch", speed="fast", surcharged=True)
    labels = Labels("s", task="Find it", fields=(("version", "2"),))
    compaction = Compaction(automatic=False, tokens_before=8_000)
    call = Call(
        "", 1, request, Reply(usage=usage), labels, events=frozenset({Event.COMPACTED}), compaction=compaction
    )
    Path("out.jsonl").write_bytes(b"".join(trace_lines([call])))
    (again,) = read("out.jsonl").calls
    assert list(again.request.snapshot.history) == [message]
    assert replace(again.request, snapshot=request.snapshot) == request
    assert (again.reply, again.labels, again.compaction) == (call.reply, labels, compaction)


@pytest.fixture
def compact(monkeypatch):
    """Five calls, of which the third rewinds and the fourth starts afresh, and their compact lines."""
    monkeypatch.setattr(export, "MOST_BYTES_IN_FULL", 0)
    store, instructions = Store(), (Block(Kind.TEXT, Role.SYSTEM, "Be brief."),)
    calls = []
    for words in ("ant", "ant bee cat", "ant bee dog", "elk", "ant bee dog"):
        history = store.history(Message(Role.USER, (Block(Kind.TEXT, Role.USER, w),)) for w in words.split())
        calls.append(
            Call("", 1, Request(Snapshot((), instructions, history), Api.ANTHROPIC, "claude-opus-5"))
        )
    return calls, list(trace_lines(calls))


def test_a_large_export_writes_each_message_once_and_reads_back_whole(compact):
    calls, lines = compact
    Path("out.jsonl").write_bytes(b"".join(lines))
    assert Path("out.jsonl").read_text().count('"bee"') == 1
    snapshots = [call.request.snapshot for call in read("out.jsonl").calls]
    assert [list(again.history) for again in snapshots] == [
        list(call.request.snapshot.history) for call in calls
    ]
    assert {again.instructions[0].text for again in snapshots} == {"Be brief."}


def test_a_call_whose_earlier_line_is_gone_is_reported_and_not_shortened(compact):
    _, lines = compact
    Path("out.jsonl").write_bytes(b"".join(lines[:1] + lines[2:]))
    loaded = read("out.jsonl")
    assert (len(loaded.calls), [skip.line for skip in loaded.skipped]) == (2, [2, 4])


def test_a_stored_export_of_version_2_opens_whole():
    Path("out.jsonl").write_text(
        '{"ctxdbg":2,"earlier":{"id":1,"messages":0},"request":{"messages":[{"role":"user","content":"ant"}]}}\n'
        '{"ctxdbg":2,"earlier":{"id":2,"from":1,"messages":1},'
        '"request":{"messages":[{"role":"assistant","content":"bee"}]}}\n'
    )
    history = read("out.jsonl").calls[-1].request.snapshot.history
    assert [message.blocks[0].text for message in history] == ["ant", "bee"]
