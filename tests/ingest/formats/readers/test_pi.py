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


def test_system_messages_change_the_prompt_and_the_tools_of_their_branch():
    tools = [{"name": "read"}, {"name": "write"}]
    opening = say("system", "", sections={"role": "Be brief.", "cwd": "/work"}, toolsAdded=tools)
    change = say("system", "", sections={"cwd": None}, toolsRemoved=tools[1:])
    changed, branch = read_lines(
        *(HEADER, entry("s", None, opening), entry("a", "s", say("user", "one"))),
        *(entry("t", "a", change), entry("b", "t", answer("1")), entry("c", "a", answer("2"))),
    ).calls
    assert [block.text for block in changed.request.snapshot.instructions] == ["Be brief."]
    assert [tool.name for tool in changed.request.snapshot.tools] == ["read"]
    assert [block.text for block in branch.request.snapshot.instructions] == ["Be brief.\n\n/work"]
    assert not branch.request.missing


def test_an_edit_holds_on_its_branch_and_across_a_compaction():
    edit = {
        "type": "context_edit",
        "id": "c",
        "parentId": "b",
        "targetId": "a",
        "replacement": {"content": "cut"},
    }
    omit = {"type": "context_edit", "id": "d", "parentId": "c", "targetId": "b", "replacement": None}
    compaction = {
        "type": "compaction",
        "id": "f",
        "parentId": "e",
        "summary": "So far",
        "firstKeptEntryId": "a",
    }
    calls = read_lines(
        *(*OPENING, edit, omit, entry("e", "d", answer("2"))),
        *(compaction, entry("g", "f", answer("3")), entry("h", "b", answer("4"))),
    ).calls
    assert list(map(seen, calls[1:])) == [["cut"], ["So far", "cut", "2"], ["one", "1"]]


def test_usage_outside_an_answer_is_billed_with_the_call_before():
    warming = {"type": "usage", "id": "c", "parentId": "b", "model": "m", "usage": {"cacheRead": 900}}
    compaction = {"type": "compaction", "id": "d", "parentId": "c", "summary": "So far", "usage": USAGE}
    (call,) = read_lines(*OPENING, warming, compaction).calls
    assert [(billed.usage.input, billed.model) for billed in call.reply.usage.passes] == [
        (900, "m"),
        (111, ""),
    ]


def test_a_rejected_request_is_a_call_but_openclaws_copy_of_an_answer_is_not():
    refusal = answer("", usage={}, stopReason="error", errorMessage="400 prompt is too long")
    _, refused = read_lines(
        *OPENING, entry("c", "b", answer("1", model="delivery-mirror")), entry("d", "c", refusal)
    ).calls
    assert (refused.reply.error.message, seen(refused)) == ("400 prompt is too long", ["one", "1"])
