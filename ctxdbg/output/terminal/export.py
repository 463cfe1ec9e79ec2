"""`export`: what was written, and what was replaced in it."""

from ctxdbg.output.terminal.page import Page
from ctxdbg.rewrite.redaction import Secret
from ctxdbg.support.text.display import listed, plural
from ctxdbg.views.export import ExportView

_NOUNS = {
    Secret.KEY: ("key or password", "keys or passwords"),
    Secret.EMAIL: ("e-mail address", "e-mail addresses"),
    Secret.ID_NUMBER: ("identity number", ""),
    Secret.CARD: ("card number", ""),
    Secret.IBAN: ("IBAN", ""),
    Secret.PHONE: ("phone number", ""),
    Secret.USER_ID: ("user id", ""),
    Secret.PATTERN: ("match of your patterns", "matches of your patterns"),
    Secret.SIGNATURE: ("encrypted block", ""),
}
WHAT_REMAINS = (
    "Names in free text remain, as do street addresses, file paths and secrets of an unknown shape."
    " Read the file before you share it; patterns under [redact] in ctxdbg.toml replace more."
)


def caveats(view: ExportView) -> list[str]:
    if not (view.lacking or view.added):
        return []
    changes = [
        f"{verb} {listed((f'{rule} at turn {turn}' for rule, turn in faults), 3)}"
        for verb, faults in (("lacks", view.lacking), ("gains", view.added))
        if faults
    ]
    return [
        f"The findings on these turns depend on other turns: the export {', and '.join(changes)}."
        " Export more turns, or drop --turns."
    ]


def print_export(page: Page, view: ExportView) -> None:
    replaced = view.replaced
    written = f"{plural(view.calls, 'call')} of {plural(view.sessions, 'session')}"
    page.paragraph(f"Wrote {written} to ", (view.path, "bold"))
    for sentence in caveats(view):
        page.paragraph((sentence, "yellow"))
    if replaced is None:
        page.note("It contains every prompt and reply as recorded. Use --redact to replace secrets.")
        return
    counts = [plural(replaced[kind], *_NOUNS[kind]) for kind in Secret if replaced.get(kind)]
    page.paragraph(f"Replaced {', '.join(counts)}." if counts else "Found nothing to replace.")
    page.paragraph((WHAT_REMAINS, "yellow"))
