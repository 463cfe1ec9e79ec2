from ctxdbg.model import Event
from tests.ingest.formats.event_logs import (
    blocks,
    read,
    read_document,
    results,
    seen,
    summaries,
    typed,
    write_lines,
)


def trajectory(*steps, **more):
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": "s1",
        "agent": {"name": "bot"},
        "steps": steps,
        **more,
    }


def step(source, message, **more):
    return {"source": source, "message": message, **more}


TASK, DONE = step("user", "fix"), step("agent", "done")
CALLS = [{"tool_call_id": "c", "function_name": "ls", "arguments": {}}]


def test_an_observation_is_input_to_the_next_call():
    observation = {"results": [{"source_call_id": "c", "content": "a.py"}]}
    acts = step("agent", "look", tool_calls=CALLS, observation=observation, metrics={"prompt_tokens": 70})
    first, second = read_document(
        trajectory(TASK, acts, DONE, final_metrics={"total_prompt_tokens": 999})
    ).calls
    assert (seen(first), seen(second)) == (["fix"], ["fix", "look", "{}", "a.py"])
    assert (first.reply.usage.input, second.reply.usage.input) == (70, None)
    assert [block.call_id for block in blocks(second)[2:]] == ["c", "c"]


def test_output_without_a_call_id_leaves_no_unpaired_call():
    acts = step("agent", "look", tool_calls=CALLS, observation={"results": [{"content": "a.py"}]})
    _, second = read_document(trajectory(TASK, acts, DONE)).calls
    assert (typed(second), results(second)) == (["fix"], [("a.py", False)])
    assert not any(block.call_id for block in blocks(second))


def test_a_replace_boundary_restarts_the_context():
    boundary = step("system", "Summarised", extra={"context_management": {"boundary": "replace"}})
    _, last = read_document(
        trajectory(step("system", "Be brief."), TASK, DONE, boundary, step("user", "So far"), DONE)
    ).calls
    assert (seen(last), summaries(last), last.events) == (
        ["Be brief.", "So far"],
        ["So far"],
        {Event.COMPACTED},
    )


def test_a_continuation_is_read_too_and_its_copied_steps_are_not_calls():
    copied = [
        s | {"is_copied_context": True} for s in (TASK, step("user", "So far"), step("agent", "Any more?"))
    ]
    agent = {"name": "bot", "extra": {"continuation_index": 1}}
    write_lines("t/run.cont-1.json", [trajectory(*copied, DONE, agent=agent, session_id="s1-cont-1")])
    start = write_lines("t/run.json", [trajectory(TASK, DONE, continued_trajectory_ref="run.cont-1.json")])
    for path in (start, "t"):
        first, last = read(path).calls
        assert (typed(last), summaries(last), last.events) == (["fix"], ["So far"], {Event.COMPACTED})
        assert first.labels == last.labels


def test_a_file_outside_the_folder_is_not_followed():
    write_lines("other.json", [trajectory(TASK, DONE)])
    observation = {"results": [{"subagent_trajectory_ref": [{"trajectory_path": "../other.json"}]}]}
    (file,) = read(write_lines("t/run.json", [trajectory(TASK, DONE | {"observation": observation})])).files
    assert "not in this folder" in file.notes[0]


def test_an_embedded_sub_agent_is_a_thread_of_its_own():
    calls = read_document(trajectory(TASK, DONE, subagent_trajectories=[trajectory(TASK, DONE)])).calls
    assert [(call.labels.agent, call.labels.parent_agent) for call in calls] == [
        ("main", ""),
        ("bot-1", "main"),
    ]
