"""Writes small trace files, and reads them back."""

import json
from pathlib import Path

from ctxdbg.ingest.formats import read_calls
from ctxdbg.model import Store

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOL = {
    "type": "function",
    "function": {"name": "weather", "description": "Look it up", "parameters": SCHEMA},
}
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city":"Oslo"}'}}
LOOP = [
    ("system", "text", "Be brief.", ""),
    ("user", "text", "Weather?", ""),
    ("assistant", "tool_call", '{"city":"Oslo"}', "c1"),
    ("tool", "tool_result", "3 degrees", "c1"),
]
"""The tool loop that the tests spell in each vocabulary."""


def write(*records, name="trace.json", indent=None):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(record, indent=indent) + "\n" for record in records))
    return name


def read(*records, indent=None):
    return read_paths(write(*records, indent=indent))


def read_paths(*paths):
    return read_calls(paths, Store())


def outline(blocks):
    return [(block.role, block.kind, block.text, block.call_id) for block in blocks]


def seen(call):
    return outline(block for block in call.request.snapshot.blocks() if block.kind != "tool_definition")


def texts(call):
    return [text for _, _, text, _ in seen(call)]


def tools(call):
    return [json.loads(block.text) for block in call.request.snapshot.tools]


def chat(*said):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]


def completion(text="Hi.", tokens=9):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 2}}


def span(name, attributes, parent=None, trace="t1", start=1, end=None):
    times = {"start_time": 1_700_000_000 + start, "end_time": 1_700_000_000 + (end or start + 0.5)}
    ids = {"trace_id": trace, "span_id": name, "parent_span_id": parent}
    return ids | times | {"name": name, "attributes": attributes}


def asks(*said, answer="Hi.", tokens=9):
    """The attributes of a model call in the current GenAI conventions."""

    def with_parts(messages):
        return json.dumps(
            [{"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]} for m in messages]
        )

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.input.messages": with_parts(chat(*said)),
        "gen_ai.output.messages": with_parts([{"role": "assistant", "content": answer}]),
        "gen_ai.usage.input_tokens": tokens,
    }
