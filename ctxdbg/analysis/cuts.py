"""Tells a text that was sliced in the middle of a structure from one that is whole, or says that it isn't."""

import re

_JSON_OPENING = re.compile(
    r"""\s{0,40}+(?:[\w ]{1,40}[:：]\s{0,8})?(?:```\w{0,8}\s{1,8})?"""
    r"""(?=(?:\[\s*+){0,8}\{\s*+["']|(?:\[\s*+){1,8}(?:["']|(?:-?[\d.]++,\s*+){4}))"""
)
_STRING = re.compile(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""", re.DOTALL)
_BRACKET_OR_WORD = re.compile(r"[\[\]{}]|[^\s\[\]{},]++")
_ROOT = re.compile(
    r"\s{0,40}+(?:<!doctype html|<html|(?:<\?xml[^<>]*+>\s*+|(?=<\w++>\s*+<\w))<(?P<name>[\w:.-]++))",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(?:truncat|shorten|omitt|clipp|elid|abridg|abbreviat|trimm)\w*+(?![\"']?: ?false)"
    r"|cut (?:off|short|at|to)|too (?:long|large)|(?:showing|only the) first"
    r"|\bsnip|\d more\b|\bmore (?:rows|results|items|lines|char)"
    r"|截断|省略|截取|已略|过长|仅显示|只显示|未显示|还有 ?\d",
    re.IGNORECASE,
)
_NOTICE_ROOM = 300


def cut_structure(text: str) -> str | None:
    """Return "JSON", "HTML" or "XML" where the text opens one and ends inside it."""
    if opening := _JSON_OPENING.match(text):
        return "JSON" if _ends_inside(text[opening.end() :]) else None
    if root := _ROOT.match(text):
        whole = f"</{root['name'] or 'html'}".lower() in text.lower() or text.rstrip().endswith(">")
        return None if whole else "XML" if root["name"] else "HTML"
    return None


def admits_cut(text: str) -> bool:
    label = opening[0] if (opening := _JSON_OPENING.match(text)) else text[:_NOTICE_ROOM]
    return bool(_NOTICE.search(label) or _NOTICE.search(text[-_NOTICE_ROOM:]))


def _ends_inside(text: str) -> bool:
    last = text.rstrip()[-1:]
    if last in "]}" and text.count("{") == text.count("}") and text.count("[") == text.count("]"):
        return False
    depth = 0
    for token in _BRACKET_OR_WORD.findall(_STRING.sub("", text)):
        if token in ("{", "["):
            depth += 1
        elif depth <= 0:  # the JSON is over, and other output follows
            return False
        elif token in ("}", "]"):
            depth -= 1
    return depth > 0
