"""Checks that each request holds the last question and its recorded reply, or a summary of them."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from itertools import groupby, islice, pairwise, takewhile
from typing import NamedTuple

from ctxdbg.analysis import Analysis, memoized
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.analysis.tools.runs import arguments_of, calls_in_reply
from ctxdbg.analysis.windows import is_overflow
from ctxdbg.ingest.threads.evidence import Setup, argument_texts, has_answers
from ctxdbg.model import Block, CallRole, Event, Kind, Missing, Part, Partition, Role, Session, Thread, Turn
from ctxdbg.rules.memory.history.follow_ups import without_template
from ctxdbg.rules.memory.history.wording import answer_of, holds_opening, is_cut_tail, plain, text_of
from ctxdbg.support.text.json import structure
from ctxdbg.support.text.sections import section_content
from ctxdbg.support.text.similarity import containment, dice, has_chinese, terms

_FEWEST_WORDS = 4
"""A shorter reply may be a classifier's label, which is not meant to come back."""
_SAME_TEXT = 0.6
_SAME_QUESTION = 0.9
_LARGEST_CUT = 0.6
"""A reply that keeps more than this share may only have lost its sources or its sign-off."""
_PARTS_SEARCHED = 200
_OPENING_LENGTH = 12


class GapKind(StrEnum):
    """Which part of the previous exchange is missing. The values are the subjects of findings."""

    HISTORY = "no history"
    RETRY = "retry"
    EXCHANGE = "unsaved exchanges"
    QUESTION = "unsaved questions"
    REPLY = "unsaved replies"
    REPLACED_REPLY = "replaced replies"
    REPLACED_QUESTION = "replaced questions"
    CUT_REPLY = "cut replies"
    PADDED_REPLY = "replies with repeated text"
    REPLY_AS_USER = "replies saved as the user's"
    TASK = "question of the run in progress"
    TOOL_CALL = "tool call of the run in progress"
    PARALLEL_CALL = "parallel tool calls"
    ARGUMENTS = "arguments of tool calls"
    TEXT_BESIDE_CALL = "text beside tool calls"


class Gap(NamedTuple):
    kind: GapKind
    before: Turn
    turn: Turn
    lost: str
    """The question, the reply or the name of the tool."""
    instead: str = ""
    """What the history holds in its place."""


@memoized
def gaps(analysis: Analysis, thread: Thread) -> list[Gap]:
    if thread.turns[0].call.request.rebuilt:
        return []  # A rebuilt request is made from the recorded replies, so it cannot differ from them.
    turns = [turn for turn in thread.turns if turn.role is not CallRole.HELPER]
    continued = {turn.previous for turn in turns if Event.BRANCHED in turn.events}
    # A turn that a later branch goes back to belongs to another history, which runs beside this one.
    pairs = [
        (before, turn)
        for before, turn in pairwise(turns)
        if turn.previous is before or before not in continued
    ]
    return [gap for before, turn in pairs if (gap := _Continuation(analysis, before, turn).gap())]


@memoized
def question_of(analysis: Analysis, turn: Turn) -> str:
    """Return the user's message that a request ends with, if it ends with one."""
    for message in reversed(turn.snapshot.history):
        if message.role is not Role.SYSTEM:
            # One message may hold a whole dialogue.
            parts = [part for block in message.blocks for part in analysis.parts(block)]
            newest = takewhile(lambda part: part.partition is not Partition.ASSISTANT, reversed(parts))
            runs = (list(run) for typed, run in groupby(newest, lambda part: part.typed) if typed)
            return "".join(part.text for part in reversed(next(runs, []))).strip()
    return ""


def utterance_of(analysis: Analysis, turn: Turn) -> str:
    return without_template(question_of(analysis, turn))


def typed_in(analysis: Analysis, blocks: Iterable[Block]) -> str:
    return "".join(part.text for block in blocks for part in analysis.parts(block) if part.typed).strip()


def is_bare_retry(analysis: Analysis, turn: Turn) -> bool:
    """Say whether a failed request is sent again without its history. After an overflow, that is intended."""
    failed = turn.previous
    if failed is None or not failed.call.reply.error or is_overflow(failed.call.reply.error):
        return False
    return (
        question_of(analysis, turn) == question_of(analysis, failed) != ""
        and has_answers(failed.snapshot.history)
        and not has_answers(turn.snapshot.history)
        and not analysis.step(turn).replacement
        and Missing.HISTORY not in turn.call.request.missing
    )


def only_appends(turn: Turn) -> bool:
    old = turn.previous.snapshot.history if turn.previous else None
    return old is not None and turn.snapshot.history.shared_length(old) == len(old)


@memoized
def is_stateless(analysis: Analysis, thread: Thread) -> bool:
    """Say whether each question is sent just as the first one was, with nothing of the earlier exchanges."""
    first, *later = [turn for turn in thread.turns if turn.role is not CallRole.HELPER] or thread.turns
    for turn in later:
        step = analysis.step(turn)
        if turn.handed_from or step.replacement or any(map(is_memory, (*step.arrived, *step.left))):
            return False
        if not any(part.typed for part in (*step.arrived, *step.left)):
            continue  # The model is still working on the same question.
        has_new_answer = any(part.block.role in (Role.ASSISTANT, Role.TOOL) for part in step.arrived)
        if has_new_answer or len(turn.snapshot.history) != len(first.snapshot.history):
            return False
    return not first.handed_from and not first.call.request.rebuilt


def repeats_the_call(gap: Gap) -> bool:
    """Say whether the model answered a dropped tool call by calling that tool again."""
    return gap.kind is GapKind.TOOL_CALL and any(call.name == gap.lost for call in calls_in_reply(gap.turn))


def pause_between(before: Turn, turn: Turn) -> float | None:
    """Return the seconds from one reply to the next request. They are negative for concurrent calls."""
    start, end = before.call.timestamp, turn.call.timestamp
    return None if start is None or end is None else end - start - (before.call.latency_ms or 0) / 1_000


@memoized
def _last_question(analysis: Analysis, thread: Thread) -> dict[Turn | None, str]:
    """Map each turn to the question that it works on, which may lie many tool calls back."""
    questions: dict[Turn | None, str] = {None: ""}
    for turn in thread.turns:
        questions[turn] = utterance_of(analysis, turn) or questions[turn.previous]
    return questions


@memoized
def model_texts(_analysis: Analysis, session: Session) -> dict[str, set[Thread]]:
    """Map each answer, and each long argument of a tool call, to the threads whose model wrote it."""
    writers = defaultdict(set)
    for turn in session.turns_by_thread():
        for text in filter(None, (answer_of(turn), *argument_texts(turn.call.reply))):
            writers[text].add(turn.thread)
    return writers


class _Continuation:
    """Two turns in a row, of which the second should hold what was said on the first."""

    def __init__(self, analysis: Analysis, before: Turn, turn: Turn) -> None:
        self.analysis, self.before, self.turn = analysis, before, turn
        self.step = analysis.step(turn) if turn.previous is before else analysis.diff(before, turn)
        self.last_question = _last_question(analysis, turn.thread)[before]
        self.last_answer = answer_of(before)
        self.question = utterance_of(analysis, turn)
        self.message = question_of(analysis, turn)

    def gap(self) -> Gap | None:
        if self.before.call.reply.error:
            return (
                self._gap(GapKind.RETRY, self.question) if is_bare_retry(self.analysis, self.turn) else None
            )
        gap = self._after_reply()
        if gap is None:
            return None
        if self.turn.previous is not self.before and gap.kind not in (GapKind.HISTORY, GapKind.EXCHANGE):
            return None  # The turn continues an earlier one, as when a reply is generated again.
        return gap if self._should_continue() else None

    def _should_continue(self) -> bool:
        turn, request = self.turn, self.turn.call.request
        summaries = (part for part in self.step.arrived if part.partition is Partition.SUMMARY)
        summarised = any(part.text.strip() != self.question for part in self.step.replacement)
        return not (
            Missing.HISTORY in request.missing
            or turn.call.events
            or turn.summarised_by
            or (summarised and not self._answers)
            or any(part.block.encrypted or section_content(part.text) for part in summaries)
            or (pause_between(self.before, turn) or 0) < 0
            or not Setup(turn.snapshot).resembles(Setup(self.before.snapshot))
        )

    def _gap(self, kind: GapKind, lost: str, instead: str = "") -> Gap:
        return Gap(kind, self.before, self.turn, lost, instead)

    def _after_reply(self) -> Gap | None:
        if calls := [call for call in calls_in_reply(self.before) if not call.server_side]:
            return self._within_run(calls[0]) or self._altered_calls(calls)
        if (
            not self.last_question
            or not self.question
            or self.question == self.last_question
            or self._is_label()
        ):
            return None
        if self.last_answer and any(part.text.strip() == self.last_answer for part in self._answers):
            return None if self._holds_question() else self._without_question()
        if self._has_reply_as_user():
            return self._gap(GapKind.REPLY_AS_USER, self.last_answer)
        if self._holds_question():
            return self._without_reply()
        if self.last_answer and self._holds_answer():
            return None
        if not has_answers(self.turn.snapshot.history):
            return self._gap(GapKind.HISTORY, self.last_question)
        # Someone who edits their last message and sends it again says much the same.
        if not self.last_answer or dice(terms(self.last_question), terms(self.question)) >= _SAME_TEXT:
            return None
        # Examples and a greeting look like history, but the model never wrote them.
        written = model_texts(self.analysis, self.turn.session)
        is_history = any(part.text.strip() in written for part in self._earlier if not part.typed)
        return self._gap(GapKind.EXCHANGE if is_history else GapKind.HISTORY, self.last_question)

    def _within_run(self, call: Block) -> Gap | None:
        arrived = self.step.arrived
        unchanged = not any(is_conversation(part) or call.name in part.text for part in arrived)
        if unchanged and not any(call.call_id == part.block.call_id != "" for part in self._recent):
            return self._gap(GapKind.TOOL_CALL, call.name)
        if self.last_question and any(part.typed for part in self.step.dropped):
            parts = [placed.part for placed in self.analysis.splitter.place_all(self.turn.snapshot)]
            # Some frameworks put a newer question inside the same message as a tool's output.
            typed_sentences = origins_in(self.analysis, self.turn.thread).typed_sentences
            has_question = any(part.typed or any(typed_sentences(part)) for part in parts)
            is_kept = any(is_memory(part) or holds_opening(part.text, self.last_question) for part in parts)
            if not has_question and not is_kept:
                return self._gap(GapKind.TASK, self.last_question)
        return None

    def _altered_calls(self, calls: list[Block]) -> Gap | None:
        """Compare a reply that calls tools with the copy of it in the request that brings the results."""
        added = [part.block for part in self.step.added]
        copies = {block.call_id: block for block in added if block.kind is Kind.TOOL_CALL}
        if self.question or not all(call.call_id for call in calls):
            return None
        lacking = [call for call in calls if call.call_id not in copies]
        if len(lacking) == len(calls):
            return None
        if lacking and len(copies) < len(calls):
            return self._gap(GapKind.PARALLEL_CALL, lacking[0].name)
        for call in calls:
            if (copy := copies.get(call.call_id)) and arguments_of(call) and not plain(copy.text):
                return self._gap(GapKind.ARGUMENTS, call.name)
        said = text_of(self.before.call.reply.blocks or ())
        is_prose = len(terms(said)) >= _FEWEST_WORDS and not said.startswith("<")
        if is_prose and not any(block.kind is Kind.TEXT and block.role is Role.ASSISTANT for block in added):
            return self._gap(GapKind.TEXT_BESIDE_CALL, said)
        return None

    def _without_question(self) -> Gap | None:
        """A window may begin with the last reply. Two replies in a row show that questions are left out."""
        stored = next((part.text for part in self._earlier[1:2] if part.typed), "")
        # A program may ask again, for a better draft, and then save only the first question.
        was_asked = (
            without_template(stored) == _last_question(self.analysis, self.turn.thread)[self.before.previous]
        )
        if stored and not was_asked and terms(stored).isdisjoint(terms(self.last_question)):
            return self._gap(GapKind.REPLACED_QUESTION, self.last_question, stored)
        roles = [part.block.role for part in self._earlier[:2] if part.block.kind is Kind.TEXT]
        apart = len(roles) == 2 and not any(
            self._earlier[0].block in message.blocks and self._earlier[1].block in message.blocks
            for message in islice(reversed(self.turn.snapshot.history), 3)
        )
        return (
            self._gap(GapKind.QUESTION, self.last_question)
            if apart and set(roles) == {Role.ASSISTANT}
            else None
        )

    def _without_reply(self) -> Gap | None:
        if len(terms(self.last_answer)) < _FEWEST_WORDS:
            return None
        stored = "\n".join(part.text for part in self._answers)
        kept, whole = plain(stored), plain(self.last_answer)
        is_start = whole.startswith(kept) and len(kept) < _LARGEST_CUT * len(whole)
        if kept and (is_start or is_cut_tail(stored, self.last_answer)):
            return self._gap(GapKind.CUT_REPLY, self.last_answer, stored)
        if self._is_padded(stored):
            return self._gap(GapKind.PADDED_REPLY, self.last_answer, stored)
        if self._holds_answer():
            return None
        if not stored:
            just_before = self._earlier[0].typed if self._earlier else self.question != self.message
            return self._gap(GapKind.REPLY, self.last_answer) if just_before else None
        if _may_be_translation(stored, self.last_answer):
            return None
        # Another agent may have edited the reply before the user saw it.
        rewritten = model_texts(self.analysis, self.turn.session).get(stored.strip(), set())
        return (
            None
            if rewritten - {self.turn.thread}
            else self._gap(GapKind.REPLACED_REPLY, self.last_answer, stored)
        )

    def _has_reply_as_user(self) -> bool:
        earlier = islice(reversed(self.turn.snapshot.history), 1, 3)
        texts = (text_of(message.blocks) for message in earlier if message.role is Role.USER)
        return len(terms(self.last_answer)) >= _FEWEST_WORDS and self.last_answer in texts

    def _is_padded(self, stored: str) -> bool:
        """Say whether the saved reply also has its own earlier chunks, or the reply before it."""
        opening = self.last_answer[:_OPENING_LENGTH]
        if stored.count(opening) > self.last_answer.count(opening) + 1:
            return True
        older = answer_of(self.before.previous) if self.before.previous else ""
        is_prose = len(terms(older)) >= _FEWEST_WORDS and older not in self.last_answer
        return is_prose and older in stored and self.last_answer in stored

    def _is_label(self) -> bool:
        """Say whether the reply is for a program, such as a route or a JSON object, and not for a person."""
        if self.before.call.reply.blocks is None:
            return False
        is_sentence = len(terms(self.last_answer)) >= _FEWEST_WORDS or self.last_answer.endswith(
            tuple(".!?。！？")
        )
        return not is_sentence or structure(self.last_answer) is not None

    def _holds_question(self) -> bool:
        # A question may lose the template around it.
        earlier = next((part for part in self._earlier if part.typed), None)
        if earlier and containment(terms(earlier.text), terms(self.last_question)) > _SAME_QUESTION:
            return True
        return any(
            holds_opening(part.text, self.last_question) for part in (*self._recent, *self.step.arrived)
        )

    def _holds_answer(self) -> bool:
        stored = terms(" ".join(part.text for part in self._answers))
        return containment(stored, terms(self.last_answer)) >= _SAME_TEXT or any(
            holds_opening(part.text, self.last_answer) for part in (*self._answers, *self.step.arrived)
        )

    @cached_property
    def _recent(self) -> list[Part]:
        """The request's last parts, newest first."""
        blocks = (block for m in reversed(self.turn.snapshot.history) for block in reversed(m.blocks))
        parts = (part for block in blocks for part in reversed(self.analysis.parts(block)))
        return list(islice(filter(is_conversation, parts), _PARTS_SEARCHED))

    @cached_property
    def _earlier(self) -> list[Part]:
        """The parts before the newest question, newest first."""
        asking = 0
        for part in self._recent:
            if (
                not part.typed
                or part.text.strip() not in self.message
                or part.text.strip() == self.last_question
            ):
                break
            asking += 1
        return self._recent[asking:]

    @cached_property
    def _answers(self) -> list[Part]:
        """What the assistant says between the last two messages of the user, in reading order."""
        answers: list[Part] = []
        for part in self._earlier:
            if part.typed and (answers or part.text.strip() in self.last_question):
                break
            if part.partition is Partition.ASSISTANT:
                answers.append(part)
        return answers[::-1]


def _may_be_translation(stored: str, last_answer: str) -> bool:
    alike_in_length = (
        0.5 < len(stored.encode(errors="replace")) / len(last_answer.encode(errors="replace")) < 2
    )
    return (
        has_chinese(stored) != has_chinese(last_answer) and alike_in_length and not set(stored) & set("[{</")
    )


def is_memory(part: Part) -> bool:
    return part.partition in (Partition.SUMMARY, Partition.KEY_FACTS) and bool(section_content(part.text))
