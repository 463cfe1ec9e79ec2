"""Puts what never changes first, so that a provider's cache holds from one request to the next.

Text that is moved leaves the system prompt. So only a sentence that tells the time, and says nothing
else, is moved: it holds no instruction.
"""

import re
from itertools import takewhile

from ctxdbg.model import Api, Block, Kind, Part, Partition, Request, Role
from ctxdbg.rewrite.policies.entries import DraftEditor, DraftMessage
from ctxdbg.support.text.regex import lazy_regex

_PRESENT = lazy_regex(
    r"[-* ]{0,4}(?:(?:the )?current (?:local |utc |server )?(?:date ?(?:and|&|/)? ?)?time(?:stamp)?"
    r"|(?:the )?current date|the (?:local |date and )?time(?: right)?(?: now)?(?= is)|(?:local|server) time"
    r"|time now|today(?:['’]s date)?|(?:right )?now|it(?: is|['’]s)(?= now| currently| \d\d:\d\d:\d\d)"
    r"|(?:当前|现在)的?(?:日期和?|系统|北京)?时间|当前日期|现在|今天|此刻)"
    r"(?: is)?(?: now| currently)?[是为]?",
    re.IGNORECASE,
)
_CLOCK = lazy_regex(r"\d:\d\d|\d[点时]\d\d?分")
_CALENDAR_WORDS = lazy_regex(
    r"(?<![a-z])(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?"
    r"|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?"
    r"|dec(?:ember)?|[ap]\.?m|on|at|of|the|st|nd|rd|th|t|z|utc|gmt|(?-i:[A-Z]{1,2}[SDE]T)"
    r"|(?-i:(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific)/[A-Z]\w+))(?![a-z])"
    r"|(?:星期|周)[一二三四五六日天]|[上中下]午|[早晚]上|凌晨|北京时间|[年月日号点时分秒]",
    re.IGNORECASE,
)
_SENTENCE_END = lazy_regex(r"(?<=[\n。！？])|(?<=[.!?] )(?!(?<=\.[a-z]\. )[^A-Z]|(?<=[A-Z][a-z]{2}\. )\d)")
"""Not inside "a.m. on" or "Jan. 5"."""
_LONGEST_SENTENCE = 120
_OPENAI = lazy_regex(r"(?:\w+/)?(?:gpt-\d|o\d)")
_TAKES_TWO_USER_MESSAGES = lazy_regex(r"gpt-|\bo\d|claude|gemini|qwen|deepseek", re.IGNORECASE)


def sorted_tools(tools: tuple[Block, ...]) -> tuple[Block, ...]:
    return tuple(sorted(tools, key=lambda tool: tool.name))


def accepts_extra_message(request: Request) -> bool:
    """Where roles must alternate, text could only go behind the history by altering the user's message."""
    if request.api is Api.CHAT:
        return _TAKES_TWO_USER_MESSAGES.search(request.model) is not None
    return request.api is not Api.BEDROCK


def without_time(head: list[DraftMessage], editor: DraftEditor) -> tuple[list[DraftMessage], str]:
    """Return the opening messages without the sentences that tell the time, and those sentences."""
    staying, moving = [], []
    for entry in head:
        halves = [editor.cached(_split_off_time, part) for part in entry.parts]
        moved = "" if entry.protection else "".join(time for _, time in halves).strip()
        if moved:
            entry = editor.with_texts(entry, (stable for stable, _ in halves))
            moving.append(moved)
        if entry.parts or not moved:
            staying.append(entry)
    return staying, "\n\n".join(moving)


def insert_time(
    entries: list[DraftMessage], time: str, request: Request, editor: DraftEditor
) -> tuple[list[DraftMessage], int]:
    """Return the entries with the time among them, and its position.

    It goes ahead of the newest question. Only OpenAI's models take it after a tool's result: others
    refuse that, or lose the reasoning of their run. Only the Responses API takes it as a system message.
    """
    if request.api is Api.RESPONSES:
        moved = editor.written(time, Role.SYSTEM)
    else:
        moved = editor.written(f"<context>\n{time}\n</context>")
    anywhere = request.api is Api.RESPONSES or (request.api is Api.CHAT and _OPENAI.match(request.model))
    if anywhere and entries and entries[-1].message.role is Role.TOOL and not entries[-1].protection:
        at = len(entries)
    else:
        questions = (n for n in reversed(range(len(entries))) if entries[n].is_question)
        at = next(questions, len(list(takewhile(lambda entry: (entry.origin or 0) < 0, entries))))
    return [*entries[:at], moved, *entries[at:]], at


def _split_off_time(part: Part) -> tuple[str, str]:
    block = part.block
    if part.partition is not Partition.SYSTEM or block.role is not Role.SYSTEM or block.kind is not Kind.TEXT:
        return part.text, ""
    stable, time = [], []
    for sentence in _SENTENCE_END.split(part.text):
        if _only_tells_time(sentence):
            time.append(sentence)
            stable.append("\n" if sentence.endswith("\n") else "")
        else:
            stable.append(sentence)
    return "".join(stable), "".join(time)


def _only_tells_time(sentence: str) -> bool:
    if len(sentence) > _LONGEST_SENTENCE or not (present := _PRESENT.match(sentence)):
        return False
    moment = sentence[present.end() :]
    return _CLOCK.search(moment) is not None and not any(map(str.isalpha, _CALENDAR_WORDS.sub("", moment)))
