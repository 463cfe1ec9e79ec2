from ctxdbg.model import Event, Missing
from tests.ingest.formats.event_logs import (
    read_document,
    read_lines,
    results,
    say,
    seen,
    summaries,
    tool_call,
    typed,
)

MESSAGE = say("assistant", "look", tool_calls=[tool_call("c1"), tool_call("c2")])
RESPONSE = {"id": "r1", "model": "gpt-4o", "choices": [{"message": MESSAGE}], "usage": {"prompt_tokens": 70}}


def action(kind, source="agent", **args):
    return {"source": source, "action": kind, "args": args}


def observation(kind, content, **extras):
    return {"source": "agent", "observation": kind, "content": content, "extras": extras}


def of_call(event, identity):
    return event | {"tool_call_metadata": {"tool_call_id": identity, "model_response": RESPONSE}}


def numbered(*events):
    return [event | {"id": number} for number, event in enumerate(events)]


TASK, DONE = action("message", "user", content="fix"), action("message", content="done")


def test_events_that_share_a_response_are_one_call():
    first, second = read_document(
        numbered(
            observation("agent_state_changed", ""),
            TASK,
            of_call(action("run"), "c1"),
            of_call(observation("run", "no", metadata={"exit_code": 1}), "c1"),
            of_call(action("run"), "c2"),
            of_call(observation("run", "still running", metadata={"exit_code": -1}), "c2"),
            DONE,
        )
    ).calls
    assert seen(second) == ["fix", "look", "{}", "{}", "no", "still running"]
    assert results(second) == [("no", True), ("still running", False)]
    assert (first.reply.usage.input, second.reply.usage.input) == (70, None)
    assert first.request.missing == Missing.INSTRUCTIONS | Missing.TOOLS


def test_an_evaluation_run_has_its_prompt_tools_and_cut_outputs():
    events = numbered(
        action("system", content="Be brief.", tools=[{"name": "bash"}]),
        TASK,
        action("recall", "user", query="fix"),
        observation("recall", "Added workspace context", microagent_knowledge=[{"content": "Use git."}]),
        of_call(action("run"), "c1"),
        of_call(observation("run", "ab" + "-" * 50 + "yz"), "c1"),
        DONE,
    )
    config = {"llm_config": {"max_message_chars": 4}}
    first, second = read_lines({"instance_id": "bug-1", "metadata": config, "history": events}).calls
    assert (seen(first), typed(first)) == (["Be brief.", "fix", "Use git."], ["fix"])
    assert (first.labels.group, first.request.missing) == ("bug-1", Missing.NOTHING)
    assert seen(second)[-1] == "ab\n[... Observation truncated due to length ...]\nyz"


def test_a_condensation_replaces_the_events_that_it_forgets():
    forget = action("condensation", forgotten_events_start_id=1, forgotten_events_end_id=2, summary="So far")
    more = [action("message", "user", content=text) for text in ("two", "three")]
    _, last = read_document(numbered(TASK, DONE, *more, forget, DONE)).calls
    assert (seen(last), summaries(last), last.events) == (
        ["fix", "So far", "three"],
        ["So far"],
        {Event.COMPACTED},
    )


def test_in_a_log_without_responses_each_action_is_a_call():
    events = numbered(TASK, action("run", command="ls"), observation("run", "a.py") | {"cause": 1}, DONE)
    _, last = read_document(events).calls
    assert (seen(last), results(last)) == (["fix", '{"command":"ls"}', "a.py"], [("a.py", False)])


def test_the_model_saw_the_editors_answer_and_not_the_diff():
    edited = observation("edit", "--- a.py", formatted_output_and_error="File created")
    _, last = read_document(numbered(TASK, of_call(action("edit"), "c1"), of_call(edited, "c1"), DONE)).calls
    assert results(last) == [("File created", False)]
