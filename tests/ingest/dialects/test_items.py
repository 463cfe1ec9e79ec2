"""The rarer kinds of block, item and reply, as the providers' SDKs define them."""

import json

import pytest

from ctxdbg.ingest.dialects import is_unread, read_message, read_reply, read_request
from ctxdbg.model import Client, Missing, Store
from tests.builders import analyse, assistant, turns_of, user


def block(raw):
    (only,) = read_message(raw).blocks
    return only


def tools(definitions, *messages):
    return read_request({"tools": definitions, "messages": [user("go"), *messages]}, Store()).snapshot.tools


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ({"type": "program", "call_id": "c", "code": "total()"}, ("tool_call", "total()", True, False)),
        ({"type": "program_output", "call_id": "c", "result": "58"}, ("tool_result", "58", True, False)),
        ({"type": "local_shell_call_output", "id": "c", "output": "a"}, ("tool_result", "a", False, False)),
        (
            {"type": "apply_patch_call_output", "call_id": "c", "status": "failed", "output": "locked"},
            ("tool_result", "locked", False, True),
        ),
        (
            {"type": "function_result", "call_id": "c", "result": "Snow"},
            ("tool_result", "Snow", False, False),
        ),
        ({"type": "url_context_result", "call_id": "c", "result": "p"}, ("tool_result", "p", True, False)),
        (
            user([{"type": "tool_result", "tool_use_id": "c", "content": "bare", "status": "failed"}]),
            ("tool_result", "bare", False, True),
        ),
    ],
)
def test_calls_and_results(raw, expected):
    found = block(raw)
    assert (found.call_id, found.kind, found.text, found.server_side, found.failed) == ("c", *expected)


def test_gemini_steps_get_the_right_roles():
    text = [{"type": "text", "text": "hi"}]
    steps = [{"type": kind, "content": text} for kind in ("user_input", "model_output")] + text
    assert [block(step).role for step in steps] == ["user", "assistant", "user"]


@pytest.mark.parametrize(("author", "recipient", "injected"), [("/r", "/r/a", False), ("/r/a", "/r", True)])
def test_another_agents_message_is_input(author, recipient, injected):
    content = [{"type": "input_text", "text": "Audit it."}]
    found = block({"type": "agent_message", "author": author, "recipient": recipient, "content": content})
    assert (found.role, found.text, found.injected) == ("user", "Audit it.", injected)


def test_tools_that_are_added_midway_are_tools():
    added = {
        "type": "additional_tools",
        "role": "developer",
        "tools": [{"type": "function", "name": "weigh"}],
    }
    analysis = analyse([{"request": {"model": "gpt-5.6", "input": [added, user("go")]}}])
    assert list(analysis.size(turns_of(analysis)[0]).partitions) == ["tools", "current_input"]


def test_a_bedrock_search_result_keeps_its_text():
    found = {"searchResult": {"source": "kb", "title": "Hours", "content": [{"text": "Opens at dawn."}]}}
    result = {"toolResult": {"toolUseId": "c", "content": [found, {"novel": "kept too"}]}}
    assert block(user([result])).text == 'Hours\nsource: kb\nOpens at dawn.\n{"novel":"kept too"}'


def test_a_tools_examples_are_part_of_it():
    (tool,) = tools([{"name": "weigh", "input_schema": {}, "input_examples": [{"crate": "quinces"}]}])
    assert "quinces" in tool.text


@pytest.mark.parametrize(
    ("content", "loaded"),
    [
        ('Your research is filed: {"name":"search"}', []),
        ([{"type": "tool_reference", "tool_name": "search_all"}], []),
        ([{"type": "tool_reference", "tool_name": "search"}], ["search"]),
    ],
)
def test_only_a_reference_loads_a_deferred_tool(content, loaded):
    result = user([{"type": "tool_result", "tool_use_id": "c", "content": content}])
    found = tools([{"name": "search", "input_schema": {}, "defer_loading": True}], result)
    assert [tool.name for tool in found] == loaded


DONE = {"model": "m", "done": True, "done_reason": "stop", "prompt_eval_count": 3}
CANDIDATE = {"candidates": [{"content": {"parts": [{"text": "A heron."}]}}]}
WRAPPED = {"response": CANDIDATE | {"usageMetadata": {"promptTokenCount": 3}}}


@pytest.mark.parametrize(
    "raw",
    [
        DONE | {"response": "A heron."},
        "\n".join(
            map(json.dumps, [{"model": "m", "response": "A heron.", "done": False}, DONE | {"response": ""}])
        ),
        stream(
            {"choices": [{"text": "A "}]}, {"choices": [{"text": "heron."}], "usage": {"prompt_tokens": 3}}
        ),
        WRAPPED,
        stream(WRAPPED),
        stream(
            {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
            *(
                {"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": t}}
                for t in ("A ", "heron.")
            ),
            {"event_type": "interaction.completed", "interaction": {"usage": {"total_input_tokens": 3}}},
        ),
    ],
)
def test_replies_of_ollama_plain_completions_code_assist_and_interactions(raw):
    reply = read_reply(raw, Store())
    assert ([block.text for block in reply.blocks], reply.usage.input) == (["A heron."], 3)


def test_a_message_is_never_silently_empty():
    assert block({"role": "user", "text": "5000 at most"}).text == "5000 at most"
    strange = block({"role": "user", "utterance": "5000 at most"})
    assert is_unread(strange)
    assert "5000 at most" in strange.text
    assert read_message(assistant(None) | {"annotations": ["x"]}).blocks == ()


def test_a_call_with_only_usage_has_its_whole_context_marked_as_missing():
    line = {"request": {"model": "gpt-4o", "messages": []}, "usage": {"prompt_tokens": 900}}
    analysis = analyse([line])
    (turn,) = turns_of(analysis)
    assert (analysis.size(turn).partitions, Missing.HISTORY in turn.call.request.missing) == (
        {"unlogged": 900},
        True,
    )


@pytest.mark.parametrize(
    ("prompt", "client"),
    [
        ("You are Claude Code, Anthropic's official CLI for Claude.", Client.CLAUDE_CODE),
        ("You are Codex, a coding agent.", Client.CODEX),
        ("You are a shop's assistant, and no Claude Code.", None),
    ],
)
def test_the_client_is_detected_from_the_system_prompt(prompt, client):
    assert read_request({"system": prompt, "messages": [user("hi")]}, Store()).client is client
