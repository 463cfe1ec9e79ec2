"""The JSON of `export`."""

from ctxdbg.output.terminal.export import WHAT_REMAINS, caveats
from ctxdbg.support.text.json import Json
from ctxdbg.views.export import ExportView


def export_json(view: ExportView) -> Json:
    return {
        "path": view.path,
        "calls": view.calls,
        "sessions": view.sessions,
        "replaced": view.replaced,
        "notes": caveats(view) + ([] if view.replaced is None else [WHAT_REMAINS]),
    }
