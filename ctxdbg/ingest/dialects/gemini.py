"""Reads Gemini's parts. Their keys are in camelCase over HTTP, and in snake_case in Python dumps."""

from typing import Any

from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block, result_blocks, text_blocks
from ctxdbg.ingest.dialects.media import media_block, standard_base64
from ctxdbg.model import Block, Kind, Role
from ctxdbg.support.text.json import Json, as_dict, as_text, dicts, first


def read_part(part: Json, role: Role) -> list[Block] | None:
    """Return a part's blocks, or None if the part is not in Gemini's format."""
    blocks = _read_without_signature(part, role)
    signature = standard_base64(as_text(first(part, "thoughtSignature", "thought_signature")))
    if blocks is None or not signature:
        return blocks
    if not blocks:
        return [reasoning_block("thought", "", signature)]
    return [blocks[0]._replace(signature=signature), *blocks[1:]]


def _read_without_signature(part: Json, role: Role) -> list[Block] | None:
    if call := as_dict(first(part, "functionCall", "function_call")):
        return [call_block(call.get("name"), call.get("args") or {}, call.get("id"))]
    if result := as_dict(first(part, "functionResponse", "function_response")):
        return _function_response(result)
    if data := as_dict(first(part, "inlineData", "inline_data", "fileData", "file_data")):
        family = as_text(first(data, "mimeType", "mime_type")).partition("/")[0]
        media_type = family if family in ("image", "audio", "video") else "document"
        return [media_block(role, media_type, as_text(first(data, "data", "fileUri", "file_uri")))]
    if code := first(part, "executableCode", "executable_code"):
        return [call_block("code_execution", code, "", server_side=True)]
    if outcome := first(part, "codeExecutionResult", "code_execution_result"):
        return result_blocks(text_blocks(Role.TOOL, as_text(outcome)), "", "code_execution", server_side=True)
    if part.get("thought"):
        return [reasoning_block("thought", part.get("text"))]
    return text_blocks(role, as_text(part["text"])) if "text" in part else None


def _function_response(result: Json) -> list[Block]:
    response = result.get("response")
    content = [Block(Kind.TEXT, Role.TOOL, as_text(_unwrapped(response)))]
    for part in dicts(result.get("parts")):
        content += read_part(part, Role.TOOL) or []
    return result_blocks(
        content,
        result.get("id"),
        result.get("name"),
        # The call failed only if `error` is the only field. Otherwise it is just part of the result.
        failed=len(as_dict(response)) == 1 and bool(as_dict(response).get("error")),
        server_side=first(result, "willContinue", "will_continue") is True,
    )


def _unwrapped(response: Any) -> Any:
    """Return the text inside a response such as `{"result": text}`. Gemini accepts only objects."""
    wrapped = first(response, "result", "output", "content") if len(as_dict(response)) == 1 else None
    return wrapped if isinstance(wrapped, str) else response
