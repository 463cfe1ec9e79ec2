"""What stands for replaced turns: the key facts, and a summary that is extracted, not written."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import NamedTuple

from ctxdbg.facts import CurrentFacts, FactKind, Note, Statement
from ctxdbg.facts.match.text import Reading
from ctxdbg.model import Kind, Partition
from ctxdbg.policies.entries import DraftMessage
from ctxdbg.text.display import excerpt
from ctxdbg.text.json import dumps
from ctxdbg.text.similarity import has_chinese

_GOAL_LENGTH = 600
_LINE_LENGTH = 200
_MOST_MENTIONS = 100
_MOST_ANSWERS = 3


class Summary(NamedTuple):
    goal: str
    constraints: list[str]
    confirmed: list[str]
    pending: list[str]
    state: list[str]


class _Wording(NamedTuple):
    key_facts: str
    summary: str
    reset: str
    fields: tuple[str, ...]
    see_key_facts: str
    nothing: str
    answered: str
    used: str
    failing: str


_ENGLISH = _Wording(
    "Key facts:",
    "Summary of the conversation so far:",
    "[Context reset]",
    ("Goal: ", "Constraints: ", "Confirmed: ", "Pending: ", "State: "),
    "as in the key facts, which are newer than the goal",
    "none",
    "you answered: ",
    "tools used: ",
    "last failed: ",
)
_CHINESE = _Wording(
    "关键事实：",
    "对话摘要：",
    "[上下文重置]",
    ("目标：", "约束：", "已确认：", "待办：", "状态："),
    "以关键事实为准",
    "无",
    "已回答：",
    "已用工具：",
    "上次失败：",
)


class Memory:
    """Hears every message as it arrives, so that the newest value of a fact wins."""

    def __init__(self) -> None:
        self._current = CurrentFacts()
        self._binding: frozenset[Note] = frozenset()
        self._pins: tuple[str, ...] = ()
        self._goal = ""
        self._answers: tuple[str, ...] = ()

    def copy(self) -> Memory:
        twin = copy.copy(self)
        twin._current = self._current.copy()
        return twin

    def hear(self, entry: DraftMessage) -> list[Note]:
        """Return the notes that this message made out of date."""
        outdated: list[Note] = []
        for part in entry.parts:
            if part.block.kind is Kind.TEXT and part.partition is Partition.ASSISTANT:
                self._current.hear_assistant(part.text)
            elif part.block.kind is Kind.TEXT and part.typed:
                self._goal = self._goal or _clipped(part.text, _GOAL_LENGTH)
                heard = self._current.hear_user(part.text)
                self._binding |= {note for note, said in heard if said.force or note.statement.force}
                outdated += (note.replaces for note, _ in heard if note.replaces)
        return outdated

    def retire(self, removed: list[DraftMessage], pins: Iterable[str]) -> None:
        """Keep the last answers of the turns that leave, and the pins in them."""
        self._pins = tuple(dict.fromkeys([*self._pins, *pins]))
        replies = (entry for entry in removed if entry.is_reply and not entry.blocks(Kind.TOOL_CALL))
        answers = [
            _clipped(block.text, _LINE_LENGTH) for entry in replies for block in entry.blocks(Kind.TEXT)
        ]
        self._answers = (*self._answers, *answers)[-_MOST_ANSWERS:]

    def constraints(self) -> list[Note]:
        return [note for note in self._current.current() if note in self._binding]

    def summary(self, tools: Iterable[str], failing: Iterable[str]) -> Summary:
        words = self._wording
        mentions = [note for note in self._current.current() if note not in self._binding]
        used = ", ".join(sorted(tools))
        return Summary(
            goal=self._goal,
            constraints=self.key_facts(),
            confirmed=self._lines(mentions)[-_MOST_MENTIONS:],
            pending=[words.failing + tool for tool in failing],
            state=[words.used + used] * bool(used) + [words.answered + answer for answer in self._answers],
        )

    def key_facts(self) -> list[str]:
        return [*self._pins, *self._lines(self.constraints())]

    def key_facts_text(self, summary: Summary) -> str:
        return "\n- ".join([self._wording.key_facts, *summary.constraints])

    def summary_text(self, summary: Summary, written: str | None) -> str:
        """A model's own summary takes the place of all but what the user said in passing."""
        words = self._wording
        fields = [[summary.goal], [words.see_key_facts] if summary.constraints else [], *summary[2:]]
        lines = [
            _field(label, items or [words.nothing]) for label, items in zip(words.fields, fields, strict=True)
        ]
        if written is not None:
            lines = [written, *lines[2:3] * bool(summary.confirmed)]
        return "\n".join([words.summary, *lines])

    def checkpoint_text(self, summary: Summary, written: str | None) -> str:
        fields = {
            "goal": summary.goal,
            "constraints": summary.constraints,
            "confirmed": summary.confirmed,
            "pending": summary.pending,
            "state": summary.state if written is None else written,
        }
        return f"{self._wording.reset} {dumps(fields)}"

    @property
    def _wording(self) -> _Wording:
        return _CHINESE if has_chinese(self._goal[:10]) else _ENGLISH

    def _lines(self, notes: list[Note]) -> list[str]:
        """An answer such as "I want four" leaves with its question, so it is told what it counts."""
        bare = {note.statement.text: note.statement for note in notes if _is_bare(note.statement)}
        lines = (
            f"{line} ({' '.join(sorted(bare[line].measured))})" if line in bare else line
            for line in dict.fromkeys(self._current.lines(notes))
        )
        return [" ".join(line.split()) for line in lines]


def _is_bare(statement: Statement) -> bool:
    return (
        statement.kind is FactKind.AMOUNT
        and bool(statement.measured)
        and not Reading(statement.text).holds(statement)
    )


def _field(label: str, items: list[str]) -> str:
    return label + items[0] if len(items) == 1 else "\n- ".join([label.rstrip(), *items])


def _clipped(text: str, length: int) -> str:
    """Cut between words: half of a number or an identifier would be one that nobody gave."""
    line = excerpt(text, length)
    if not line.endswith("…"):
        return line
    end = len(line) - 1
    while end and line[end - 1].isascii() and line[end - 1] != " ":
        end -= 1
    return line[:end] + "…"
