"""An export reads back as the calls that it was written from."""

from dataclasses import replace
from pathlib import Path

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
)
from tests.ingest.formats.event_logs import read


def test_what_chat_cannot_say_survives():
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
