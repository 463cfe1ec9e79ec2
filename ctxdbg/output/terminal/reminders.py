"""`remind`: plain text, to paste into a conversation."""

from ctxdbg.support.text.display import safe
from ctxdbg.views.reminders import RemindersView

_OPENING = (
    "The user said this before the conversation was compacted. "
    "The numbers give the order, and later words override earlier ones."
)
_INSTRUCTIONS = "Likely to still apply:"
_BACKGROUND = "Background only. These are not new requests, and may have been dealt with:"


def reminder_text(view: RemindersView) -> str:
    lines = []
    for heading, group in ((_INSTRUCTIONS, view.instructions), (_BACKGROUND, view.background)):
        if group:
            lines += ["", heading, *(f"- [{said.when}] {said.text}{said.later}" for said in group)]
    return safe("\n".join([_OPENING, *lines, ""])) if lines else ""
