"""Detects which coding agent sent a request, from the start of its system prompt."""

from ctxdbg.model import Client, Role, Snapshot

_OPENINGS = {
    Client.CLAUDE_CODE: ("You are Claude Code, Anthropic's official CLI", "You are a Claude agent"),
    Client.CODEX: ("You are Codex,", "You are a coding agent running in the Codex CLI"),
    Client.OTHER: (
        "You are Cline,",
        "You are Gemini CLI,",
        "You are OpenCode,",
        "You are OpenHands agent,",
        "You are Qwen Code,",
        "You are opencode,",
    ),
}
_ANY_OPENING = tuple(opening for openings in _OPENINGS.values() for opening in openings)


def client_of(snapshot: Snapshot, opening_message: object) -> Client | None:
    texts = [block.text for block in snapshot.instructions[:2]]  # A billing header may come first.
    if isinstance(opening_message, dict) and opening_message.get("role") == Role.SYSTEM:
        texts.append(opening_message.get("content", ""))
    for text in texts:
        if isinstance(text, str) and text.startswith(_ANY_OPENING):
            return next(client for client, openings in _OPENINGS.items() if text.startswith(openings))
    return None
