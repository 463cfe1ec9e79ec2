import json
from pathlib import Path

from ctxdbg.model import Event
from tests.ingest.formats.event_logs import (
    read,
    read_document,
    results,
    seen,
    summaries,
    typed,
    write_database,
)

TOKENS = {"input": 10, "output": 5, "cache": {"read": 100, "write": 1}}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def user(*parts, **info):
    return {"info": {"role": "user", **info}, "parts": parts}


def answer(*parts, **info):
    return {"info": {"role": "assistant", "modelID": "gpt-5", "tokens": TOKENS, **info}, "parts": parts}


def tool(**state):
    return {
        "type": "tool",
        "tool": "read",
        "callID": "c1",
        "state": {"status": "completed", "input": {}} | state,
    }


def calls(*messages):
    return read_document({"info": {"id": "ses_1"}, "messages": messages}).calls


def test_a_result_is_input_only_to_the_next_call():
    prompt = user(text("Go"), text("file", synthetic=True), text("no", ignored=True))
    first, second = calls(prompt, answer(tool(output="data")), answer(text("Done")))
    assert (seen(first), typed(first), first.reply.usage.input) == (["Go", "file"], ["Go"], 111)
    assert results(second) == [("data", False)]


def test_a_result_is_seen_whole_until_it_is_cleared():
    _, before, after = calls(
        user(text("Go")),
        answer(tool(output="data", time={"compacted": 25}), time={"created": 10}),
        answer(text("Done"), time={"created": 20}),
        user(text("More"), time={"created": 30}),
        answer(text("Done")),
    )
    assert results(before) == [("data", False)]
    assert (results(after), after.events) == ([("[Old tool result content cleared]", False)], {Event.TRIMMED})


def test_the_context_restarts_at_the_request_for_a_summary_and_keeps_its_tail():
    last = calls(
        *(user(text("one"), id="m1"), answer(text("1"), id="m2")),
        *(user(text("two"), id="m3"), answer(text("2"), id="m4")),
        user({"type": "compaction", "auto": True, "tail_start_id": "m3"}),
        answer(text("So far"), summary=True),
        *(user(text("three")), answer(text("3"))),
    )[-1]
    assert seen(last)[1:] == ["So far", "two", "2", "three"]
    assert (summaries(last), last.compaction.automatic) == (["So far"], True)


def test_an_answer_with_an_error_is_not_sent_again():
    failed, last = calls(
        user(text("Go")), answer(text("half"), error={"name": "APIError"}), answer(text("ok"))
    )
    assert (failed.reply.error.message, seen(last)) == ("APIError", ["Go"])


def test_in_the_database_a_session_with_a_parent_is_a_subagent():
    infos, sessions = (user()["info"], answer()["info"]), ("top", "child")
    write_database(
        "opencode.db",
        session=[
            {"id": "top", "parent_id": None, "title": ""},
            {"id": "child", "parent_id": "top", "title": "Look"},
        ],
        message=[
            {"id": f"{name}{at}", "session_id": name, "time_created": at, "data": json.dumps(infos[at])}
            for name in sessions
            for at in (1, 0)
        ],
        part=[
            {"id": "p", "message_id": f"{name}{at}", "data": json.dumps(text(f"{name} {at}"))}
            for name in sessions
            for at in (0, 1)
        ],
    )
    child, top = read("opencode.db").calls
    assert (seen(top), top.labels.agent) == (["top 0"], "main")
    assert (child.labels.session, child.labels.parent_agent, child.labels.task) == ("top", "main", "Look")
    assert [file.name for file in Path().glob("opencode*")] == ["opencode.db"]


def new_rows(session, *rows):
    return [
        {"session_id": session, "type": kind, "seq": at, "time_created": at, "data": json.dumps(data)}
        for at, (kind, data) in enumerate(rows)
    ]


def listed(*sessions):
    return [{"id": session, "parent_id": None, "title": ""} for session in sessions]


ASKED, ANSWERED = ("user", {"text": "new"}), ("assistant", {"content": [text("ok")], "tokens": TOKENS})


def test_version_2_with_a_tool_and_a_compaction():
    state = {"status": "error", "input": {}, "error": {"message": "no"}}
    rows = new_rows(
        "s",
        *(ASKED, ("synthetic", {"text": "A reminder"})),
        *(
            ("assistant", {"content": [{"type": "tool", "id": "c1", "name": "read", "state": state}]}),
            ANSWERED,
        ),
        ("compaction", {"status": "failed", "summary": "Half"}),
        *(("compaction", {"status": "completed", "summary": "So far", "recent": "Lately"}), ANSWERED),
    )
    write_database("opencode.db", session_v2=listed("s"), session_message=rows)
    _, second, last = read("opencode.db").calls
    assert (typed(second), results(second), second.reply.usage.input) == (["new"], [("no", True)], 111)
    assert (summaries(last), last.events) == (["So far", "Lately"], {Event.COMPACTED})


def test_an_upgraded_database_gives_each_session_once():
    infos = (user()["info"], answer()["info"])
    write_database(
        "opencode.db",
        session=listed("left", "moved"),
        message=[
            {"id": f"{name}{at}", "session_id": name, "time_created": at, "data": json.dumps(infos[at])}
            for name in ("left", "moved")
            for at in (0, 1)
        ],
        part=[{"id": "p", "message_id": "left0", "data": json.dumps(text("old"))}],
        session_v2=listed("moved", "fresh"),
        session_message=[
            *new_rows("left", ASKED, ("model-switched", {})),
            *new_rows("moved", ASKED, ANSWERED),
            *new_rows("fresh", ASKED, ANSWERED),
        ],
    )
    sessions = sorted((call.labels.session, *seen(call)) for call in read("opencode.db").calls)
    assert sessions == [("fresh", "new"), ("left", "old"), ("moved", "new")]
