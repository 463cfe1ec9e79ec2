"""The steps that look at a whole request: they remove repeats, and keep the two roles alternating."""

from typing import NamedTuple

from ctxdbg.config.policy import PolicySettings
from ctxdbg.model import Kind, Part, Partition, Role
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage, catch_up
from ctxdbg.rewrite.policies.steps.retrieval import trimmed_retrieval
from ctxdbg.support.text.display import excerpt

_SHORTEST_REPEAT = 400
_REPEATABLE = (Partition.SYSTEM, Partition.USER, Partition.ASSISTANT, Partition.TOOL_RESULTS)
_FILLERS = {Role.USER: "<context>\n[omitted]\n</context>", Role.ASSISTANT: "OK."}


class _State(NamedTuple):
    """Where the layout stands after one message."""

    sent: int = 0
    seen: int = 0
    newest_input: int | None = None
    speaker: Role | None = None
    next_origin: int | None = None
    has_gap: bool = False
    """The policy has added or removed a message since `speaker` spoke."""


class Layout:
    """Lays out one request after another, and redoes only the messages that differ from the last one."""

    def __init__(self, settings: PolicySettings, editor: DraftEditor, *, append_only: bool) -> None:
        self._settings, self._editor, self._append_only = settings, editor, append_only
        self._given: list[DraftMessage] = []
        self._sent: list[DraftMessage] = []
        self._states = [_State()]
        self._seen: dict[tuple[Role, str], None] = {}
        """The long texts so far, in order. A text repeats another only in the same role."""

    def arrange(self, entries: list[DraftMessage], *, has_retrieval: bool = True) -> list[DraftMessage]:
        distinct = bool(self._settings.drop_duplicates) and not self._append_only
        if has_retrieval and (distinct or self._settings.cap_retrieval):
            cap = self._settings.cap_retrieval
            entries = trimmed_retrieval(entries, self._editor, cap=cap, distinct=distinct)
        start = catch_up(self._given, entries)
        earlier_input = self._states[start].newest_input
        new_inputs = (n for n in reversed(range(start, len(entries))) if entries[n].is_input)
        newest = next(new_inputs, earlier_input)
        if newest != self._states[-1].newest_input and earlier_input is not None:
            start = earlier_input  # it was left whole only while it was the newest
        self._go_back_to(start)
        for position in range(start, len(entries)):
            self._add(entries[position], position, is_newest_input=position == newest)
        return self._sent.copy()

    def _go_back_to(self, position: int) -> None:
        del self._states[position + 1 :]
        del self._sent[self._states[-1].sent :]
        while len(self._seen) > self._states[-1].seen:
            self._seen.popitem()

    def _add(self, entry: DraftMessage, position: int, *, is_newest_input: bool) -> None:
        state, role = self._states[-1], entry.message.role
        has_gap = state.has_gap or entry.origin != state.next_origin
        # Bedrock and many chat templates need alternating roles. Merging would alter a message.
        if has_gap and role is Role.USER and state.speaker in (Role.USER, Role.TOOL):
            self._sent.append(self._editor.written(_FILLERS[Role.ASSISTANT], Role.ASSISTANT))
        elif has_gap and role is Role.ASSISTANT and state.speaker is Role.ASSISTANT:
            self._sent.append(self._editor.written(_FILLERS[Role.USER]))
        is_final = self._append_only and (entry.is_input or entry.is_reply)
        pointers = self._pointers(entry) if self._settings.drop_duplicates else {}
        if pointers and not (is_newest_input or is_final):
            texts = (pointers.get(n, part.text) for n, part in enumerate(entry.parts))
            entry = self._editor.with_texts(entry, texts)
        self._sent.append(entry)
        self._states.append(
            _State(
                sent=len(self._sent),
                seen=len(self._seen),
                newest_input=position if entry.is_input else state.newest_input,
                speaker=state.speaker if role is Role.SYSTEM else role,
                next_origin=state.next_origin if entry.origin is None else entry.origin + 1,
                has_gap=has_gap if role is Role.SYSTEM else entry.origin is None,
            )
        )

    def _pointers(self, entry: DraftMessage) -> dict[int, str]:
        """Return the text that stands for each part that repeats an earlier one."""
        pointers = {}
        for position, part in enumerate(entry.parts):
            if len(part.text) >= _SHORTEST_REPEAT and _may_point(part) and not entry.is_frozen:
                if (part.block.role, part.text) in self._seen:
                    what = "result" if part.block.kind is Kind.TOOL_RESULT else "text"
                    pointers[position] = f"[the same as the earlier {what} that starts: {excerpt(part.text)}]"
                self._seen[part.block.role, part.text] = None
        return pointers


def _may_point(part: Part) -> bool:
    block = part.block
    is_plain = block.kind is not Kind.OTHER and not (block.signature or block.server_side)
    return is_plain and part.partition in _REPEATABLE
