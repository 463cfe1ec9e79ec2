"""Decides which gaps between turns are faults, and words them. One gap alone often has a harmless cause."""

from collections.abc import Iterator

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.origins.threads import fills_template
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
from ctxdbg.rules.memory.history.follow_ups import is_chatty, is_question, refers_back
from ctxdbg.rules.memory.history.wording import answer_of
from ctxdbg.support.text.display import quote

_QUICKEST_PERSON = 1.0
"""Nobody reads a reply and types the next message in fewer seconds."""
_SAVE_BOTH = "Append both the user's message and the reply to the history after every call."
_SAVE_WHOLE = "Append the reply to the history as it came, with its text and all of its tool calls."
_KEEP_THE_RUN = "Never trim the run in progress: keep the newest question and all that follows it."
_WORDING = {
    GapKind.HISTORY: (
        "the request holds none of the earlier messages, though the session goes on and nothing was"
        " summarised: it lacks turn {number}'s question, {lost}",
        "Store each exchange under the session's id, and send the history with every request.",
    ),
    GapKind.RETRY: (
        "the retry of turn {number} lacks the history",
        "Retry with the very same request, and save the exchange as for a first try.",
    ),
    GapKind.EXCHANGE: (
        "the history holds older messages but not the last exchange: it lacks turn {number}'s, {lost}",
        "Save each exchange before the next request is built, and load the newest messages, not the oldest.",
    ),
    GapKind.QUESTION: ("questions are not saved: the history lacks turn {number}'s, {lost}", _SAVE_BOTH),
    GapKind.REPLY: ("replies are not saved: the history lacks turn {number}'s, {lost}", _SAVE_BOTH),
    GapKind.REPLACED_REPLY: (
        "the assistant's messages in the history are not the recorded replies: turn {number} said {lost}",
        "Save the model's own reply as the assistant's message, and give other output a message of its own.",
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
        "what the model says beside its tool calls is not saved: turn {number} said {lost}",
        _SAVE_WHOLE,
    ),
    GapKind.CUT_REPLY: (
        "only a piece of each reply is saved: turn {number} said {lost}",
        "Save the reply once it is complete, with all of its chunks and parts.",
    ),
    GapKind.REPLY_AS_USER: (
        "replies come back as the user's messages: turn {number} said {lost}",
        "Store the role with each message, and send replies under the assistant's role.",
    ),
    GapKind.TASK: (
        "the question that the model is working on, {lost}, was dropped in mid-run",
        _KEEP_THE_RUN,
    ),
    GapKind.TOOL_CALL: (
        "turn {number} called {lost}, and both the call and its result are missing from this request",
        _KEEP_THE_RUN,
    ),
}
_ABOUT_A_TOOL = (GapKind.TOOL_CALL, GapKind.PARALLEL_CALL, GapKind.ARGUMENTS)
_RELEASED = (GapKind.RETRY, GapKind.QUESTION, GapKind.REPLY)


def continuity_faults(analysis: Analysis, thread: Thread) -> Iterator[HistoryFault]:
    # `repeated-call` reports a dropped tool call that the model then makes again.
    unexplained = (gap for gap in gaps(analysis, thread) if not repeats_the_call(gap))
    for alike in grouped(unexplained, lambda gap: gap.kind):
        if alike[0].kind is GapKind.HISTORY:
            yield from _without_history(analysis, thread, alike)
        elif severity := _severity(thread, alike):
            yield _fault(alike, severity, *_evidence(alike[0]))


def _severity(thread: Thread, alike: list[Gap]) -> Severity | None:
    kind, again = alike[0].kind, len(alike) > 1
    if kind is GapKind.RETRY or (again and kind in _RELEASED):
        return Severity.ERROR
    if not again and thread.session.identity is Identity.INFERRED and kind not in _RELEASED:
        return None  # Two runs of one script may have been taken for one session.
    if kind in (GapKind.TASK, GapKind.PARALLEL_CALL, GapKind.ARGUMENTS):
        return Severity.WARNING
    if kind is GapKind.TOOL_CALL:
        # An application may discard a reply that it cannot use, and send the same request again.
        return Severity.NOTE if all(Event.RETRIED in gap.turn.events for gap in alike) else Severity.WARNING
    if kind is GapKind.EXCHANGE:
        in_a_row = not {gap.turn for gap in alike}.isdisjoint(gap.before for gap in alike)
        return Severity.WARNING if in_a_row and thread.session.identity is Identity.RECORDED else None
    # One gap may be a user who interrupted, or a guardrail, unless the log shows no turn that went better.
    only_chance = sum(bool(answer_of(turn)) for turn in thread.turns[:-1]) == 1
    return Severity.WARNING if again or only_chance else Severity.NOTE


def _without_history(analysis: Analysis, thread: Thread, alike: list[Gap]) -> Iterator[HistoryFault]:
    """A person's chat needs its history. An agent that is handed a fresh task each time does not."""
    if thread.session.identity is not Identity.RECORDED or not _answers_the_user(analysis, thread):
        return
    # An application that keeps key facts up to date may have chosen them over the history.
    if any(is_memory(part) for gap in alike for part in analysis.step(gap.turn).arrived):
        return
    written = model_texts(analysis, thread.session)
    typed = [gap for gap in alike if question_of(analysis, gap.turn) not in written]
    questions = [utterance_of(analysis, gap.turn) for gap in typed]
    follow_ups = [gap for gap, question in zip(typed, questions, strict=True) if refers_back(question)]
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
        yield f"the history holds {quote(gap.instead)}"
    if gap.kind is GapKind.RETRY:
        later = next((turn for turn in gap.turn.thread.turns if turn.order > gap.turn.order), None)
        if later and not any(gap.lost in block.text for block in later.snapshot.blocks()):
            yield f"its user message, {quote(gap.lost)}, is missing afterwards"


def _fault(alike: list[Gap], severity: Severity, *evidence: str) -> HistoryFault:
    gap = alike[0]
    message, fix = _WORDING[gap.kind]
    if len(alike) > 1:
        evidence += (f"this happens on {len(alike):,} turns",)
    return HistoryFault(
        gap.turn,
        gap.kind.value,
        message.format(
            number=gap.before.number, lost=gap.lost if gap.kind in _ABOUT_A_TOOL else quote(gap.lost)
        ),
        fix,
        severity,
        evidence,
        times=len(alike),
        revision=1 if gap.kind in _RELEASED else NEW_CHECK,
    )
