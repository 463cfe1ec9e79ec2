"""The JSON that scripts rely on. Keys may be added; none is renamed or removed within a schema."""

import re
import sys
from collections.abc import Iterable, Mapping

import orjson

from ctxdbg.analysis import Analysis, Op
from ctxdbg.analysis.compare import Comparison
from ctxdbg.analysis.layout import Entry, layout, place_name
from ctxdbg.model import Finding, Identity, Skipped, Turn
from ctxdbg.rules import NotRun, Verdict
from ctxdbg.text.json import Json

SCHEMA = 1
_RAW_CONTROLS = re.compile("[\x7f-\x9f]")  # JSON allows them unescaped, and terminals obey them


def print_json(document: Json) -> None:
    print_document(json_text({"schema": SCHEMA} | document))


def json_text(document: Json) -> str:
    options = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    text = orjson.dumps(document, option=options).decode()
    return _RAW_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def print_document(text: str) -> None:
    """Write UTF-8 whatever the terminal's encoding, as the programs that read it expect."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def address_json(turn: Turn) -> Json:
    return {"session": turn.session.id, "thread": turn.thread.name, "turn": turn.number}


def turn_json(analysis: Analysis, turn: Turn) -> Json:
    size, window = analysis.size(turn), analysis.window(turn)
    return address_json(turn) | {
        "model": turn.model or None,
        "path": turn.call.path,
        "line": turn.call.line,
        "counted": size.counted,
        "reported": size.reported,
        "total": size.total,
        "estimated": not size.exact,
        "partitions": size.partitions,
        "fingerprint": analysis.fingerprint(turn),
        "window": window.size if window else None,
        "events": analysis.events(turn),
        "continues": turn.previous.number if turn.previous else None,
        "inferred": turn.session.identity is Identity.INFERRED,
    }


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **address_json(finding.turn),
        "message": finding.message,
        "path": finding.turn.call.path,
        "line": finding.turn.call.line,
        "tokens": finding.tokens,
        "evidence": finding.evidence,
        "fix": finding.fix,
    }


def skipped_json(skipped: Iterable[Skipped]) -> list[Json]:
    return [{"path": entry.path, "line": entry.line, "reason": entry.reason} for entry in skipped]


def not_run_json(not_run: Mapping[str, NotRun]) -> list[Json]:
    return [{"rule": rule, "reason": lack.reason, "partly": lack.partly} for rule, lack in not_run.items()]


def block_json(analysis: Analysis, turn: Turn, entry: Entry) -> Json:
    block = entry.part.block
    return {
        "place": place_name(entry.placed, turn),
        "partition": entry.partition,
        "kind": block.kind,
        "role": block.role,
        "tool": entry.tool or None,
        "call_id": block.call_id or None,
        "tokens": entry.tokens,
        "fingerprint": f"{analysis.fingerprints.part(entry.part):016x}",
        "text": entry.part.text,
    }


def inspection_json(analysis: Analysis, turns: list[Turn], verdict: Verdict, *, with_blocks: bool) -> Json:
    blocks = [
        block_json(analysis, turn, entry) for turn in turns if with_blocks for entry in layout(analysis, turn)
    ]
    return {
        "turns": [turn_json(analysis, turn) for turn in turns],
        **({"blocks": blocks} if with_blocks else {}),
        "findings": [finding_json(finding) for finding in verdict.findings],
        "not_run": not_run_json(verdict.not_run),
        "skipped": skipped_json(analysis.trace.skipped),
    }


def snapshot_json(analysis: Analysis, turn: Turn, entries: list[Entry]) -> Json:
    reply = turn.call.reply
    answer = [{"kind": b.kind, "name": b.name or None, "text": b.text} for b in reply.blocks or ()]
    return turn_json(analysis, turn) | {
        "blocks": [block_json(analysis, turn, entry) for entry in entries],
        "reply": None if reply.blocks is None else answer,
        "error": reply.error.message if reply.error else None,
    }


def comparison_json(analysis: Analysis, before: Turn, comparison: Comparison) -> Json:
    after = comparison.step.after
    changes = [
        {"change": run.op}
        | block_json(analysis, before if run.op is Op.DROPPED else after, entry)
        | ({"old_text": change.old.part.text} if run.op is Op.EDITED and change.old else {})
        for run in comparison.runs
        for change, entry in zip(run.changes, run.entries, strict=True)
    ]
    return {
        "before": turn_json(analysis, before),
        "after": turn_json(analysis, after),
        "events": sorted(comparison.step.events),
        "partitions": {
            row.partition: {"before": row.before, "after": row.after, "same": row.same}
            for row in comparison.partitions
        },
        "changes": changes,
        "shared_prefix": comparison.shared_prefix,
        "first_change": comparison.first_change,
    }
