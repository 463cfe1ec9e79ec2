from ctxdbg.model import Client, Event
from tests.ingest.formats.event_logs import read_lines, results, said, say, seen, summaries

HEADER = {"type": "session", "version": 3, "id": "s1", "cwd": "/work"}
USAGE = {"input": 10, "output": 5, "cacheRead": 100, "cacheWrite": 1}


def entry(identity, parent, message):
    return {"type": "message", "id": identity, "parentId": parent, "message": message}


def answer(text, **more):
    return say("assistant", [{"type": "text", "text": text}], **{"usage": USAGE, "stopReason": "stop"} | more)


OPENING = (HEADER, entry("a", None, say("user", "one")), entry("b", "a", answer("1")))


def test_a_tool_loop_with_its_usage():
    call = {"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": "ls"}}
    first, second = read_lines(
        *OPENING[:2],
        entry("b", "a", say("assistant", [call], usage=USAGE, stopReason="toolUse")),
        entry("c", "b", say("toolResult", [{"type": "text", "text": "no"}], toolCallId="c1", isError=True)),
        entry("d", "c", answer("Sorry")),
    ).calls
    assert (first.reply.usage.input, first.reply.stop, said(first)) == (111, "normal", ['{"command":"ls"}'])
    assert results(second) == [("no", True)]
    assert (second.labels.session, second.request.client) == ("s1", Client.OTHER)


def test_two_prompts_with_one_parent_are_a_rewind():
    *_, abandoned, again = read_lines(
        *OPENING,
        *(entry("c", "b", say("user", "two")), entry("d", "c", answer("2"))),
        *(entry("e", "b", say("user", "three")), entry("f", "e", answer("3"))),
    ).calls
    assert (abandoned.events, again.events) == (set(), {Event.BRANCHED})
    assert seen(again) == ["one", "1", "three"]


def test_a_compaction_keeps_the_entries_from_the_one_it_names():
    last = read_lines(
        *OPENING,
        *(entry("c", "b", say("user", "two")), entry("d", "c", answer("2"))),
        {"type": "compaction", "id": "e", "parentId": "d", "summary": "So far", "firstKeptEntryId": "c"},
        *(entry("f", "e", say("user", "three")), entry("g", "f", answer("3"))),
    ).calls[-1]
    assert seen(last) == ["So far", "two", "2", "three"]
    assert (summaries(last), last.events) == (["So far"], {Event.COMPACTED})


def test_a_failed_answer_is_not_sent_again():
    failed = answer("half", usage={"input": 0}, stopReason="error")
    (call,) = read_lines(*OPENING[:2], entry("b", "a", failed), entry("c", "b", answer("1"))).calls
    assert seen(call) == ["one"]
