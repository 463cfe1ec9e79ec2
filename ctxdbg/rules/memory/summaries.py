"""Tells a summary from what only stands in its place."""

import re
from enum import StrEnum

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.facts.lexicon import is_stop_word
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.model import Kind, Part, Partition
from ctxdbg.rules.memory.quotes import listed_messages
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import terms

_LONGEST_PLACEHOLDER = 2_000
_LEAD_IN = re.compile(r"here is a summary[^\n:]{0,60}:", re.IGNORECASE)
_ERROR_OPENINGS = (
    r"error(?: generating| code| while| during| summari|\"? ?[:\]])|exception ?:|traceback \(most",
    r"[\w.]{1,60}(?:error|exception)[:(]|an error (?:has )?occurred (?:while|during|when) (?:gen|summ)",
    r"previous conversation was too long|no previous conversation history",
    r"(?:request|connection) (?:timed out|error)|rate limit (?:exceeded|reached)",
    r"(?:summar\w+|compaction|compression)(?: generation)? (?:failed|error|unavailable|not avail|timed out)",
    r"(?:failed|unable|could not|cannot|can't)(?: to)? (?:generate|create a summ|summari[sz]e|compact)",
    r"(?:i'm )?sorry,? (?:but )?i (?:can't|cannot)",
    r"(?:http )?[45]\d\d (?:bad|too many|internal|service|gateway)",
    r"object object\]|coroutine object|undefined\Z|\$?\{?summary\}",
    r"(?:生成|调用)?(?:摘要|总结|压缩|模型)(?:生成|调用)?时?(?:失败|出错|超时|异常|不可用)",
    r"无法(?:生成摘要|总结)|请求超时|错误[:：]",
)
_ERROR = re.compile(rf"[\s\[<({{\"'【]{{0,8}}(?:{'|'.join(_ERROR_OPENINGS)})", re.IGNORECASE)
_GONE = re.compile(
    r"\b(?:compress|compact|summari[sz]|omit|truncat|trim"
    r"|remov|drop|clear|delet|archiv|condens|prun|elid|hid)[a-z]*+"
    r"|压缩|省略|截断|删除|移除|清除|清理|折叠|归档|总结|丢弃",
    re.IGNORECASE,
)
_COUNTED = re.compile(r"\d ?(?:[a-z]+ )?(?:messages|turns|条|轮)", re.IGNORECASE)
_FILLER = re.compile(
    r"\b(?:messages?|turns?|rounds?|exchanges?|items?|entries|tokens?|earlier|previous|prior|old(?:er|est)?"
    r"|past|conversation|chat|dialog(?:ue)?|history|historical|context|summary|content|the|of|a|to|for|from"
    r"|in|into|and|so|far|were|was|ha(?:ve|s|d)|been|is|are|save|space|brevity|fit|window|limit|length|due"
    r"|total|here|s|user|assistant|tool|contain(?:s|ed)|with|first|last)\b|[\W\d_]"
    r"|[已经被了的共计条轮个次等旧]|历史|消息|对话|会话|记录|内容|上下文"
    r"|[之此先以]?前|[较更]?早期?|摘要|进行|包含",
    re.IGNORECASE,
)

_MEMORY = (Partition.SUMMARY, Partition.KEY_FACTS)
_LONG_IN_QUESTIONS = 4
_LONG_IN_BLOCKS = 40
_FEWEST_TOPICS = 12
_MOSTLY = 0.4
_BY_CHANCE = 0.1
"""The share of its words that a text has in common with any other."""


class StandIn(StrEnum):
    ERROR = "an error message"
    PLACEHOLDER = "a placeholder"
    EMPTY = "an empty summary"


def stand_in(part: Part) -> StandIn | None:
    """Return what a part is that should sum up a conversation; None if it says anything about it."""
    if part.block.encrypted:
        return None
    text = part.text
    lead_in = _LEAD_IN.match(text.lstrip())
    content = section_content(text.lstrip()[lead_in.end() :] if lead_in else text)
    if not content:
        return StandIn.EMPTY
    if _ERROR.match(content[:200]):
        return StandIn.ERROR
    if len(content) > _LONGEST_PLACEHOLDER or not (_GONE.search(content) or _COUNTED.search(content)):
        return None
    return None if _FILLER.sub("", _GONE.sub(" ", content)) else StandIn.PLACEHOLDER


def covers_only_the_end(analysis: Analysis, step: Step) -> bool:
    """A long conversation was dropped, and what is left speaks of its last exchange and of nothing before."""
    gone = [p for p in step.left if is_conversation(p) or p.partition is Partition.SUMMARY]
    asked = [at for at, part in enumerate(gone) if part.typed]
    if not asked or (len(asked) <= _LONG_IN_QUESTIONS and asked[-1] < _LONG_IN_BLOCKS):
        return False
    left = [placed.part for placed in analysis.splitter.place_all(step.after.snapshot)]
    if any(part.block.encrypted and part.partition is Partition.SUMMARY for part in left):
        return False
    memory = _topics([part for part in left if part.partition in _MEMORY or part in step.replacement])
    kept = [part for part in left if is_conversation(part) and part not in step.replacement]
    end = _topics([part for part in (*gone[asked[-1] :], *kept) if part.block.kind is Kind.TEXT])
    earlier = _topics([p for p in gone[: asked[-1]] if p.typed or p.partition is Partition.SUMMARY]) - end
    recalled = len(memory & earlier)
    if len(earlier) < _FEWEST_TOPICS:
        return False
    # A long form shares many words with anything, but it may say itself how few messages it saw.
    if 1 in (listed_messages(part.text) for part in step.replacement) and len(asked) > _LONG_IN_QUESTIONS:
        return recalled <= 2 * _BY_CHANCE * len(earlier)
    recalled = len((memory - end) & _topics([p for p in gone[: asked[-1]] if p.block.kind is Kind.TEXT]))
    on_the_end = len(memory & end) > max(2 * recalled + 2, _MOSTLY * len(memory))
    return on_the_end and recalled <= _BY_CHANCE * min(len(earlier), len(memory))


def _topics(parts: list[Part]) -> set[str]:
    """Stems are cut short, so that `booking` recalls `booked`."""
    words = (word for part in parts for word in terms(part.text))
    return {word[:4] for word in words if len(word.encode()) > 3 and not is_stop_word(word)}
