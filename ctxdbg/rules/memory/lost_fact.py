from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import Fact, FactKind, Ledger, Move, SentenceFact, ValueFact, ledger, pin_sightings
from ctxdbg.analysis.facts.extract.prose import tidy
from ctxdbg.analysis.facts.ledger import may_lose
from ctxdbg.analysis.facts.match.words import Lines
from ctxdbg.analysis.references import system_blocks
from ctxdbg.config import Pin
from ctxdbg.model import Event, Finding, Missing, Session, Severity, Turn
from ctxdbg.model.facts import LossCause, Standing, Status
from ctxdbg.rules.base import Coverage, diff_command, setting
from ctxdbg.rules.grading import uses_agent
from ctxdbg.rules.grouping import grouped
from ctxdbg.rules.joining import JoinedRule
from ctxdbg.rules.memory.history.exchanges import is_stateless
from ctxdbg.rules.memory.history.follow_ups import is_text_task
from ctxdbg.support.text.display import plural, quote

_MOST_LISTED = 5
_LONGEST_QUOTE = 240
_HOW_STATED = {Standing.PIN: "pinned and seen", Standing.KEY_FACT: "a key fact, first seen"}


class _PinCheck(NamedTuple):
    pin: Pin
    missing: Finding | None
    """What to report if no other session has it either."""


@dataclass(frozen=True)
class LostFact(JoinedRule[_PinCheck]):
    """Something that the user asked for is no longer in the context.

    The rule follows every sentence that the user typed through compactions, trimming and hand-offs. Losing
    a pin, a key fact, or a clear limit or prohibition is an error, and so is a pin that never appears.
    Losing another likely instruction is a warning, or a note if the application never sends any history.

    A fact counts as kept if its value or most of its words are still there; `--judge` compares meanings
    instead. What the user replaced or withdrew is not reported.

    Example: the user says "my budget is 5000" at turn 1, and the summary at turn 13 says only that they are
    comparing laptops.
    """

    id = "lost-fact"
    group = "memory"
    severity = Severity.ERROR
    fix = "Keep the user's constraints in a key-facts block that is never summarised or trimmed."
    revision = 2

    only_pins: bool = setting(False, "report only lost pins")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | _PinCheck | Coverage]:
        ledgers = [ledger(analysis, thread) for thread in session.threads if may_lose(analysis, thread)]
        for tracked in ledgers:
            yield from self._losses(analysis, tracked)
        for pin, turn, seen in pin_sightings(analysis, session.threads):
            yield _PinCheck(pin, None if seen else self._never_seen(pin, turn))
        if failure := next(filter(None, (tracked.judge_failure for tracked in ledgers)), ""):
            yield Coverage(False, failure, broken=True)
        elif any(fact.status is Status.UNKNOWN for tracked in ledgers for fact in tracked.facts):
            yield Coverage(True, "part of the history is encrypted, translated or held by the server")

    def join(self, evidence: Sequence[_PinCheck]) -> Iterator[Finding]:
        for checks in grouped(evidence, lambda check: check.pin):
            if (missing := checks[0].missing) and all(check.missing for check in checks):
                yield missing

    def _losses(self, analysis: Analysis, tracked: Ledger) -> Iterator[Finding]:
        events: defaultdict[Turn, dict[Fact, Move]] = defaultdict(dict)
        # `broken-history` decides whether a chat without history should have one.
        stateless = is_stateless(analysis, tracked.thread)
        prompts = system_blocks(tracked.thread.turns[0].call)
        # What a translator is sent is material, and none of it is an instruction.
        only_pins = self.only_pins or (stateless and any(is_text_task(block.text) for block in prompts))
        for fact in filter(_pin_of, tracked.values) if only_pins else (*tracked.values, *tracked.said):
            if loss := fact.first_loss:
                events[loss.turn][fact] = loss
        counted: defaultdict[Turn | None, list[Move]] = defaultdict(list)
        stale = {f.sentence for f in tracked.values if f.surely_replaces and f.status is Status.STALE}
        for turn, losses in events.items():
            values = _errors([fact for fact in losses if isinstance(fact, ValueFact)])
            sentences = [
                fact
                for fact in losses
                if isinstance(fact, SentenceFact) and fact not in stale and not _is_reported_by(values, fact)
            ]
            # A sentence with several values in it was lost only once.
            for facts in grouped(values, lambda fact: fact if fact.pin else fact.sentence or fact):
                yield self._error(facts[0], losses[facts[0]])
            yield from (
                self._error(fact, losses[fact]) for fact in sentences if fact.severity is Severity.ERROR
            )
            likely = tracked.most_important_first(
                fact for fact in sentences if fact.severity is Severity.WARNING
            )
            rest = [losses[fact] for fact in sentences if fact.severity is Severity.NOTE]
            if likely:
                yield self._likely_loss(
                    likely, losses, len(rest), Severity.NOTE if stateless else Severity.WARNING
                )
            elif rest and any(map(_is_worth_a_note, losses)):
                # Small talk alone gets no note, and all losses to a sliding window share one note.
                counted[None if Event.TRIMMED in analysis.step(turn).events else turn] += rest
        yield from map(self._note, counted.values())

    def _error(self, fact: Fact, loss: Move) -> Finding:
        stated = _HOW_STATED.get(fact.standing, "said")
        whole = pin.text if (pin := _pin_of(fact)) else fact.quotation
        message = (
            f"{quote(tidy(whole) or whole, _LONGEST_QUOTE)}, {stated} at {_said_at(fact, loss)},"
            f" {_what_happened(loss)}"
        )
        return self._report(fact, loss, message, _history(fact, loss), [whole], Severity.ERROR)

    def _likely_loss(
        self, likely: list[SentenceFact], losses: dict[Fact, Move], minor: int, severity: Severity
    ) -> Finding:
        listed, first = likely[:_MOST_LISTED], likely[0]
        loss = losses[first]
        if len(likely) == 1:
            message = (
                f"{quote(first.value, _LONGEST_QUOTE)}, said at {_said_at(first, loss)},"
                f" {_what_happened(loss)}"
            )
            evidence = _history(first, loss)
        else:
            message = (
                f"{len(likely):,} likely instructions from the user were dropped at turn {loss.turn.number}"
            )
            evidence = [
                f"{_said_at(fact, loss)}: {quote(fact.text, _LONGEST_QUOTE)}"
                + (", which the summary contradicts" if losses[fact].cause is LossCause.CONTRADICTED else "")
                for fact in listed
            ]
        if more := len(likely) - len(listed) + minor:
            evidence.append(
                f"{plural(more, 'less important sentence')} {'was' if more == 1 else 'were'} also dropped"
            )
        return self._report(first, loss, message, evidence, [fact.text for fact in listed], severity)

    def _report(
        self, fact: Fact, loss: Move, message: str, evidence: list[str], texts: list[str], severity: Severity
    ) -> Finding:
        return self.finding(
            loss.turn,
            message,
            severity=severity,
            subject=fact.value,
            evidence=evidence,
            block=loss.part.block if loss.part else None,
            command=("facts",) if loss.cause is LossCause.WITHHELD else diff_command(loss.turn),
            fix=_fix(loss),
            sentences=texts,
        )

    def _note(self, losses: list[Move]) -> Finding:
        first = min(losses, key=lambda loss: loss.turn.order)
        later = any(loss.turn is not first.turn for loss in losses)
        count = plural(len(losses), "user sentence")
        when = f"from turn {first.turn.number} on" if later else f"at turn {first.turn.number}"
        return self.finding(
            first.turn,
            f"the context lost {count} {when}; none looks like an instruction",
            severity=Severity.NOTE,
            subject="passing mentions",
            block=first.part.block if first.part else None,
            command=("facts",),
            fix="If one of them matters, keep it in the summary or the key facts, and check it with --pin.",
        )

    def _never_seen(self, pin: Pin, turn: Turn) -> Finding:
        unlogged = Missing.INSTRUCTIONS in turn.call.request.missing
        return self.finding(
            turn,
            f"the pin {quote(pin.text, 80)} appears in no turn",
            subject=pin.text,
            evidence=["it may be in the system prompt, which this log does not record"] if unlogged else [],
            command=("facts",),
            fix="Add this text to the context, or change the pin to match how the trace spells it.",
        )


def _pin_of(fact: Fact) -> Pin | None:
    return fact.pin if isinstance(fact, ValueFact) else None


def _errors(values: list[ValueFact]) -> list[ValueFact]:
    """Skip a value that a lost pin also names, so that one loss gives one finding."""
    pins = [fact.pin.text.lower() for fact in values if fact.pin]
    errors = (fact for fact in values if fact.severity is Severity.ERROR)
    return [fact for fact in errors if fact.pin or not any(pin in fact.text.lower() for pin in pins)]


def _is_reported_by(errors: list[ValueFact], sentence: SentenceFact) -> bool:
    """Say whether the finding about a lost value, pin or key fact is about this sentence too."""
    return any(
        fact.sentence is sentence
        or (fact.pin and fact.pin.text.lower() in sentence.text.lower())
        or (fact.kind is FactKind.PHRASE and Lines(sentence.text).closest(fact.value).strength >= 1)
        for fact in errors
    )


def _is_worth_a_note(fact: Fact) -> bool:
    if isinstance(fact, SentenceFact):
        return bool(fact.doubt) and not fact.covered_by_values
    return not fact.binding


def _said_at(fact: Fact, loss: Move) -> str:
    thread = fact.stated.thread
    return f"turn {fact.stated.number}" + ("" if thread is loss.turn.thread else f" of {thread.name}")


def _what_happened(loss: Move) -> str:
    if loss.cause is LossCause.CONTRADICTED:
        return f"is contradicted by the summary of turn {loss.turn.number}"
    thread = f" of {loss.turn.thread.name}" if loss.cause is LossCause.WITHHELD else ""
    return f"is missing from the context at turn {loss.turn.number}{thread}"


def _history(fact: Fact, loss: Move) -> list[str]:
    lines = [f"it was {loss.cause.phrase}"] if loss.cause and loss.cause is not LossCause.CONTRADICTED else []
    if isinstance(fact, SentenceFact) and fact.closest_line:
        lines.append(f"the closest line in the summary is {quote(fact.closest_line, 100)}")
    later = (move for move in fact.moves if move.turn.order > loss.turn.order)
    if back := next((move for move in later if move.home.status is Status.KEPT), None):
        lines.append(f"it is back at turn {back.turn.number}")
    return lines


def _fix(loss: Move) -> str:
    if loss.cause is LossCause.WITHHELD:
        return "At the hand-off, pass the user's messages or their requirements on to the next agent."
    if uses_agent(loss.turn):
        return "Say it again, or write it where the agent always reads it, such as CLAUDE.md or AGENTS.md."
    return LostFact.fix
