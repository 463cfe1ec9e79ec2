"""`export`: what was written, and what was replaced in it."""

from collections.abc import Mapping, Sequence

from ctxdbg.model import Turn
from ctxdbg.redaction import Secret
from ctxdbg.report.page import Page
from ctxdbg.text.display import plural
from ctxdbg.text.json import Json

_NOUNS = {
    Secret.KEY: ("key or password", "keys or passwords"),
    Secret.EMAIL: ("e-mail address", "e-mail addresses"),
    Secret.ID_NUMBER: ("identity number", ""),
    Secret.CARD: ("card number", ""),
    Secret.PHONE: ("phone number", ""),
    Secret.USER_ID: ("user id", ""),
    Secret.PATTERN: ("match of your patterns", "matches of your patterns"),
    Secret.SIGNATURE: ("encrypted block", ""),
}
_WHAT_REMAINS = (
    "Names in free text remain, as do street addresses, file paths and secrets of an unknown shape."
    " Read the file before you share it; patterns under [redact] in ctxdbg.toml replace more."
)


def print_export(page: Page, path: str, turns: Sequence[Turn], replaced: Mapping[Secret, int] | None) -> None:
    sessions = len({turn.session for turn in turns})
    page.paragraph(f"Wrote {plural(len(turns), 'call')} of {plural(sessions, 'session')} to ", (path, "bold"))
    if replaced is None:
        page.paragraph(("It holds every prompt and reply as recorded; --redact replaces secrets.", "dim"))
        return
    counts = [plural(replaced[kind], *_NOUNS[kind]) for kind in Secret if replaced.get(kind)]
    page.paragraph(f"Replaced {', '.join(counts)}." if counts else "Found nothing to replace.")
    page.paragraph((_WHAT_REMAINS, "yellow"))


def export_json(path: str, turns: Sequence[Turn], replaced: Mapping[Secret, int] | None) -> Json:
    return {
        "path": path,
        "calls": len(turns),
        "sessions": len({turn.session for turn in turns}),
        "replaced": None if replaced is None else {kind: replaced.get(kind, 0) for kind in Secret},
        "notes": [] if replaced is None else [_WHAT_REMAINS],
    }
