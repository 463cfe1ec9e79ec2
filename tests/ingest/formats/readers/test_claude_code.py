import pytest

from ctxdbg.errors import InputError
from ctxdbg.ingest.threads import load_trace
from ctxdbg.model import Event, Missing
from tests.ingest.formats.event_logs import (
    blocks,
    read,
    read_lines,
    results,
    said,
    seen,
    summaries,
    typed,
    write_lines,
)


def record(kind, uuid, parent, **more):
    return {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "s1", **more}


def user(uuid, parent, content, **more):
    return record("user", uuid, parent, message={"role": "user", "content": content}, **more)


def answer(uuid, parent, content, id="", output=1, model="claude-opus-4-5", **more):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "output_tokens": output}
    message = {
        "id": id or f"msg-{uuid}",
        "role": "assistant",
        "model": model,
        "content": content,
        "usage": usage,
    }
    return record("assistant", uuid, parent, message=message, **more)


def use(identity):
    return [{"type": "tool_use", "id": identity, "name": "Read", "input": {}}]


def result(uuid, parent, identity, content, **more):
    part = {"type": "tool_result", "tool_use_id": identity, "content": content, **more}
    return user(uuid, parent, [part], toolUseResult="for display")


def boundary(uuid, last, **metadata):
    return record(
        "system", uuid, None, subtype="compact_boundary", logicalParentUuid=last, compactMetadata=metadata
    )


def subagent(agent, session="s1"):
    own = {"isSidechain": True, "agentId": agent, "sessionId": session}
    return [user(f"{agent}u", None, "look", **own), answer(f"{agent}a", f"{agent}u", "found", **own)]


OPENING = [user("u1", None, "one"), answer("a1", "u1", "first")]


def test_the_lines_of_one_response_are_one_call():
    (call,) = read_lines(
        {"type": "some-new-bookkeeping"},
        user("u", None, "hi"),
        answer("a", "u", "x", id="m", output=9),
        answer("b", "a", "y", id="m", output=2),
    ).calls
    assert (call.line, said(call), call.reply.usage.input, call.reply.usage.output) == (3, ["x", "y"], 103, 9)
    assert call.request.rebuilt
    assert call.request.missing == Missing.INSTRUCTIONS | Missing.TOOLS


def test_parallel_results_on_other_branches_are_read_and_are_not_a_rewind():
    first, second = read_lines(
        user("u", None, "hi"),
        answer("a", "u", use("t1"), id="m"),
        answer("b", "a", use("t2"), id="m"),
        result("r2", "b", "t2", "no such file", is_error=True),
        result("r1", "a", "t1", "text"),
        record("progress", "p", "r1"),
        answer("c", "p", "done"),
    ).calls
    _, asked, answered = second.request.snapshot.history
    assert asked.blocks == first.reply.blocks
    assert len(answered.blocks) == 2
    assert results(second) == [("no such file", True), ("text", False)]
    assert not second.events


def test_a_rewind_leaves_the_abandoned_branch_out():
    calls = read_lines(
        *OPENING,
        user("u2", "a1", "two"),
        answer("a2", "u2", "second"),
        user("u3", "a1", "other"),
        answer("a3", "u3", "third"),
    ).calls
    assert seen(calls[2]) == ["one", "first", "other"]
    assert [call.events for call in calls] == [set(), set(), {Event.BRANCHED}]


def test_a_compaction_restarts_a_log_that_began_mid_session():
    before, after = read_lines(
        user("u1", "absent", "one"),
        answer("a1", "u1", "first"),
        boundary("b", "a1"),
        user("s", "b", "So far", isCompactSummary=True),
        answer("a2", "s", "second"),
    ).calls
    assert Missing.HISTORY in before.request.missing
    assert Missing.HISTORY not in after.request.missing
    assert (seen(after), summaries(after), typed(after)) == (["So far"], ["So far"], [])
    assert after.events == {Event.COMPACTED}


@pytest.mark.parametrize("parent", ["s", "a2"])
def test_records_that_a_compaction_preserves_follow_the_summary(parent):
    last = read_lines(
        *OPENING,
        user("u2", "a1", "two"),
        answer("a2", "u2", "second"),
        boundary("b", "a2", preservedSegment={"headUuid": "u2", "tailUuid": "a2", "anchorUuid": "s"}),
        user("s", "b", "So far", isCompactSummary=True),
        user("u3", parent, "three"),
        answer("a3", "u3", "third"),
    ).calls[-1]
    assert (seen(last), last.events) == (["So far", "two", "second", "three"], {Event.COMPACTED})


def test_a_microcompaction_replaces_results_in_later_calls_only():
    cleared = {"compactedToolIds": ["t1", "before-the-file"]}
    calls = read_lines(
        user("u", None, "hi"),
        answer("a", "u", use("t1")),
        result("r1", "a", "t1", "old"),
        answer("b", "r1", use("t2")),
        result("r2", "b", "t2", "new"),
        record("system", "m", "r2", subtype="microcompact_boundary", microcompactMetadata=cleared),
        answer("c", "m", "done"),
    ).calls
    assert results(calls[1]) == [("old", False)]
    assert results(calls[2]) == [("[Old tool result content cleared]", False), ("new", False)]
    assert calls[2].events == {Event.TRIMMED}


def test_repeated_records_and_synthetic_answers_are_not_calls():
    calls = read_lines(
        *OPENING,
        *OPENING,
        user("u2", "a1", "two"),
        answer("e", "u2", "API Error: 500", model="<synthetic>", isApiErrorMessage=True),
        user("u3", "e", "again"),
        answer("a3", "u3", "third"),
    ).calls
    assert [seen(call) for call in calls] == [["one"], ["one", "first", "two", "again"]]
    assert said(calls[0]) == ["first"]


def test_a_session_of_errors_says_why_it_has_no_calls():
    with pytest.raises(InputError, match=r"Every request .* failed.*API Error: 500"):
        read_lines(
            OPENING[0], answer("e", "u1", "API Error: 500", model="<synthetic>", isApiErrorMessage=True)
        )


def test_injected_text_is_separated_from_typed_text():
    texts = [
        "<command-name>/fix</command-name>\n<command-args>under 5000</command-args>",
        "<local-command-stdout>\x1b[1mok</local-command-stdout>",
        "[Request interrupted by user]",
        "<ide_opened_file>a.py</ide_opened_file>",
        "go on<system-reminder>todo</system-reminder>",
    ]
    (call,) = read_lines(
        user("m", None, "A skill's text", isMeta=True),
        user("u", "m", [{"type": "text", "text": text} for text in texts]),
        record("attachment", "l", "u", attachment={"type": "hook_system_message", "content": "not sent"}),
        record("attachment", "q", "l", attachment={"type": "queued_command", "prompt": "and hurry"}),
        answer("a", "q", "done"),
    ).calls
    assert typed(call) == ["under 5000", "go on", "and hurry"]
    assert "".join(seen(call)) == "".join(["A skill's text", *texts, "and hurry"])


def test_an_image_is_not_kept_as_text():
    image = {"type": "image", "source": {"type": "base64", "data": "QUJD" * 100}}
    (call,) = read_lines(user("u", None, [image]), answer("a", "u", "a cat")).calls
    assert [(block.kind, block.text) for block in blocks(call)] == [("media", "[image]")]


@pytest.mark.parametrize("damaged", ['{"type": "user", "uuid": "u2", "par', record("user", "u2", "a1")])
def test_a_damaged_line_is_reported_and_the_chain_continues(damaged):
    reading = read_lines(*OPENING, damaged, answer("a2", "u2", "second"))
    assert [skipped.line for skipped in reading.skipped] == [3]
    assert (seen(reading.calls[1]), reading.calls[1].events) == (["one", "first"], set())


def test_a_cycle_of_parents_does_not_hang():
    (call,) = read_lines(user("u", "a", "hi"), answer("a", "u", "x")).calls
    assert seen(call) == ["hi"]


def test_a_call_starts_at_the_time_of_its_last_input():
    (call,) = read_lines(
        user("u", None, "hi", timestamp="1970-01-01T00:01:00Z"),
        answer("a", "u", "x", timestamp="1970-01-01T00:01:02Z"),
    ).calls
    assert (call.timestamp, call.latency_ms) == (60, 2000)


def test_a_resumed_session_is_one_session():
    later = [user("u2", "a1", "two", sessionId="s2"), answer("a2", "u2", "second", sessionId="s2")]
    assert [call.labels.session for call in read_lines(*OPENING, *later).calls] == ["s2", "s2"]


def test_inline_sidechains_are_threads_of_their_own():
    sides = [user(name, None, name, isSidechain=True) for name in "xy"]
    sides += [answer(f"{name}a", name, "found", isSidechain=True) for name in "xy"]
    calls = read_lines(*OPENING, *sides).calls
    assert [(call.labels.agent, call.labels.parent_agent, seen(call)) for call in calls] == [
        ("main", "", ["one"]),
        ("agent-x", "main", ["x"]),
        ("agent-y", "main", ["y"]),
    ]


def test_the_sub_agent_files_of_this_session_alone_are_read():
    write_lines("p/agent-beside.jsonl", subagent("beside"))
    write_lines("p/agent-other.jsonl", subagent("other", "s2"))
    write_lines("p/s1/subagents/agent-below.jsonl", subagent("below"))
    write_lines("p/s2/subagents/agent-far.jsonl", subagent("far", "s2"))
    calls = read(write_lines("p/s1.jsonl", OPENING)).calls
    assert [call.labels.agent for call in calls] == ["main", "agent-beside", "agent-below"]
    assert len(read("p/agent-beside.jsonl").calls) == 1


def test_progress_copies_count_unless_the_sub_agents_file_is_there():
    copies = [{key: r[key] for key in ("type", "uuid", "message")} for r in subagent("x")]
    progress = [
        record("progress", f"p{n}", "a1", data={"type": "agent_progress", "agentId": "x", "message": copy})
        for n, copy in enumerate(copies)
    ]
    log = write_lines("s1.jsonl", [*OPENING, *progress])
    assert [(call.line, seen(call)) for call in read(log).calls] == [(2, ["one"]), (4, ["look"])]
    own = write_lines("s1/subagents/agent-x.jsonl", subagent("x"))
    assert [call.path for call in read(log).calls] == [str(log), str(own)]


def test_a_long_session_shares_its_history():
    records = [user("u0", None, "go")]
    for n in range(1500):
        records += [answer(f"a{n}", f"u{n}", use(f"t{n}")), result(f"u{n + 1}", f"a{n}", f"t{n}", "ok")]
    *_, before, last = (call.request.snapshot.history for call in read_lines(*records).calls)
    assert len(last) == 2999
    assert last.before.before is before


SUMMARY = user("s", "b", "What happened so far", isCompactSummary=True)


@pytest.mark.parametrize(("trigger", "automatic"), [("auto", True), ("manual", False)])
def test_a_compaction_is_automatic_or_manual(trigger, automatic):
    calls = read_lines(
        *OPENING,
        boundary("b", "a1", trigger=trigger, preTokens=170_000),
        SUMMARY,
        answer("a2", "s", "second"),
        user("u3", "a2", "three"),
        answer("a3", "u3", "third"),
    ).calls
    assert [call.compaction for call in calls] == [None, (automatic, 170_000), None]
    assert {call.request.client for call in calls} == {"claude-code"}


@pytest.mark.parametrize(
    "later",
    [
        [record("progress", "p", None), user("u3", "lost", "three"), answer("a3", "u3", "third")],
        [record("progress", "p", "a1"), user("u3", "lost", "three"), answer("a3", "u3", "third")],
        [boundary("b", "a1"), SUMMARY, answer("a3", "s", "third")],
        [record("progress", "p", "a1"), boundary("b", "lost"), SUMMARY, answer("a3", "s", "third")],
    ],
)
def test_a_missing_parent_is_not_a_rewind(later):
    log = write_lines("log.jsonl", [*OPENING, user("u2", "a1", "two"), answer("a2", "u2", "second"), *later])
    turns = list(load_trace([str(log)]).turns())
    assert [turn.previous for turn in turns] == [None, *turns[:2]]
    assert not any(turn.events & {Event.REWOUND, Event.BRANCHED} for turn in turns)


def test_a_subagent_has_the_task_of_the_call_that_started_it():
    spawn = {
        "type": "tool_use",
        "id": "t",
        "name": "Agent",
        "input": {"prompt": "look", "description": "Find it"},
    }
    calls = read_lines(
        user("u", None, "hi", cwd="/shop"), answer("a", "u", [spawn], cwd="/shop"), *subagent("x")
    ).calls
    assert [call.labels.task for call in calls] == ["", "Find it"]
    assert calls[0].labels.fields == (("project", "/shop"),)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"attachment": {"type": "skill_listing", "content": "raw"}, "rendered": [{"content": "sent"}]},
            ["sent"],
        ),
        ({"attachment": {"type": "hook_additional_context", "content": ["one", "two"]}}, ["one\ntwo"]),
        ({"attachment": {"type": "hook_success", "hookEvent": "SessionStart", "content": "hook"}}, ["hook"]),
        ({"attachment": {"type": "hook_success", "hookEvent": "PreToolUse", "content": "shown"}}, []),
    ],
)
def test_attachments_are_read_once_and_marked_as_injected(fields, expected):
    (call,) = read_lines(
        user("u", None, "hi"), record("attachment", "x", "u", **fields), answer("a", "x", "ok")
    ).calls
    assert (seen(call), typed(call)) == (["hi", *expected], ["hi"])


def test_the_prompt_and_tools_where_they_are_logged():
    shape = {
        "system": [{"type": "text", "text": "As sent."}],
        "tools": [{"name": "Bash", "input_schema": {}}],
    }
    first, second = read_lines(
        user("u", None, "hi"),
        record("attachment", "p", "u", attachment={"type": "prompt_snapshot", "systemPrompt": ["Be brief."]}),
        answer("a", "p", "ok"),
        user("v", "a", "more"),
        {"type": "api-request-shape", "shapeHash": "h", "shape": shape},
        {"type": "api-request-blob", "hash": "b", "message": {"role": "user", "content": "more"}},
        {"type": "api-request", "id": "r", "shapeHash": "h"},
        answer("b", "v", "ok", requestRef="r"),
    ).calls
    assert [block.text for block in first.request.snapshot.blocks()] == ["Be brief.", "hi"]
    tools, instructions, _ = second.request.snapshot
    assert (tools[0].name, instructions[0].text, seen(second)) == ("Bash", "As sent.", ["hi", "ok", "more"])
    assert (first.request.missing, second.request.missing) == (Missing.TOOLS, Missing.NOTHING)


def test_a_resumed_session_is_counted_once():
    opening = [line | {"timestamp": 1_000} for line in OPENING]
    resumed = [*opening, user("u2", "a1", "two"), answer("a2", "u2", "second")]
    write_lines("logs/old.jsonl", opening)
    write_lines("logs/new.jsonl", [line | {"sessionId": "s2"} for line in resumed])
    write_lines("logs/other.jsonl", [line | {"sessionId": "s3", "timestamp": 2_000} for line in OPENING])
    assert [call.labels.session for call in read("logs").calls] == ["s2", "s2", "s3"]


def attached(uuid, parent, kind, **fields):
    return record("attachment", uuid, parent, attachment={"type": kind, **fields})


def test_only_the_users_queued_prompts_are_typed():
    (call,) = read_lines(
        attached("a", None, "queued_command", prompt="Mine", origin={"kind": "human"}),
        attached("b", "a", "queued_command", prompt="A plug-in's", origin={"kind": "plugin"}),
        user("c", "b", "A peer's", origin={"kind": "peer"}),
        answer("d", "c", "ok"),
    ).calls
    assert (seen(call), typed(call)) == (["Mine", "A plug-in's", "A peer's"], ["Mine"])


def test_an_unknown_attachment_keeps_its_text_unless_the_log_shows_what_was_sent():
    rendered = attached("c", "b", "date") | {"rendered": [{"content": "Today is Monday."}]}
    (call,) = read_lines(
        attached("a", None, "house_rules", rules=["Keep the tests green."], path="/my old files/rules.md"),
        *(attached("b", "a", "hook_system_message", content="Only shown."), rendered),
        *(attached("d", "c", "house_rules", text="Not sent."), answer("e", "d", "ok")),
    ).calls
    assert seen(call) == ["Keep the tests green.", "Today is Monday."]


def test_a_compaction_keeps_the_messages_that_it_lists():
    last = read_lines(
        *(user("a", None, "one"), user("b", "a", "two"), answer("c", "b", "ok")),
        boundary("d", "c", preservedMessages={"anchorUuid": "e", "uuids": ["a", "c"]}),
        *(user("e", "d", "So far", isCompactSummary=True), user("f", "e", "More"), answer("g", "f", "ok")),
    ).calls[-1]
    assert seen(last) == ["So far", "one", "ok", "More"]


def test_a_replaced_result_is_sent_as_its_preview():
    replaced = {"type": "content-replacement", "replacements": [{"toolUseId": "t", "replacement": "preview"}]}
    last = read_lines(
        *(user("a", None, "Go"), answer("b", "a", use("t")), result("c", "b", "t", "whole")),
        *(replaced, answer("d", "c", "ok")),
    ).calls[-1]
    assert results(last) == [("preview", False)]
