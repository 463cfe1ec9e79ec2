import json

import pytest

from ctxdbg.errors import InputError
from tests.ingest.formats.event_logs import read_document, results, said, say, seen

ASKS = say("assistant", [{"type": "tool-call", "toolCallId": "c1", "toolName": "find", "input": {}}])
RESULT = say(
    "tool", [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": "data"}}]
)
DONE = say("assistant", [{"type": "text", "text": "Done"}])


def test_a_step_of_the_devtools_is_a_call():
    step = {
        "input": {"prompt": [say("user", "Go"), ASKS, RESULT]},
        "output": {"textParts": [{"text": "Done"}], "finishReason": {"unified": "stop"}},
        "usage": {"inputTokens": {"total": 90, "cacheRead": 80}, "outputTokens": {"total": 2}},
    }
    step = {key: json.dumps(value) for key, value in step.items()} | {"step_number": 1, "model_id": "gpt-5"}
    (call,) = read_document({"runs": [], "steps": [step]}).calls
    assert (results(call), said(call), call.reply.usage.input) == ([("data", False)], ["Done"], 90)


def test_a_generation_gets_its_prompt_back_and_each_step_its_usage():
    steps = [{"usage": {"inputTokens": tokens}} for tokens in (10, 20)]
    output = {"response": {"messages": [ASKS, RESULT, DONE]}, "steps": steps}
    calls = read_document({"input": {"prompt": "Go"}, "output": output}).calls
    assert [(seen(call), call.reply.usage.input) for call in calls] == [
        (["Go"], 10),
        (["Go", "{}", "data"], 20),
    ]


def test_a_ui_message_is_split_into_steps():
    step, text = {"type": "step-start"}, {"type": "text", "text": "Go"}
    tool = {"type": "tool-find", "toolCallId": "c1", "input": {}, "errorText": "no"}
    messages = [{"role": "user", "parts": [text]}, {"role": "assistant", "parts": [step, tool, step, text]}]
    _, last = read_document(messages).calls
    assert (seen(last), results(last)) == (["Go", "{}", "no"], [("no", True)])


def steps_with(*messages):
    return [{"response": {"messages": step}} for step in messages]


@pytest.mark.parametrize(
    "output",
    [
        {"response": {"messages": [DONE]}, "responseMessages": [ASKS, RESULT, DONE]},
        {"steps": steps_with([ASKS, RESULT], [DONE])},
        {"steps": steps_with([ASKS, RESULT], [ASKS, RESULT, DONE])},
    ],
)
def test_all_steps_are_read_wherever_a_version_keeps_them(output):
    calls = read_document({"input": {"prompt": "Go"}, "output": output}).calls
    assert list(map(seen, calls)) == [["Go"], ["Go", "{}", "data"]]


def test_steps_without_their_messages_are_refused():
    output = {"response": {"messages": [DONE]}, "steps": [{"usage": {}}, {"usage": {}}]}
    with pytest.raises(InputError, match="log responseMessages"):
        read_document({"input": {"prompt": "Go"}, "output": output})
