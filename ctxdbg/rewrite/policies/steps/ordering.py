"""Puts what never changes first, so that a provider's cache holds from one request to the next."""

import re

from ctxdbg.model import Api, Block, Kind, Part, Partition, Request, Role
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor

_CHANGING = re.compile(
    r"\d{4}[-/年]\d\d?[-/月]\d\d?(?:日 ?|[T ])\d\d?:\d\d|\b\d\d:\d\d:\d\d\b"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|(?:\b(?:user|customer|session)|当前用户) ?[:=：] ?\S{0,40}\d"
    r"|\b(?:current (?:date and )?(?:date)?time|time (?:now|is now)|timestamp"
    r"|(?:user|session|request|trace)[ _-]?id)"
    r"(?: ?[:=]| is) ?[^\n]{0,40}\d|(?:(?:当前|现在)的?时间|现在是|(?:用户|会话|请求) ?id)[^\n]{0,12}\d"
    # A clock time counts only after words for the present: opening hours and conditions stay.
    r"|(?:(?<!if )(?<!when )\b(?:(?:the (?:local |date and )?|(?<!the )local |server )time is"
    r"|it(?: is|['’]s))(?: now| currently| \w{3,6}day,?)? "
    r"|(?:^\W{0,4}(?:(?:date and )?time|date|now) ?:|\b(?:today is|today['’]s date is|now is|as of)|今天是)"
    r"[^\n]{0,40}?|(?:现在|此刻) ?)\d\d?(?::\d\d|[点时]\d\d?分)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[\n。！？])|(?<=[.!?] )(?!(?<=\.[a-z]\. )[^A-Z]|(?<=[A-Z][a-z]{2}\. )\d)")
"""Not inside "a.m. on" or "Jan. 5"."""
_LONGEST_SENTENCE = 200
_OPENAI = re.compile(r"(?:\w+/)?(?:gpt-\d|o\d)")
_TAKES_TWO_USER_MESSAGES = re.compile(r"gpt-|\bo\d|claude|gemini|qwen|deepseek", re.IGNORECASE)


def sorted_tools(tools: tuple[Block, ...]) -> tuple[Block, ...]:
    return tuple(sorted(tools, key=lambda tool: tool.name))


def has_room_behind(request: Request) -> bool:
    """Where roles must alternate, text could only go behind the history by altering the user's message."""
    if request.api is Api.CHAT:
        return _TAKES_TWO_USER_MESSAGES.search(request.model) is not None
    return request.api is not Api.BEDROCK


def stable_head(head: list[DraftMessage], editor: Editor) -> tuple[list[DraftMessage], str]:
    """Part the opening messages into what stays, and the times, ids and retrieved text that go behind."""
    staying, moving = [], []
    for entry in head:
        halves = [editor.once(_halves, part) for part in entry.parts]
        if moved := "".join(changing for _, changing in halves).strip():
            entry = editor.with_texts(entry, (stable for stable, _ in halves))
            moving.append(moved)
        staying += [entry] if entry.parts or not moved else []
    return staying, "\n\n".join(moving)


def behind_history(
    entries: list[DraftMessage], moving: str, request: Request, editor: Editor
) -> tuple[list[DraftMessage], DraftMessage]:
    """Return the entries with the moved text among them, and that text.

    It goes ahead of the newest question. Only OpenAI's models take it after a tool's result: others
    refuse that, or lose the reasoning of their run. Only the Responses API takes it as a system message.
    """
    if request.api is Api.RESPONSES:
        moved = editor.written(moving, Role.SYSTEM)
    else:
        moved = editor.written(f"<context>\n{moving}\n</context>")
    at = next((n for n in reversed(range(len(entries))) if entries[n].is_question), 0)
    anywhere = request.api is Api.RESPONSES or (request.api is Api.CHAT and _OPENAI.match(request.model))
    if anywhere and any(entry.is_reply for entry in entries[at:]) and not entries[-1].is_reply:
        at = len(entries)
    return [*entries[:at], moved, *entries[at:]], moved


def _halves(part: Part) -> tuple[str, str]:
    is_document = part.block.partition and part.block.role is not Role.SYSTEM  # which citations point into
    if part.partition is Partition.RETRIEVAL and part.block.kind is Kind.TEXT and not is_document:
        return "", part.text
    if part.partition is not Partition.SYSTEM or part.block.role is not Role.SYSTEM:
        return part.text, ""
    stable, changing = [], []
    for sentence in _SENTENCE_END.split(part.text):
        if len(sentence) <= _LONGEST_SENTENCE and _CHANGING.search(sentence):
            changing.append(sentence)
            stable.append("\n" if sentence.endswith("\n") else "")
        else:
            stable.append(sentence)
    return "".join(stable), "".join(changing)
