"""Reads an agent's plan, and the signs that one of its steps is done."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ctxdbg.analysis.parts import Part
from ctxdbg.errors import RecordError
from ctxdbg.jsonish import as_text, first, structure, unescape
from ctxdbg.model import Kind, Partition, Role

Plan = dict[str, bool]
"""Each step, and whether it is open."""

_SCANNED = 50_000
_MOST_STEPS = 60
_PLAN_TOOL = re.compile("todo|plan|task", re.IGNORECASE)
_LABEL = re.compile(
    r"^[#*<\[【 ]{0,6}(?:\w{1,12}[ _])?(?:plan|to-?dos?|tasks|task list|steps|progress"
    r"|\w{0,4}(?:计划|待办|任务|步骤|进度))"
    r"[\w ]{0,8}[*>\]】:：\r]{0,3}(?:$|(?<=[:：>\]】]))",
    re.IGNORECASE | re.MULTILINE,
)
_LABEL_STEMS = ("plan", "todo", "to-do", "task", "steps", "progress", "计划", "待办", "任务", "步骤", "进度")
_OPEN = r"pending|to-?do|open|in[ _-]progress|not[ _]started|doing|待办|待处理|待执行|未完成|未开始|进行中"
_CLOSED = r"done|completed?|finished|cancell?ed|skipped|已?完成|已取消"
_STATE = re.compile(
    rf"(?:[\[(（【]|[-–—:：] ?)(?:(?P<open>{_OPEN})|{_CLOSED})(?:[\])）】]|\s{{0,4}}$)"
    rf"|^(?:(?P<box>\[ ?\]|[☐⬜□⏳]|(?:{_OPEN})[:：])|\[[x✓]\]|(?:{_CLOSED})[:：])|[☑✅✓✔]",
    re.IGNORECASE,
)
_IS_OPEN = re.compile(_OPEN, re.IGNORECASE)
_BULLET = re.compile(r"\s{0,8}(?:[-*•]|(?:step )?\d{1,2}[.、):])?\s{0,4}", re.IGNORECASE)

_WORD = re.compile(r"[\u3400-\u9fff]|[a-z0-9]+")
_STOP_WORD = re.compile("an?|the|to|for|of|in|on|and|with|all|my|y?our|their|its|s|[的了把给并和一个]")
_IRREGULAR = {"sent": "send", "wrote": "write", "written": "write", "ran": "run", "built": "build"}
_IRREGULAR |= {
    "found": "find",
    "made": "make",
    "bought": "buy",
    "paid": "pay",
    "got": "get",
    "chose": "choose",
}
_ENDING = re.compile(r"(?<=\w\w\w)(?:([b-df-hj-np-tv-z])\1(?:ing|ed)|ing|ed|es|e|s)\Z")
_CLAUSE = re.compile(r"[^.!?;,\n。！？；，]{4,300}+[?？]?")
_DONE = re.compile(r"\b(?:done|completed?|finished|success\w*)\b|已|完成|成功|完毕|好了|✅|✓")
_NOT_YET = re.compile(
    r"\b(?:not|no|never|will|let|next|then|need\w*|should|must|going|once|after|before|when|if|until|still|yet|be"
    r"|fail\w*|error|unable|cannot|try\w*|start\w*|half|part\w*|pending|remain\w*)\b|n't|'ll|\[ \]"
    r"|[?？未没不将要待]|失败|接下来|下一步|正在|准备|如果|之后|完成后|开始|部分"
)
_COVERED = 0.75


def plan_in(part: Part) -> Plan:
    """Return the plan that a part holds, if it is one that somebody is meant to keep up to date."""
    block = part.block
    if block.kind is Kind.TOOL_CALL:
        return _structured(part.text) if _PLAN_TOOL.search(block.name) else {}
    if block.kind is not Kind.TEXT or block.role is Role.ASSISTANT or part.partition is Partition.RETRIEVAL:
        return {}
    text = unescape(part.text[:_SCANNED])
    lowered = text.lower()
    if not any(stem in lowered for stem in _LABEL_STEMS):
        return {}
    if not (label := _LABEL.search(text)):
        return _structured(text[max(text.find("{"), 0) :]) if not part.typed else {}
    if part.typed and text[: label.start()].strip():
        return {}
    return _structured(text[label.end() :]) or _checklist(text[label.end() :])


def _structured(text: str) -> Plan:
    try:
        return dict(list(_steps(structure(text)))[:_MOST_STEPS])
    except (RecordError, RecursionError):
        return {}


def _steps(value: Any) -> Iterator[tuple[str, bool]]:
    if isinstance(value, dict):
        yield from (step for item in value.values() for step in _steps(item))
    for item in value if isinstance(value, list) else ():
        if isinstance(item, dict):
            name = first(item, "content", "description", "title", "task", "text", "name", "step")
            state, done = first(item, "status", "state"), first(item, "done", "completed")
            if isinstance(name, str) and (state is not None or isinstance(done, bool)):
                yield name, done is False or _IS_OPEN.fullmatch(as_text(state)) is not None


def _checklist(text: str) -> Plan:
    plan: Plan = {}
    for line in text.splitlines()[:_MOST_STEPS]:
        entry = _BULLET.sub("", line[:300], count=1)
        if state := _STATE.search(entry):
            step = (entry[: state.start()] + entry[state.end() :]).strip()
            plan[_BULLET.sub("", step, count=1)] = bool(state["open"] or state["box"])
    return plan


def claims(text: str) -> list[tuple[str, list[str]]]:
    """Return the clauses of a text that hold no doubt, wish or question, each with its words."""
    clauses = (clause.strip() for clause in _CLAUSE.findall(text[:_SCANNED]))
    return [
        (c, _WORD.findall(c.lower())) for c in clauses if not _NOT_YET.search(c.lower().replace("’", "'"))
    ]


def says_done(clause: str, words: list[str], step: str) -> bool:
    wanted = _stems(step)
    found = set(map(_stem, words))
    if len(wanted) < 2 or sum(stem in found for stem in wanted) < _COVERED * len(wanted):
        return False
    past = any(_stem(word) == wanted[0] and (word.endswith("ed") or word in _IRREGULAR) for word in words)
    declared = any(cue not in step.lower() for cue in _DONE.findall(clause.lower()))
    numbers_agree = all(stem in found for stem in wanted if stem.isdigit())
    return numbers_agree and (past or (wanted[0] in found and declared))


def does(tool: str, step: str) -> bool:
    """Say whether a step asks for just what a tool's name says, as "book the flight" and `book_flight`."""
    named, wanted = _stems(re.sub("(?<=[a-z])(?=[A-Z])", " ", tool)), _stems(step)
    return len(named) > 1 and set(named) <= set(wanted) and len(named) >= _COVERED * len(wanted)


@lru_cache(maxsize=1024)
def _stems(step: str) -> tuple[str, ...]:
    return tuple(_stem(word) for word in _WORD.findall(step[:300].lower()) if not _STOP_WORD.fullmatch(word))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return _ENDING.sub(r"\1", _IRREGULAR.get(word, word))
