from tests.ingest.formats.event_logs import read_lines, results, seen, summaries, typed


def event(kind, agent=None, **data):
    return {"type": kind, "data": data, "agentId": agent}


OPENING = (
    event("session.start", sessionId="s"),
    event("system.message", content="Be brief."),
    event("user.message", content="Go", transformedContent="<current_datetime>now</current_datetime>Go"),
)


def test_a_subagent_has_a_context_of_its_own():
    _, sub, last = read_lines(
        *OPENING,
        event("assistant.message", toolRequests=[{"toolCallId": "c1", "name": "task", "arguments": {}}]),
        event("user.message", "c1", content="Look"),
        event("assistant.message", "c1", content="Found"),
        event(
            "tool.execution_complete", toolCallId="c1", result={"content": "Found", "detailedContent": "x"}
        ),
        event("assistant.message", content="Done"),
    ).calls
    assert (seen(sub), sub.labels.parent_agent) == (["Look"], "main")
    assert (typed(last), results(last)) == (["Go"], [("Found", False)])
    assert last.request.snapshot.instructions[0].text == "Be brief."


def test_what_is_said_while_a_summary_is_written_stays():
    (call,) = read_lines(
        *OPENING,
        event("session.compaction_start"),
        event("user.message", content="More"),
        event("session.compaction_complete", summaryContent="So far", trigger="manual"),
        event("assistant.message", content="Done"),
    ).calls
    assert (seen(call), summaries(call), call.compaction.automatic) == (["So far", "More"], ["So far"], False)
