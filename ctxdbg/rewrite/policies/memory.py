"""What is kept when turns are replaced: the user's words, the pins, and the last answers."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from ctxdbg.analysis.origins import Origins
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.model import Block, Kind, Part, Partition, Role
from ctxdbg.rewrite.policies.budget import DroppedText, Utterance, fit_to_budget, utterance_of
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage
from ctxdbg.rewrite.policies.summaries import CHINESE, ENGLISH, Summary, Wording
from ctxdbg.rewrite.policies.words import UserPassage, UserWords, attached, clipped
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import has_chinese

_GOAL_LENGTH = 600
_LINE_LENGTH = 200
_LONGEST_BARE_ANSWER = 30
_MAX_ANSWERS = 3
_MAX_KEY_FACTS = 20


class Carried(NamedTuple):
    """What is kept of all the turns that have been replaced so far."""

    utterances: tuple[Utterance, ...] = ()
    dropped: tuple[DroppedText, ...] = ()
    """The user's passages that did not fit in the budget."""
    unquoted: tuple[str, ...] = ()
    """The rest of the user's messages: attachments, and text that someone else seems to have written.

    That guess may be wrong, so the summary says that these are gone.
    """
    pins: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    failing_tools: tuple[str, ...] = ()


class _RawBlock(NamedTuple):
    """A block from the user's side, in a turn that is still sent."""

    position: int
    text: str
    utterance: Utterance | None
    unquoted: list[str]


class Memory:
    """Reads each message as it arrives, and takes over its content when its turn is replaced."""

    def __init__(self) -> None:
        self._words = UserWords()
        self._raw_blocks: list[_RawBlock] = []
        self._goal = ""
        self._last_reply = ""
        self.carried = Carried()

    def copy(self) -> Memory:
        clone = copy.copy(self)
        clone._words, clone._raw_blocks = self._words.copy(), self._raw_blocks.copy()
        return clone

    def add(self, entries: list[DraftMessage], origins: Origins, editor: DraftEditor) -> bool:
        """Return True if these messages change an earlier value."""
        changes = self._words.changes
        for entry in entries:
            for block, run in groupby(entry.parts, attrgetter("block")):
                parts = list(run)
                if block.kind is Kind.TEXT and parts[0].partition is Partition.ASSISTANT:
                    self._words.add_reply(block.text)
                    self._last_reply = block.text
                else:
                    self._add_input(entry, block, {part: origins.user_text(part) for part in parts}, editor)
        return self._words.changes > changes

    def retire(
        self, removed: list[DraftMessage], staying: list[DraftMessage], budget: int, editor: DraftEditor
    ) -> None:
        """Take over the user's words and the last answers from the turns that are being replaced."""
        sent = {(entry.origin, block.text) for entry in staying for block in entry.message.blocks}
        leaving = [raw for raw in self._raw_blocks if (raw.position, raw.text) not in sent]
        self._raw_blocks = [raw for raw in self._raw_blocks if (raw.position, raw.text) in sent]
        spoken = [*self.carried.utterances, *(raw.utterance for raw in leaving if raw.utterance)]
        utterances, dropped = fit_to_budget(sorted(spoken, key=attrgetter("position")), budget, editor.meter)
        repeated = {text for raw in self._raw_blocks for text in raw.unquoted}
        unquoted = dict.fromkeys(text for raw in leaving for text in raw.unquoted if text not in repeated)
        replies = (entry for entry in removed if entry.is_reply and not entry.blocks(Kind.TOOL_CALL))
        answers = (
            clipped(block.text, _LINE_LENGTH) for entry in replies for block in entry.blocks(Kind.TEXT)
        )
        self.carried = self.carried._replace(
            utterances=utterances,
            dropped=(*self.carried.dropped, *dropped),
            unquoted=(*self.carried.unquoted, *unquoted),
            answers=(*self.carried.answers, *answers)[-_MAX_ANSWERS:],
        )

    def record_state(self, pins: Iterable[str], tools: Iterable[str], failing_tools: Iterable[str]) -> None:
        self.carried = self.carried._replace(
            pins=tuple(dict.fromkeys([*self.carried.pins, *pins])),
            tools=tuple(sorted(tools)),
            failing_tools=tuple(failing_tools),
        )

    def summary(self, carried: Carried) -> Summary:
        wording, later = self._wording, self._later_sentences(carried)
        quoted = {sentence for sentences in later.values() for sentence in sentences}
        limits = (p for _, p in _with_values(carried) if p.sets_limit and p.sentence not in quoted)
        key_facts = [
            passage.sentence + wording.quote_later(self._words.later_sentences(passage))
            for passage in islice(limits, _MAX_KEY_FACTS)
        ]
        state = [wording.used + ", ".join(carried.tools)] if carried.tools else []
        losses = (wording.dropped, len(carried.dropped)), (wording.unquoted, len(carried.unquoted))
        return Summary(
            wording,
            goal=self._goal,
            said=tuple(self._line(said, later.get(said.position)) for said in carried.utterances),
            losses=tuple(sentence.format(count) for sentence, count in losses if count),
            facts=(*carried.pins, *dict.fromkeys(reversed(key_facts))),
            pending=tuple(wording.failing + tool for tool in carried.failing_tools),
            state=(*state, *(wording.answered + answer for answer in carried.answers)),
        )

    def _add_input(
        self, entry: DraftMessage, block: Block, user_texts: dict[Part, str], editor: DraftEditor
    ) -> None:
        position, utterance = entry.origin or 0, None
        if text := "\n".join(filter(None, map(str.strip, user_texts.values()))):
            utterance = utterance_of(position, entry.message.name, self._read(text), editor.meter)
        unquoted = [rest for part, text in user_texts.items() if (rest := _unquoted_rest(part, text))]
        if utterance or unquoted:
            self._raw_blocks.append(_RawBlock(position, block.text, utterance, unquoted))

    def _read(self, text: str) -> list[UserPassage]:
        passages = self._words.add_message(text)
        if not self._goal:
            typed = "".join(passage.text for passage in passages if passage.sentence)
            self._goal = clipped(typed, _GOAL_LENGTH)
        if passages and (question := self._question_before(text)):
            passages.append(attached(self._wording.asked.format(question), passages[0].weight))
        self._last_reply = ""
        return passages

    def _later_sentences(self, carried: Carried) -> dict[int, list[str]]:
        """Return the sentences that changed a message's values, by the position of that message."""
        changed = (
            (position, sentences)
            for position, passage in _with_values(carried)
            if (sentences := self._words.later_sentences(passage))
        )
        later: dict[int, list[str]] = {}
        for position, sentences in islice(changed, _MAX_KEY_FACTS if self._words.changes else 0):
            later[position] = sentences + later.get(position, [])
        return later

    def _line(self, said: Utterance, later_sentences: list[str] | None) -> str:
        text = said.whole_text or "".join(self._with_gaps_marked(said)).strip()
        if later_sentences:
            text += self._wording.quote_later(later_sentences)
        return f"[{said.speaker}] {text}" if said.speaker else text

    def _with_gaps_marked(self, said: Utterance) -> Iterator[str]:
        """Pasted text may have lost the words that introduced it, so it is labelled."""
        for typed, run in groupby(said.passages, lambda passage: passage and bool(passage.sentence)):
            text = "".join(passage.text for passage in run if passage)
            if typed is None:
                yield "[…] "
            else:
                yield text if typed or not text.strip() else self._wording.pasted.format(text.strip())

    @property
    def _wording(self) -> Wording:
        return CHINESE if has_chinese(self._goal[:10]) else ENGLISH

    def _question_before(self, text: str) -> str:
        """An answer such as "the second one" means nothing once its question has left."""
        if len(text.encode(errors="replace")) > _LONGEST_BARE_ANSWER or text.rstrip().endswith(("?", "？")):
            return ""
        ending = typed_sentences(self._last_reply[-_LINE_LENGTH:])
        return ending[-1] if ending and ending[-1].endswith(("?", "？")) else ""


def _unquoted_rest(part: Part, user_text: str) -> str:
    """Return what a part of a user's message holds beyond their words, unless the log names its author."""
    block = part.block
    if block.role is not Role.USER or block.origin or block.partition or part.injected:
        return ""
    if block.kind is Kind.MEDIA:
        return f"[{block.name or 'attachment'}] {clipped(block.text, _LINE_LENGTH)}".strip()
    if block.kind is not Kind.TEXT:
        return ""
    if user_text in part.text:
        rest = part.text.replace(user_text, "", 1)
    else:
        quoted = set(user_text.splitlines())
        rest = "\n".join(line for line in part.text.splitlines() if line not in quoted)
    return rest.strip() if section_content(rest) else ""


def _with_values(carried: Carried) -> Iterator[tuple[int, UserPassage]]:
    """Yield the sentences that state a value, the newest first, each with its message's position."""
    for said in reversed(carried.utterances):
        for passage in reversed(said.passages):
            if passage and passage.notes:
                yield said.position, passage
