import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.facts.lexicon import stem
from ctxdbg.analysis.tools.runs import ToolRun, tool_runs
from ctxdbg.model import Event, Finding, Kind, Part, Partition, Role, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.grading import uses_agent
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.json import as_text, first, structure, unescape
from ctxdbg.support.text.regex import lazy_regex

Plan = dict[str, bool]
"""Each step, and whether it is open."""

_SCANNED = 50_000
_MOST_STEPS = 60
_PLAN_TOOL = lazy_regex("todo|plan|task", re.IGNORECASE)
_LABEL = lazy_regex(
    r"^[#*<\[【 ]{0,6}(?:\w{1,12}[ _])?(?:plan|to-?dos?|tasks|task list|steps|progress"
    r"|\w{0,4}(?:计划|待办|任务|步骤|进度))"
    r"[\w ]{0,8}[*>\]】:：\r]{0,3}(?:$|(?<=[:：>\]】]))",
    re.IGNORECASE | re.MULTILINE,
)
_LABEL_STEMS = ("plan", "todo", "to-do", "task", "steps", "progress", "计划", "待办", "任务", "步骤", "进度")
_OPEN = r"pending|to-?do|open|in[ _-]progress|not[ _]started|doing|待办|待处理|待执行|未完成|未开始|进行中"
_CLOSED = r"done|completed?|finished|cancell?ed|skipped|已?完成|已取消"
_STATE = lazy_regex(
    rf"(?:[\[(（【]|[-–—:：] ?)(?:(?P<open>{_OPEN})|{_CLOSED})(?:[\])）】]|\s{{0,4}}$)"
    rf"|^(?:(?P<box>\[ ?\]|[☐⬜□⏳]|(?:{_OPEN})[:：])|\[[x✓]\]|(?:{_CLOSED})[:：])|[☑✅✓✔]",
    re.IGNORECASE,
)
_IS_OPEN = lazy_regex(_OPEN, re.IGNORECASE)
_BULLET = lazy_regex(r"\s{0,8}(?:[-*•]|(?:step )?\d{1,2}[.、):])?\s{0,4}", re.IGNORECASE)

_WORD = lazy_regex(r"[\u3400-\u9fff]|[a-z0-9]+")
_STOP_WORD = lazy_regex("an?|the|to|for|of|in|on|and|with|all|my|y?our|their|its|s|[的了把给并和一个]")
_IRREGULAR = {
    "sent": "send",
    "wrote": "write",
    "written": "write",
    "ran": "run",
    "built": "build",
    "found": "find",
    "made": "make",
    "bought": "buy",
    "paid": "pay",
    "got": "get",
    "chose": "choose",
}
_CLAUSE = lazy_regex(r"[^.!?;,\n。！？；，]{4,300}+[?？]?")
_DONE = lazy_regex(r"\b(?:done|completed?|finished|success\w*)\b|已|完成|成功|完毕|好了|✅|✓")
_NOT_YET = lazy_regex(
    r"\b(?:not|no|never|will|let|next|then|need\w*|should|must|going|once|after|before|when|if|until|still|yet|be"
    r"|fail\w*|error|unable|cannot|try\w*|start\w*|half|part\w*|pending|remain\w*)\b|n't|'ll|\[ \]"
    r"|[?？未没不将要待]|失败|接下来|下一步|正在|准备|如果|之后|完成后|开始|部分"
)
_COVERED = 0.75

_LONGEST_REPORT = 500
"""Characters. A longer tool result is data, not a report of what the tool did."""


class _Completion(NamedTuple):
    turn: Turn
    position: int
    evidence: str


@dataclass(frozen=True)
class StalePlan(Rule[Finding]):
    """A plan still lists a step as open several turns after it was done.

    The model trusts the plan, so it repeats the step or never finishes. A plan is the newest checklist or
    JSON list with statuses in the prompt or in a to-do tool. A step is done when the model or a tool says
    so. For a coding agent's to-do list, this is a note.

    Example: the model says "I have booked the flight" at turn 3, and at turn 7 the system prompt still has
    "- [ ] Book the flight".
    """

    id = "stale-plan"
    group = "memory"
    severity = Severity.WARNING
    fix = "Update the plan in code when a step's tool succeeds, and send the updated plan with each request."
    grouping = Grouping()

    turns: int = setting(3, "a step may stay open for this many turns after it was done")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        return (finding for thread in session.threads for finding in self._in_thread(analysis, thread))

    def _in_thread(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        runs: defaultdict[Turn, list[ToolRun]] = defaultdict(list)
        for run in tool_runs(analysis, thread):
            runs[run.turn].append(run)
        plan_part: Part | None = None
        done: dict[str, _Completion] = {}
        for position, turn in enumerate(t for t in thread.turns if Event.REWOUND not in t.events):
            plan_part = _newest_plan(analysis, turn, plan_part)
            steps = (
                [step for step, is_open in _plan(analysis, plan_part).items() if is_open] if plan_part else []
            )
            done = {step: done[step] for step in steps if step in done}
            for step, evidence in (
                _completed_steps(analysis, turn, runs[turn], steps) if steps and turn.previous else ()
            ):
                done[step] = _Completion(turn, position, evidence)
            for step, completion in done.items():
                if plan_part and position - completion.position == self.turns:
                    yield self._report(turn, plan_part, step, completion)

    def _report(self, turn: Turn, plan_part: Part, step: str, completion: _Completion) -> Finding:
        return self.finding(
            turn,
            f"the plan still lists {quote(step)} as open, but turn {completion.turn.number} shows it is done",
            severity=Severity.NOTE if uses_agent(turn) else None,
            subject=f"plan in {plan_part.block.name or plan_part.partition}",
            evidence=[completion.evidence],
            block=plan_part.block,
            command=show_command(turn, plan_part.partition),
            agent_fix="Ask the agent to update its to-do list.",
        )


@memoized
def _plan(_analysis: Analysis, part: Part) -> Plan:
    """Return the plan that a part holds, if it is one that somebody is meant to keep up to date."""
    block = part.block
    if block.kind is Kind.TOOL_CALL:
        return _structured(part.text) if _PLAN_TOOL.search(block.name) else {}
    if block.kind is not Kind.TEXT or block.role is Role.ASSISTANT or part.partition is Partition.RETRIEVAL:
        return {}
    text = unescape(part.text[:_SCANNED])
    lowered = text.lower()
    if not any(label in lowered for label in _LABEL_STEMS):
        return {}
    if not (label := _LABEL.search(text)):
        return _structured(text[max(text.find("{"), 0) :]) if not part.typed else {}
    if part.typed and text[: label.start()].strip():
        return {}
    return _structured(text[label.end() :]) or _checklist(text[label.end() :])


def _structured(text: str) -> Plan:
    return dict(list(_steps(structure(text)))[:_MOST_STEPS])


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


def _plain_statements(text: str) -> list[tuple[str, list[str]]]:
    """Return the clauses of a text that hold no doubt, wish or question, each with its words."""
    clauses = (clause.strip() for clause in _CLAUSE.findall(text[:_SCANNED]))
    return [
        (c, _WORD.findall(c.lower())) for c in clauses if not _NOT_YET.search(c.lower().replace("’", "'"))
    ]


def _says_done(clause: str, words: list[str], step: str) -> bool:
    wanted = _stems(step)
    clause_stems = set(map(_stem, words))
    if len(wanted) < 2 or sum(stem in clause_stems for stem in wanted) < _COVERED * len(wanted):
        return False
    past = any(_stem(word) == wanted[0] and (word.endswith("ed") or word in _IRREGULAR) for word in words)
    declared = any(cue not in step.lower() for cue in _DONE.findall(clause.lower()))
    numbers_agree = all(stem in clause_stems for stem in wanted if stem.isdigit())
    return numbers_agree and (past or (wanted[0] in clause_stems and declared))


def _tool_does_step(tool: str, step: str) -> bool:
    """Say whether a step asks for just what a tool's name says, as "book the flight" and `book_flight`."""
    named, wanted = _stems(re.sub("(?<=[a-z])(?=[A-Z])", " ", tool)), _stems(step)
    return len(named) > 1 and set(named) <= set(wanted) and len(named) >= _COVERED * len(wanted)


@lru_cache(maxsize=1024)
def _stems(step: str) -> tuple[str, ...]:
    return tuple(_stem(word) for word in _WORD.findall(step[:300].lower()) if not _STOP_WORD.fullmatch(word))


def _stem(word: str) -> str:
    return stem(_IRREGULAR.get(word, word))


def _newest_plan(analysis: Analysis, turn: Turn, plan_part: Part | None) -> Part | None:
    step = analysis.step(turn)
    newest = next((part for part in reversed(step.arrived) if _plan(analysis, part)), None)
    return newest or (None if plan_part in step.left else plan_part)


def _completed_steps(
    analysis: Analysis, turn: Turn, runs: list[ToolRun], steps: list[str]
) -> Iterator[tuple[str, str]]:
    """Yield each step that this turn's new text shows done, with the evidence."""
    worked = [run for run in runs if run.error is None]
    texts = [part.text for part in analysis.step(turn).added if part.partition is Partition.ASSISTANT]
    texts += [run.result.text for run in worked if len(run.result.text) <= _LONGEST_REPORT]
    for clause, words in (statement for text in texts for statement in _plain_statements(text)):
        yield from ((step, quote(clause, 100)) for step in steps if _says_done(clause, words, step))
    for run in worked:
        evidence = f"{run.tool} returned {quote(run.result.text)}"
        yield from ((step, evidence) for step in steps if _tool_does_step(run.tool, step))
