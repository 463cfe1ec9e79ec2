import json

import pytest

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


def wrap(kind, payload, time=1):
    return {"timestamp": time, "type": kind, "payload": payload}


def meta(identity="s1", **more):
    return wrap("session_meta", {"id": identity, "base_instructions": {"text": "Be brief."}, **more})


def item(kind, **fields):
    return wrap("response_item", {"type": kind, **fields})


def message(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def tokens(last, total):
    info = {
        "last_token_usage": {"input_tokens": last, "cached_input_tokens": 4},
        "total_token_usage": {"input_tokens": total},
    }
    return wrap("event_msg", {"type": "token_count", "info": info})


CALL = item("function_call", name="shell", arguments="{}", call_id="c")
OUTPUT = item("function_call_output", call_id="c", output="files")
ASK, DONE = message("user", "one"), message("assistant", "done")
FIRST_TURN = [ASK, DONE, tokens(10, 10)]


@pytest.mark.parametrize(
    "records",
    [
        [CALL, tokens(10, 10), OUTPUT, tokens(10, 10), DONE, tokens(20, 30)],
        [CALL, OUTPUT, tokens(10, 10), DONE, tokens(20, 30), tokens(0, 31)],
        [tokens(10, 10), CALL, OUTPUT, tokens(20, 30), DONE],
    ],
)
def test_usage_is_attached_to_its_call_in_any_order(records):
    no_info = wrap("event_msg", {"type": "token_count", "info": None})
    calls = read_lines(meta(), ASK, no_info, *records).calls
    assert [call.reply.usage.input for call in calls] == [10, 20]
    assert seen(calls[1]) == ["one", "{}", "files"]


def test_a_run_of_items_is_one_call_and_bookkeeping_is_not_context():
    first, second = read_lines(
        meta(),
        wrap("turn_context", {"model": "gpt-5"}),
        ASK,
        wrap("event_msg", {"type": "user_message", "message": "one"}),
        item("reasoning", summary=[], encrypted_content="xyz"),
        item("ghost_snapshot"),
        CALL,
        OUTPUT,
        wrap("turn_context", {"model": "gpt-5-mini"}),
        DONE,
    ).calls
    assert (first.line, said(first), seen(second)) == (5, ["", "{}"], ["one", "", "{}", "files"])
    assert (first.request.model, second.request.model) == ("gpt-5", "gpt-5-mini")
    assert [block.text for block in first.request.snapshot.instructions] == ["Be brief."]
    assert first.request.missing == Missing.TOOLS


def test_an_encrypted_summary_replaces_the_history():
    history = [ASK["payload"], {"type": "compaction", "encrypted_content": "xyz"}]
    compacted = wrap("compacted", {"message": "", "replacement_history": history})
    last = read_lines(meta(), *FIRST_TURN, compacted, DONE).calls[-1]
    assert (seen(last), summaries(last), last.events) == (["one", ""], [""], {Event.COMPACTED})
    assert blocks(last)[-1].encrypted


def test_an_older_compaction_keeps_the_users_messages():
    last = read_lines(meta(), *FIRST_TURN, wrap("compacted", {"message": "So far"}), DONE).calls[-1]
    assert (seen(last), summaries(last)) == (["one", "So far"], ["So far"])


def test_the_summary_call_is_not_a_turn_of_the_conversation():
    summary = "The user asked for one thing, and it is done."
    compacted = wrap("compacted", {"message": f"Take over from here.\n{summary}"})
    lines = [meta(), *FIRST_TURN, message("assistant", summary), tokens(12, 22), compacted, ASK, DONE]
    first, summariser, last = load_trace([str(write_lines("rollout.jsonl", lines))]).turns()
    assert (summariser.role, last.summarised_by, last.previous) == ("helper", summariser, first)


def test_a_rollback_drops_the_last_user_turn():
    rollback = wrap("event_msg", {"type": "thread_rolled_back", "num_turns": 1})
    turns = [*FIRST_TURN, message("user", "two"), DONE, rollback, message("user", "other"), DONE]
    last = read_lines(meta(), *turns).calls[-1]
    assert (seen(last), last.events) == (["one", "done", "other"], {Event.BRANCHED})


def test_a_forks_replayed_calls_count_once():
    fork = [
        meta("s2", forked_from_id="s1"),
        meta(),
        *FIRST_TURN,
        message("user", "two"),
        DONE,
        tokens(20, 30),
    ]
    fork = [record | {"timestamp": 9} for record in fork]
    parent = [meta(), *FIRST_TURN]
    files = write_lines("fork.jsonl", fork), write_lines("parent.jsonl", parent)
    assert [call.labels.session for call in read(files[0]).calls] == ["s2", "s2"]
    for reading in (read(*files), read_lines(*parent, *fork)):
        assert [(call.labels.session, len(seen(call))) for call in reading.calls] == [("s1", 1), ("s2", 3)]


def test_project_instructions_and_context_are_not_the_users_words():
    texts = [
        "# AGENTS.md instructions for /app\n\nUse tabs.",
        "<environment_context>\n<cwd>/app</cwd></environment_context>",
        "<turn_aborted>stopped</turn_aborted>",
        "# Context from my IDE setup:\n\na.py\n## My request for Codex:\nfix it",
    ]
    (call,) = read_lines(meta(), *(message("user", text) for text in texts), DONE).calls
    assert typed(call) == ["\nfix it"]


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\nno", True),
        ("Chunk ID: 1\nProcess exited with code 0\nOutput:\nExit code: 1", False),
        ("Process running with session ID 4\nOutput:\nExit code: 1", False),
        (json.dumps({"output": "no", "metadata": {"exit_code": 2}}), True),
        (json.dumps({"output": "yes", "metadata": {"exit_code": 0}}), False),
    ],
)
def test_a_non_zero_exit_code_is_a_failure(output, failed):
    calls = read_lines(
        meta(), ASK, CALL, item("function_call_output", call_id="c", output=output), DONE
    ).calls
    assert results(calls[1]) == [(output, failed)]


def test_the_oldest_layout_has_no_wrappers():
    header = {"id": "s1", "timestamp": "2025-08-01T00:00:00Z", "instructions": "Use tabs."}
    reading = read_lines(header, {"record_type": "state"}, *(r["payload"] for r in (ASK, CALL, OUTPUT, DONE)))
    assert [len(seen(call)) for call in reading.calls] == [1, 3]
    assert reading.calls[0].request.missing == Missing.INSTRUCTIONS | Missing.TOOLS
    assert not reading.skipped


def test_a_sub_agent_belongs_to_its_parents_session():
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "s1", "agent_role": "explorer"}}}
    labels = read_lines(meta("0000-abc123", source=spawn), *FIRST_TURN).calls[0].labels
    assert (labels.session, labels.agent, labels.parent_agent) == ("s1", "explorer-abc123", "main")


def test_a_log_without_its_start_says_so_and_bad_items_are_reported():
    reading = read_lines(wrap("response_item", 5), *FIRST_TURN)
    assert Missing.HISTORY in reading.calls[0].request.missing
    assert [skipped.line for skipped in reading.skipped] == [1]


def event(kind, **fields):
    return wrap("event_msg", {"type": kind, **fields})


def spawned(identity, parent, **more):
    return meta(identity, source={"subagent": {"thread_spawn": {"parent_thread_id": parent}}}, **more)


def numbered(records, start=0):
    return [
        line | {"ordinal": ordinal, "timestamp": 1 + ordinal} for ordinal, line in enumerate(records, start)
    ]


def test_the_stated_window_and_cache_writes():
    usage = {"input_tokens": 90, "cached_input_tokens": 0, "cache_write_input_tokens": 80}
    counted = event("token_count", info={"last_token_usage": usage, "model_context_window": 258_400})
    (call,) = read_lines(meta(), ASK, DONE, counted).calls
    assert (call.request.client, call.request.window, call.reply.usage.cache_write) == ("codex", 258_400, 80)


@pytest.mark.parametrize(("after", "automatic"), [([], True), ([event("task_complete"), ASK], False)])
def test_a_compaction_at_the_end_of_a_task_is_manual(after, automatic):
    calls = read_lines(meta(), *FIRST_TURN, wrap("compacted", {"message": "So far"}), *after, DONE).calls
    assert [call.compaction for call in calls] == [None, (automatic, 10)]


def rewound():
    base = {"thread_id": "s1", "end_ordinal_exclusive": 4}
    records = [
        meta(history_base=base),
        message("user", "instead"),
        message("assistant", "so"),
        tokens(21, 51),
    ]
    return write_lines("sessions/21/rollout-2-s1_r2.jsonl", numbered(records, 8))


def test_a_rewind_inherits_the_start_of_the_old_rollout():
    abandoned = [message("user", "two"), message("assistant", "abandoned"), tokens(20, 30)]
    write_lines("sessions/20/rollout-1-s1.jsonl", numbered([meta(), *FIRST_TURN, *abandoned]))
    (alone,) = read(rewound()).calls
    assert (seen(alone), alone.request.missing) == (["one", "done", "instead"], Missing.TOOLS)
    assert read(rewound()).skipped == []
    first, second, third = load_trace(["sessions"]).turns()
    assert (third.previous, second.events) == (first, {Event.REWOUND})


def test_without_the_old_rollout_the_history_is_unknown():
    reading = read(rewound())
    assert Missing.HISTORY in reading.calls[0].request.missing
    assert "not found" in reading.files[0].notes[0]


def test_what_a_subagent_inherits_is_history_and_not_its_calls():
    header = spawned("child1", "s1", subagent_history_start_ordinal=3)
    (call,) = read_lines(*numbered([header, ASK, DONE, message("user", "Audit it.\nSoon."), DONE])).calls
    assert (seen(call)[:2], call.labels.task) == (["one", "done"], "Audit it.")


def test_a_subagents_subagent_belongs_to_the_session():
    for position, header in enumerate([meta(), spawned("child1", "s1"), spawned("child2", "child1")]):
        write_lines(f"logs/rollout-{position}.jsonl", [header, *FIRST_TURN])
    (session,) = load_trace(["logs"]).sessions
    assert [thread.parent and thread.parent.name for thread in session.threads] == [
        None,
        "main",
        "agent-child1",
    ]


def test_an_applications_tools_are_seen_unless_deferred():
    tools = [{"name": "open", "inputSchema": {"type": "object"}}, {"name": "later", "deferLoading": True}]
    (call,) = read_lines(meta(dynamic_tools=[{"type": "namespace", "tools": tools}]), *FIRST_TURN).calls
    assert [tool.name for tool in call.request.snapshot.tools] == ["open"]
    assert Missing.TOOLS in call.request.missing


def test_a_prompt_and_tools_that_are_logged_as_items_count_once():
    tools = item("additional_tools", tools=[{"type": "function", "name": "shell"}])
    settings = item("configuration_update", reasoning={"effort": "low"})
    (call,) = read_lines(meta(), tools, message("developer", "Be brief."), ASK, settings, DONE).calls
    snapshot = call.request.snapshot
    assert [block.role for block in snapshot.blocks() if block.kind == "text"] == ["system", "user"]
    assert ([tool.name for tool in snapshot.tools], call.request.missing) == (["shell"], Missing.NOTHING)
    assert said(call) == ["done"]


def test_usage_records_count_once_and_include_the_compaction():
    def usage(last, total):
        counts = {"usage": {"input_tokens": last}, "thread_token_usage": {"input_tokens": total}}
        return wrap("token_usage_record", counts)

    first, second = read_lines(
        *(meta(), ASK, DONE, usage(10, 10), tokens(10, 10)),
        *(usage(12, 22), wrap("compacted", {"message": "So far"})),
        *(ASK, DONE, usage(5, 27), tokens(5, 15)),
    ).calls
    assert (first.reply.usage.input, second.reply.usage.input) == (10, 5)
    assert [billed.usage.input for billed in first.reply.usage.passes] == [12]


def test_another_agents_message_is_input():
    sent = wrap(
        "inter_agent_communication", {"author": "/root/a", "recipient": "/root", "content": "Found it"}
    )
    (call,) = read_lines(meta(), ASK, sent, DONE).calls
    assert (seen(call), typed(call)) == (["one", "Found it"], ["one"])
