from ctxdbg.model import Event
from tests.ingest.formats.event_logs import read_lines, results, said, seen, summaries


def event(identity, kind, **fields):
    return {"id": identity, "kind": kind, "source": "agent", **fields}


def message(identity, role, text):
    return event(
        identity, "MessageEvent", llm_message={"role": role, "content": [{"type": "text", "text": text}]}
    )


def action(identity):
    call = {"id": identity, "name": "terminal", "arguments": f'"{identity}"'}
    return event(identity, "ActionEvent", tool_call=call, thought=[], llm_response_id="r1")


RUN = [
    event("p", "SystemPromptEvent", system_prompt={"type": "text", "text": "You fix bugs."}, tools=[]),
    message("u", "user", "Fix it."),
    action("a"),
    action("b"),
    event(
        "c", "ObservationEvent", tool_call_id="a", observation={"content": [{"type": "text", "text": "ok"}]}
    ),
    event("d", "AgentErrorEvent", tool_call_id="b", error="no such tool"),
]
DONE = message("z", "assistant", "Fixed.")


def test_parallel_actions_are_one_call():
    first, second = read_lines(*RUN, event("s", "ConversationStateUpdateEvent"), DONE).calls
    assert (seen(first), said(first)) == (["You fix bugs.", "Fix it."], ['"a"', '"b"'])
    assert results(second) == [("ok", False), ("no such tool", True)]


def test_a_condensation_in_an_evaluations_run():
    forget = event(
        "x", "Condensation", forgotten_event_ids=list("abcd"), summary="Ran two.", summary_offset=2
    )
    _, last = read_lines({"instance_id": "bug-1", "history": [*RUN, forget, DONE]}).calls
    assert (seen(last), summaries(last)) == (["You fix bugs.", "Fix it.", "Ran two."], ["Ran two."])
    assert (last.labels.group, last.events) == ("bug-1", {Event.COMPACTED})


def test_a_message_of_an_unknown_kind_is_reported():
    (skipped,) = read_lines(RUN[0], RUN[1] | {"kind": "NoteEvent"}, DONE).skipped
    assert (skipped.line, "NoteEvent" in skipped.reason) == (2, True)
