from tests.ingest.formats.event_logs import read, read_lines, results, said, say, seen, write_lines

USAGE = {"type": "usage.record", "model": "k2", "usage": {"inputOther": 10, "inputCacheRead": 100}}


def prompt(text, kind="user"):
    return {"type": "context.append_message", "message": say("user", text, origin={"kind": kind})}


def step(*events):
    events = ({"type": "step.begin"}, *events, {"type": "step.end"})
    return [*({"type": "context.append_loop_event", "event": event} for event in events), USAGE]


def answer(text):
    return step({"type": "content.part", "part": {"type": "text", "text": text}})


def test_a_step_is_a_call_and_the_folders_name_its_agent():
    asked = {"type": "tool.call", "toolCallId": "c1", "name": "Bash", "args": {}}
    returned = {"type": "tool.result", "toolCallId": "c1", "result": {"output": "data"}}
    log = write_lines("s1/agents/coder/wire.jsonl", [prompt("Go"), *step(asked, returned), *answer("ok")])
    first, second = read(log).calls
    assert (said(first), first.reply.usage.input, results(second)) == (["{}"], 110, [("data", False)])
    assert (first.labels.session, first.labels.agent) == ("s1", "coder")


def test_after_a_compaction_come_the_kept_prompts_and_then_the_summary():
    applied = {"type": "context.apply_compaction", "contextSummary": "So far", "keptUserMessageCount": 1}
    _, summariser, last = read_lines(
        *(prompt("one"), prompt("two"), prompt("reminder", "injection"), *answer("ok")),
        *({"type": "full_compaction.begin"}, USAGE, applied, {"type": "full_compaction.complete"}),
        *answer("ok"),
    ).calls
    assert (summariser.reply.blocks, seen(last)) == (None, ["two", "So far"])


def test_an_undo_removes_the_last_prompt():
    undo = {"type": "context.undo", "count": 1}
    calls = read_lines(
        prompt("one"), *answer("1"), prompt("two"), *answer("2"), undo, prompt("3"), *answer("")
    ).calls
    assert seen(calls[-1]) == ["one", "1", "3"]


def test_a_compaction_keeps_the_oldest_prompts_and_what_it_did_not_cover():
    applied = {"type": "context.apply_compaction", "summary": "So far", "retentionStrategy": "head-tail-v1"}
    applied |= {"compactedCount": 4, "keptUserMessageCount": 2, "keptHeadUserMessageCount": 1}
    last = read_lines(*map(prompt, "abcde"), *answer("late"), applied, *answer("ok")).calls[-1]
    assert seen(last) == ["a", "d", "So far", "e", "late"]


def test_a_profile_holds_the_system_prompt():
    (call,) = read_lines(
        {"type": "profile.bind", "systemPrompt": "Be brief."}, prompt("a"), *answer("ok")
    ).calls
    assert call.request.snapshot.instructions[0].text == "Be brief."
