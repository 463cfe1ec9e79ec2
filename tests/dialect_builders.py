"""Spells one story in each provider's API.

A story is a list of ("system" | "user" | "assistant", text), ("call", tool, arguments)
and ("result", tool, object).
"""

import json

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}


def _chat(kind, *what, call_id):
    if kind == "call":
        function = {"name": what[0], "arguments": json.dumps(what[1])}
        return {
            "role": "assistant",
            "tool_calls": [{"id": call_id, "type": "function", "function": function}],
        }
    if kind == "result":
        return {"role": "tool", "tool_call_id": call_id, "content": json.dumps(what[1])}
    return {"role": kind, "content": what[0]}


def _responses(kind, *what, call_id):
    if kind == "call":
        return {
            "type": "function_call",
            "call_id": call_id,
            "name": what[0],
            "arguments": json.dumps(what[1]),
        }
    if kind == "result":
        return {"type": "function_call_output", "call_id": call_id, "output": json.dumps(what[1])}
    return {
        "role": kind,
        "content": [{"type": "input_text" if kind == "user" else "output_text", "text": what[0]}],
    }


def _anthropic(kind, *what, call_id):
    if kind == "call":
        return {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": call_id, "name": what[0], "input": what[1]}],
        }
    if kind == "result":
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": call_id, "content": json.dumps(what[1])}],
        }
    return {"role": kind, "content": [{"type": "text", "text": what[0]}]}


def _gemini(kind, *what, call_id):
    if kind == "call":
        return {"role": "model", "parts": [{"functionCall": {"name": what[0], "args": what[1]}}]}
    if kind == "result":
        return {"role": "user", "parts": [{"functionResponse": {"name": what[0], "response": what[1]}}]}
    return {"role": "user" if kind == "user" else "model", "parts": [{"text": what[0]}]}


def _bedrock(kind, *what, call_id):
    if kind == "call":
        return {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": call_id, "name": what[0], "input": what[1]}}],
        }
    if kind == "result":
        return {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": call_id, "content": [{"json": what[1]}]}}],
        }
    return {"role": kind, "content": [{"text": what[0]}]}


DIALECTS = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock-converse": _bedrock,
}


def spell(api, story, tools=()):
    """Return the request body. The story opens with its system prompt, and each result follows its call."""
    (_, prompt), *rest = story
    entries = [
        DIALECTS[api](*event, call_id=f"{api}-{position - (event[0] == 'result')}")
        for position, event in enumerate(rest)
    ]
    functions = [{"name": name, "description": "Looks it up.", "parameters": SCHEMA} for name in tools]
    described = [{"name": name, "description": "Looks it up."} for name in tools]
    return {
        "openai-chat": {
            "messages": [{"role": "system", "content": prompt}, *entries],
            "tools": [{"type": "function", "function": function} for function in functions],
        },
        "openai-responses": {
            "instructions": prompt,
            "input": entries,
            "tools": [{"type": "function", **function} for function in functions],
        },
        "anthropic": {
            "system": prompt,
            "messages": entries,
            "tools": [{**tool, "input_schema": SCHEMA} for tool in described],
        },
        "gemini": {
            "systemInstruction": {"parts": [{"text": prompt}]},
            "contents": entries,
            "tools": [{"functionDeclarations": functions}],
        },
        "bedrock-converse": {
            "system": [{"text": prompt}],
            "messages": entries,
            "toolConfig": {
                "tools": [{"toolSpec": {**tool, "inputSchema": {"json": SCHEMA}}} for tool in described]
            },
        },
    }[api]
