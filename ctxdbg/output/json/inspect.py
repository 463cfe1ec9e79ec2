"""The JSON of `inspect` and `show`."""

from ctxdbg.model import Cost, SourceTotal
from ctxdbg.output.json.document import block_json, skipped_json, turn_json, verdict_json
from ctxdbg.support.text.json import Json
from ctxdbg.views.cost import CacheTotals, CostRow, CostView
from ctxdbg.views.snapshot import SnapshotView, TurnsView


def inspection_json(view: TurnsView) -> Json:
    return {
        "turns": [turn_json(turn) for turn in view.turns],
        **(_blocks_json(view.snapshot) if view.snapshot else {}),
        "sources": [_source_json(total) for total in view.sources],
        **verdict_json(view.verdict),
        "skipped": skipped_json(view.trace.skipped),
    }


def _source_json(total: SourceTotal) -> Json:
    sizes = {"tokens": total.tokens, "total": total.total, "estimated": not total.exact}
    return {"kind": total.source.kind, "name": total.source.name, **sizes, "used": total.used}


def snapshot_json(view: SnapshotView) -> Json:
    reply = view.reply
    answer = [{"kind": b.kind, "name": b.name or None, "text": b.text} for b in reply.blocks or ()]
    return {
        **turn_json(view.turn),
        **_blocks_json(view),
        "reply": None if reply.blocks is None else answer,
        "error": reply.error.message if reply.error else None,
    }


def _blocks_json(view: SnapshotView) -> Json:
    return {"blocks": [block_json(view.turn, entry) for entry in view.entries]}


def with_cost(document: Json, view: CostView) -> Json:
    """Add `cache` and `cost` to each turn of `inspect`'s JSON, and the totals. `view` must be unfolded."""
    rows = (row for table in view.tables for row in table.rows)
    entries = [entry | _row_json(row) for entry, row in zip(document["turns"], rows, strict=True)]
    breaks = [
        {"cause": loss.cause, "turns": len(loss.turns), "lost": loss.tokens, "cost": _cost_json(loss.cost)}
        for loss in view.losses
    ]
    total = view.total
    totals = {"input": total.input, "unpriced": total.unpriced, **_spending_json(total, {"breaks": breaks})}
    return document | {"turns": entries, "totals": totals}


def _row_json(row: CostRow) -> Json:
    breaks = (
        {"cause": loss.cause, "lost": loss.tokens, "cost": _cost_json(loss.cost)} for loss in row.losses
    )
    return _spending_json(row.spending, {"break": next(breaks, None)})


def _spending_json(total: CacheTotals, breaks: Json) -> Json:
    static = None if total.static_share is None else round(total.static_share, 4)
    cache = {"cacheable": total.cacheable, "cached": total.cached, "static_share": static, **breaks}
    return {"output": total.output, "cache": cache, "cost": _cost_json(total.cost)}


def _cost_json(cost: Cost | None) -> Json | None:
    return {"dollars": round(cost.dollars, 8), "estimated": cost.estimated} if cost else None
