"""Puts the data, the style and the scripts into one file."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from string import Template

import orjson

from ctxdbg.output.html.excerpts import Excerpts
from ctxdbg.output.html.fleet import fleet_data
from ctxdbg.output.html.session import PARTITION_NAMES, session_data
from ctxdbg.output.terminal.palette import PARTITION_COLOURS, SEVERITY_SIGNS
from ctxdbg.rewrite.redaction import Redactor
from ctxdbg.support.text.json import Json
from ctxdbg.version import __version__
from ctxdbg.views.session import SessionView
from ctxdbg.views.stats import StatsView

_SCRIPTS = ("dom", "address", "charts", "blocks", "facts", "thread", "session", "fleet", "main")
_TEXT_BYTES = 1_700_000


def page_data(
    sessions: Mapping[str, SessionView], fleet: StatsView | None, *, excerpts: bool, redacted: bool
) -> Json:
    texts = Excerpts(shown=excerpts)
    return {
        "version": __version__,
        "excerpts": excerpts,
        "redacted": redacted,
        "colours": PARTITION_COLOURS,
        "partitions": PARTITION_NAMES,
        "signs": SEVERITY_SIGNS,
        # A fleet's findings quote sessions that were never read whole, and so cannot be redacted.
        "fleet": fleet and fleet_data(fleet, Excerpts(shown=excerpts and not redacted)),
        "sessions": [
            session_data(name, view, texts, in_fleet=bool(fleet)) for name, view in sessions.items()
        ],
        "texts": texts.texts(_TEXT_BYTES),
    }


def render(data: Json, redactor: Redactor | None) -> str:
    """All data reaches the page here, so no field can bypass the redactor."""
    data = redactor.redact_page(data) if redactor else data
    style, script = _asset("page.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; img-src data:;"
        " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a "<", nothing in the data can end its element.
    text = orjson.dumps(data, option=orjson.OPT_NON_STR_KEYS).decode().replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(policy=policy, style=style, data=text, script=script)


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
