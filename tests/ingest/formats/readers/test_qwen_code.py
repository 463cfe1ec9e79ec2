from ctxdbg.model import Event
from tests.ingest.formats.event_logs import read_lines, seen, summaries, typed


def content(role, text):
    return {"role": role, "parts": [{"text": text}]}


def record(identity, parent, kind, **more):
    return {"uuid": identity, "parentUuid": parent, "sessionId": "s", "type": kind, **more}


def exchange(name, parent, text):
    usage = {"promptTokenCount": 500, "candidatesTokenCount": 20}
    return (
        record(f"{name}?", parent, "user", message=content("user", text)),
        record(name, f"{name}?", "assistant", message=content("model", "ok"), usageMetadata=usage),
    )


def test_it_is_not_taken_for_claude_code():
    reading = read_lines(*exchange("a", None, "one"), *exchange("b", "a", "two"))
    assert reading.files[0].format == "qwen-code"
    assert (seen(reading.calls[1]), reading.calls[1].reply.usage.input) == (["one", "ok", "two"], 500)


def test_compression_replaces_the_history():
    payload = {"compressedHistory": [content("user", "So far"), content("model", "Got it")]}
    compression = record("c", "a", "system", subtype="chat_compression", systemPayload=payload)
    last = read_lines(*exchange("a", None, "one"), compression, *exchange("b", "c", "two")).calls[-1]
    assert (seen(last), summaries(last)) == (["So far", "Got it", "two"], ["So far"])
    assert last.events == {Event.COMPACTED}


def test_what_the_goal_runtime_writes_is_not_typed():
    nudge = record("n", "a", "user", message=content("user", "Keep going"), provenance="goal_runtime")
    last = read_lines(*exchange("a", None, "one"), nudge, *exchange("b", "n", "two")).calls[-1]
    assert (seen(last), typed(last)) == (["one", "ok", "Keep going", "two"], ["one", "two"])
