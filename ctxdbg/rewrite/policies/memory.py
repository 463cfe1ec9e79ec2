"""What outlives replaced turns: the user's words, the pins, and the last answers."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator

from ctxdbg.analysis.facts import Note
from ctxdbg.analysis.origins import Origins
from ctxdbg.analysis.origins.pastes import typed_sentences
from ctxdbg.model import Kind, Partition
from ctxdbg.rewrite.policies.entries import DraftMessage, Editor
from ctxdbg.rewrite.policies.revisions import Revisions, is_change
from ctxdbg.rewrite.policies.summaries import CHINESE, ENGLISH, Summary, Wording
from ctxdbg.rewrite.policies.words import (
    DroppedSentence,
    Utterance,
    aside,
    clipped,
    pieces_of,
    with_notes,
    within,
)
from ctxdbg.support.text.similarity import has_chinese

_GOAL_LENGTH = 600
_LINE_LENGTH = 200
_LONGEST_BARE_ANSWER = 30
_MOST_ANSWERS = 3
_MOST_KEY_FACTS = 20


class Memory:
    """Hears every message as it arrives, so that the newest value of a fact wins."""

    def __init__(self) -> None:
        self._origins = Origins()
        self._revisions = Revisions()
        self._raw: tuple[tuple[Utterance, str], ...] = ()
        """What the user said in the turns that are still sent, each with the text that it was read from."""
        self._carried: list[Utterance] = []
        self._pins: tuple[str, ...] = ()
        self._goal = ""
        self._last_reply = ""
        self._answers: tuple[str, ...] = ()

    def copy(self) -> Memory:
        twin = copy.copy(self)
        twin._origins, twin._revisions = self._origins.copy(), self._revisions.copy()
        return twin

    def hear(self, entry: DraftMessage, editor: Editor) -> bool:
        """Say whether the message changes an earlier value."""
        changes = False
        self._origins.add(entry.parts)
        for part in entry.parts:
            if part.block.kind is Kind.TEXT and part.partition is Partition.ASSISTANT:
                self._revisions.current.hear_assistant(part.text)
                self._last_reply = part.text
            elif (text := self._origins.user_text(part)).strip():
                self._goal = self._goal or clipped(text, _GOAL_LENGTH)
                stated = self._revisions.hear(text)
                changes |= any(is_change(note) for note, _ in stated)
                pieces = list(with_notes(editor.once(pieces_of, text), stated))
                if pieces and (question := self._question_before(text)):
                    pieces.append(aside(self._wording.asked.format(question), pieces[0]))
                counted = tuple(piece._replace(tokens=editor.meter.text(piece.text)) for piece in pieces)
                self._raw += ((Utterance(entry.origin or 0, counted), part.block.text),)
                self._last_reply = ""
        return changes

    def retire(
        self, removed: list[DraftMessage], staying: list[DraftMessage], pins: Iterable[str], budget: int
    ) -> list[DroppedSentence]:
        """Take over what the turns that leave hold. Return the sentences that there is no room for."""
        self._pins = tuple(dict.fromkeys([*self._pins, *pins]))
        replies = (entry for entry in removed if entry.is_reply and not entry.blocks(Kind.TOOL_CALL))
        answers = [clipped(b.text, _LINE_LENGTH) for entry in replies for b in entry.blocks(Kind.TEXT)]
        self._answers = (*self._answers, *answers)[-_MOST_ANSWERS:]
        sent = {(entry.origin, block.text) for entry in staying for block in entry.message.blocks}
        leaving = [one for one, text in self._raw if (one.origin, text) not in sent]
        self._raw = tuple((one, text) for one, text in self._raw if (one.origin, text) in sent)
        self._carried, dropped = within(sorted(self._carried + leaving, key=lambda one: one.origin), budget)
        return dropped

    def summary(self, tools: Iterable[str], failing: Iterable[str]) -> Summary:
        words, used = self._wording, ", ".join(sorted(tools))
        return Summary(
            words,
            goal=self._goal,
            said=self.said(),
            facts=self.key_facts(),
            pending=tuple(words.failing + tool for tool in failing),
            state=(*[words.used + used] * bool(used), *(words.answered + answer for answer in self._answers)),
        )

    def said(self) -> tuple[str, ...]:
        return tuple(
            "".join(piece.text for piece in one.pieces).strip() + self._revisions.marks(_notes_in(one))
            for one in self._carried
        )

    def key_facts(self) -> tuple[str, ...]:
        notes = dict.fromkeys(
            self._revisions.latest(note) for one in self._carried for note in _notes_in(one)
        )
        binding = [note for note in notes if note.statement.force][-_MOST_KEY_FACTS:]
        lines = (" ".join(line.split()) for line in self._revisions.current.lines(binding))
        return (*self._pins, *dict.fromkeys(lines))

    @property
    def _wording(self) -> Wording:
        return CHINESE if has_chinese(self._goal[:10]) else ENGLISH

    def _question_before(self, text: str) -> str:
        """An answer such as "the second one" means nothing once its question has left."""
        if len(text.encode(errors="replace")) > _LONGEST_BARE_ANSWER or text.rstrip().endswith(("?", "？")):
            return ""
        ending = typed_sentences(self._last_reply[-_LINE_LENGTH:])
        return ending[-1] if ending and ending[-1].endswith(("?", "？")) else ""


def _notes_in(utterance: Utterance) -> Iterator[Note]:
    return (note for piece in utterance.pieces for note in piece.notes)
