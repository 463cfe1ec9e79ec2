"""The message that stands for replaced turns, as a summary or as a checkpoint."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ctxdbg.support.text.json import dumps
from ctxdbg.support.text.regex import lazy_regex

_TAG = lazy_regex(r"(?<=[</])conversation_summary", re.IGNORECASE)


class Wording(NamedTuple):
    summary: str
    goal: str
    said: str
    pending: str
    state: str
    key_facts: str
    reset: str
    asked: str
    answered: str
    used: str
    failing: str
    later: str
    pasted: str
    dropped: str
    unquoted: str
    written: str

    def quote_later(self, sentences: Iterable[str]) -> str:
        return "".join(map(self.later.format, dict.fromkeys(sentences)))


ENGLISH = Wording(
    summary="Summary of the conversation so far:",
    goal="Goal:",
    said="What the user said, word for word and oldest first:",
    pending="Pending:",
    state="State:",
    key_facts="Key facts:",
    reset="[Context reset]",
    asked=" (in answer to: {})",
    answered="you answered: ",
    used="tools used: ",
    failing="last failed: ",
    later=' (said later: "{}")',
    pasted="[not typed by the user: {}] ",
    dropped="Dropped for lack of room: {:,} of the user's less important passages.",
    unquoted="Dropped from the user's messages: {:,} of their attachments, or of the passages that looked "
    "retrieved, copied or written by a program.",
    written="Notes by a model. These are not the user's words:",
)
CHINESE = Wording(
    summary="对话摘要：",
    goal="目标：",
    said="用户原话（按先后顺序）：",
    pending="待办：",
    state="状态：",
    key_facts="关键事实：",
    reset="[上下文重置]",
    asked="（所答问题：{}）",
    answered="已回答：",
    used="已用工具：",
    failing="上次失败：",
    later="（后来又说：“{}”）",
    pasted="[非用户输入：{}] ",
    dropped="因篇幅所限，已省略用户 {:,} 段次要内容。",
    unquoted="已省略用户消息中的 {:,} 处附件，或疑似检索、复制、程序生成的内容。",
    written="模型所写的记录（并非用户原话）：",
)


class Summary(NamedTuple):
    wording: Wording
    goal: str
    """The start of the user's first message."""
    said: tuple[str, ...]
    losses: tuple[str, ...]
    """Sentences that say how much was dropped."""
    facts: tuple[str, ...]
    """The pins, and the newest sentences that set a limit."""
    pending: tuple[str, ...]
    state: tuple[str, ...]


def summary_text(summary: Summary, written: str | None) -> str:
    """A model's own summary takes the place of all but the user's words.

    The tag keeps a heading that the user typed from being read as one of this message's own.
    """
    wording, opening = summary.wording, summary.goal.removesuffix("…").split()
    has_goal = bool(summary.said) and summary.said[0].split()[: len(opening)] == opening
    lines = [wording.summary, *_field(wording.goal, () if has_goal else (summary.goal,))]
    lines += _field(wording.said, summary.said)
    lines += summary.losses
    if written:
        # A model may repeat what a tool told it to write. Quoted, that cannot pass for a heading of ours.
        notes = [wording.written, *(f"> {line}" for line in written.splitlines())]
    else:
        notes = _field(wording.pending, summary.pending) + _field(wording.state, summary.state)
    lines += (_TAG.sub("…", line) for line in notes)
    facts = _field(wording.key_facts, summary.facts)
    return "\n".join(["<conversation_summary>", *lines, "</conversation_summary>", *facts])


def checkpoint_text(summary: Summary, written: str | None) -> str:
    fields = {
        "goal": summary.goal,
        "constraints": summary.facts,
        "confirmed": summary.said,
        "pending": summary.pending,
        "state": written or summary.state,
    }
    if summary.losses:
        fields["dropped"] = " ".join(summary.losses)
    return f"{summary.wording.reset} {dumps(fields)}"


def _field(label: str, items: tuple[str, ...]) -> list[str]:
    return [label, *(f"- {item}" for item in items)] if any(items) else []
