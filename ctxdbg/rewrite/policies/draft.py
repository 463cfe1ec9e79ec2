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
from ctxdbg.analysis.pairing import Pairing
from ctxdbg.analysis.tools.errors import error_in
from ctxdbg.analysis.tools.runs import UNNAMED
from ctxdbg.config.policy import PolicySettings
from ctxdbg.model import Block, Kind, Message, Role
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor, size
from ctxdbg.rewrite.policies.memory import Memory
from ctxdbg.rewrite.policies.steps import compaction, failures
from ctxdbg.rewrite.policies.steps.compaction import Limits
from ctxdbg.rewrite.policies.steps.history import without_duplicates, without_reasoning
from ctxdbg.rewrite.policies.steps.results import shaped
from ctxdbg.rewrite.policies.steps.retrieval import trimmed_retrieval
from ctxdbg.rewrite.policies.steps.roles import taking_turns
from ctxdbg.rewrite.policies.summaries import Summary, checkpoint_text, summary_text
from ctxdbg.rewrite.policies.words import DroppedSentence


class Terms(NamedTuple):
    """All that a draft depends on, beside the settings and its messages."""

    model: str
    limits: Limits | None
    """None where the server holds or compacts the history, so that none of it may be replaced."""


class Replacement(NamedTuple):
    summary: Summary
    reset: bool
    removed: list[DraftMessage]
    key: bytes
    """Stands for all the turns that have been replaced so far."""
    earlier_key: bytes
    earlier_summary: str
    dropped: tuple[DroppedSentence, ...]
    """The user's sentences for which the budget has had no room so far."""


class Draft:
    def __init__(self, settings: PolicySettings, pins: Sequence[PinMatcher], terms: Terms) -> None:
        self._settings, self._pins, self._terms = settings, pins, terms
        self.entries: list[DraftMessage] = []
        """The turns that are still raw."""
        self.compaction: Replacement | None = None
        self.length = 0
        self.turns = 0
        self.called: frozenset[str] = frozenset()
        self._memory = Memory()
        self._pairing = Pairing()
        self._streaks: dict[str, failures.Streak] = {}

    def copy(self) -> Draft:
        twin = copy.copy(self)
        twin.entries, twin._streaks = self.entries.copy(), self._streaks.copy()
        twin._memory, twin._pairing = self._memory.copy(), self._pairing.copy()
        return twin

    def add(self, message: Message, editor: Editor) -> None:
        if message.role is Role.ASSISTANT and not (self.entries and self.entries[-1].is_reply):
            self.settle(editor)  # as it was when the model was asked for this reply
            self.turns += 1
            self._pairing = Pairing()
        calls = [(block, self._pairing.see(block)) for block in message.blocks]
        if self._settings.replaces_history:
            given = editor.entry(message, self.length)
            if self._memory.hear(given, editor):
                self._refresh_words()
        blocks = tuple(self._arrived(block, call, editor) for block, call in calls)
        entry = editor.entry(message._replace(blocks=blocks), self.length)
        if self._settings.drop_reasoning and entry.is_question:
            self.entries = without_reasoning(self.entries, self._terms.model, editor)
        self.entries.append(entry)
        self.length += 1

    def settle(self, editor: Editor) -> None:
        """Replace older turns, if that is due before the next request."""
        keep, limits = self._settings.keep_turns, self._terms.limits
        if limits is None:
            return
        sent = taking_turns(self.stand_ins(editor) + self.entries, editor)
        tokens = size(sent)
        if any(limit is not None and tokens >= limit for limit in (limits.compact, limits.reset)):
            tokens = size(thinned(sent, self._settings, editor))
        if limits.reset is not None and tokens >= limits.reset:
            self._replace(compaction.cut_before(self.entries, 0), limits.words, editor, reset=True)
        elif limits.compact is not None and tokens >= limits.compact:
            # Leave room to grow, or the next turn would be compacted again.
            cut = compaction.cut_before(self.entries, keep or compaction.KEPT_TURNS, limits.compact // 2)
            self._replace(cut, limits.words, editor)
        elif keep and len(compaction.reply_starts(self.entries)) >= keep + self._settings.batch:
            self._replace(compaction.cut_before(self.entries, keep), limits.words, editor)

    def stand_ins(self, editor: Editor, written: str | None = None) -> list[DraftMessage]:
        """The message that stands for the replaced turns. `written` is a model's summary of them."""
        if self.compaction is None:
            return []
        spell = checkpoint_text if self.compaction.reset else summary_text
        return [editor.written(editor.once(spell, self.compaction.summary, written))]

    def _arrived(self, block: Block, call: Block | None, editor: Editor) -> Block:
        if block.kind is Kind.TOOL_CALL:
            self.called |= {block.name}
        if block.kind is not Kind.TOOL_RESULT or block.server_side:
            return block
        tool, arguments = (call.name, call.text) if call else (block.name or UNNAMED, "")
        error = editor.once(error_in, block)
        result = shaped(block, tool, arguments, self._settings, self._pins, editor)
        earlier = self._streaks.pop(tool, None)
        if error is None:
            return result
        merging = earlier if self._settings.merge_failures else None
        streak = self._streaks[tool] = failures.continued(merging, tool, arguments, result)
        if merging and streak.times > 1:
            self.entries = failures.without_result(self.entries, merging.result, editor)
        return streak.result

    def _replace(self, cut: int, budget: int, editor: Editor, *, reset: bool = False) -> None:
        removed, kept = self.entries[:cut], self.entries[cut:]
        carried = compaction.carried_over(removed, kept, editor)
        staying = {entry.origin for entry in carried + kept}
        if not any(entry.is_reply and entry.origin not in staying for entry in removed):
            return
        texts = [block.text for entry in removed for block in entry.message.blocks]
        pins = (pin for text in texts for pin in pinned_in(text, self._pins))
        self.entries = carried + kept
        dropped = self._memory.retire(removed, self.entries, pins, budget)
        earlier = self.compaction
        earlier_key = earlier.key if earlier else b""
        self.compaction = Replacement(
            summary=self._memory.summary(self.called, self._streaks),
            reset=reset,
            removed=removed,
            key=xxhash.xxh3_128_digest(earlier_key + "\0".join(texts).encode(errors="replace")),
            earlier_key=earlier_key,
            earlier_summary=editor.once(summary_text, earlier.summary, None) if earlier else "",
            dropped=(*(earlier.dropped if earlier else ()), *dropped),
        )

    def _refresh_words(self) -> None:
        """A changed value may not wait for the next compaction, whatever the cache loses by it."""
        if self.compaction:
            summary = self.compaction.summary._replace(
                said=self._memory.said(), facts=self._memory.key_facts()
            )
            self.compaction = self.compaction._replace(summary=summary)


def thinned(entries: list[DraftMessage], settings: PolicySettings, editor: Editor) -> list[DraftMessage]:
    """Apply the steps that look at a whole request, for a copy may go only while its twin is there."""
    distinct = bool(settings.drop_duplicates)
    if distinct or settings.cap_retrieval:
        entries = trimmed_retrieval(entries, editor, cap=settings.cap_retrieval, distinct=distinct)
    return without_duplicates(entries, editor) if distinct else entries
