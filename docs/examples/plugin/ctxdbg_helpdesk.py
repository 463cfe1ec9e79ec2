"""A rule and a reader for a help desk's own log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ctxdbg.plugins import (
    Analysis,
    Call,
    Finding,
    Format,
    Labels,
    RecordError,
    Rule,
    Score,
    Session,
    Severity,
    Source,
    quote,
    read_exchange,
    setting,
)


@dataclass(frozen=True)
class LongQuestion(Rule[Finding]):
    """A customer's message is far longer than the form allows.

    Example: a customer pastes a whole contract, and it is resent on every later turn.
    """

    id = "long-question"
    group = "helpdesk"
    severity = Severity.WARNING
    fix = "Attach long text as a document, and send the model an extract."

    tokens: int = setting(500, "The size from which a message is reported.")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding]:
        for turn in session.turns():
            for part in analysis.step(turn).added:
                if part.typed and (tokens := analysis.tokens(part, turn)) >= self.tokens:
                    message = f"the message {quote(part.text)} is too long"
                    yield self.finding(turn, message, subject="message", tokens=tokens)


def score(sample: Sequence[dict[str, Any]]) -> Score:
    return Score.CERTAIN if any("ticket" in record for record in sample) else Score.NO


def read(source: Source) -> Iterator[Call]:
    for record in source.records:
        with source.skipping_faults(record.line):
            if "asked" not in record.value:
                raise RecordError("it has no question")
            request = {"messages": [{"role": "user", "content": record.value["asked"]}]}
            labels = Labels(session=str(record.value.get("ticket", "")))
            yield read_exchange(source, record.line, request, record.value.get("answered"), labels=labels)


HELPDESK = Format("helpdesk", "a help desk's log", score, read)
