"""Messages that a tracing tool printed instead of serialising them."""

import re
from itertools import pairwise

from ctxdbg.jsonish import Json, dig, structure

_SPEAKER = re.compile(r"^(system|developer|user|human|assistant|ai|tool): ", re.MULTILINE | re.IGNORECASE)
_REPR_START = re.compile(r"(?:id='[\w-]*+' )?role=['\"]")
_REPR_TOKEN = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|(?P<open>[(\[{])|(?P<close>[)\]}])|(?<!\S)(?P<field>\w++)="""
)
_MESSAGE_FIELDS = ("role", "content", "name", "tool_call_id", "tool_calls", "reasoning_content")


def transcript_messages(text: str) -> list[Json]:
    """Split lines such as `user: …` into messages. Any other text is one user message."""
    if not _SPEAKER.match(text):
        return [{"role": "user", "content": text}]
    pieces = _SPEAKER.split(text)[1:]
    spoken = zip(pieces[::2], pieces[1::2], strict=True)
    return [{"role": role, "content": content.removesuffix("\n")} for role, content in spoken]


def repr_message(text: str) -> Json | None:
    """Read a printed Pydantic model: `role='user' content='Hi' name=None …`."""
    if not _REPR_START.match(text):
        return None
    depth = 0
    fields = []
    for token in _REPR_TOKEN.finditer(text):
        depth += {"open": 1, "close": -1}.get(token.lastgroup or "", 0)
        if token["field"] and not depth:
            fields.append((token["field"], token.start(), token.end()))
    message = {}
    for (name, _, start), (_, end, _) in pairwise([*fields, ("", len(text), 0)]):
        if name in _MESSAGE_FIELDS:
            literal = structure(f"[{text[start:end]}]")
            message[name] = dig(literal, 0) if literal else text[start:end].strip()
    return message
