"""The JSON of `diff`."""

from ctxdbg.model import Event, Op
from ctxdbg.output.json.document import block_json, turn_json
from ctxdbg.support.text.json import Json
from ctxdbg.views.diff import DiffView, FactChangesView
from ctxdbg.views.recordings import Difference, Divergence, RecordingsView


def diff_json(view: DiffView) -> Json:
    changes = [
        {"change": run.op}
        | block_json(view.before if run.op is Op.DROPPED else view.after, entry)
        | ({"old_text": change.old.part.text} if run.op is Op.EDITED and change.old else {})
        for run in view.runs
        for change, entry in zip(run.changes, run.entries, strict=True)
    ]
    return {
        "before": turn_json(view.before),
        "after": turn_json(view.after),
        "events": sorted(event for event in view.events if event is not Event.SHRANK),
        "partitions": {
            row.partition: {"before": row.before, "after": row.after, "same": row.same}
            for row in view.partitions
        },
        "changes": changes,
        "shared_prefix": view.shared_prefix,
        "first_change": view.first_change,
        "facts": _facts_json(view.facts) if view.facts else None,
        "lost_sentences": [
            {"text": said.text, "stated_turn": said.stated.number, "weight": round(said.weight, 3)}
            for said in (view.facts.sentences if view.facts else ())
        ],
        "judge_failure": view.facts.judge_failure or None if view.facts else None,
    }


def _facts_json(changes: FactChangesView) -> Json:
    return {
        name: [
            {"value": f.value, "text": f.text, "stated_turn": f.stated.number, "replaces": f.replaces}
            for f in getattr(changes, name)
        ]
        for name in ("lost", "changed", "carried", "unknown")
    }


def recordings_json(view: RecordingsView) -> Json:
    return {"outcome": view.outcome, "threads": [_divergence_json(thread) for thread in view.threads]}


def _divergence_json(divergence: Divergence) -> Json:
    turn = divergence.new or divergence.old
    return {
        "session": turn.session.id if turn else None,
        "thread": turn.thread.name if turn else None,
        "outcome": divergence.outcome,
        "turn": turn.number if turn and divergence.outcome is not Difference.SAME else None,
        "partitions": divergence.partitions,
    }
