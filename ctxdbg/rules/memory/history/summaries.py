"""Checks that what replaces the history is a summary of that history."""

import re
from collections.abc import Iterator
from enum import StrEnum

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.model import Event, Kind, Part, Partition, Severity, Thread
from ctxdbg.rules.memory.history.fault import NEW_CHECK, HistoryFault
from ctxdbg.rules.memory.history.wording import answer_of, holds_opening, topics
from ctxdbg.rules.memory.quotes import listed_messages
from ctxdbg.support.text.display import plural, quote
from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import has_chinese

_LONGEST_PLACEHOLDER = 2_000
_LEAD_IN = lazy_regex(r"here is a summary[^\n:]{0,60}:", re.IGNORECASE)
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
_ERROR = lazy_regex(rf"[\s\[<({{\"'【]{{0,8}}(?:{'|'.join(_ERROR_OPENINGS)})", re.IGNORECASE)
_GONE = lazy_regex(
    r"\b(?:compress|compact|summari[sz]|omit|truncat|trim"
    r"|remov|drop|clear|delet|archiv|condens|prun|elid|hid)[a-z]*+"
    r"|压缩|省略|截断|删除|移除|清除|清理|折叠|归档|总结|丢弃",
    re.IGNORECASE,
)
_COUNTED = lazy_regex(r"\d ?(?:[a-z]+ )?(?:messages|turns|条|轮)", re.IGNORECASE)
_FILLER = lazy_regex(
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
"""Even unrelated texts have this share of their words in common."""
_LEAST_SUMMARISED = 0.4
"""A share of the previous turn's input. A client that clears old results first still summarises more."""
_SOME_COUNT = lazy_regex("[1-9]")
_FEWEST_SUMMARY_TOPICS = 4
_SHORTEST_SUMMARY = 12
"""Bytes. A shorter text, such as `OK`, cannot be a summary of several questions."""
_ABOUT_ANY_CHAT = topics(
    [
        "summary conversation user assistant human asked answered discussed talked chatted earlier previous"
        " questions various several topics general messages exchange about",
        "对话摘要 用户 助手 之前 讨论 询问 问题",
    ]
)


class StandIn(StrEnum):
    ERROR = "an error message"
    PLACEHOLDER = "a placeholder"
    EMPTY = "an empty summary"


def summary_faults(analysis: Analysis, thread: Thread) -> Iterator[HistoryFault]:
    for step in map(analysis.step, thread.turns):
        if fault := _no_summary(analysis, step):
            yield fault
        elif step.replacement and not any(map(stand_in, step.replacement)):
            yield from filter(None, [_only_the_end(analysis, step) or _unrelated(analysis, step)])


def stand_in(part: Part) -> StandIn | None:
    """Say what a part holds in place of a summary. Return None for a real summary."""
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


def _no_summary(analysis: Analysis, step: Step) -> HistoryFault | None:
    turn = step.after
    dropped = [part for part in step.dropped if is_conversation(part)]
    summaries = step.replacement or [part for part in step.arrived if part.partition is Partition.SUMMARY]
    in_bulk = sum(part.typed for part in dropped) > 1
    if not in_bulk and not any(map(stand_in, summaries)):
        return None
    held = (placed.part for placed in analysis.splitter.place_all(turn.snapshot))
    in_request = [part for part in held if part.partition is Partition.SUMMARY]
    kinds = {part: stand_in(part) for part in (*summaries, *in_request)}
    if not kinds or not all(kinds.values()) or Event.RESTARTED in step.events:
        return None
    part, kind = next(iter(kinds.items()))
    # A log may begin after the loss, and a summary may be overwritten on a turn that drops nothing.
    shows_loss = kind is StandIn.ERROR or (kind is StandIn.PLACEHOLDER and _SOME_COUNT.search(part.text))
    if not dropped and not (shows_loss and "no previous" not in part.text.lower()):
        return None
    return HistoryFault(
        turn,
        str(kind),
        f"the history was replaced by {kind}: {quote(part.text, 80)}",
        "Write a summary with the goal, the constraints and the results so far. If that fails, keep the"
        " history.",
        block=part.block,
        tokens=sum(analysis.tokens(gone, turn) for gone in dropped),
    )


def _only_the_end(analysis: Analysis, step: Step) -> HistoryFault | None:
    turn, before = step.after, step.before or step.after
    compaction, held = turn.call.compaction, before.call.reply.usage.input or 0
    given = compaction.tokens_before if compaction else None
    if given is not None and 0 < given < _LEAST_SUMMARISED * held:
        evidence: tuple[str, ...] = (f"the client summarised {given:,} of the previous {held:,} tokens",)
    elif _covers_only_the_end(analysis, step):
        evidence = _first_omission(step)
    else:
        return None
    return HistoryFault(
        turn,
        "summary of the end",
        f"the summary covers only the end of a conversation of {plural(before.number, 'turn')}",
        "Tell the agent again what it was doing; `ctxdbg remind` prints what you had said."
        if turn.call.request.client
        else "Give the summariser every message that will be dropped, and the previous summary too.",
        evidence=evidence,
        block=step.replacement[0].block,
        tokens=sum(analysis.tokens(part, turn) for part in step.dropped),
    )


def _unrelated(analysis: Analysis, step: Step) -> HistoryFault | None:
    """Find a summary that has almost no words in common with the conversation that it replaces."""
    turn, writer = step.after, step.after.summarised_by
    parts = [part for part in step.replacement if part.partition is Partition.SUMMARY or writer]
    if not parts or not step.before or any(part.block.encrypted for part in parts):
        return None
    summary = " ".join(section_content(part.text) for part in parts)
    # The summariser's reply is the summary without the program's wrapper.
    if writer and holds_opening(summary, answer_of(writer)):
        summary = answer_of(writer) or summary
    summary = unescape(summary)
    before = (placed.part for placed in analysis.splitter.place_all(step.before.snapshot))
    source = [part.text for part in before if is_conversation(part) or part.partition in _MEMORY]
    # The previous summary may have no label, but the new one takes its place.
    source += (part.text for part in step.left)
    source.append(answer_of(step.before))
    subjects, known = topics([summary]) - _ABOUT_ANY_CHAT, set[str]()
    for text in source:
        known |= topics([text])
        if len(subjects & known) > _BY_CHANCE / 2 * len(subjects):
            return None  # A good summary shows this early, which saves reading the whole history.
    if has_chinese(summary) != any(has_chinese(unescape(text)) for text in source):
        return None  # A translation shares no words either.
    is_bare = len(summary.encode()) < _SHORTEST_SUMMARY and sum(part.typed for part in step.dropped) > 2
    too_short = (len(subjects) < _FEWEST_SUMMARY_TOPICS and not is_bare) or len(known) < _FEWEST_TOPICS
    if too_short or len(subjects & known) > _BY_CHANCE / 2 * min(len(subjects), len(known)):
        return None
    return HistoryFault(
        turn,
        "unrelated summary",
        f"the summary has nothing in common with the history that it replaces: {quote(summary, 80)}",
        "Check the summariser's request. It must contain this session's messages as plain text.",
        Severity.WARNING,
        _first_omission(step),
        parts[0].block,
        sum(analysis.tokens(part, turn) for part in step.dropped),
        revision=NEW_CHECK,
    )


def _first_omission(step: Step) -> tuple[str, ...]:
    question = next((part for part in step.dropped if part.typed), None)
    return (f"the summary says nothing about {quote(question.text)}",) if question else ()


def _covers_only_the_end(analysis: Analysis, step: Step) -> bool:
    """Say whether the summary of a long conversation mentions only its last exchange."""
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
    # A long summary shares words with any text, but it may list the user's messages that it saw.
    if 1 in (listed_messages(part.text) for part in step.replacement) and len(asked) > _LONG_IN_QUESTIONS:
        return recalled <= 2 * _BY_CHANCE * len(earlier)
    recalled = len((memory - end) & _topics([p for p in gone[: asked[-1]] if p.block.kind is Kind.TEXT]))
    on_the_end = len(memory & end) > max(2 * recalled + 2, _MOSTLY * len(memory))
    return on_the_end and recalled <= _BY_CHANCE * min(len(earlier), len(memory))


def _topics(parts: list[Part]) -> set[str]:
    return topics(part.text for part in parts)
