"""Writes a request body from a snapshot, for logs that do not hold the body itself."""

from collections.abc import Iterator
from itertools import groupby

from ctxdbg.analysis.pairing import Pairing
from ctxdbg.ingest.dialects.writers.chat import chat_messages
from ctxdbg.model import Api, Block, Call, Kind, Message, Role
from ctxdbg.support.text.json import Json, as_dict, dumps, structure

OMITTED = "[omitted]"
FILLERS = {Role.USER: "Hello.", Role.ASSISTANT: "OK."}
"""The text of a filler message, for APIs in which user and assistant must alternate."""

_SAMPLING = ("temperature", "top_p", "tool_choice")
_SETTINGS = {
    Api.CHAT: (*_SAMPLING, "stop", "seed", "response_format", "reasoning_effort"),
    Api.RESPONSES: (*_SAMPLING, "text", "reasoning"),
    Api.ANTHROPIC: (*_SAMPLING, "top_k", "stop_sequences"),
    Api.GEMINI: ("generationConfig", "safetySettings", "toolConfig"),
}
_NO_SIGNATURE = "skip_thought_signature_validator"
"""Gemini accepts this signature on a call that it did not sign."""


def rebuilt_body(recorded: Call, api: Api) -> Json:
    """Return a body for this API. Reasoning is left out, and an image is replaced by its label."""
    request = recorded.request
    messages = list(_paired(recorded))
    prompt = "\n\n".join(block.text for block in messages.pop(0).blocks) if _has_prompt(messages) else ""
    if not messages or messages[0].role is not Role.USER:
        messages.insert(0, _message(Role.USER, FILLERS[Role.USER]))
    build = {Api.CHAT: _chat, Api.RESPONSES: _responses, Api.ANTHROPIC: _anthropic, Api.GEMINI: _gemini}[api]
    known = _SETTINGS[api] if api is request.api else ()
    settings = {key: value for key, value in request.settings.items() if key in known and value != []}
    body = (
        {"model": request.model}
        | build(prompt, messages, _functions(recorded), request.output_limit)
        | settings
    )
    return {key: value for key, value in body.items() if value not in (None, "")}


def _has_prompt(messages: list[Message]) -> bool:
    return bool(messages) and messages[0].role is Role.SYSTEM


def _message(role: Role, text: str) -> Message:
    return Message(role, (Block(Kind.TEXT, role, text),))


def _paired(recorded: Call) -> Iterator[Message]:
    """Yield messages whose roles alternate, with exactly one result right after each call."""
    pairing, results = Pairing(), dict[str, Block]()
    blocks: list[Block] = []
    for number, block in enumerate(recorded.request.snapshot.blocks()):
        if block.kind is Kind.TOOL_CALL and not block.server_side:
            pairing.see(block._replace(text=f"call{number:05}"))
            blocks.append(block._replace(call_id=f"call{number:05}"))
        elif block.kind is Kind.TOOL_RESULT and (call := pairing.see(block)) and call.text not in results:
            results[call.text] = block._replace(call_id=call.text, text=block.text or OMITTED, name=call.name)
            blocks.append(Block(Kind.TEXT, Role.USER, ""))  # it ends the assistant's message
        elif block.kind in (Kind.TEXT, Kind.MEDIA, Kind.TOOL_RESULT) and block.text.strip():
            in_prompt = block.role is Role.SYSTEM and (not blocks or blocks[-1].role is Role.SYSTEM)
            role = block.role if in_prompt or block.role is Role.ASSISTANT else Role.USER
            blocks.append(Block(Kind.TEXT, role, block.text))
    if blocks and blocks[-1].kind is Kind.TOOL_CALL:
        blocks.append(Block(Kind.TEXT, Role.USER, ""))
    next_results: list[Block] = []
    for role, run in groupby(blocks, lambda block: block.role):
        said = [block for block in run if block.text or block.kind is Kind.TOOL_CALL]
        yield Message(role, (*next_results, *said))
        next_results = [
            results.get(call.call_id) or Block(Kind.TOOL_RESULT, Role.TOOL, OMITTED, call.name, call.call_id)
            for call in said
            if call.kind is Kind.TOOL_CALL
        ]


def _functions(recorded: Call) -> list[Json]:
    """A tool that is called and not defined gets a bare definition, so that the model can call it again."""
    blocks = [
        block for block in (*recorded.request.snapshot.blocks(), *(recorded.reply.blocks or ())) if block.name
    ]
    called: dict[str, Json] = {
        block.name: {} for block in blocks if block.kind is Kind.TOOL_CALL and not block.server_side
    }
    defined = {
        block.name: as_dict(structure(block.text))
        for block in blocks
        if block.kind is Kind.TOOL_DEFINITION and not block.server_side
    }
    return [
        {
            "name": name,
            "description": shape.get("description", ""),
            "parameters": shape.get("parameters") or {"type": "object"},
        }
        for name, shape in (defined | called | defined).items()
    ]


def _arguments(call: Block) -> Json:
    """Some tools take free text, which a function can only take inside an object."""
    value = structure(call.text or "{}")
    return value if isinstance(value, dict) else {"input": call.text}


def _chat(prompt: str, messages: list[Message], functions: list[Json], limit: int | None) -> Json:
    def with_json_arguments(block: Block) -> Block:
        return block._replace(text=dumps(_arguments(block))) if block.kind is Kind.TOOL_CALL else block

    opening = [_message(Role.SYSTEM, prompt)] if prompt else []
    history = [Message(role, tuple(map(with_json_arguments, blocks))) for role, blocks, *_ in messages]
    return {
        "messages": chat_messages(opening + history),
        "tools": [{"type": "function", "function": function} for function in functions],
        "max_completion_tokens": limit,
    }


def _responses(prompt: str, messages: list[Message], functions: list[Json], limit: int | None) -> Json:
    def item(block: Block) -> Json:
        if block.kind is Kind.TOOL_CALL:
            arguments = dumps(_arguments(block))
            return {
                "type": "function_call",
                "call_id": block.call_id,
                "name": block.name,
                "arguments": arguments,
            }
        if block.kind is Kind.TOOL_RESULT:
            return {"type": "function_call_output", "call_id": block.call_id, "output": block.text}
        return {"role": block.role.value, "content": block.text}

    return {
        "instructions": prompt,
        "input": [item(block) for message in messages for block in message.blocks],
        "tools": [{"type": "function", "strict": False, **function} for function in functions],
        "max_output_tokens": limit,
        "store": False,
    }


def _anthropic(prompt: str, messages: list[Message], functions: list[Json], limit: int | None) -> Json:
    def part(block: Block) -> Json:
        if block.kind is Kind.TOOL_CALL:
            return {"type": "tool_use", "id": block.call_id, "name": block.name, "input": _arguments(block)}
        if block.kind is Kind.TOOL_RESULT:
            failure = {"is_error": True} if block.failed else {}
            return {"type": "tool_result", "tool_use_id": block.call_id, "content": block.text, **failure}
        return {"type": "text", "text": block.text}

    return {
        "system": prompt,
        "messages": [
            {"role": entry.role.value, "content": list(map(part, entry.blocks))} for entry in messages
        ],
        "tools": [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
            for tool in functions
        ],
        "max_tokens": limit,
    }


def _gemini(prompt: str, messages: list[Message], functions: list[Json], limit: int | None) -> Json:
    def part(block: Block) -> Json:
        if block.kind is Kind.TOOL_CALL:
            call = {"name": block.name, "args": _arguments(block)}
            return {"functionCall": call, "thoughtSignature": block.signature or _NO_SIGNATURE}
        if block.kind is Kind.TOOL_RESULT:
            response = as_dict(structure(block.text)) or {"output": block.text}
            return {"functionResponse": {"name": block.name, "response": response}}
        return {"text": block.text}

    declarations = [
        {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": tool["parameters"]}
        for tool in functions
    ]
    return {
        "systemInstruction": {"parts": [{"text": prompt}]} if prompt else None,
        "contents": [
            {"role": "user" if entry.role is Role.USER else "model", "parts": list(map(part, entry.blocks))}
            for entry in messages
        ],
        "tools": [{"functionDeclarations": declarations}] if declarations else [],
        "generationConfig": {"maxOutputTokens": limit} if limit else None,
    }
