from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec import Struct, field

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.tools.errors import error_in
from ctxdbg.model import Block, Event, Finding, Kind, Partition, Role, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Coverage, Rule, setting, show_command
from ctxdbg.rules.common import NO_REPLIES, STUCK_AGENT
from ctxdbg.rules.grading import has_configured_thresholds, uses_agent
from ctxdbg.rules.grouping import Grouping
from ctxdbg.support.text.display import quote
from ctxdbg.support.text.similarity import dice, terms

_REMEMBERED = 6
"""A text that comes back after more than this many different texts is not a loop."""
_COMPARED_LENGTH = 4_000
_PREAMBLE_FACTOR = 3
_RELAYED = 0.8
_NAMES = {Kind.TEXT: "answer", Kind.REASONING: "reasoning"}


class _Repetition(Struct):
    block: Block
    words: set[str]
    calls: list[int]
    turns: list[Turn] = field(default_factory=list)


@dataclass(frozen=True)
class RepeatedText(Rule[Finding]):
    """The model says nearly the same thing again and again.

    A model tends to copy its earlier replies, so such a loop rarely ends by itself. The rule checks answers
    and reasoning. It ignores short acknowledgements, templates filled with new values, answers that pass on
    a new tool result, and retries.

    Example: on turns 5, 6 and 7 the answer is "I'm sorry, I couldn't find that order. Could you check the
    number?", whatever the user says.
    """

    id = "repeated-text"
    group = "tools"
    severity = Severity.WARNING
    fix = "Keep one copy in the history and tell the model that it repeats itself. If it goes on, stop."
    grouping = Grouping()

    times: int = setting(3, "this many nearly equal texts are a warning")
    similarity: float = setting(0.85, "texts are nearly equal when they share this much of their words")
    least_tokens: int = setting(14, "texts shorter than this are ignored")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Coverage]:
        outputs = [list(_model_output(analysis, thread)) for thread in session.threads]
        if not any(blocks for thread in outputs for _, blocks in thread):
            yield Coverage(False, NO_REPLIES, tolerable=True)
        repetitions = (repetition for thread in outputs for repetition in self._repetitions(analysis, thread))
        times = max(self.times, 2)
        yield from (self._report(analysis, text, times) for text in repetitions if len(text.turns) >= times)

    def _repetitions(
        self, analysis: Analysis, outputs: list[tuple[Turn, list[Block]]]
    ) -> Iterator[_Repetition]:
        """Yield each text that was said, with the turns that said it."""
        recent: deque[_Repetition] = deque()
        for turn, blocks in outputs:
            if Event.RESTARTED in analysis.step(turn).events:
                yield from recent
                recent.clear()
            calls = [analysis.fingerprints.block(block) for block in blocks if block.kind is Kind.TOOL_CALL]
            for block in blocks:
                if block.kind not in _NAMES:
                    continue
                if (size := analysis.meter(turn).text(block.text)) < self.least_tokens:
                    continue
                preamble = size < _PREAMBLE_FACTOR * self.least_tokens
                said = _Repetition(block, _words([block]), calls if preamble else [])
                if earlier := next((old for old in recent if self._repeats(analysis, turn, said, old)), None):
                    recent.remove(earlier)
                recent.append(earlier or said)
                recent[-1].turns.append(turn)
                if len(recent) > _REMEMBERED:
                    yield recent.popleft()
        yield from recent

    def _repeats(self, analysis: Analysis, turn: Turn, new: _Repetition, old: _Repetition) -> bool:
        if new.block.kind is not old.block.kind or new.calls != old.calls or not new.words:
            return False
        if dice(new.words, old.words) < self.similarity:
            return False
        # A long draft may have been revised after the part that is compared.
        if min(len(new.block.text), len(old.block.text)) > _COMPARED_LENGTH:
            return new.block.text == old.block.text
        return not _has_new_content(analysis.step(turn), new.words, old.words)

    def _report(self, analysis: Analysis, repetition: _Repetition, times: int) -> Finding:
        block, turns = repetition.block, repetition.turns
        # A coding agent logs only a summary of its reasoning, in which the same headings recur.
        is_digest = uses_agent(turns[0]) and block.kind is Kind.REASONING
        is_note = is_digest and not has_configured_thresholds(analysis.config, self.id)
        return self.finding(
            turns[times - 1],
            f"the model gave nearly the same {_NAMES[block.kind]} {len(turns):,} times,"
            f" from turn {turns[0].number} on",
            severity=Severity.NOTE if is_note else None,
            subject=_NAMES[block.kind],
            tokens=analysis.meter(turns[0]).text(block.text) * (len(turns) - 1),
            times=len(turns),
            evidence=[quote(block.text, 140)],
            block=block,
            command=show_command(turns[times - 1], _partition(block)),
            agent_fix=STUCK_AGENT,
        )


def _has_new_content(step: Step, words: set[str], before: set[str]) -> bool:
    """Say whether a text relays a fresh result, or differs by values that the model was just given."""
    given = [part.block for part in step.added if part.block.role is not Role.ASSISTANT]
    results = (block for block in given if block.kind is Kind.TOOL_RESULT and error_in(block) is None)
    if len(words & _words(results)) >= _RELAYED * len(words):
        return True
    values = {word for word in words - before if len(word) > 3 or not (word.isalpha() and word.isascii())}
    return not values.isdisjoint(_words(given))


def _words(blocks: Iterable[Block]) -> set[str]:
    return terms(" ".join(block.text[:_COMPARED_LENGTH] for block in blocks))


def _partition(block: Block) -> Partition:
    return Partition.REASONING if block.kind is Kind.REASONING else Partition.ASSISTANT


def _model_output(analysis: Analysis, thread: Thread) -> Iterator[tuple[Turn, list[Block]]]:
    """Yield what the model said on each turn: its reply, or else what the next request shows of it."""
    following = {turn.previous: turn for turn in thread.turns}
    for turn in thread.turns:
        after = following.get(turn)
        if Event.REWOUND in turn.events or (after and Event.RETRIED in after.events):
            continue
        if (reply := turn.call.reply.blocks) is not None:
            yield turn, list(reply)
        elif after:
            changes = analysis.step(after).changes
            added = (change.new.part.block for change in changes if change.appended and change.new)
            yield turn, [block for block in added if block.role is Role.ASSISTANT]
