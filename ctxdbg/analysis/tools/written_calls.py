"""Finds tool calls that a model wrote as plain text, so that they never ran."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ctxdbg.support.text.regex import lazy_regex

_NAME = r"(?:functions\.)?(?P<tool>[A-Za-z_][\w.-]{0,80})"
_NAMED_IN_JSON = rf"[\"'](?:name|tool|tool_name|function|action)[\"']\s*:\s*[\"']{_NAME}"
_TAGGED = (
    rf"(?:<\|?(?:tool_?calls?|tool_use|function_?calls?|python_tag)\|?>|\[TOOL_(?:CALLS|REQUEST)\]|functools(?=\[))"
    rf"[^<]{{0,400}}?{_NAMED_IN_JSON}",
    rf"(?:<\|?tool_call(?:_start)?\|?>|\[TOOL_CALLS\]|<\|python_tag\|>)\s*(?:call:|\[)?{_NAME}\s*[<\[{{(]",
    rf"<(?:function=|(?:\w+:|｜DSML｜)?invoke name=\"|tool_name>){_NAME}",
    rf"(?:<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?|<\|tool_call_begin\|>\s*|to=(?=functions\.)){_NAME}",
    rf"```tool_code\s+(?:print\()?(?:default_api\.)?{_NAME}\(",
    rf"(?m)^\**(?:Action|行动|动作)\**[:：]\** ?{_NAME}\s*(?:\[|\n\**(?:Action Input|行动输入|动作输入))",
)
_PLAIN = (
    r"(?ms)^(?=[ \t]{0,8}\[?\s{0,8}\{)"
    r"(?=.{0,400}?[\"'](?:arguments|args|parameters|params|(?:\w+_)?input)[\"']\s*:)"
    rf".{{0,400}}?{_NAMED_IN_JSON}(?=[\"'])(?![\"'],\s*[\"']description)",
    rf"(?m)^\[?(?:print\()?(?:default_api\.)?{_NAME}\((?:\w+ ?=|\{{|\))",
    rf"(?m)^<{_NAME}>\s*[<{{]",
)
"""These are calls only if they name one of the request's tools."""
_RESULT = lazy_regex(
    r"(?im)(?:^\**(?:observation|(?:tool|function) (?:result|output|response)"
    r"|观察(?:结果)?|工具(?:返回|结果))\**[:：]"
    r"|<(?:tool|function)_(?:response|results?|outputs?)>|<observation>|```tool_outputs?|\[TOOL_RESULTS?\]"
    r"|<｜tool▁output▁begin｜>)\s*(?=[^\s<]|<[^/])"
)
_RESULT_OPENING = lazy_regex(
    r"(?i)\s*(?:[\[{<]|```"
    r"|.{0,60}?(?:result|output|response|returned|error|observation|结果|返回|输出)[^\n?？]{0,60}[:：])"
)
_MAX_TEXT_BEFORE = 300
_PLAIN_SEARCH_LENGTH = 800
_MAX_TEXT_AFTER = 80


class WrittenCall(NamedTuple):
    tool: str
    start: int
    tagged: bool
    in_prose: bool
    result: str
    """The result that the model invented for the call, if any."""


def written_call(text: str, tools: Collection[str]) -> WrittenCall | None:
    for pattern in _TAGGED:
        if match := re.search(pattern, text):
            return None if _is_code(text, match.start()) else _call(text, match, tagged=True)
    for pattern in _PLAIN if any(tool in text for tool in tools) else ():
        match = re.search(pattern, text[:_PLAIN_SEARCH_LENGTH])
        if match and match["tool"] in tools and match.start() < _MAX_TEXT_BEFORE:
            call = _call(text, match, tagged=False)
            # A real call ends the reply. If much text follows, it was an example in an explanation.
            if call.result or len(re.split(r"[}\])>]", text)[-1].strip("` \n")) < _MAX_TEXT_AFTER:
                return call
    return None


def looks_like_result(text: str, tool: str) -> bool:
    named = tool in text[:200] and not text.rstrip().endswith(("?", "？"))
    return bool(named or _RESULT_OPENING.match(text) or _RESULT.search(text))


def _call(text: str, match: re.Match[str], *, tagged: bool) -> WrittenCall:
    result = _RESULT.search(text, match.end())
    in_prose = not tagged or bool(text[: match.start()].strip())
    return WrittenCall(
        match["tool"], match.start(), tagged, in_prose, text[result.start() :] if result else ""
    )


def _is_code(text: str, position: int) -> bool:
    """True inside backticks, where markup is an example and not a call."""
    return (
        text.count("```", 0, position) % 2 == 1
        or text[text.rfind("\n", 0, position) + 1 : position].count("`") % 2 == 1
    )
