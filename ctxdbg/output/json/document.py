"""Prints a JSON document, and builds the entries that several commands share."""

import sys
from collections.abc import Iterable, Mapping

import orjson

from ctxdbg.model import Entry, Finding, Identity, NotRun, Skipped, TurnRef, Verdict
from ctxdbg.support.text.json import Json
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.views.turns import TurnView

SCHEMA = 1
_RAW_CONTROLS = lazy_regex("[\x7f-\x9f]")  # JSON allows them unescaped, and terminals obey them


def print_json(document: Json) -> None:
    print_document(json_text({"schema": SCHEMA} | document))


def json_text(document: Json) -> str:
    options = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    text = orjson.dumps(document, option=options).decode()
    text = _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text.replace("##[", "#\\u0023[")  # A CI runner would take `##[` for a command.


def print_document(text: str) -> None:
    """Write UTF-8 whatever the terminal's encoding, as the programs that read it expect."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def address_json(turn: TurnRef) -> Json:
    return {"session": turn.session.id, "thread": turn.thread.name, "turn": turn.number}


def turn_json(turn: TurnView) -> Json:
    size = turn.size
    return address_json(turn.ref) | {
        "model": turn.model or None,
        "path": turn.ref.path,
        "line": turn.ref.line,
        "counted": size.counted,
        "reported": size.reported,
        "total": size.total,
        "estimated": not size.exact,
        "partitions": size.partitions,
        "fingerprint": turn.fingerprint,
        "window": turn.window.size if turn.window else None,
        "events": turn.events,
        "continues": turn.continues,
        "inferred": turn.ref.session.identity is Identity.INFERRED,
    }


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **address_json(finding.turn),
        "message": finding.message,
        "path": finding.turn.path,
        "line": finding.turn.line,
        "tokens": finding.tokens,
        "evidence": finding.evidence,
        "fix": finding.fix,
        **({"cost": round(finding.cost.dollars, 6)} if finding.cost else {}),
        **({"cost_estimated": finding.cost.estimated} if finding.cost else {}),
        **({"target": finding.target._asdict()} if finding.target else {}),
        **({"sentences": finding.sentences} if finding.sentences else {}),
    }


def skipped_json(skipped: Iterable[Skipped]) -> list[Json]:
    return [{"path": entry.path, "line": entry.line, "reason": entry.reason} for entry in skipped]


def not_run_json(not_run: Mapping[str, NotRun]) -> list[Json]:
    return [{"rule": rule, "reason": why.reason, "partly": why.partly} for rule, why in not_run.items()]


def verdict_json(verdict: Verdict) -> Json:
    findings = [finding_json(finding) for finding in verdict.findings]
    return {"findings": findings, "not_run": not_run_json(verdict.not_run)}


def block_json(turn: TurnView, entry: Entry) -> Json:
    block, source = entry.part.block, entry.part.source
    return {
        "place": entry.placed.address(turn.api),
        "partition": entry.partition,
        "kind": block.kind,
        "role": block.role,
        "origin": entry.part.origin,
        "source": source and {"kind": source.kind, "name": source.name or None},
        "tool": entry.tool or None,
        "call_id": block.call_id or None,
        "tokens": entry.tokens,
        "fingerprint": f"{entry.fingerprint:016x}",
        "text": entry.part.text,
    }
