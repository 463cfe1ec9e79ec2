"""Reads one item. Only Codex's wording shows who wrote a text, and whether a command failed."""

import re

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.injected import Harness, as_summary, is_user_text
from ctxdbg.ingest.formats.transcript import as_failed, text_of
from ctxdbg.model import Message, Origin, Role
from ctxdbg.support.text.json import Json, as_number, dig, structure
from ctxdbg.support.text.regex import lazy_regex

_HARNESS = Harness(
    tags="environment_context|user_instructions|turn_aborted|user_shell_command|user_action|skill"
    "|subagent_notification|hook_prompt|recommended_plugins|goal_context",
    openings=("# AGENTS.md instructions", "<image name=", "<image>", "</image>"),
)
_IDE_CONTEXT = "# Context from my IDE setup:"
_IDE_REQUEST = "## My request for Codex:"
_SUMMARY_OPENING = "Another language model started to solve this problem"
_EXIT_CODE = lazy_regex(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_FAILURE_OPENINGS = ("Script failed", "apply_patch verification failed", "failed to parse function arguments")


def read_item(item: Json) -> Message:
    if item.get("type") == "compaction_summary":  # This is the older name.
        item = item | {"type": "compaction"}
    message = read_message(item)
    text = text_of(message)
    if message.role is Role.TOOL:
        return as_failed(message) if _failed(text) else message
    if message.role is not Role.USER:
        return message
    if item.get("type") == "compaction" or text.startswith(_SUMMARY_OPENING):
        return as_summary(message)
    return _HARNESS.mark(_split_ide_context(message))


def is_typed(message: Message) -> bool:
    return any(is_user_text(block) and not block.injected for block in message.blocks)


def _split_ide_context(message: Message) -> Message:
    """Split off the list of open files, which the editor extension puts before the user's text."""
    blocks = []
    for block in message.blocks:
        context, heading, typed = block.text.partition(_IDE_REQUEST)
        if heading and context.lstrip().startswith(_IDE_CONTEXT):
            blocks += [
                block._replace(text=context + heading, origin=Origin.PROGRAM),
                block._replace(text=typed),
            ]
        else:
            blocks.append(block)
    return message._replace(blocks=tuple(blocks))


def _failed(output: str) -> bool:
    if output.startswith('{"output"'):
        return bool(as_number(dig(structure(output), "metadata", "exit_code")))
    stated = _EXIT_CODE.search(output.partition("\nOutput:")[0]) if "\nOutput:" in output else None
    return int(stated[1]) != 0 if stated else output.startswith(_FAILURE_OPENINGS)
