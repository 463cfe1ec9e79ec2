import pytest

from ctxdbg.errors import InputError
from ctxdbg.model import Missing, Stop, Usage
from tests.ingest.formats.span_files import (
    CALL,
    LOOP,
    TOOL,
    chat,
    completion,
    outline,
    read,
    seen,
    texts,
    tools,
)

PARSED = {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}
FIELDS = [
    ("system", "SystemMessage", {"content": "Be brief."}),
    ("human", "HumanMessage", {"content": "Weather?"}),
    (
        "ai",
        "AIMessageChunk",
        {
            "content": [{"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}],
            "tool_calls": [PARSED],
            "additional_kwargs": {"tool_calls": [CALL]},
        },
    ),
    ("tool", "ToolMessage", {"content": "3 degrees", "tool_call_id": "c1"}),
]
FORMS = {
    "model_dump": [fields | {"type": kind} for kind, _, fields in FIELDS],
    "messages_to_dict": [{"type": kind, "data": fields} for kind, _, fields in FIELDS],
    "dumpd": [
        {"lc": 1, "type": "constructor", "id": ["langchain", "schema", name], "kwargs": fields}
        for _, name, fields in FIELDS
    ],
}
ANSWER = {
    "type": "ai",
    "content": "Cold.",
    "response_metadata": {"stop_reason": "max_tokens", "usage": {"input_tokens": 10}},
    "usage_metadata": {"input_tokens": 100, "output_tokens": 5, "input_token_details": {"cache_read": 90}},
}
RESULT = {"generations": [[{"message": ANSWER}]]}


@pytest.mark.parametrize("form", FORMS)
def test_messages_inside_our_envelope(form):
    reading = read({"request": {"model": "gpt-4o", "messages": FORMS[form]}, "response": completion()})
    assert (reading.files[0].format, seen(reading.calls[0])) == ("request-log", LOOP)


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_history(form):
    first, second = read([*FORMS[form], ANSWER]).calls
    assert (outline(first.reply.blocks), seen(second)) == ([LOOP[2]], LOOP)
    assert second.request.missing == Missing.TOOLS


@pytest.mark.parametrize("form", FORMS)
def test_a_langsmith_run_of_a_chat_model(form):
    extra = {
        "metadata": {"ls_model_name": "gpt-4o", "thread_id": "s1", "langgraph_node": "agent"},
        "invocation_params": {"tools": [TOOL], "openai_api_key": "sk-secret"},
    }
    run = {
        "id": "r",
        "run_type": "llm",
        "inputs": {"messages": [FORMS[form]]},
        "outputs": RESULT,
        "extra": extra,
    }
    (call,) = read(
        {"id": "p", "run_type": "chain", "inputs": {}, "session_id": "project", "child_runs": [run]}
    ).calls
    assert (seen(call), tools(call), call.request.model) == (LOOP, [TOOL["function"]], "gpt-4o")
    assert (call.reply.usage, call.reply.stop) == (Usage(100, 5, 90), Stop.LENGTH)
    assert (call.labels.session, call.labels.step) == ("s1", "agent")
    assert "sk-secret" not in repr(call)


def test_a_langsmith_upload_merges_post_and_patch():
    post = {"id": "r", "run_type": "llm", "inputs": {"messages": chat("Hello")}, "outputs": {}}
    (call,) = read({"post": [post]}, {"patch": [{"id": "r", "inputs": None, "outputs": completion()}]}).calls
    assert (texts(call), call.reply.usage.input, call.line) == (["Hello"], 9, 1)


def test_hidden_langsmith_inputs_name_the_setting():
    with pytest.raises(InputError, match="LANGSMITH_HIDE_INPUTS"):
        read({"id": "r", "run_type": "llm", "inputs": {}})


def test_braintrust_spans_count_only_model_calls():
    def row(name, kind):
        ids = {"span_id": name, "root_span_id": "t1", "span_attributes": {"type": kind}}
        return ids | {"input": [FORMS["model_dump"]], "output": RESULT, "model": "claude-sonnet-4"}

    (call,) = read([row("a", "task"), row("b", "llm")]).calls
    assert (seen(call), call.reply.usage.input, call.labels.group) == (LOOP, 100, "t1")


def test_bare_callback_input_and_output():
    (call,) = read({"messages": [FORMS["dumpd"]], "response": RESULT, "session_id": "s1"}).calls
    assert (seen(call), call.reply.blocks[0].text, call.labels.session) == (LOOP, "Cold.", "s1")
