from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from ctxdbg.analysis import Analysis, Step
from ctxdbg.analysis.chunks import chunks
from ctxdbg.analysis.lifetimes import steps_in_order
from ctxdbg.analysis.tools.runs import ToolRun, distinct_results, tool_of, tool_runs
from ctxdbg.model import (
    Extent,
    Finding,
    Kind,
    Part,
    Partition,
    Role,
    Session,
    Severity,
    Thread,
    Turn,
    replace,
)
from ctxdbg.rules.base import Rule, setting, show_command
from ctxdbg.rules.common import run_name
from ctxdbg.rules.grading import Control, Waste, carrying, control_over, load_of, uses_agent
from ctxdbg.rules.grouping import Grouping, grouped, largest_first, total_tokens
from ctxdbg.support.text.display import amount, quote
from ctxdbg.support.text.garbling import escaped_copy

_BY_PARAGRAPH = (Partition.SYSTEM, Partition.USER, Partition.CURRENT_INPUT)
_SHORTEST_HIT = 300
_MOST_PARAGRAPHS = 2_000
_SHORTEST_EXCHANGE = 16
_UNMISTAKABLE_EXCHANGE = 120
"""Bytes."""
_AGENT_FIX = "Tell the agent not to read the same text again, and to run commands with a quiet flag."
_FIXES = {
    "history": "Save only the new items of each run, and keep the history in one place.",
    "retrieval": "Skip chunks that the context already holds, or replace the last turn's chunks.",
    "tool_results": "Have the tool answer with one line that points to the earlier result.",
}


class _Piece(NamedTuple):
    key: Hashable
    text: str
    part: Part


class _Copy(NamedTuple):
    turn: Turn
    pieces: list[_Piece]
    tokens: int


def _total_cost_of_copies(shown: Finding, findings: Sequence[Finding]) -> list[str]:
    copies = sum(finding.extent.turns for finding in findings)
    total = amount(total_tokens(shown, findings), shown.extent.exact)
    return [f"{copies:,} copies cost {total} tokens over all turns"] if copies > 1 else []


@dataclass(frozen=True)
class DuplicateContent(Rule[Finding]):
    """A request contains the same text twice.

    The copy is paid for on every turn and tells the model nothing new. It may be a message, a retrieved
    chunk, a paragraph of a prompt, or a tool's output repeated in its metadata. A repeated question counts
    at any size. The finding is a note if the copies cost little.

    Example: the client sends the whole history while the server also adds its stored copy, so every message
    is in the request twice.
    """

    id = "duplicate-content"
    group = "budget"
    severity = Severity.WARNING
    fix = "Send the text only once."
    revision = 3
    compares_turns = False
    grouping = Grouping(largest_first, summary=_total_cost_of_copies, lasting=True)

    tokens: int = setting(200, "copies shorter than this are ignored")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | Waste]:
        by_kind: defaultdict[str, list[_Copy]] = defaultdict(list)
        for thread in session.threads:
            for copy in self._copies(analysis, thread):
                if not copy.turn.summariser:  # It quotes the conversation, whose copies are reported there.
                    by_kind[_kind_of(copy)].append(copy)
            # Once may be a user who sent the same message again.
            if len(turns := list(filter(_ends_with_question_twice, thread.turns))) > 1:
                yield self._doubled_questions(turns)
        for kind, copies in by_kind.items():
            yield self._report(analysis, kind, copies)
        results = distinct_results(analysis, session)
        doubled = ((run, size) for run in results if (size := self._inner_copy_tokens(analysis, run)))
        for same_tool in grouped(doubled, lambda pair: pair[0].tool):
            yield self._doubled_results(analysis, same_tool)

    def _copies(self, analysis: Analysis, thread: Thread) -> Iterator[_Copy]:
        held: Counter[Hashable] = Counter()

        def is_copy(piece: _Piece) -> bool:
            held[piece.key] += 1
            return held[piece.key] > 1

        for step in steps_in_order(analysis, thread):
            turn = step.after
            if analysis.size(turn).shrank:  # the client dropped something, and the log does not say what
                held.clear()
            for part in step.left:
                for piece in _pieces(analysis, part, turn):
                    held[piece.key] = max(held[piece.key] - 1, 0)
            arrived = (piece for part in step.arrived for piece in _pieces(analysis, part, turn))
            for copied, run in groupby(arrived, is_copy):
                if copied:
                    pieces = _without_own_calls(list({piece.key: piece for piece in run}.values()))
                    tokens = sum(_tokens(analysis, piece, turn) for piece in pieces)
                    if pieces and (tokens >= self.tokens or _is_saved_again(step, pieces)):
                        yield _Copy(turn, pieces, tokens)

    def _inner_copy_tokens(self, analysis: Analysis, run: ToolRun) -> int:
        """Return the tokens of the copy that a result holds of its own text."""
        share = escaped_copy(run.result.text)
        tokens = round(share * analysis.tokens(run.result, run.turn)) if share else 0
        return tokens if tokens >= self.tokens else 0

    def _doubled_questions(self, turns: list[Turn]) -> Finding:
        question = turns[0].snapshot.history.last.blocks[0]
        return self.finding(
            turns[0],
            f"the user's newest message is sent twice in a row: {quote(question.text)}",
            subject="newest message",
            times=len(turns),
            evidence=[f"this happens on {len(turns):,} turns"],
            block=question,
            command=show_command(turns[0]),
            fix="Load the history before you save the new message, or do not append the message again.",
            revision=3,
        )

    def _doubled_results(self, analysis: Analysis, doubled: list[tuple[ToolRun, int]]) -> Waste:
        run, tokens = doubled[0]
        loads = [load_of(analysis, other.turn, other.result, size) for other, size in doubled]
        stake = carrying(analysis, loads, control_over(run.turn, Control.STEERED))
        several = f"{len(doubled):,} results of {run.tool} each contain their"
        results = several if len(doubled) > 1 else f"a result of {run.tool} contains its"
        finding = self.finding(
            run.turn,
            f"{results} text twice, once escaped",
            subject=f"within {run.tool}",
            run=run,
            evidence=[f"the first copy has {amount(tokens, False)} tokens", *stake.evidence()],
            command=show_command(run.turn, Partition.TOOL_RESULTS),
            fix="Send the output once: drop the copy in the metadata before the result goes to the model.",
            extent=Extent(len(doubled), tokens, False),
        )
        return Waste(finding, stake)

    def _report(self, analysis: Analysis, kind: str, copies: list[_Copy]) -> Waste:
        copies = [copy for copy in copies if _control(copy) is not Control.NONE] or copies
        # A history that is saved again only grows, so its cause shows best where it began.
        top = copies[0] if kind == "history" else max(copies, key=lambda copy: copy.tokens)
        turn, pieces, tokens = top
        loads = [load_of(analysis, copy.turn, copy.pieces[0].part, copy.tokens) for copy in copies]
        # An application that saves its history twice has a bug, whatever that costs so far.
        stake = carrying(analysis, loads, _control(top) if kind != "history" or uses_agent(turn) else None)
        # Many small copies waste as much as one large one.
        stake = replace(stake, largest=sum(copy.tokens for copy in copies))
        exact, largest = analysis.counted(turn).exact, max(pieces, key=lambda piece: len(piece.text))
        tool = tool_of(analysis, turn.thread, largest.part) if kind != "history" else ""
        runs = (run for run in tool_runs(analysis, turn.thread) if run.result == largest.part)
        where = f"the result of {next(map(run_name, runs), tool)}" if tool else f"the {kind} partition"
        message = f"this request contains {amount(tokens, exact)} tokens twice, in {where}"
        finding = self.finding(
            turn,
            (_describe_repeated_exchange(copies) if kind == "history" else "") or message,
            subject=kind,
            tool=tool,
            evidence=[f"the repeated text includes {quote(largest.text)}", *stake.evidence()],
            block=largest.part.block,
            command=show_command(turn, kind),
            fix=_fix(kind, turn),
            extent=Extent(len(copies), tokens, exact),
        )
        return Waste(finding, stake)


def _ends_with_question_twice(turn: Turn) -> bool:
    history = turn.snapshot.history
    if len(history) < 2 or turn.call.request.rebuilt or (turn.previous and turn.previous.call.reply.error):
        return False
    last = history.last
    is_question = last.role is Role.USER and {block.kind for block in last.blocks} == {Kind.TEXT}
    return is_question and last == history.before.last


def _is_saved_again(step: Step, pieces: list[_Piece]) -> bool:
    """A question comes with its answer. One that is merely asked again has no answer yet."""
    texts = [piece for piece in pieces if piece.part.block.kind is Kind.TEXT]
    exchanges = [
        (asked, answer)
        for asked, answer in pairwise(texts)
        if asked.part.typed and answer.part.partition is Partition.ASSISTANT
    ]
    if not exchanges or step.after.call.request.rebuilt:
        return False
    # Where the log lacks calls, people may have said the same short thing twice.
    recorded = step.before and step.before.call.reply.blocks and step.after.previous is step.before
    words = sum(len(piece.text.encode()) for pair in exchanges for piece in pair)
    return words >= (_SHORTEST_EXCHANGE if recorded else _UNMISTAKABLE_EXCHANGE)


def _describe_repeated_exchange(copies: list[_Copy]) -> str:
    """Say how often the first repeated exchange appears in the first and the last request with a copy."""
    first, last = copies[0], copies[-1].turn
    asked = next((piece for piece in first.pieces if piece.part.typed), None)
    if asked is None:
        return ""

    question = asked.part.block
    counts = {turn: sum(block == question for block in turn.snapshot.blocks()) for turn in (first.turn, last)}
    if counts[first.turn] < 2:
        return ""
    shown = [(turn, n) for turn, n in counts.items() if turn is first.turn or n > counts[first.turn]]
    times = (f"{'twice' if n == 2 else f'{n:,} times'} at turn {turn.number}" for turn, n in shown)
    return f"the question {quote(asked.text, 40)} and its reply appear {' and '.join(times)}"


def _fix(kind: str, turn: Turn) -> str:
    request = turn.call.request
    if kind == "history" and (request.continues or request.conversation):
        return "Send only the new items: the server already holds the conversation."
    return _AGENT_FIX if uses_agent(turn) else _FIXES.get(kind, "")


def _control(copy: _Copy) -> Control:
    """It is the model that asks for a result again, in an application too."""
    control = control_over(copy.turn, Control.WASTED)
    return Control.WASTED if control is Control.OWN and _kind_of(copy) == Partition.TOOL_RESULTS else control


def _pieces(analysis: Analysis, part: Part, turn: Turn) -> list[_Piece]:
    block = part.block
    # A coding agent repeats its reminders on purpose, and its log does not say which of them it sent.
    if block.encrypted or (block.injected and turn.call.request.rebuilt):
        return []
    if part.partition is Partition.RETRIEVAL:
        texts = [chunk.text for chunk in chunks(analysis, part.text)]
    elif block.kind is Kind.TEXT and part.partition in _BY_PARAGRAPH:
        texts = list(filter(None, map(str.strip, part.text.split("\n\n", _MOST_PARAGRAPHS))))
    elif block.kind is Kind.TOOL_RESULT and (hits := _long_strings(part.text)):
        texts = hits
    else:
        return [_Piece(analysis.fingerprints.part(part), part.text, part)]
    return [_Piece(text, text, part) for text in texts]


def _long_strings(result: str) -> list[str]:
    """Return the hits of a search tool, where they make up most of its result."""
    texts = [text for text in result.split('"') if len(text) >= _SHORTEST_HIT] if result[:1] in "[{" else []
    return texts if 2 * sum(map(len, texts)) > len(result) else []


def _is_history(pieces: list[_Piece]) -> bool:
    return {Role.USER, Role.ASSISTANT} <= {piece.part.block.role for piece in pieces}


def _without_own_calls(pieces: list[_Piece]) -> list[_Piece]:
    """A call that the model chose to make again, such as a test run, is no copy of the application's."""
    return pieces if _is_history(pieces) else [p for p in pieces if p.part.block.kind is not Kind.TOOL_CALL]


def _tokens(analysis: Analysis, piece: _Piece, turn: Turn) -> int:
    whole = piece.text == piece.part.text
    return analysis.tokens(piece.part, turn) if whole else analysis.meter(turn).text(piece.text)


def _kind_of(copy: _Copy) -> str:
    if _is_history(copy.pieces):
        return "history"
    return max(copy.pieces, key=lambda piece: len(piece.text)).part.partition.value
