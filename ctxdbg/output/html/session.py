"""Turns a session's view into the data and the sentences of its page."""

from collections.abc import Hashable, Iterator
from typing import Any

from ctxdbg.model import Finding, Partition
from ctxdbg.output.html.excerpts import Excerpts, Priority
from ctxdbg.output.terminal.cost import LOSS_TITLES, loss_cells
from ctxdbg.output.terminal.facts import HOME_NAMES, outcome
from ctxdbg.output.terminal.findings import lack_sentences, stake, tally
from ctxdbg.output.terminal.overview import what_was_read
from ctxdbg.output.terminal.summary import source_detail, summary_lines
from ctxdbg.output.terminal.turn import unlogged_sentence
from ctxdbg.output.terminal.wording import dollars, origin, percent, signed, turn_title
from ctxdbg.support.text.display import amount, plural, safe
from ctxdbg.support.text.json import Json
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.views.cost import CacheTotals
from ctxdbg.views.facts import FactView
from ctxdbg.views.session import SessionView, ThreadView, TurnContent
from ctxdbg.views.session_blocks import BlockView, ChangeView
from ctxdbg.views.turns import TraceView, TurnView

PARTITION_NAMES = {
    Partition.SYSTEM: "system prompt",
    Partition.TOOLS: "tool definition",
    Partition.KEY_FACTS: "key facts",
    Partition.SUMMARY: "summary",
    Partition.RETRIEVAL: "retrieved text",
    Partition.USER: "user",
    Partition.ASSISTANT: "assistant",
    Partition.REASONING: "reasoning",
    Partition.TOOL_CALLS: "tool call",
    Partition.TOOL_RESULTS: "tool result",
    Partition.CURRENT_INPUT: "user (newest)",
    Partition.UNLOGGED: "not in the log",
}
_PROMPT_PARTITIONS = (Partition.USER, Partition.CURRENT_INPUT, Partition.KEY_FACTS, Partition.SYSTEM)
_GENERATED_ID = lazy_regex(r"(?=[a-f-]*\d)[0-9a-fA-F][0-9a-fA-F-]{15,}")
_MOST_ROWS = 8
_MOST_SPANS, _LONGEST_UNCHANGED, _LONGEST_CHANGED = 40, 80, 400
_MOST_EDITS = 600
"""A thread shows the changed words of this many edits. A prompt that always changes would fill the page."""


def session_data(session_id: str, view: SessionView, texts: Excerpts, *, in_fleet: bool) -> Json:
    overview, verdict, trace = view.overview, view.overview.verdict, view.overview.trace
    file_name, about, notes = what_was_read(trace)
    name = file_name if trace.sessions == 1 and not in_fleet else session_id
    title = _title(name, view, texts)
    subtitle = [name if title != name else "", about if trace.sessions == 1 else f"from {file_name}"]
    shares = _shares(view, texts)
    featured = {
        *view.evidence,
        *(row["block"] for rows in shares.values() for row in rows),
        *(at for thread in view.threads for turn in thread.contents for at in turn.blocks.summaries),
    }
    return {
        "id": safe(session_id),
        "title": safe(title),
        "about": safe(" · ".join(filter(None, subtitle))),
        "notes": list(map(texts.sentence, notes)),
        "summary": summary_lines(overview.summary, trace),
        "tally": tally(verdict.findings),
        "findings": [
            finding_data(finding, trace, texts) | {"block": block, "phrases": _phrases(finding, texts)}
            for finding, block in zip(verdict.findings, view.evidence, strict=True)
        ],
        "notRun": lack_sentences(verdict.not_run),
        "shares": shares,
        "breakTitles": LOSS_TITLES,
        "breaks": [loss_cells(loss, trace) for loss in view.cost.losses],
        "threads": [_thread(thread, texts) for thread in view.threads],
        "blocks": [_block(block, texts, at in featured) for at, block in enumerate(view.blocks)],
    }


def finding_data(finding: Finding, trace: TraceView, texts: Excerpts) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "stake": stake(finding),
        "thread": safe(finding.turn.thread.name),
        "turn": finding.turn.number,
        "where": safe(f"{turn_title(finding.turn, trace)} · {origin(finding.turn)}"),
        "message": texts.sentence(finding.message),
        "evidence": list(map(texts.sentence, finding.evidence)),
        "fix": texts.sentence(finding.fix),
    }


def _title(name: str, view: SessionView, texts: Excerpts) -> str:
    """A generated id tells the reader nothing, so the user's first message takes its place."""
    generated = _GENERATED_ID.search(name)
    if not generated and not name.startswith("inferred-"):
        return name
    timelines = sorted((thread.timeline for thread in view.threads), key=lambda line: not line.thread.main)
    prompts = [prompt for timeline in timelines for prompt in timeline.prompts.values()]
    telling = next((prompt for prompt in prompts if len(prompt) > 15), "".join(prompts[:1]))
    return texts.line(telling, 90) or f"Session {generated[0][:8] if generated else name}"


def _phrases(finding: Finding, texts: Excerpts) -> list[str]:
    """Return the words to highlight in the block that a finding about a fact opens."""
    phrases = [*finding.sentences, finding.subject] if finding.rule.endswith("-fact") else []
    return [text for phrase in phrases if (text := texts.passage(phrase, 1_000))]


def _shares(view: SessionView, texts: Excerpts) -> dict[str, list[Json]]:
    contents, trace = view.overview.contents, view.overview.trace
    total = sum(contents.partitions.values()) or 1

    def row(name: str, detail: str, share: float, partition: Partition, key: Hashable) -> Json:
        block = view.largest.get(key)
        place = {} if block is None else _place(view.blocks[block])
        return {
            "name": name,
            "detail": detail,
            "share": share,
            "partition": partition,
            "block": block,
        } | place

    return {
        "By kind of content": [
            row(PARTITION_NAMES[name], f"{amount(tokens, contents.exact)} tokens", tokens / total, name, name)
            for name, tokens in sorted(contents.partitions.items(), key=lambda pair: -pair[1])
        ],
        "By tool": [
            row(safe(tool), plural(calls, "call"), share, Partition.TOOL_RESULTS, ("tool", tool))
            for tool, calls, share in contents.tools[:_MOST_ROWS]
        ],
        "By file, command or block": [
            row(
                texts.line(item.name or item.part.text, 80) or PARTITION_NAMES[item.part.partition],
                f"{item.times:,} times" if item.times > 1 else safe(turn_title(item.since, trace)),
                item.share,
                item.part.partition,
                item.part,
            )
            for item in contents.occupants[:_MOST_ROWS]
        ],
        "By instruction file, skill or MCP server": [
            row(
                texts.line(item.source.title) or item.source.kind,
                source_detail(item),
                share,
                Partition.SYSTEM,
                item.source,
            )
            for item, share in contents.sources
        ],
    }


def _place(block: BlockView) -> Json:
    return {"thread": safe(block.first_turn.thread.name), "turn": block.first_turn.number}


def _thread(view: ThreadView, texts: Excerpts) -> Json:
    timeline, ledger, edits_left = view.timeline, view.ledger, iter(range(_MOST_EDITS))
    turns = []
    for turn, content in zip(timeline.turns, view.contents, strict=True):
        prompt = timeline.prompts.get(turn.number)
        turns.append(
            _turn(turn, content, texts)
            | {
                "prompt": prompt and (texts.line(prompt) or "The user wrote a message."),
                "changes": [_change(change, texts, edits_left) for change in content.blocks.changes],
            }
        )
    return {
        "name": safe(timeline.thread.name),
        "main": timeline.thread.main,
        "task": texts.line(timeline.task, 80),
        "peak": timeline.peak.number,
        "turns": turns,
        "losses": [
            {
                "turn": loss.move.turn.number,
                "title": f"{plural(len(loss.sentences), 'sentence')} {loss.cause.phrase}",
                "sentences": [_sentence(sentence, texts) for sentence in loss.sentences],
            }
            for loss in ledger.losses
        ],
        "facts": [
            _fact(fact, texts)
            | {"homes": [[home, home and HOME_NAMES[home], turns] for home, turns in homes]}
            for fact, homes in zip(ledger.facts, view.homes, strict=True)
        ],
        "typed": len(ledger.said),
        "judgeFailure": ledger.judge_failure,
    }


def _turn(turn: TurnView, content: TurnContent, texts: Excerpts) -> Json:
    spent, window, blocks = content.spending, turn.window, content.blocks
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
        "size": _size(turn),
        "about": safe(" · ".join(filter(None, [turn.model, origin(turn.ref)]))),
        "unlogged": unlogged_sentence(turn),
        "growth": growth,
        "kept": blocks.kept,
        "rest": [[indexes.start, indexes.stop] for indexes in blocks.rest],
        "input": blocks.current_input,
        "summaries": blocks.summaries,
        "reply": blocks.reply,
        "error": content.error and (texts.line(content.error, 2_000) or "The call failed."),
        "cached": spent.cached,
        "dollars": spent.cost and round(spent.cost.dollars, 6),
        "spent": _spent(spent),
    }


def _size(turn: TurnView) -> str:
    size, window = turn.size, turn.window
    tokens = f"{amount(size.total, size.exact)} input tokens"
    if not window:
        return tokens
    limit = "the size at which the client compacts" if window.compacts else "the context window"
    return f"{tokens}, {percent(size.total, window.size, exact=size.exact)} of {limit}"


def _spent(spent: CacheTotals) -> str:
    cached = "" if spent.cached is None else f"{percent(spent.cached, spent.input)} read from the cache"
    return " · ".join(filter(None, [dollars(spent.cost) if spent.cost else "", cached]))


def _change(change: ChangeView, texts: Excerpts, edits_left: Iterator[int]) -> list[Any]:
    if change.old_block is None:
        return [change.op, change.block]
    if not texts.shown or next(edits_left, None) is None:
        return [change.op, change.block, change.old_block]
    words = [
        [op, texts.passage(text, _LONGEST_CHANGED if op else _LONGEST_UNCHANGED)]
        for op, text in change.words[:_MOST_SPANS]
    ]
    if len(change.words) > _MOST_SPANS:
        words.append([None, " ⋯ later changes left out ⋯"])
    return [change.op, change.block, change.old_block, words]


def _block(view: BlockView, texts: Excerpts, is_featured: bool) -> list[Any]:
    """A block is a list, because there are thousands. `blockAt` in blocks.js names its items."""
    part = view.part
    remarks = {
        "failed": part.block.failed,
        "encrypted": part.block.encrypted,
        "not typed by the user": part.injected,
    }
    priority = (
        Priority.PROMPT if part.partition in _PROMPT_PARTITIONS and not part.injected else Priority.NORMAL
    )
    return [
        part.partition,
        safe(view.tool),
        texts.line(view.target),
        view.tokens,
        view.exact,
        texts.store(part.text, Priority.FEATURED if is_featured else priority),
        ", ".join(remark for remark, holds in remarks.items() if holds),
    ]


def _sentence(fact: FactView, texts: Excerpts) -> Json:
    return {"text": texts.line(fact.wording, 600), "turn": fact.stated.number, "severity": fact.severity}


def _fact(fact: FactView, texts: Excerpts) -> Json:
    return _sentence(fact, texts) | {
        "value": "" if fact.value == fact.wording else texts.line(fact.value),
        "binding": fact.binding,
        "lost": bool(fact.loss),
        "outcome": outcome(fact)[0].replace(" at ", " at turn "),
    }
