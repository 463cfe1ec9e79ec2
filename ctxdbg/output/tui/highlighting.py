"""Lays out and colours the JSON and the code in a text."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token

from ctxdbg.output.tui.widgets.document import Run
from ctxdbg.support.text.json import structure, unescape
from ctxdbg.support.text.regex import lazy_regex

_MOST_JSON_COLOURED = 1_000_000
_MOST_CODE_COLOURED = 200_000
_LONGEST_CODE_LINE = 1_000
"""Some lexers take quadratic time on a long line."""

_JSON_TOKEN = lazy_regex(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(:?)|(-?\d[\d.eE+-]*+)|true|false|null')
_ESCAPE = lazy_regex(r"\\.")
_LABEL = lazy_regex(r"[^{\[]{1,200}+(?=[{\[])")
_FENCE = lazy_regex(r"^ {0,8}```([\w+#-]{0,20})[ \t\r]*+$", re.MULTILINE)
_LINE_STARTS = {
    "diff": r"@@ -\d",
    "go": r"package \w+$|func [\w(]",
    "rust": r"use \w+::|(?:pub )?fn \w+[(<]",
    "java": r"package [\w.]+;|public (?:final )?class ",
    "cpp": r"#include [<\"]",
    "python": r"def \w+\(|class \w+[(:]|from [\w.]+ import |import [\w.]+$",
    "typescript": r"export (?:default|const|function|class|interface) |import .{1,80} from |const \w+ = ",
    "bash": r"#!/.{0,20}sh$",
    "html": r"<!DOCTYPE html|<\?xml ",
}
# Tools that read files put a number in front of each line.
_SIGNS_OF_CODE = {
    language: lazy_regex(rf"^[ \t\d→:|]{{0,20}}+(?:{start})", re.MULTILINE)
    for language, start in _LINE_STARTS.items()
}
_SAMPLE = 3_000
_STYLES = {
    Token.Comment: "dim italic",
    Token.Keyword: "magenta",
    Token.Operator.Word: "magenta",
    Token.Name.Builtin: "cyan",
    Token.Name.Class: "bold blue",
    Token.Name.Function: "blue",
    Token.Name.Tag: "blue",
    Token.Name.Decorator: "yellow",
    Token.Literal.String: "green",
    Token.Literal.Number: "yellow",
    Token.Generic.Inserted: "green",
    Token.Generic.Deleted: "red",
    Token.Generic.Heading: "bold",
    Token.Generic.Subheading: "bold cyan",
}


def highlight(text: str, *, is_output: bool = False) -> Iterator[Run]:
    """A tool's output may be code from end to end; other text has its code in fences."""
    label = match[0] if (match := _LABEL.match(text)) else ""
    if (value := structure(text[len(label) :])) is not None:
        yield unescape(label), ""
        yield from highlight_json(value)
    elif is_output and (language := _language_of(text)):
        yield from _code(text, language)
    else:
        yield from _prose(unescape(text))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def highlight_json(value: Any) -> Iterator[Run]:
    text, done = as_json(value), 0
    for token in _JSON_TOKEN.finditer(text):
        if done > _MOST_JSON_COLOURED:
            break
        yield text[done : token.start()], ""
        if token[2]:
            yield from ((token[1], "blue"), (":", ""))
        elif token[1]:
            yield _with_line_breaks(token[1], text, token.start()), "green"
        else:
            yield token[0], "yellow" if token[3] else "magenta"
        done = token.end()
    yield text[done:], ""


def _with_line_breaks(string: str, text: str, start: int) -> str:
    r"""Start a new row after each `\n`, so that a file inside a JSON string can be read."""
    if "\\n" not in string:
        return string
    before = text[text.rfind("\n", 0, start) + 1 : start]
    broken = "\\n\n  " + " " * (len(before) - len(before.lstrip()))
    return _ESCAPE.sub(lambda escape: broken if escape[0] == "\\n" else escape[0], string)


def _language_of(text: str) -> str:
    sample = text[:_SAMPLE]
    languages = (language for language, sign in _SIGNS_OF_CODE.items() if sign.search(sample))
    return "" if _FENCE.search(sample) else next(languages, "")


def _prose(text: str) -> Iterator[Run]:
    done, language = 0, None
    for fence in _FENCE.finditer(text, 0, _MOST_CODE_COLOURED):
        between = text[done : fence.start()]
        yield from [(between, "")] if language is None else _code(between, language or _language_of(between))
        yield fence[0], "dim"
        done, language = fence.end(), fence[1].lower() if language is None else None
    yield from _code(text[done:], language or "")


def _code(text: str, language: str) -> Iterator[Run]:
    head = text[:_MOST_CODE_COLOURED]
    if not language or language not in _languages() or max(map(len, head.split("\n"))) > _LONGEST_CODE_LINE:
        yield text, ""
        return
    for _, kind, words in get_lexer_by_name(language).get_tokens_unprocessed(head.replace("\r\n", "\n")):
        yield words, _style_of(kind)
    yield text[len(head) :], ""


@cache
def _languages() -> set[str]:
    return {alias for _, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases}


@cache
def _style_of(kind: Any) -> str:
    return next((style for known, style in _STYLES.items() if kind in known), "")
