"""The message that stands for replaced turns, as a summary or as a checkpoint."""

from typing import NamedTuple

from ctxdbg.support.text.json import dumps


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
)


class Summary(NamedTuple):
    wording: Wording
    goal: str
    """The start of the user's first message."""
    said: tuple[str, ...]
    facts: tuple[str, ...]
    """The pins, and the current values of the newest limits."""
    pending: tuple[str, ...]
    state: tuple[str, ...]


def summary_text(summary: Summary, written: str | None) -> str:
    """A model's own summary takes the place of all but the user's words.

    The tag keeps a heading that the user typed from being read as one of this message's own.
    """
    words, opening = summary.wording, summary.goal.removesuffix("…").split()
    has_goal = bool(summary.said) and summary.said[0].split()[: len(opening)] == opening
    lines = [words.summary, *_field(words.goal, () if has_goal else (summary.goal,))]
    lines += _field(words.said, summary.said)
    lines += (
        [written] if written else _field(words.pending, summary.pending) + _field(words.state, summary.state)
    )
    facts = _field(words.key_facts, summary.facts)
    return "\n".join(["<conversation_summary>", *lines, "</conversation_summary>", *facts])


def checkpoint_text(summary: Summary, written: str | None) -> str:
    fields = {
        "goal": summary.goal,
        "constraints": summary.facts,
        "confirmed": summary.said,
        "pending": summary.pending,
        "state": written or summary.state,
    }
    return f"{summary.wording.reset} {dumps(fields)}"


def _field(label: str, items: tuple[str, ...]) -> list[str]:
    return [label, *(f"- {item}" for item in items)] if any(items) else []
