from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.chunks import chunks
from ctxdbg.model import Finding, Kind, Part, Partition, Role, Session, Severity, Thread, Turn
from ctxdbg.rules.base import Rule, setting
from ctxdbg.rules.common import show_command, steps_in_order
from ctxdbg.rules.merging import Case, first_case, grouped, joined
from ctxdbg.text.display import amount, quote
from ctxdbg.tools.runs import tool_of

_BY_PARAGRAPH = (Partition.SYSTEM, Partition.USER, Partition.CURRENT_INPUT)
_SHORTEST_HIT = 300
_MOST_PARAGRAPHS = 2_000
_FIXES = {
    "history": "Add each message to the history once: merge by id, or keep the history in one place only.",
    "retrieval": "Skip chunks that the context already holds, or replace the last turn's evidence.",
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


@dataclass(frozen=True)
class DuplicateContent(Rule[Case]):
    """One request holds the same text twice.

    The copy may be a block, a run of short messages, a retrieved chunk, or paragraphs of a prompt.
    It is paid for on every turn and tells the model nothing new. A text that comes back after its first
    copy was dropped is no duplicate. There is one finding for each kind of content.

    Example: the client sends the whole history while the server also appends its stored copy, so
    every message stands in the request twice.
    """

    id = "duplicate-content"
    group = "budget"
    severity = Severity.WARNING
    fix = "Send it once, and refer to that copy."
    compares_turns = False

    tokens: int = setting(200, "a copy of at least this many tokens")

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Case]:
        found: defaultdict[str, list[_Copy]] = defaultdict(list)
        for thread in session.threads:
            for copy in self._copies(analysis, thread):
                found[_kind_of(copy)].append(copy)
        for kind, copies in found.items():
            yield self._report(analysis, kind, copies)

    def merge(self, hits: Sequence[Case]) -> Iterator[Finding]:
        for cases in grouped(hits):
            first, copies = first_case(cases), sum(case.extent for case in cases)
            total = amount(sum(case.finding.tokens for case in cases), first.exact)
            yield joined(first, cases, [f"{copies:,} copies add {total} tokens"] * (copies > 1))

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
                    if pieces and tokens >= self.tokens:
                        yield _Copy(turn, pieces, tokens)

    def _report(self, analysis: Analysis, kind: str, copies: list[_Copy]) -> Case:
        turn, pieces, tokens = min(copies, key=lambda copy: copy.turn.order)
        exact, largest = analysis.counted(turn).exact, max(pieces, key=lambda piece: len(piece.text))
        tool = tool_of(analysis, turn.thread, largest.part) if kind != "history" else ""
        where = f"{kind} ({tool})" if tool else kind
        total = sum(copy.tokens for copy in copies)
        finding = self.finding(
            turn,
            f"this request holds {amount(tokens, exact)} tokens twice, in {where}",
            subject=kind,
            tool=tool,
            tokens=total,
            evidence=[f"the copy holds {quote(largest.text)}"],
            block=largest.part.block,
            command=show_command(turn, kind),
            fix=_FIXES.get(kind, ""),
        )
        return Case(finding, len(copies), exact=exact)


def _pieces(analysis: Analysis, part: Part, turn: Turn) -> list[_Piece]:
    block = part.block
    # A harness repeats its reminders on purpose, and its log does not say which of them it sent.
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
