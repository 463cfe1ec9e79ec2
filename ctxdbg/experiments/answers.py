"""A model's answer as text, and whether it is bad or good."""

import re
from typing import NamedTuple, Self

from ctxdbg.errors import UsageError
from ctxdbg.experiments.search import AnswerOutcome
from ctxdbg.model import Kind, Reply, Stop
from ctxdbg.support.text.json import unescape


class Answer(NamedTuple):
    text: str
    outcome: AnswerOutcome | None
    """None without `--bad` and `--good`."""


def answer_text(reply: Reply) -> str:
    """Return the reply's text, and each tool call as `name(arguments)`. Reasoning is no part of an answer."""
    return "\n".join(
        f"{block.name}({unescape(block.text)})" if block.kind is Kind.TOOL_CALL else block.text
        for block in reply.blocks or ()
        if block.kind in (Kind.TEXT, Kind.TOOL_CALL)
    )


class Criteria(NamedTuple):
    bad: re.Pattern[str] | None = None
    good: re.Pattern[str] | None = None

    @classmethod
    def parse(cls, bad: str | None, good: str | None) -> Self:
        return cls(_compiled("--bad", bad), _compiled("--good", good))

    @property
    def given(self) -> bool:
        return bool(self.bad or self.good)

    def only_bad_matches(self, text: str) -> bool:
        return bool(self.bad and self.bad.search(text)) and not (self.good and self.good.search(text))

    def answer(self, reply: Reply) -> Answer:
        return Answer(answer_text(reply), self.outcome(reply) if self.given else None)

    def outcome(self, reply: Reply) -> AnswerOutcome:
        """An answer that matches both patterns is bad."""
        text = answer_text(reply)
        if self.bad and self.bad.search(text):
            return AnswerOutcome.BAD
        if not self.good:
            # An answer that hit the output limit may have been about to say the bad thing.
            return AnswerOutcome.NEITHER if reply.stop is Stop.LENGTH else AnswerOutcome.GOOD
        if self.good.search(text):
            return AnswerOutcome.GOOD
        return AnswerOutcome.NEITHER if self.bad else AnswerOutcome.BAD


def _compiled(flag: str, pattern: str | None) -> re.Pattern[str] | None:
    if pattern == "":
        raise UsageError(
            f"{flag} is empty, so it would match every answer", r"For an empty answer, write '^\s*$'."
        )
    try:
        return None if pattern is None else re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise UsageError(f"{flag} {pattern} is not a regular expression: {error}") from None
