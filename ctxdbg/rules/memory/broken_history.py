import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.model import (
    Event,
    Finding,
    Identity,
    Kind,
    Message,
    Missing,
    Op,
    Part,
    Partition,
    Role,
    Session,
    Severity,
    Turn,
)
from ctxdbg.rules.base import diff_command
from ctxdbg.rules.merging import SubjectRule
from ctxdbg.text.display import quote
from ctxdbg.text.sections import section_content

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

_SOME_COUNT = re.compile("[1-9]")


class StandIn(StrEnum):
    ERROR = "an error message"
    PLACEHOLDER = "a placeholder"
    EMPTY = "an empty summary"


@dataclass(frozen=True)
class BrokenHistory(SubjectRule):
    """The context was damaged from one turn to the next.

    The system prompt vanishes, earlier messages change order, or what replaces the history is an
    error message or a placeholder. It holds back when the call belongs to another thread, when a
    summary is empty and nothing was dropped for it, and when evidence or reminders come, go or move.

    Example: after a compaction, all that is left of the first twelve messages is
    "Summary: 12 messages compressed".
    """

    id = "broken-history"
    group = "memory"
    severity = Severity.ERROR
    fix = "Keep the system prompt and the order of messages, and drop history only once its summary is good."

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        steps = (analysis.step(turn) for turn in session.turns_by_thread())
        checks = (self._vanished_prompt, self._reordered, self._no_summary)
        return (found for step in steps for check in checks if (found := check(analysis, step)))

    def _vanished_prompt(self, analysis: Analysis, step: Step) -> Finding | None:
        turn = step.after
        opening = (c.old.part for c in step.changes if c.old and not c.new and c.old.message <= 0)
        prompt = next((part for part in opening if part.partition is Partition.SYSTEM), None)
        if not prompt or not _same_conversation(step) or Missing.INSTRUCTIONS in turn.call.request.missing:
            return None
        left = [placed.part for placed in analysis.splitter.place_all(turn.snapshot)]
        system_text = sum(len(part.text) for part in left if part.partition is Partition.SYSTEM)
        since = lifetime_of(analysis, turn.thread, prompt).first
        passing = since.previous and not any(
            p.partition is Partition.SYSTEM for p in analysis.step(since).left
        )
        if passing or 2 * system_text >= len(prompt.text) or any(prompt.text.strip() in p.text for p in left):
            return None
        chained = "Send `instructions` with every request: previous_response_id does not carry them over."
        return self.finding(
            turn,
            f"the system prompt, {quote(prompt.text)}, is gone",
            subject="system prompt",
            tokens=analysis.tokens(prompt, turn),
            block=prompt.block,
            command=diff_command(turn),
            fix=chained
            if turn.call.request.continues
            else "Trim the history only, and then put the prompt in front.",
        )

    def _reordered(self, analysis: Analysis, step: Step) -> Finding | None:
        if not step.before or not _may_reorder(step):
            return None
        place = {text: at for at, text in enumerate(_said_once(analysis, _anchored(_talk(step.before))))}
        kept = [text for text in _said_once(analysis, _settled(_talk(step.after))) if text in place]
        for first, second in pairwise(kept):
            if place[first] > place[second]:
                return self.finding(
                    step.after,
                    f"messages changed order: {quote(first, 40)} now comes before {quote(second, 40)}",
                    subject="order",
                    command=diff_command(step.after),
                    fix="Load the history by a sequence number: times can tie, and ids have no order.",
                )
        return None

    def _no_summary(self, analysis: Analysis, step: Step) -> Finding | None:
        turn = step.after
        dropped = [part for part in step.dropped if is_conversation(part)]
        summaries = step.replacement or [part for part in step.arrived if part.partition is Partition.SUMMARY]
        in_bulk = sum(part.typed for part in dropped) > 1
        if not in_bulk and not any(map(_stands_in, summaries)):
            return None
        standing = [
            p.part
            for p in analysis.splitter.place_all(turn.snapshot)
            if p.part.partition is Partition.SUMMARY
        ]
        kinds = {part: _stands_in(part) for part in (*summaries, *standing)}
        if not kinds or not all(kinds.values()) or Event.RESTARTED in step.events:
            return None
        part, kind = next(iter(kinds.items()))
        # A log may begin after the loss, and a summary may be overwritten on a turn that drops nothing.
        admitted = kind is StandIn.ERROR or (kind is StandIn.PLACEHOLDER and _SOME_COUNT.search(part.text))
        if not dropped and not (admitted and "no previous" not in part.text.lower()):
            return None
        return self.finding(
            turn,
            f"what replaced the history is {kind}: {quote(part.text, 80)}",
            subject=str(kind),
            tokens=sum(analysis.tokens(gone, turn) for gone in dropped),
            block=part.block,
            command=diff_command(turn),
            fix="Sum up the goal, the constraints and the results so far; if that fails, keep the history.",
        )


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


def _same_conversation(step: Step) -> bool:
    """Without ids, two agents that were asked the same may have been joined. The answer tells them apart."""
    if step.before and step.after.session.identity is Identity.INFERRED:
        answer = {block.call_id or block.text.strip() for block in step.before.call.reply.blocks or ()}
        if answer and answer.isdisjoint(part.block.call_id or part.text.strip() for part in step.added):
            return False
    return Event.RESTARTED not in step.events


def _stands_in(part: Part) -> StandIn | None:
    return None if part.block.encrypted else stand_in(part.text)


def _may_reorder(step: Step) -> bool:
    if any(
        change.op is Op.MOVED and change.old and is_conversation(change.old.part) for change in step.changes
    ):
        return True
    dropped = {part.text for part in step.dropped if part.block.kind is Kind.TEXT}
    return bool(dropped) and any(part.text in dropped for part in step.added)


def _talk(turn: Turn) -> list[Message]:
    return [message for message in turn.snapshot.history if message.role is not Role.SYSTEM]


def _anchored(talk: list[Message]) -> list[Message]:
    """Leave out user messages that stand side by side: one may be a reminder that floats along."""
    paired = {id(m) for pair in pairwise(talk) if pair[0].role is pair[1].role is Role.USER for m in pair}
    return [message for message in talk if id(message) not in paired]


def _settled(talk: list[Message]) -> list[Message]:
    """Leave out the newest exchange, which may repeat the words of one that was dropped."""
    return talk[: max((at for at, message in enumerate(talk) if message.role is Role.ASSISTANT), default=0)]


def _said_once(analysis: Analysis, talk: list[Message]) -> list[str]:
    parts = (part for message in talk for block in message.blocks for part in analysis.parts(block))
    copies = Counter(part.text for part in parts if part.block.kind is Kind.TEXT and is_conversation(part))
    return [text for text, count in copies.items() if count == 1]
