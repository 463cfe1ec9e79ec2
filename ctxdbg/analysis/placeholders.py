"""Tells a summary from what only stands in its place: an error message, or a count of what was dropped."""

import re
from enum import StrEnum

from ctxdbg.markers import section_content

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


class StandIn(StrEnum):
    ERROR = "an error message"
    PLACEHOLDER = "a placeholder"
    EMPTY = "an empty summary"


def stand_in(text: str) -> StandIn | None:
    """Return what a text is that should sum up a conversation; None if it says anything about it."""
    lead_in = _LEAD_IN.match(text.lstrip())
    content = section_content(text.lstrip()[lead_in.end() :] if lead_in else text)
    if not content:
        return StandIn.EMPTY
    if _ERROR.match(content[:200]):
        return StandIn.ERROR
    if len(content) > _LONGEST_PLACEHOLDER or not (_GONE.search(content) or _COUNTED.search(content)):
        return None
    return None if _FILLER.sub("", _GONE.sub(" ", content)) else StandIn.PLACEHOLDER
