"""Tool calls that a model wrote as text, in the markup of its training or of its prompt."""

import re
from collections.abc import Collection
from typing import NamedTuple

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
_RESULT = (
    r"(?im)(?:^\**(?:observation|(?:tool|function) (?:result|output|response)"
    r"|观察(?:结果)?|工具(?:返回|结果))\**[:：]"
    r"|<(?:tool|function)_(?:response|results?|outputs?)>|<observation>|```tool_outputs?|\[TOOL_RESULTS?\]"
    r"|<｜tool▁output▁begin｜>)\s*(?=[^\s<]|<[^/])"
)
_RESULT_OPENING = (
    r"(?i)\s*(?:[\[{<]|```"
    r"|.{0,60}?(?:result|output|response|returned|error|observation|结果|返回|输出)[^\n?？]{0,60}[:：])"
)
_LEAD_IN = 300
_PLAIN_REACH = 800
_AFTERWORD = 80


class WrittenCall(NamedTuple):
    tool: str
    start: int
    tagged: bool
    in_prose: bool
    result: str
    """The result that the model wrote for it, if it did."""


def written_call(text: str, tools: Collection[str]) -> WrittenCall | None:
    for pattern in _TAGGED:
        if found := re.search(pattern, text):
            return None if _is_code(text, found.start()) else _call(text, found, tagged=True)
    for pattern in _PLAIN if any(tool in text for tool in tools) else ():
        found = re.search(pattern, text[:_PLAIN_REACH])
        if found and found["tool"] in tools and found.start() < _LEAD_IN:
            call = _call(text, found, tagged=False)
            # A call ends a reply. An explanation goes on after its sample.
            if call.result or len(re.split(r"[}\])>]", text)[-1].strip("` \n")) < _AFTERWORD:
                return call
    return None


def looks_like_result(text: str, tool: str) -> bool:
    named = tool in text[:200] and not text.rstrip().endswith(("?", "？"))
    return bool(named or re.match(_RESULT_OPENING, text) or re.search(_RESULT, text))


def _call(text: str, found: re.Match[str], *, tagged: bool) -> WrittenCall:
    result = re.compile(_RESULT).search(text, found.end())
    in_prose = not tagged or bool(text[: found.start()].strip())
    return WrittenCall(
        found["tool"], found.start(), tagged, in_prose, text[result.start() :] if result else ""
    )


def _is_code(text: str, at: int) -> bool:
    """Markup between backticks is being shown, not used."""
    return text.count("```", 0, at) % 2 == 1 or text[text.rfind("\n", 0, at) + 1 : at].count("`") % 2 == 1
