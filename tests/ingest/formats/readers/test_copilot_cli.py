from ctxdbg.model import Event, Missing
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


def test_messages_added_during_a_compaction_are_kept():
    (call,) = read_lines(
        *OPENING,
        event("session.compaction_start"),
        event("user.message", content="More"),
        event("session.compaction_complete", summaryContent="So far", trigger="manual"),
        event("assistant.message", content="Done"),
    ).calls
    assert (seen(call), summaries(call), call.compaction.automatic) == (["So far", "More"], ["So far"], False)


DONE = event("assistant.message", content="Done")


def test_a_cleared_context_is_gone():
    last = read_lines(*OPENING, DONE, event("session.context_cleared", initialMessage="Anew"), DONE).calls[-1]
    assert seen(last) == ["Anew"]


def test_after_a_truncation_the_start_is_unknown():
    truncation = event("session.truncation", messagesRemovedDuringTruncation=2)
    last = read_lines(*OPENING, DONE, event("user.message", content="More"), truncation, DONE).calls[-1]
    assert (seen(last), last.events) == (["More"], {Event.TRIMMED})
    assert Missing.HISTORY in last.request.missing


def test_a_skill_is_sent_once_and_injected_messages_are_not_typed():
    (call,) = read_lines(
        *OPENING,
        event("user.message", content="Keep going", isAutopilotContinuation=True),
        event("skill.invoked", name="pdf", content="Use pdftotext."),
        event("skill.invoked", name="ship", content="Tag it."),
        event("user.message", content="<skill>Use pdftotext.</skill>", source="skill-pdf"),
        DONE,
    ).calls
    assert (seen(call)[2:], typed(call)) == (
        ["Keep going", "<skill>Use pdftotext.</skill>", "Tag it."],
        ["Go"],
    )


def test_a_persistent_instruction_outlives_a_compaction():
    update = event("instruction.update", content="Be formal.", lifetime="persistent")
    compaction = event("session.compaction_complete", summaryContent="So far")
    assert seen(read_lines(*OPENING, update, DONE, compaction, DONE).calls[-1]) == ["Be formal.", "So far"]
