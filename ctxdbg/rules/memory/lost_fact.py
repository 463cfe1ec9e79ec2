from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.config import Pin
from ctxdbg.facts import Fact, Ledger, Move, ledger, pin_sightings
from ctxdbg.model import Event, Finding, Missing, Session, Severity, Turn
from ctxdbg.model.facts import Home, Standing, Status
from ctxdbg.rules.base import Coverage, Rule, diff_command, setting
from ctxdbg.rules.merging import grouped
from ctxdbg.text.display import listed, plural, quote

_LISTED = 5
_ORIGINS = {Standing.PIN: "pinned and seen", Standing.KEY_FACT: "a key fact, first seen"}


class _PinCheck(NamedTuple):
    pin: Pin
    missing: Finding | None
    """What to report if no other session has it either."""


@dataclass(frozen=True)
class LostFact(Rule[Finding | _PinCheck]):
    """Something that the user asked for is no longer anywhere in the context.

    Losing a pin, an entry of the key facts or a stated constraint is an error, and so is a pin that
    appears nowhere. Passing mentions are a note: one for each compaction, and one for all that a
    sliding window drops. A fact is not lost while it survives in other words, or once the user has
    replaced it. Where the new summary states a requirement that nothing else accounts for, that may
    be the lost one in other words, and the finding is a note. So it is where the user may have
    taken the requirement back.

    Example: the user says "my budget is 5000" at turn 1, and the summary that replaces the history
    at turn 13 says only that they are comparing laptops.
    """

    id = "lost-fact"
    group = "memory"
    severity = Severity.ERROR
    fix = "Keep the user's constraints in a key-facts block that is never summarised or trimmed."
    needs_all_files = True

    only_pins: bool = setting(False, "Report lost pins, and no other fact.")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | _PinCheck | Coverage]:
        ledgers = [ledger(analysis, thread) for thread in session.threads]
        for book in ledgers:
            yield from self._losses(analysis, book)
        for pin, turn, seen in pin_sightings(analysis, session.threads):
            yield _PinCheck(pin, None if seen else self._never_seen(pin, turn))
        if any(fact.status is Status.UNKNOWN for book in ledgers for fact in book.facts):
            yield Coverage(True, "part of the history is encrypted, translated or held by the server")

    def merge(self, hits: Sequence[Finding | _PinCheck]) -> Iterator[Finding]:
        yield from (hit for hit in hits if isinstance(hit, Finding))
        for checks in grouped((hit for hit in hits if isinstance(hit, _PinCheck)), lambda hit: hit.pin):
            if (missing := checks[0].missing) and all(check.missing for check in checks):
                yield missing

    def _losses(self, analysis: Analysis, book: Ledger) -> Iterator[Finding]:
        mentions: defaultdict[Turn | None, list[tuple[Fact, Move]]] = defaultdict(list)
        facts = [fact for fact in book.facts if fact.pin or not self.only_pins]
        losses = {fact: next((m for m in fact.moves if _is_loss(fact, m)), None) for fact in facts}
        pinned = [(fact.pin.text.lower(), loss.turn) for fact, loss in losses.items() if fact.pin and loss]
        for fact, loss in losses.items():
            if (
                loss
                and not fact.pin
                and any(turn is loss.turn and pin in fact.text.lower() for pin, turn in pinned)
            ):
                continue  # the pin's finding is about the same words
            if loss and fact.standing is not Standing.MENTION:
                yield self._lost(fact, loss)
            elif loss:
                compacted = Event.COMPACTED in analysis.step(loss.turn).events
                mentions[loss.turn if compacted else None].append((fact, loss))
        yield from map(self._folded, mentions.values())

    def _lost(self, fact: Fact, loss: Move) -> Finding:
        origin = _ORIGINS.get(fact.standing, "said")
        evidence = [f"it was {loss.cause.phrase}"] if loss.cause else []
        if not fact.binding:
            evidence.append(fact.doubt)
        if back := next(
            (m for m in fact.moves if m.turn.order > loss.turn.order and m.home.status is Status.KEPT), None
        ):
            evidence.append(f"it is back at turn {back.turn.number}")
        return self.finding(
            loss.turn,
            f"{quote(fact.wording, 80)}, {origin} at turn {fact.stated.number}, is in no block of turn"
            f" {loss.turn.number}",
            severity=None if fact.binding else Severity.NOTE,
            subject=fact.value,
            evidence=evidence,
            block=loss.part.block if loss.part else None,
            command=diff_command(loss.turn),
        )

    def _folded(self, losses: list[tuple[Fact, Move]]) -> Finding:
        first = min((loss for _, loss in losses), key=lambda loss: loss.turn.order)
        later = any(loss.turn is not first.turn for _, loss in losses)
        values = listed((quote(fact.value, 30) for fact, _ in losses), _LISTED)
        when = f"from turn {first.turn.number} on" if later else f"at turn {first.turn.number}"
        return self.finding(
            first.turn,
            f"{plural(len(losses), 'passing mention')} left the context {when}: {values}",
            severity=Severity.NOTE,
            subject="passing mentions",
            block=first.part.block if first.part else None,
            command=("facts",),
            fix="If one of them matters, pin it, and carry it in the summary or the key facts.",
        )

    def _never_seen(self, pin: Pin, turn: Turn) -> Finding:
        unlogged = Missing.INSTRUCTIONS in turn.call.request.missing
        return self.finding(
            turn,
            f"the pin {quote(pin.text, 80)} appears in no turn",
            subject=pin.text,
            evidence=["the log lacks the system prompt, which may hold it"] if unlogged else [],
            command=("facts",),
            fix="Put it into the context, or give the pin the spellings or the pattern that the trace uses.",
        )


def _is_loss(fact: Fact, move: Move) -> bool:
    """A value that surely replaced one that is still there is for `stale-fact` to report."""
    return move.cause is not None and (move.home is Home.GONE or (move.home is Home.STALE and not fact.sure))
