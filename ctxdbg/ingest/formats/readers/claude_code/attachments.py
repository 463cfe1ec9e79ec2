"""Reads attachments. Claude Code adds these to the conversation itself, such as a hook's output or a file."""

from typing import Any

from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.ingest.formats.injected import as_injected
from ctxdbg.ingest.formats.record_types import KnownTypes, texts_in
from ctxdbg.model import Message, Partition, Role, SourceKind, TextSource
from ctxdbg.support.text.json import Json, as_dict, as_text, dicts, dig

# For each type, the path to the text that was sent. For any other type, all text is kept.
_TEXTS = {
    "agent_listing_delta": ("addedLines",),
    "deferred_tools_delta": ("addedLines",),
    "edited_text_file": ("snippet",),
    "file": ("content", "file", "content"),
    "hook_additional_context": ("content",),
    "hook_success": ("content",),
    "mcp_instructions_delta": ("addedBlocks",),
    "nested_memory": ("content", "content"),
    "skill_listing": ("content",),
    "total_tokens_reminder": ("text",),
}
_NOT_SENT = KnownTypes(
    "already_read_file command_permissions current_session_memory dynamic_skill edited_image_file "
    "goal_status hook_cancelled hook_deferred_tool hook_error_during_execution hook_non_blocking_error "
    "hook_permission_decision hook_system_message max_turns_reached structured_output "
    "teammate_shutdown_batch *_record"
)
_ABOUT_TOOLS = ("agent_listing_delta", "deferred_tools_delta", "mcp_instructions_delta", "skill_listing")
_HOOKS_SENT_TO_MODEL = ("SessionStart", "UserPromptSubmit")


def read_attachment(record: Json) -> Message | None:
    """Newer versions log the exact text as `rendered`. Older ones log it without the tags around it."""
    attachment = as_dict(record.get("attachment"))
    if "rendered" in record:
        contents = [piece.get("content") for piece in dicts(record["rendered"])]
    else:
        contents = [_text(attachment)]
    blocks = tuple(block for content in contents for block in read_content(content, Role.USER))
    if attachment.get("type") in _ABOUT_TOOLS:
        blocks = tuple(block._replace(partition=Partition.TOOLS) for block in blocks)
    return as_injected(Message(Role.USER, blocks), source=_source(attachment)) if blocks else None


def _source(attachment: Json) -> TextSource | None:
    match attachment.get("type"):
        case "skill_listing":
            return TextSource(SourceKind.SKILL)
        case "mcp_instructions_delta":
            return TextSource(SourceKind.SERVER)
        case "nested_memory" if path := as_text(attachment.get("path")):
            return TextSource.of_file(path)
    return None


def _text(attachment: Json) -> str:
    kind = as_text(attachment.get("type"))
    if kind in _NOT_SENT or (
        kind == "hook_success" and attachment.get("hookEvent") not in _HOOKS_SENT_TO_MODEL
    ):
        return ""
    text: Any = dig(attachment, *_TEXTS[kind]) if kind in _TEXTS else texts_in(attachment)
    return "\n".join(map(as_text, text)) if isinstance(text, list) else as_text(text)
