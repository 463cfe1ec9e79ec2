"""Decides which gaps between turns are faults, and describes them. A single gap is often harmless."""

from collections.abc import Iterator

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.origins.threads import fills_template
from ctxdbg.analysis.references import system_blocks
from ctxdbg.ingest.threads.evidence import has_answers
from ctxdbg.model import Event, Identity, Partition, Session, Severity, Thread
from ctxdbg.rules.grouping import grouped
from ctxdbg.rules.memory.history.exchanges import (
    Gap,
    GapKind,
    gaps,
    is_memory,
    model_texts,
    pause_between,
    question_of,
    repeats_the_call,
    utterance_of,
)
from ctxdbg.rules.memory.history.fault import NEW_CHECK, HistoryFault
from ctxdbg.rules.memory.history.follow_ups import (
    asks_about_self,
    is_chatty,
    is_question,
    is_text_task,
    refers_back,
)
from ctxdbg.rules.memory.history.wording import answer_of
from ctxdbg.support.text.display import quote

_QUICKEST_PERSON = 1.0
"""A person needs at least this many seconds to read a reply and type the next message."""
_SAVE_BOTH = "Append both the user's message and the reply to the history after every call."
_SAVE_WHOLE = "Append the reply to the history as it came, with its text and all of its tool calls."
_KEEP_THE_RUN = "When you trim the history, always keep the newest question and everything after it."
_WORDING = {
    GapKind.HISTORY: (
        "the request has none of the session's earlier messages, and no summary of them:"
        " the question of turn {number}, {lost}, is missing",
        "Store each question and reply under the session's id, and send the history with every request.",
    ),
    GapKind.RETRY: (
        "turn {number} failed, and its retry was sent without the history",
        "Retry with the same request, and then save the question and the reply as usual.",
    ),
    GapKind.EXCHANGE: (
        "the history has older messages, but not the question and reply of turn {number}: {lost}",
        "Save each reply before you build the next request, and load the newest messages, not the oldest.",
    ),
    GapKind.QUESTION: (
        "questions are not saved: the question of turn {number}, {lost}, is missing from the history",
        _SAVE_BOTH,
    ),
    GapKind.REPLY: (
        "replies are not saved: the reply of turn {number}, {lost}, is missing from the history",
        _SAVE_BOTH,
    ),
    GapKind.REPLACED_REPLY: (
        "the assistant's messages in the history are not the recorded replies: turn {number} said {lost}",
        "Save the model's reply as the assistant's message. Put any other output in a separate message.",
    ),
    GapKind.REPLACED_QUESTION: (
        "the user's messages in the history are not the recorded questions: turn {number} asked {lost}",
        _SAVE_BOTH,
    ),
    GapKind.PARALLEL_CALL: (
        "turn {number} made several tool calls, and its call of {lost} is missing from the history",
        _SAVE_WHOLE,
    ),
    GapKind.ARGUMENTS: ("turn {number}'s call of {lost} has lost its arguments in the history", _SAVE_WHOLE),
    GapKind.TEXT_BESIDE_CALL: (
        "the text that the model writes along with its tool calls is not saved: turn {number} said {lost}",
        _SAVE_WHOLE,
    ),
    GapKind.CUT_REPLY: (
        "only part of each reply is saved: turn {number} said {lost}",
        "Save the reply once it is complete, with all of its chunks and parts.",
    ),
    GapKind.PADDED_REPLY: (
        "replies are saved with repeated text: turn {number} said only {lost}",
        "Empty the stream's buffer after each reply, and check whether a chunk is a delta or the text so"
        " far.",
    ),
    GapKind.REPLY_AS_USER: (
        "the model's replies are saved as user messages: turn {number} said {lost}",
        "Store the role with each message, and send replies under the assistant's role.",
    ),
    GapKind.TASK: (
        "the question that the model is working on, {lost}, was dropped before the model had answered it",
        _KEEP_THE_RUN,
    ),
    GapKind.TOOL_CALL: (
        "turn {number} called {lost}, and both the call and its result are missing from this request",
        _KEEP_THE_RUN,
    ),
}
_ABOUT_A_TOOL = (GapKind.TOOL_CALL, GapKind.PARALLEL_CALL, GapKind.ARGUMENTS)
_RELEASED = (GapKind.RETRY, GapKind.QUESTION, GapKind.REPLY)
"""Version 0.2.0 already checked these."""


def continuity_faults(analysis: Analysis, thread: Thread) -> Iterator[HistoryFault]:
    # `repeated-call` reports a dropped tool call that the model then makes again.
    unexplained = (gap for gap in gaps(analysis, thread) if not repeats_the_call(gap))
    for same_gaps in grouped(unexplained, lambda gap: gap.kind):
        if same_gaps[0].kind is GapKind.HISTORY:
            yield from _without_history(analysis, thread, same_gaps)
        elif severity := _severity(thread, same_gaps):
            yield _fault(same_gaps, severity, *_evidence(same_gaps[0]))


def _severity(thread: Thread, same_gaps: list[Gap]) -> Severity | None:
    kind, repeated = same_gaps[0].kind, len(same_gaps) > 1
    if kind is GapKind.RETRY or (repeated and kind in _RELEASED):
        return Severity.ERROR
    if not repeated and thread.session.identity is Identity.INFERRED and kind not in _RELEASED:
        return None  # Two runs of one script may have been taken for one session.
    if kind in (GapKind.TASK, GapKind.PARALLEL_CALL, GapKind.ARGUMENTS):
        return Severity.WARNING
    if kind is GapKind.TOOL_CALL:
        # An application may discard a reply that it cannot use, and send the same request again.
        return (
            Severity.NOTE if all(Event.RETRIED in gap.turn.events for gap in same_gaps) else Severity.WARNING
        )
    if kind is GapKind.EXCHANGE:
        in_a_row = not {gap.turn for gap in same_gaps}.isdisjoint(gap.before for gap in same_gaps)
        # Without ids, these may be several users who were given the same first exchanges.
        is_sure = thread.session.identity is Identity.RECORDED
        return (Severity.WARNING if is_sure else Severity.NOTE) if in_a_row else None
    # One gap may be a user who interrupted, or a guardrail, unless the log shows no turn that went better.
    only_chance = sum(bool(answer_of(turn)) for turn in thread.turns[:-1]) == 1
    return Severity.WARNING if repeated or only_chance else Severity.NOTE


def _without_history(analysis: Analysis, thread: Thread, same_gaps: list[Gap]) -> Iterator[HistoryFault]:
    """A person's chat needs its history. An agent that is handed a fresh task each time does not."""
    if thread.session.identity is not Identity.RECORDED or not _answers_the_user(analysis, thread):
        return
    if any(is_text_task(block.text) for block in system_blocks(same_gaps[0].turn.call)):
        return
    # An application that keeps key facts up to date may have chosen them over the history.
    if any(is_memory(part) for gap in same_gaps for part in analysis.step(gap.turn).arrived):
        return
    written = model_texts(analysis, thread.session)
    typed = [gap for gap in same_gaps if question_of(analysis, gap.turn) not in written]
    questions = [utterance_of(analysis, gap.turn) for gap in typed]
    follow_ups = [
        gap
        for gap, question in zip(typed, questions, strict=True)
        if refers_back(question) or asks_about_self(question, gap.lost)
    ]
    asking = [turn for turn in thread.turns if question_of(analysis, turn)]
    always = len(typed) == len(asking) - 1
    # One such request, behind messages from before the log began, may be a user who edits their last one.
    if follow_ups and (len(typed) > 1 or not has_answers(typed[0].turn.snapshot.history)):
        follow_up = f"{quote(utterance_of(analysis, follow_ups[0].turn))} refers to what was said before"
        yield _fault(typed if always else follow_ups, Severity.WARNING, follow_up)
    elif typed and always and thread.parent is None and all(map(is_chatty, questions)):
        pauses = (pause_between(gap.before, gap.turn) for gap in typed)
        by_hand = all(pause is None or pause >= _QUICKEST_PERSON for pause in pauses)
        asks = len(typed) > 1 and 2 * sum(map(is_question, questions)) >= len(questions)
        scripted = fills_template(analysis, thread) or has_answers(asking[0].snapshot.history)
        yield _fault(typed, Severity.WARNING if by_hand and asks and not scripted else Severity.NOTE)


def _answers_the_user(analysis: Analysis, thread: Thread) -> bool:
    """Where another thread keeps the history, this one answers the user only if its replies go there."""
    elsewhere = [
        texts for other, texts in _assistant_texts(analysis, thread.session).items() if other is not thread
    ]
    if not elsewhere:
        return not thread.side
    return any(answer_of(turn) in texts for turn in thread.turns for texts in elsewhere)


@memoized
def _assistant_texts(analysis: Analysis, session: Session) -> dict[Thread, set[str]]:
    texts: dict[Thread, set[str]] = {}
    for turn in session.turns_by_thread():
        for part in analysis.step(turn).arrived:
            if part.partition is Partition.ASSISTANT:
                texts.setdefault(turn.thread, set()).add(part.text.strip())
    return texts


def _evidence(gap: Gap) -> Iterator[str]:
    if gap.instead:
        yield f"the history has {quote(gap.instead)} instead"
    if gap.kind is GapKind.RETRY:
        later = next((turn for turn in gap.turn.thread.turns if turn.order > gap.turn.order), None)
        if later and not any(gap.lost in block.text for block in later.snapshot.blocks()):
            yield f"its user message, {quote(gap.lost)}, is also missing from the next turn"


def _fault(same_gaps: list[Gap], severity: Severity, *evidence: str) -> HistoryFault:
    gap = same_gaps[0]
    message, fix = _WORDING[gap.kind]
    if len(same_gaps) > 1:
        evidence += (f"this happens on {len(same_gaps):,} turns",)
    return HistoryFault(
        gap.turn,
        gap.kind.value,
        message.format(
            number=gap.before.number, lost=gap.lost if gap.kind in _ABOUT_A_TOOL else quote(gap.lost)
        ),
        fix,
        severity,
        evidence,
        times=len(same_gaps),
        revision=1 if gap.kind in _RELEASED else NEW_CHECK,
    )
