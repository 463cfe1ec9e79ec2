"""A session's view, worded for the page."""

from collections.abc import Sequence
from itertools import groupby

from ctxdbg.model import Finding, Partition, ThreadRef
from ctxdbg.output.html.excerpts import Excerpts
from ctxdbg.output.terminal.cost import LOSS_TITLES, loss_cells
from ctxdbg.output.terminal.facts import HOME_NAMES, outcome
from ctxdbg.output.terminal.findings import lack_sentences, stake, tally
from ctxdbg.output.terminal.overview import what_was_read
from ctxdbg.output.terminal.summary import source_detail, summary_lines
from ctxdbg.output.terminal.turn import size_sentence, unlogged_sentence
from ctxdbg.output.terminal.wording import dollars, origin, percent, signed, turn_title
from ctxdbg.support.text.display import amount, plural, safe
from ctxdbg.support.text.json import Json
from ctxdbg.views.contents import ContentsView
from ctxdbg.views.cost import Spending
from ctxdbg.views.facts import FactView, LedgerTurn, LedgerView
from ctxdbg.views.session import BlockView, ChangeView, SessionView, ThreadView, TurnContent
from ctxdbg.views.turns import TraceView, TurnView

_OWN_WORDS = (
    Partition.USER,
    Partition.CURRENT_INPUT,
    Partition.SUMMARY,
    Partition.KEY_FACTS,
    Partition.SYSTEM,
)
_MOST_ROWS = 8
_MOST_SPANS, _UNCHANGED, _CHANGED = 40, 80, 400
_MOST_EDITS = 600
"""Of a thread, with their words. A prompt that changes on every turn would otherwise fill the page."""


def session_data(view: SessionView, texts: Excerpts) -> Json:
    overview, verdict, trace = view.overview, view.overview.verdict, view.overview.trace
    name, about, notes = what_was_read(trace)
    threads = [thread.timeline.thread for thread in view.threads]
    return {
        "id": threads[0].session.id,
        "title": safe(name if trace.sessions == 1 else f"session {threads[0].session.id}"),
        "about": safe(about if trace.sessions == 1 else f"from {name}"),
        "notes": list(map(texts.sentence, notes)),
        "summary": summary_lines(overview.summary, trace),
        "tally": tally(verdict.findings),
        "findings": [
            finding_data(finding, trace, texts) | _place(finding, threads) | {"block": block}
            for finding, block in zip(verdict.findings, view.evidence, strict=True)
        ],
        "notRun": lack_sentences(verdict.not_run),
        "shares": _shares(overview.contents, trace, texts),
        "breakTitles": LOSS_TITLES,
        "breaks": [loss_cells(loss, trace) for loss in view.cost.losses],
        "threads": [_thread(thread, texts) for thread in view.threads],
        "blocks": [_block(block, texts) for block in view.blocks],
    }


def finding_data(finding: Finding, trace: TraceView, texts: Excerpts) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "stake": stake(finding),
        "where": safe(turn_title(finding.turn, trace)),
        "origin": safe(origin(finding.turn)),
        "message": texts.sentence(finding.message),
        "evidence": list(map(texts.sentence, finding.evidence)),
        "fix": texts.sentence(finding.fix),
    }


def _place(finding: Finding, threads: list[ThreadRef]) -> Json:
    return {"thread": threads.index(finding.turn.thread), "turn": finding.turn.number}


def _shares(view: ContentsView, trace: TraceView, texts: Excerpts) -> Json:
    """Each row has a name, a detail, a share, and the partition whose colour it takes."""
    total = sum(view.partitions.values()) or 1
    partitions = sorted(view.partitions.items(), key=lambda pair: -pair[1])
    occupants = [
        [
            texts.line(one.name or one.part.text, 80) or one.part.partition,
            f"{one.times:,} times" if one.times > 1 else safe(turn_title(one.since, trace)),
            one.share,
            one.part.partition,
        ]
        for one in view.occupants[:_MOST_ROWS]
    ]
    tools = [
        [safe(tool), plural(calls, "call"), share, Partition.TOOL_RESULTS]
        for tool, calls, share in view.tools
    ]
    return {
        "By partition": [
            [name, amount(tokens, view.exact), tokens / total, name] for name, tokens in partitions
        ],
        "By tool": tools[:_MOST_ROWS],
        "By file, command or block": occupants,
        "By instruction file, skill or MCP server": [
            [
                texts.line(total.source.title) or total.source.kind,
                source_detail(total),
                share,
                Partition.SYSTEM,
            ]
            for total, share in view.sources
        ],
    }


def _thread(view: ThreadView, texts: Excerpts) -> Json:
    timeline, edits = view.timeline, iter(range(_MOST_EDITS))
    turns = []
    for turn, content in zip(timeline.turns, view.contents, strict=True):
        changes = [
            _change(one, texts if one.words and next(edits, None) is not None else None)
            for one in content.changes
        ]
        prompt = timeline.prompts.get(turn.number)
        landmarks = {"prompt": prompt and (texts.line(prompt) or "a prompt"), "changes": changes}
        turns.append(_turn(turn, content, texts) | landmarks)
    return {
        "name": safe(timeline.thread.name),
        "main": timeline.thread.main,
        "task": texts.line(timeline.task, 80),
        "peak": timeline.peak.number,
        "turns": turns,
        **_ledger(view.ledger, texts),
    }


def _turn(turn: TurnView, content: TurnContent, texts: Excerpts) -> Json:
    spent, window = content.spending, turn.window
    growth = "" if turn.growth is None else f"{'' if turn.exact_growth else '~'}{signed(turn.growth)} tokens"
    return {
        "number": turn.number,
        "continues": turn.continues,
        "total": turn.size.total,
        "partitions": dict(turn.size.partitions),
        "exact": turn.size.exact_partitions,
        "window": window and window.size,
        "compacts": bool(window and window.compacts),
        "events": turn.events,
        "size": size_sentence(turn),
        "about": safe(" · ".join(filter(None, [turn.model, origin(turn.ref)]))),
        "unlogged": unlogged_sentence(turn),
        "growth": growth,
        "blocks": [[run.start, run.stop] for run in content.blocks],
        "input": content.current_input,
        "reply": content.reply,
        "error": content.error and (texts.line(content.error, 2_000) or "The call failed."),
        "cached": spent.cached,
        "dollars": spent.cost and round(spent.cost.dollars, 6),
        "spent": _spent(spent),
    }


def _spent(spent: Spending) -> str:
    cached = "" if spent.cached is None else f"{percent(spent.cached, spent.input)} from the cache"
    return " · ".join(filter(None, [dollars(spent.cost) if spent.cost else "", cached]))


def _change(change: ChangeView, texts: Excerpts | None) -> list[object]:
    if texts is None or not texts.shown:
        return [change.op, change.block]
    words = [
        [op, texts.words(text, _CHANGED if op else _UNCHANGED)] for op, text in change.words[:_MOST_SPANS]
    ]
    return [change.op, change.block, words + [[None, " ⋯"]] * (len(change.words) > _MOST_SPANS)]


def _block(view: BlockView, texts: Excerpts) -> list[object]:
    """As a list, since there are thousands: partition, tool, target, tokens, whether exact, text, remark."""
    part, block = view.part, view.part.block
    remarks = (
        ["failed"] * block.failed
        + ["encrypted"] * block.encrypted
        + ["not typed by the user"] * part.injected
    )
    text = texts.place_of(part.text, important=part.partition in _OWN_WORDS and not part.injected)
    return [
        part.partition,
        safe(view.tool),
        texts.line(view.target),
        view.tokens,
        view.exact,
        text,
        ", ".join(remarks),
    ]


def _ledger(view: LedgerView, texts: Excerpts) -> Json:
    losses = [
        {
            "turn": loss.move.turn.number,
            "title": f"{plural(len(loss.sentences), 'sentence')} {loss.cause.phrase}",
            "sentences": [_said(sentence, texts) for sentence in loss.sentences],
        }
        for loss in view.losses
    ]
    facts = [_fact(fact, view.turns, texts) for fact in view.facts]
    return {"losses": losses, "facts": facts, "typed": len(view.said), "judgeFailure": view.judge_failure}


def _said(fact: FactView, texts: Excerpts) -> Json:
    return {"text": texts.line(fact.wording, 600), "turn": fact.stated.number, "severity": fact.severity}


def _fact(fact: FactView, turns: Sequence[LedgerTurn], texts: Excerpts) -> Json:
    return _said(fact, texts) | {
        "value": "" if fact.value == fact.wording else texts.line(fact.value),
        "binding": fact.binding,
        "lost": bool(fact.loss),
        "outcome": outcome(fact)[0],
        "homes": _homes(fact, turns),
    }


def _homes(fact: FactView, turns: Sequence[LedgerTurn]) -> list[list[object]]:
    """Where it lived, as stretches: the home, its name, and how many turns."""
    stretches = groupby(fact.home(turn.place) for turn in turns)
    return [[home, HOME_NAMES[home] if home else "", len(list(run))] for home, run in stretches]
