"""Keeps the user and the model taking turns, which Bedrock and many chat templates insist on."""

from ctxdbg.model import Role
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor

_FILLERS = {Role.USER: "<context>\n[omitted]\n</context>", Role.ASSISTANT: "OK."}


def taking_turns(entries: list[DraftMessage], editor: Editor) -> list[DraftMessage]:
    """Where the policy put two messages of one role side by side, give the other role a word between.

    Merging the two would alter a message of the application's.
    """
    sent, before, missing = [], None, False
    expected = min((entry.origin for entry in entries[:1] if entry.origin is not None), default=0)
    for entry in entries:
        role = entry.message.role
        missing |= entry.origin != expected
        expected = expected if entry.origin is None else entry.origin + 1
        if role in _FILLERS and role is before and missing:
            other = Role.USER if role is Role.ASSISTANT else Role.ASSISTANT
            sent.append(editor.written(_FILLERS[other], other))
        if role is not Role.SYSTEM:
            before, missing = role, entry.origin is None
        sent.append(entry)
    return sent
