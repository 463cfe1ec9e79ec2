"""Checks that a helper's or an earlier agent's output arrives whole where it is used."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.analysis.tools.runs import ToolRun, arguments_of, tool_runs
from ctxdbg.ingest.threads.evidence import argument_texts, has_answers, is_more_than_a_title
from ctxdbg.model import CallRole, Kind, Part, Partition, Role, Session, Severity, Thread, Turn
from ctxdbg.rules.memory.history.exchanges import question_of
from ctxdbg.rules.memory.history.fault import NEW_CHECK, HistoryFault
from ctxdbg.rules.memory.history.wording import (
    answer_of,
    holds_opening,
    is_cut_tail,
    plain,
    split_at_cut,
    starts_mid_sentence,
    text_of,
    topics,
)
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.empty_sections import announced_sections
from ctxdbg.support.text.garbling import unserialised
from ctxdbg.support.text.json import as_dict, as_text, structure
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.sections import section_content

_CALLS_SEARCHED = 8
_FEWEST_LOST_TOPICS = 4
_LEAST_LOST = 0.25
_ARRIVED = 0.5
"""An output has arrived in some form if the request gained this share of its topics."""
_SHORTEST_COPY = 24
_SHORTEST_TASK = 12
_BARE_LABEL = lazy_regex(r".{1,60}[:：]")
_LAST_SLOT = lazy_regex(r"[:：]\s*([^\s:：][^\n:：]*)\Z")
_EMPTY_VALUES = ("None", "null", "undefined", "[]", "{}", '""')
_MOST_STUB_TOPICS = 3
_SAYS_WHERE_THE_REST_IS = lazy_regex(
    r"truncated|omitted|preview|(?:saved|written|stored) (?:to|in|at)|已截断|省略|已保存", re.I
)


def delivery_faults(analysis: Analysis, session: Session) -> Iterator[HistoryFault]:
    turns = [turn for turn in session.turns() if not turn.call.request.rebuilt]
    if len(session.threads) == 1 and not any(map(_is_helper_call, turns)):
        return
    returned = _returned_results(analysis, session, turns)
    for position, writer in enumerate(turns):
        if len(topics([_output_of(writer)])) < _FEWEST_LOST_TOPICS:
            continue
        if writer in returned and answer_of(writer):
            fault = _as_tool_result(analysis, writer, returned[writer])
        else:
            fault = _in_prompt(analysis, writer, turns[position + 1 : position + 1 + _CALLS_SEARCHED])
        if fault:
            yield fault


def has_arrived(analysis: Analysis, text: str, reader: Turn) -> bool:
    """Say whether a request gained most of what a text is about, in whatever form."""
    wanted = topics([text])
    return len(wanted & topics(part.text for part in analysis.step(reader).arrived)) >= _ARRIVED * len(wanted)


def _output_of(turn: Turn) -> str:
    """Return a turn's answer, or the task that it gives to a tool, which may be another agent."""
    return answer_of(turn) or max(argument_texts(turn.call.reply), key=len, default="")


def _is_helper_call(turn: Turn) -> bool:
    return turn.role is CallRole.HELPER


def _returned_results(analysis: Analysis, session: Session, turns: list[Turn]) -> dict[Turn, ToolRun]:
    """Map the last turn of each sub-agent that a tool call started to that call's run."""
    if len(session.threads) == 1:
        return {}
    orders = [turn.order for turn in turns]
    returned = {}
    for run in (run for thread in session.threads for run in tool_runs(analysis, thread)):
        caller = run.turn.previous
        between = (
            turns[bisect_right(orders, caller.order) : bisect_right(orders, run.turn.order - 1)]
            if caller
            else []
        )
        arguments = arguments_of(run.call).values() if between else ()
        tasks = [text for text in arguments if isinstance(text, str) and len(text.encode()) >= _SHORTEST_TASK]
        workers = {
            turn.thread for turn in between if tasks and _is_given(analysis, turn, max(tasks, key=len))
        }
        if len(workers) == 1 and run.turn.thread not in workers:
            last = next(turn for turn in reversed(between) if turn.thread in workers)
            if last is last.thread.turns[-1] or _gets_new_task(analysis, last.thread, last):
                returned[last] = run
    return returned


def _is_given(analysis: Analysis, turn: Turn, task: str) -> bool:
    arrived = analysis.step(turn).arrived if turn.role is not CallRole.HELPER else ()
    return any(part.block.role is Role.USER and task.strip() in part.text for part in arrived)


def _gets_new_task(analysis: Analysis, thread: Thread, last: Turn) -> bool:
    following = thread.turns[bisect_right(thread.turns, last.order, key=lambda turn: turn.order)]
    return any(part.block.role is Role.USER for part in analysis.step(following).arrived)


def _as_tool_result(analysis: Analysis, writer: Turn, run: ToolRun) -> HistoryFault | None:
    output, result = answer_of(writer), run.result.text
    # A framework may wrap the answer in an object.
    result = max(map(as_text, as_dict(structure(result)).values()), key=len, default=result)
    if run.error is not None or _SAYS_WHERE_THE_REST_IS.search(result[-300:]):
        return None
    if fault := _cut_output(analysis, writer, run.turn, run.result._replace(text=result), fills_slot=True):
        return fault
    earlier = (text_of(turn.call.reply.blocks or ()) for turn in writer.lineage()[:-1])
    echoes_task = result.strip() in arguments_of(run.call).values()
    is_stub = len(topics([result])) <= _MOST_STUB_TOPICS and plain(result) not in plain(output)
    is_empty = not section_content(result)
    is_wrong = is_empty or is_stub or echoes_task or result.strip() in earlier
    if not is_wrong or has_arrived(analysis, output, run.turn):
        return None
    # An agent that runs in the background returns a stub, and its answer follows later.
    if writer.used_in and writer.used_in is not run.turn:
        return None
    return HistoryFault(
        run.turn,
        f"missing output of {run.tool}",
        f"{_name(writer)} answered {quote(output)}, but {run.tool} returned {_shown(result)}",
        "Return the sub-agent's final reply as the tool's result.",
        Severity.ERROR if is_empty else Severity.WARNING,
        block=run.result.block,
        revision=NEW_CHECK,
    )


def _in_prompt(analysis: Analysis, writer: Turn, later: list[Turn]) -> HistoryFault | None:
    """Look at the next turn of each other thread. An output that arrives whole in any of them is fine."""
    readers: dict[Thread, Turn] = {}
    for turn in later:
        if _works_on(turn, writer) and (turn.thread is not writer.thread or _is_helper_call(writer)):
            readers.setdefault(turn.thread, turn)
    for reader in readers.values():
        for part in analysis.step(reader).arrived:
            is_summary = part.partition is Partition.SUMMARY and _is_helper_call(writer)
            if fault := _cut_output(analysis, writer, reader, part, fills_slot=is_summary):
                return fault
    if writer.used_in or not answer_of(writer) or not later:
        return None
    if writer.summariser and (fault := _unused_summary(analysis, writer, later)):
        return fault
    return _empty_input(analysis, writer, later[0]) if later[0].thread is not writer.thread else None


def _empty_input(analysis: Analysis, writer: Turn, reader: Turn) -> HistoryFault | None:
    """Find a next agent that is given nothing, `None`, an object's address or the task for the output."""
    message, output = reader.snapshot.history.last, answer_of(writer)
    given = text_of(message.blocks)
    if message.role is not Role.USER or any(block.kind is not Kind.TEXT for block in message.blocks):
        return None
    is_empty = _ends_in_empty_slot(given, output)
    if not is_empty and not _ends_in_task(given, question_of(analysis, writer), output):
        return None
    if has_answers(reader.snapshot.history) or has_arrived(analysis, output, reader):
        return None
    return HistoryFault(
        reader,
        f"missing output of {writer.thread.name}",
        f"{_name(writer)} answered {quote(output)}, but the next agent is given {_shown(given)}",
        "Check that the next step reads the output under the name that it was stored by.",
        Severity.WARNING if is_empty else Severity.NOTE,  # Two agents may be meant to work on the same task.
        revision=NEW_CHECK,
    )


def _ends_in_task(prompt: str, task: str, output: str) -> bool:
    """A router's reply is short, and the agent that it chooses gets the task without a label."""
    label = prompt.removesuffix(task).rstrip()
    return label != prompt and label.endswith((":", "：")) and is_more_than_a_title(output)


def _ends_in_empty_slot(prompt: str, output: str) -> bool:
    # `garbled-content` reports these sections.
    if any(s.blank and (s.is_announced or s.is_retrieved) for s in announced_sections(prompt)):
        return False
    if slot := _LAST_SLOT.search(prompt[-300:]):
        return slot[1] in (*_EMPTY_VALUES, output[0]) or unserialised(slot[1]) == [slot[1]]
    return not section_content(prompt) or _BARE_LABEL.fullmatch(prompt) is not None


def _works_on(reader: Turn, writer: Turn) -> bool:
    """A helper, such as one for a title, may read only the start of a reply.

    The next stage of a pipeline without agents' names looks like a helper, but it follows a task that has
    ended, and it writes more than a title.
    """
    if not _is_helper_call(reader):
        return True
    has_ended = writer is writer.thread.turns[-1] and not any(map(answer_of, writer.lineage()[:-1]))
    return has_ended and not reader.summariser and is_more_than_a_title(answer_of(reader))


def _cut_output(
    analysis: Analysis, writer: Turn, reader: Turn, part: Part, *, fills_slot: bool
) -> HistoryFault | None:
    """With `fills_slot`, the part is there to hold the output, so any cut is a loss.

    Elsewhere a program may pick the first item or section on purpose, but not half a sentence.
    """
    output, copy = _output_of(writer), section_content(part.text) if fills_slot else part.text
    is_tail = is_cut_tail(copy, output)
    kept, rest = (copy.strip(), output[: -len(copy.strip())]) if is_tail else split_at_cut(output, copy)
    if not kept or len(rest) < _LEAST_LOST * len(output):
        return None
    if not fills_slot:
        only_lead_in = rest.lstrip().startswith((":\n", "：\n"))
        # A message that is nothing but the start of the output is there to hold it.
        mid_line = plain(copy) == plain(kept) and "\n" not in rest[:3]
        is_cut = is_tail or mid_line or only_lead_in or starts_mid_sentence(rest)
        if len(kept.encode()) < _SHORTEST_COPY or not is_cut:
            return None
        # A reply often opens with the words of its task, which the next agent is given too.
        if any(plain(kept) in plain(block.text) for block in writer.snapshot.blocks()):
            return None
        if reader.previous and holds_opening(text_of(reader.previous.call.reply.blocks or ()), output):
            return None
    lost = topics([rest]) - topics([kept])
    gained = topics(other.text for other in analysis.step(reader).arrived)
    if len(lost) < _FEWEST_LOST_TOPICS or len(lost & gained) >= _ARRIVED * len(lost):
        return None
    is_summary = part.partition is Partition.SUMMARY
    return HistoryFault(
        reader,
        "cut summary" if is_summary else f"cut output of {writer.thread.name}",
        f"{'the summary call' if is_summary else _name(writer)} returned {len(output):,} characters,"
        f" and only the {'last' if is_tail else 'first'} {len(kept):,} reached this request: {quote(kept)}",
        "Pass on the whole reply: look for a split at the first line, a length limit, or an unread stream.",
        Severity.ERROR if fills_slot else Severity.WARNING,
        (f"the missing part begins {quote(rest.lstrip('.!?:,。！？：， '))}",),
        part.block,
        revision=NEW_CHECK,
    )


def _unused_summary(analysis: Analysis, writer: Turn, later: list[Turn]) -> HistoryFault | None:
    summary, readers = answer_of(writer), [turn for turn in later if not _is_helper_call(turn)]
    if not readers or any(has_arrived(analysis, summary, reader) for reader in readers):
        return None
    step = analysis.step(readers[0])
    dropped = [part for part in step.dropped if is_conversation(part)]
    if step.replacement or sum(part.typed for part in dropped) < 2:
        return None
    return HistoryFault(
        readers[0],
        "unused summary",
        f"the history was dropped, but the summary that was written for it never arrived: {quote(summary)}",
        "Put the summary into the request before you drop the messages that it replaces.",
        Severity.WARNING,
        tokens=sum(analysis.tokens(part, readers[0]) for part in dropped),
        revision=NEW_CHECK,
    )


def _shown(text: str) -> str:
    return quote(text) if text.strip() else "nothing"


def _name(writer: Turn) -> str:
    return f"turn {writer.number} of {writer.thread.name}"
