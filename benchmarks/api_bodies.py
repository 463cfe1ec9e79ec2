"""Writes one conversation as a request body for each API, as an application would."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Json = dict[str, Any]

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}}


class Turn(NamedTuple):
    """The user's message, the model's answer, or its calls with their results."""

    user: str = ""
    answer: str = ""
    results: Sequence[str] = ()
    thinks: bool = False


def _calls(number: int, turn: Turn) -> list[tuple[str, Json, str]]:
    return [(f"call_{number}_{n}", {"query": f"q{number}"}, text) for n, text in enumerate(turn.results)]


def _signature(number: int) -> str:
    return base64.b64encode(f"signed {number:05}".encode()).decode()


def chat(prompt: str, turns: Sequence[Turn], tools: Sequence[str]) -> Json:
    messages: list[Json] = [{"role": "system", "content": prompt}]
    for number, turn in enumerate(turns):
        calls = _calls(number, turn)
        if not calls:
            messages.append(
                {"role": "user" if turn.user else "assistant", "content": turn.user or turn.answer}
            )
            continue
        made = [
            {
                "id": id_,
                "type": "function",
                "function": {"name": tools[0], "arguments": json.dumps(arguments)},
            }
            for id_, arguments, _ in calls
        ]
        messages.append({"role": "assistant", "content": None, "tool_calls": made})
        messages += ({"role": "tool", "tool_call_id": id_, "content": text} for id_, _, text in calls)
    defined = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in tools]
    return {"model": "gpt-4o", "messages": messages, "tools": defined}


def responses(prompt: str, turns: Sequence[Turn], tools: Sequence[str]) -> Json:
    items: list[Json] = []
    for number, turn in enumerate(turns):
        if turn.thinks:
            signed = {"summary": [], "encrypted_content": _signature(number)}
            items.append({"type": "reasoning", "id": f"rs_{number}", **signed})
        calls = _calls(number, turn)
        if not calls:
            items.append({"role": "user" if turn.user else "assistant", "content": turn.user or turn.answer})
        for id_, arguments, _ in calls:
            items.append(
                {
                    "type": "function_call",
                    "call_id": id_,
                    "name": tools[0],
                    "arguments": json.dumps(arguments),
                }
            )
        items += ({"type": "function_call_output", "call_id": id_, "output": text} for id_, _, text in calls)
    defined = [{"type": "function", "name": name, "parameters": SCHEMA, "strict": False} for name in tools]
    return {"model": "gpt-5", "instructions": prompt, "input": items, "tools": defined}


def anthropic(prompt: str, turns: Sequence[Turn], tools: Sequence[str]) -> Json:
    messages: list[Json] = []
    for number, turn in enumerate(turns):
        calls = _calls(number, turn)
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": _signature(number)}
        parts: list[Json] = [thinking] if turn.thinks else []
        parts += [{"type": "tool_use", "id": id_, "name": tools[0], "input": args} for id_, args, _ in calls]
        parts += [] if calls else [{"type": "text", "text": turn.user or turn.answer}]
        messages.append({"role": "user" if turn.user else "assistant", "content": parts})
        if results := [
            {"type": "tool_result", "tool_use_id": id_, "content": text} for id_, _, text in calls
        ]:
            messages.append({"role": "user", "content": results})
    defined = [{"name": name, "input_schema": SCHEMA} for name in tools]
    system = [{"type": "text", "text": prompt}]
    return {
        "model": "claude-sonnet-4-5",
        "max_tokens": 999,
        "system": system,
        "messages": messages,
        "tools": defined,
    }


def gemini(prompt: str, turns: Sequence[Turn], tools: Sequence[str]) -> Json:
    """Gemini names the model in the URL and not in the body, so its window is unknown here."""
    contents: list[Json] = []
    for number, turn in enumerate(turns):
        calls = _calls(number, turn)
        parts: list[Json] = [{"functionCall": {"name": tools[0], "args": args}} for _, args, _ in calls]
        parts = parts or [{"text": turn.user or turn.answer}]
        if turn.thinks:
            parts[0]["thoughtSignature"] = _signature(number)
        contents.append({"role": "user" if turn.user else "model", "parts": parts})
        if results := [{"functionResponse": {"name": tools[0], "response": {"output": c[2]}}} for c in calls]:
            contents.append({"role": "user", "parts": results})
    defined = [{"functionDeclarations": [{"name": name, "parametersJsonSchema": SCHEMA} for name in tools]}]
    return {"systemInstruction": {"parts": [{"text": prompt}]}, "contents": contents, "tools": defined}


def bedrock(prompt: str, turns: Sequence[Turn], tools: Sequence[str]) -> Json:
    messages: list[Json] = []
    for number, turn in enumerate(turns):
        calls, thought = _calls(number, turn), {"text": "Hm.", "signature": _signature(number)}
        parts: list[Json] = [{"reasoningContent": {"reasoningText": thought}}] if turn.thinks else []
        parts += [{"toolUse": {"toolUseId": id_, "name": tools[0], "input": args}} for id_, args, _ in calls]
        parts += [] if calls else [{"text": turn.user or turn.answer}]
        messages.append({"role": "user" if turn.user else "assistant", "content": parts})
        if results := [
            {"toolResult": {"toolUseId": id_, "content": [{"text": text}]}} for id_, _, text in calls
        ]:
            messages.append({"role": "user", "content": results})
    defined = [{"toolSpec": {"name": name, "inputSchema": {"json": SCHEMA}}} for name in tools]
    return {
        "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "system": [{"text": prompt}],
        "messages": messages,
        "toolConfig": {"tools": defined},
    }


APIS: dict[str, Callable[[str, Sequence[Turn], Sequence[str]], Json]] = {
    write.__name__: write for write in (chat, responses, anthropic, gemini, bedrock)
}


def text_of(value: Any) -> str:
    """Return all the strings in a body."""
    if isinstance(value, dict | list):
        return "\n".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""
