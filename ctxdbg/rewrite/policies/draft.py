"""A conversation as the policy has rewritten it so far.

It is built message by message and never looks ahead. So the draft of a longer conversation starts
like that of a shorter one, until a step replaces history, and no caller has to keep any state.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple

import xxhash

from ctxdbg.analysis.facts.match.pins import PinMatcher, pinned_in
from ctxdbg.analysis.origins import Origins
from ctxdbg.analysis.pairing import Pairing
from ctxdbg.analysis.tools.errors import error_in
from ctxdbg.analysis.tools.runs import UNNAMED
from ctxdbg.config.policy import PolicySettings
from ctxdbg.ingest.dialects.writers.protection import Protection
from ctxdbg.model import Block, Kind, Message, Partition
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage, size
from ctxdbg.rewrite.policies.layout import Layout
from ctxdbg.rewrite.policies.memory import Carried, Memory
from ctxdbg.rewrite.policies.steps import compaction, failures
from ctxdbg.rewrite.policies.steps.compaction import Limits
from ctxdbg.rewrite.policies.steps.reasoning import without_old_reasoning, without_thinking
from ctxdbg.rewrite.policies.steps.results import shape_result
from ctxdbg.rewrite.policies.summaries import checkpoint_text, summary_text

_MAX_SUMMARY_TOKENS = 4_000
"""A generous size for the parts of a summary that are not the user's words."""


class Terms(NamedTuple):
    """What a draft depends on, apart from the settings and its messages."""

    model: str
    limits: Limits | None
    """None where the server holds or compacts the history, so that none of it may be replaced."""
    append_only: bool
    """True if the model refuses its earlier thinking blocks once anything before them has changed."""


class Replacement(NamedTuple):
    carried: Carried
    reset: bool
    removed: list[DraftMessage]
    key: bytes
    """A digest of all the turns that have been replaced so far."""
    earlier_key: bytes
    earlier: Carried


class Draft:
    def __init__(self, settings: PolicySettings, pins: Sequence[PinMatcher], terms: Terms) -> None:
        self._settings, self._pins, self.terms = settings, pins, terms
        self.entries: list[DraftMessage] = []
        """The turns that have not been replaced by a summary."""
        self.compaction: Replacement | None = None
        self.length = 0
        self.turns = 0
        self.called: frozenset[str] = frozenset()
        self.has_retrieval = False
        self._unread: list[DraftMessage] = []
        """The messages since the last request, as they were given."""
        self._origins = Origins()
        self._memory = Memory()
        self._pairing = Pairing()
        self._streaks: dict[str, failures.Streak] = {}
        self._tokens = 0
        """The size of the entries when they arrived, which is at least their size now."""
        self._raw_turns = 0
        self._reasoning_since = 0
        """No entry before this position in the conversation has reasoning left to drop."""
        self._summary_message: DraftMessage | None = None

    def copy(self) -> Draft:
        clone = copy.copy(self)
        clone.entries, clone._streaks = self.entries.copy(), self._streaks.copy()
        clone._memory, clone._pairing = self._memory.copy(), self._pairing.copy()
        clone._unread, clone._origins = self._unread.copy(), self._origins.copy()
        return clone

    def add(self, message: Message, protection: Protection, editor: DraftEditor) -> None:
        settings, entry = self._settings, editor.entry(message, self.length, protection)
        if entry.is_reply and not (self.entries and self.entries[-1].is_reply):
            self.compact_if_due(editor)  # as it was when the model was asked for this reply
            self.turns += 1
            self._raw_turns += 1
            self._pairing = Pairing()
        if self.terms.limits or settings.cap_retrieval:
            self._unread.append(entry)
        blocks = tuple(self._arrived(block, entry, editor) for block in message.blocks)
        if blocks != message.blocks:
            entry = editor.with_blocks(entry, blocks)
        if settings.drop_reasoning and entry.is_question:
            self._drop_reasoning(editor)
        self.entries.append(entry)
        self.length += 1
        self._tokens += entry.tokens
        self.has_retrieval |= any(part.partition is Partition.RETRIEVAL for part in entry.parts)
        # These two steps change the start of almost every request, so no thinking would stay valid.
        if self.terms.append_only and (settings.used_tools or settings.cap_retrieval):
            self._drop_reasoning(editor)

    def compact_if_due(self, editor: DraftEditor) -> None:
        """Replace older turns, if that is due before the next request."""
        keep, limits = self._settings.keep_turns, self.terms.limits
        if not self._unread:
            return
        self._read_new_messages(editor)
        if limits is None:
            return
        tokens = self._size_if_near_limit(limits, editor)
        if limits.reset is not None and tokens >= limits.reset:
            self._replace(compaction.cut_before(self.entries, 0), limits.words, editor, reset=True)
        elif limits.compact is not None and tokens >= limits.compact:
            # Leave room to grow, or the next turn would be compacted again.
            cut = compaction.cut_before(self.entries, keep or compaction.KEPT_TURNS, limits.compact // 2)
            self._replace(cut, limits.words, editor)
        elif keep and self._raw_turns >= keep + self._settings.batch:
            self._replace(compaction.cut_before(self.entries, keep), limits.words, editor)
            self._raw_turns = keep

    def summary_messages(self, editor: DraftEditor, written: str | None = None) -> list[DraftMessage]:
        """Return the message that stands for the replaced turns. `written` is a model's summary of them."""
        if self.compaction is None:
            return []
        write = checkpoint_text if self.compaction.reset else summary_text
        if written or self._summary_message is None:
            message = editor.written(write(self._memory.summary(self.compaction.carried), written))
            if written:
                return [message]
            self._summary_message = message
        return [self._summary_message]

    def earlier_summary(self) -> str:
        """Return the summary that the newest one took the place of."""
        if not (self.compaction and self.compaction.earlier_key):
            return ""
        return summary_text(self._memory.summary(self.compaction.earlier), None)

    def _read_new_messages(self, editor: DraftEditor) -> None:
        """Read them together: whether "Context: …" was typed depends on the messages beside it."""
        unread, self._unread = self._unread, []
        self._origins.add([part for entry in unread for part in entry.parts])
        labelled = {
            entry.origin
            for entry in unread
            if any(
                part.partition is Partition.RETRIEVAL and self._origins.user_text(part)
                for part in entry.parts
            )
        }
        for position in range(max(len(self.entries) - len(unread), 0), len(self.entries)) if labelled else ():
            if (entry := self.entries[position]).origin in labelled:
                self.entries[position] = entry._replace(
                    is_input=True, protection=entry.protection | Protection.VERBATIM
                )
        # Update the summary at once when a value changes, even though that breaks the cache.
        if self.terms.limits and self._memory.add(unread, self._origins, editor) and self.compaction:
            self._summary_message = None
            if self.terms.append_only:
                self._drop_reasoning(editor)

    def _size_if_near_limit(self, limits: Limits, editor: DraftEditor) -> int:
        """Return the size of the history as it would be sent, or 0 if that is surely under the limits."""
        at_most = self._tokens + 3 * limits.words + _MAX_SUMMARY_TOKENS
        if not any(limit is not None and at_most >= limit for limit in (limits.compact, limits.reset)):
            return 0
        layout = Layout(self._settings, editor, append_only=self.terms.append_only)
        return size(
            layout.arrange(self.summary_messages(editor) + self.entries, has_retrieval=self.has_retrieval)
        )

    def _arrived(self, block: Block, entry: DraftMessage, editor: DraftEditor) -> Block:
        call = self._pairing.see(block)
        if block.kind is Kind.TOOL_CALL and block.name not in self.called:
            self.called |= {block.name}
        if block.kind is not Kind.TOOL_RESULT or block.server_side:
            return block
        tool, arguments = (call.name, call.text) if call else (block.name or UNNAMED, "")
        earlier = self._streaks.pop(tool, None)
        if entry.is_frozen:
            return block
        result = shape_result(block, tool, arguments, self._settings, self._pins, editor)
        if editor.cached(error_in, block) is None:
            return result
        merging = earlier if self._settings.merge_failures and not self.terms.append_only else None
        streak = self._streaks[tool] = failures.continued(merging, tool, arguments, result)
        if merging and streak.times > 1:
            self._raw_turns -= failures.remove_result(self.entries, merging.result, editor)
        return streak.result

    def _drop_reasoning(self, editor: DraftEditor) -> None:
        start = len(self.entries)
        while start and (self.entries[start - 1].origin or 0) >= self._reasoning_since:
            start -= 1
        if self.terms.append_only:
            self.entries[start:] = without_thinking(self.entries[start:], editor)
        else:
            self.entries[start:] = without_old_reasoning(self.entries[start:], self.terms.model, editor)
        self._reasoning_since = self.length

    def _replace(self, cut: int, budget: int, editor: DraftEditor, *, reset: bool = False) -> None:
        removed, kept = self.entries[:cut], self.entries[cut:]
        if self.terms.append_only:
            removed, kept = without_thinking(removed, editor), without_thinking(kept, editor)
        carried = compaction.carried_over(removed, kept, editor)
        staying = {entry.origin for entry in carried}
        if not any(entry.is_reply and entry.origin not in staying for entry in removed):
            return
        self.entries = carried + kept
        self._tokens, self._raw_turns = size(self.entries), len(compaction.reply_starts(kept))
        earlier, earlier_key = self._memory.carried, self.compaction.key if self.compaction else b""
        # A message that stays only because it is not understood is quoted too, to keep the user's order.
        understood = [entry for entry in carried if Protection.UNKNOWN not in entry.protection]
        self._memory.retire(removed, understood + kept, budget, editor)
        texts = (block.text for entry in removed for block in entry.message.blocks) if self._pins else ()
        pins = (pin for text in texts for pin in pinned_in(text, self._pins))
        self._memory.record_state(pins, self.called, self._streaks)
        key = xxhash.xxh3_128_digest(earlier_key + ascii([entry.message for entry in removed]).encode())
        self.compaction = Replacement(self._memory.carried, reset, removed, key, earlier_key, earlier)
        self._summary_message = None
