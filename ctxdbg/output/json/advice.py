"""`advise --json`."""

from datetime import UTC, datetime

from ctxdbg.output.json.document import address_json
from ctxdbg.output.terminal.advice import opening_command
from ctxdbg.support.text.json import Json
from ctxdbg.views.advice import AdviceItem, AdviceView


def advice_json(view: AdviceView) -> Json:
    return {
        "sessions": view.sessions,
        "sessions_left_out": view.left_out,
        "advice": list(map(_item, view.items)),
    }


def _item(item: AdviceItem) -> Json:
    return {
        "kind": item.kind,
        "text": item.text,
        "fix": item.fix,
        "paste_into": item.paste_into or None,
        "note": item.note or None,
        "solved": item.clean_sessions > 0,
        "sessions": item.sessions,
        "tokens": item.tokens,
        "cost": item.cost and item.cost.dollars,
        "cost_estimated": item.cost and item.cost.estimated,
        "last_seen": item.last_seen and datetime.fromtimestamp(item.last_seen, UTC).isoformat(),
        "examples": [
            {"text": example.text, "command": opening_command(example)} for example in item.examples
        ],
        "occurrences": [
            {"path": turn.path, "line": line} | address_json(turn) for turn, line in item.occurrences
        ],
    }
