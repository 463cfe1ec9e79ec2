import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.lifetimes import lifetime_of
from ctxdbg.analysis.steps import is_conversation
from ctxdbg.model import (
    Event,
    Finding,
    Identity,
    Missing,
    Partition,
    Role,
    Session,
    Severity,
    Thread,
    Turn,
)
from ctxdbg.rules.base import Rule, diff_command
from ctxdbg.rules.grouping import (
    Grouping,
)
from ctxdbg.rules.memory.exchanges import is_bare_retry, out_of_order, question_of, swapped, unsaved
from ctxdbg.rules.memory.summaries import StandIn, covers_only_the_end, stand_in
from ctxdbg.rules.refusals import displaced_prompt, is_refusal
from ctxdbg.support.text.display import plural, quote

_ORDER = "order"
_LEAST_SUMMARISED = 0.4
"""Of the input of the turn before. A client that clears old results first still summarises more."""
_SOME_COUNT = re.compile("[1-9]")


@dataclass(frozen=True)
class BrokenHistory(Rule[Finding]):
    """The history is not what was said, or what stands for it says nothing.

    The system prompt vanishes or slips behind the history. Messages change order, or differ from the
    recorded questions and replies: they are reversed, one side is never saved, or a retry goes out
    without them. What replaces the history is an error message, a placeholder, or a summary of only
    the last exchange. It holds back when the call belongs to another thread, when a summary is empty
    and nothing was dropped for it, and when evidence or reminders come, go or move.

    Example: after a compaction, all that is left of the first twelve messages is
    "Summary: 12 messages compressed".
    """

    id = "broken-history"
    group = "memory"
    severity = Severity.ERROR
    fix = "Keep the system prompt and the order of messages, and drop history only once its summary is good."
    revision = 2
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for thread in session.threads:
            steps = [analysis.step(turn) for turn in thread.turns]
            checks = (self._vanished_prompt, self._reordered, self._no_summary, self._forgetful_summary)
            yield from (finding for step in steps for check in checks if (finding := check(analysis, step)))
            # An agent's log is its own record, so it cannot differ from it.
            if not thread.turns[0].call.request.rebuilt:
                yield from filter(None, map(self._moved_prompt, steps))
                yield from (self._bare_retry(analysis, t) for t in thread.turns if is_bare_retry(analysis, t))
                yield from self._half_saved(analysis, thread)
                yield from self._reversed(analysis, thread)

    def _moved_prompt(self, step: Step) -> Finding | None:
        turn = step.after
        if not (prompt := displaced_prompt(turn)):
            return None
        error = turn.call.reply.error if is_refusal(turn) else None
        return self.finding(
            turn,
            "the system prompt moved from first place to behind the history"
            + (", and the server refused the request" if error else ""),
            severity=None if error else Severity.WARNING,
            subject="place of the system prompt",
            evidence=[quote(error.message, 140)] if error else [],
            block=prompt,
            command=diff_command(turn),
            fix="Put the system prompt first, then the history, then the new message.",
        )

    def _bare_retry(self, analysis: Analysis, turn: Turn) -> Finding:
        question, step = question_of(analysis, turn), analysis.step(turn)
        message = f"the retry of turn {(step.before or turn).number} lacks the history"
        later = next((other for other in turn.thread.turns if other.order > turn.order), None)
        if later and not any(question in block.text for block in later.snapshot.blocks()):
            message += f", and its user message, {quote(question)}, is missing afterwards"
        return self.finding(
            turn,
            message,
            subject="retry",
            tokens=sum(analysis.tokens(part, turn) for part in step.dropped),
            command=diff_command(turn),
            fix="Retry with the very same request, and save the exchange as for a first try.",
        )

    def _half_saved(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        cases = list(unsaved(analysis, thread))
        for role, name in ((Role.ASSISTANT, "replies"), (Role.USER, "questions")):
            own = [(turn, lost) for turn, lost in cases if lost.role is role]
            # Once may be a user who interrupted, unless the log shows no turn that went better.
            if len(own) > 1 or (own and len(thread.turns) == 2):
                turn, lost = own[0]
                yield self.finding(
                    turn,
                    f"{name} are not saved: the history lacks turn {lost.turn.number}'s, {quote(lost.text)}",
                    severity=None if len(own) > 1 else Severity.WARNING,
                    subject=f"unsaved {name}",
                    times=len(own),
                    evidence=[f"this happens on {len(own):,} turns"] * (len(own) > 1),
                    command=diff_command(turn),
                    fix="Append both the user's message and the reply to the history after every call.",
                )

    def _reversed(self, analysis: Analysis, thread: Thread) -> Iterator[Finding]:
        if found := out_of_order(analysis, thread):
            turn, first, second = found
            wrong = (
                "a reply stands before its question: the history is in reverse order"
                if first.turn is second.turn
                else f"turn {first.turn.number} stands before turn {second.turn.number} in the history"
            )
            yield self.finding(
                turn,
                wrong,
                subject=_ORDER,
                evidence=[f"{quote(first.text, 40)} comes before {quote(second.text, 40)}"],
                command=diff_command(turn),
                fix="Send the history oldest first. A query for the latest rows returns them newest first.",
            )

    def _forgetful_summary(self, analysis: Analysis, step: Step) -> Finding | None:
        turn = step.after
        if not step.before or not step.replacement or any(map(stand_in, step.replacement)):
            return None
        compaction, held = turn.call.compaction, step.before.call.reply.usage.input or 0
        given = compaction.tokens_before if compaction else None
        cut_short = given is not None and 0 < given < _LEAST_SUMMARISED * held
        if not cut_short and not covers_only_the_end(analysis, step):
            return None
        asked = [part for part in step.dropped if part.typed]
        evidence = [f"nothing is left of {quote(asked[0].text)}"] if asked and not cut_short else []
        if cut_short:
            evidence.append(f"the client summarised {given:,} tokens, and the turn before had {held:,}")
        return self.finding(
            turn,
            f"the summary covers only the end of a conversation of {plural(step.before.number, 'turn')}",
            subject="summary of the end",
            tokens=sum(analysis.tokens(part, turn) for part in step.dropped),
            evidence=evidence,
            block=step.replacement[0].block,
            command=diff_command(turn),
            fix="Tell the agent again what it was doing; `ctxdbg remind` prints what you had said."
            if turn.call.request.client
            else "Give the summariser all that it replaces, the earlier summary included.",
        )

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
        if not (pair := swapped(analysis, step)):
            return None
        return self.finding(
            step.after,
            f"messages changed order: {quote(pair[0], 40)} now comes before {quote(pair[1], 40)}",
            subject=_ORDER,
            command=diff_command(step.after),
            fix="Load the history by a sequence number: times can tie, and ids have no order.",
        )

    def _no_summary(self, analysis: Analysis, step: Step) -> Finding | None:
        turn = step.after
        dropped = [part for part in step.dropped if is_conversation(part)]
        summaries = step.replacement or [part for part in step.arrived if part.partition is Partition.SUMMARY]
        in_bulk = sum(part.typed for part in dropped) > 1
        if not in_bulk and not any(map(stand_in, summaries)):
            return None
        standing = [
            p.part
            for p in analysis.splitter.place_all(turn.snapshot)
            if p.part.partition is Partition.SUMMARY
        ]
        kinds = {part: stand_in(part) for part in (*summaries, *standing)}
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


def _same_conversation(step: Step) -> bool:
    """Without ids, two agents that were asked the same may have been joined. The answer tells them apart."""
    if step.before and step.after.session.identity is Identity.INFERRED:
        answer = {block.call_id or block.text.strip() for block in step.before.call.reply.blocks or ()}
        if answer and answer.isdisjoint(part.block.call_id or part.text.strip() for part in step.added):
            return False
    return Event.RESTARTED not in step.events
