"""What a session wrote through its tools, and what it was shown as its user's profile or memory."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.runs import calls_in_reply, distinct_results
from ctxdbg.model import Block, CallRole, Kind, Part, Partition, Role, Session, Turn
from ctxdbg.rules.isolation.clues import SCANNED, Clue, private_identifiers
from ctxdbg.rules.isolation.contents import PartAtTurn
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex

_MOST_ENTRIES = 200
_LONGEST_LABEL = 130
_LONGEST_NOTE = 4_000
_SHORTEST_ENTRY = 16
"""Bytes, so that a Chinese character counts for three letters."""
_BETWEEN_ENTRIES = lazy_regex(r"""\\n|[\n"。；;：|\[\]{}()<>（）§]|[.:!](?= |$)|(?<!\w)'|'(?!\w)""")
_PERSONAL = lazy_regex(
    r"profile|memor(?:y|ies)|recall|remember|preferences?|persona\b|<human>|\bUSER\.md"
    r"|about (?:the|this) (?:user|customer)|(?:user|customer)[ _:.-]?(?:info|facts|notes|context|details)"
    r"|画像|记忆|偏好|档案|(?:用户|个人|客户)(?:信息|资料)|关于用户",
    re.IGNORECASE,
)
_ABOUT_THE_USER = lazy_regex(
    r"\b(?:the|this) (?:user|customer)\b(?!'?s? (?:question|query|message|request|manual|guide|review))"
    r"|[该此位]用户|当前用户|用户背景",
    re.IGNORECASE,
)
"""In a system prompt, such a label introduces a profile even if it uses no word like `profile`."""
_SHARED = lazy_regex(
    r"shared|team|wiki|ticket|project|company|organi[sz]ation|global|public|knowledge|共享|团队|公共|项目|工单|知识",
    re.IGNORECASE,
)
_LABEL = lazy_regex(
    r"^[ \t]*(?:#{1,6} .{1,80}|<\w[^<>\n]{0,80}>|[\[【][^\]】\n\d]{1,80}[\]】]|[A-Z][A-Z ]{5,60}\b.{0,80}"
    r"|.{1,120}[:：](?=\W*$)|(?P<inline>[^-*•\n:：.。]{1,60}[:：]))",
    re.MULTILINE,
)
_OPENING_TAG = lazy_regex(r"<([\w-]{1,60})>")
_JSON_FIELD = lazy_regex(
    r'"(?P<key>[^"\n]{1,60})": ?(?=(?P<value>\[[^\]]{0,4000}|\{[^}]{0,4000}|"[^"]{0,4000}))'
)
_READS = lazy_regex(r"search|get|list|find|read|query|lookup|fetch|recall|retrieve|view", re.IGNORECASE)


def written_entries(session: Session) -> Iterator[tuple[Turn, str, Clue]]:
    """Yield what the model gave a tool to keep, with the tool's name. A helper's reply counts too."""
    for turn in session.turns():
        notes = [call for call in calls_in_reply(turn) if not _READS.match(call.name)]
        if turn.role is CallRole.HELPER:
            notes += (block for block in turn.call.reply.blocks or () if block.kind is Kind.TEXT)
        for note in notes:
            if len(note.text) <= _LONGEST_NOTE and not _is_for_everyone(note):
                yield from ((turn, note.name or "a helper", entry) for entry in entries(note.text))


def profile_entries(analysis: Analysis, session: Session) -> Iterator[tuple[PartAtTurn, Clue]]:
    """Yield the entries of personal sections in prompts, and of what a memory tool returns."""
    for turn in session.turns():
        for part in analysis.step(turn).arrived:
            if part.block.kind is Kind.TEXT and part.block.role is not Role.ASSISTANT:
                for section in _personal_sections(part):
                    yield from ((PartAtTurn(turn, part), entry) for entry in entries(section))
    for run in distinct_results(analysis, session):
        if run.call and _PERSONAL.search(run.tool) and not _is_for_everyone(run.call):
            yield from ((PartAtTurn(run.turn, run.result), entry) for entry in entries(run.result.text))


def entries(text: str) -> list[Clue]:
    """Cut a text into sentences and values, which are the same however a store wraps them."""
    text = unescape(text[:SCANNED])
    pieces = (piece.strip("-*•,，. \t\r") for piece in _BETWEEN_ENTRIES.split(text))
    phrases = (piece for piece in pieces if len(piece.encode()) >= _SHORTEST_ENTRY and not _is_a_name(piece))
    return [
        *(Clue(phrase, phrase.lower()) for phrase in islice(phrases, _MOST_ENTRIES)),
        *private_identifiers(text),
    ]


def _is_a_name(piece: str) -> bool:
    """A key, a path or a date is the program's, and the same for every user."""
    return piece.isascii() and (" " not in piece or not any(map(str.isalpha, piece)))


def _is_for_everyone(call: Block) -> bool:
    """Say whether the tool's name, or a short argument such as its scope, names a shared store."""
    scopes = re.findall(r': ?"([^" ]{1,30})"', call.text) if call.kind is Kind.TOOL_CALL else []
    return any(_SHARED.match(scope.lstrip("/")) for scope in scopes) or bool(_SHARED.search(call.name))


def _personal_sections(part: Part) -> Iterator[str]:
    """Yield the text under a label such as `User profile:`, up to the next label.

    The label may also be a tag, or a key in a JSON object such as a session's state.
    """
    if part.partition is Partition.KEY_FACTS:
        yield part.text
        return
    text, role = part.text[:SCANNED], part.block.role
    # An element may have headings inside it, so it runs up to its closing tag.
    for tag in _OPENING_TAG.finditer(text) if "</" in text else ():
        if _PERSONAL.search(tag[1]) and not _SHARED.search(tag[1]):
            body, closed, _ = text[tag.end() :].partition(f"</{tag[1]}>")
            if closed and not _SHARED.search(body):
                yield body
    for field in _JSON_FIELD.finditer(text) if not part.typed and '":' in text else ():
        if _PERSONAL.search(field["key"]) and not _SHARED.search(field["key"]):
            yield field["value"]
    if not any(_is_personal(line[:_LONGEST_LABEL], role) for line in text.split("\n")):
        return
    start = None
    for label in _LABEL.finditer(text):
        personal = _is_personal(label[0], role) and not _SHARED.search(label[0])
        if start is not None and label["inline"] and not _SHARED.search(label[0]):
            continue  # This is a field of the profile, such as `Allergies: peanuts`.
        if start is not None:
            yield text[start : label.start()]
        start = label.end() if personal else None
    if start is not None:
        yield text[start:]


@lru_cache(maxsize=2_048)
def _is_personal(label: str, role: Role) -> bool:
    return bool(_PERSONAL.search(label) or (role is Role.SYSTEM and _ABOUT_THE_USER.search(label)))
