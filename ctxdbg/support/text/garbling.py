"""Finds the marks that a program's mistakes leave in a text."""

import re
from collections.abc import Iterator
from itertools import islice

from ctxdbg.support.text.similarity import beyond_ascii

_OBJECT = (
    r"\[object (?:Object|Promise|Map|Set|Response|ReadableStream|AsyncGenerator)\]"
    r"|<(?:[\w.<>]{1,120} object|(?:coroutine|generator|async_generator) object [\w.<>]+|function [\w.<>]+)"
    r" at 0x[0-9a-fA-F]+>|<bound method [\w.]+ of |<Response \[\d{3}\]>"
    r"|\b(?:[a-z]\w*\.){2,8}[A-Z][\w$]*;?@[0-9a-f]{6,8}\b|System\.(?:Collections|Threading)\.[\w.]+`\d\["
    r"|%![a-z]\((?:MISSING|<nil>)\)|\bundefined undefined\b"
    r"|(?:[:：] ?|Hello,? |Dear )undefined(?=[.,!。，]?$)"
)
_OBJECT_SIGNS = ("[object ", " at 0x", "<bound ", "<Response ", "System.", "%!", "undefined")
_VARIABLE = (
    r"\{\{ ?[#$.]?[^\W\d][\w.$-]{0,80}(?: ?\| ?\w+)?#? ?\}\}|\{\{#\d[\w.]{0,80}#\}\}"
    r"|\$\{[a-z][\w.]{0,60}\}|%\(\w{1,40}\)s"
    r"|\{(?<!\{\{)(?:[a-z]+[_.]){0,3}(?:context|question|query|input|history|documents|docs|tools|tool_names"
    r"|scratchpad|date|time|today|language|memory|memories|profile|instructions|persona|role|topic"
    r"|[a-z]+[_.]?(?:name|Name)|[a-z]+_(?:id|info|number|email|data|list|details))(?:_str|_text)?\}"
)
_SPEAKS_OF_TEMPLATES = (
    r"(?i)placeholder|templat|\bvariables?\b|syntax|jinja|handlebars|mustache|interpolat|substitut"
    r"|merge (?:tag|field)|占位|模板|变量"
)
_INPUT = r"#|context|history|documents|scratchpad|\btools\b"
_SHOWS_A_FORM = (
    r"(?i)\bformat|\boutput\b|\bstructure|\bexample|e\.g\.|such as|\bform\b"
    r"|pattern|replac|\bfill|格式|例如|示例|替换"
)
_SPEAKS_OF_FAULTS = (
    r"(?i)\b(?:never|avoid|not|bugs?|see|prints?|shows?|displays?)\b[^.:\n]*\x00"
    r"|(?:不要|看到|出现)[^。：]*\x00"
)
"""On a line in which a NUL stands for the mark."""
_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]+`"
_CODE_LINE = r"[;{]\s*$|=>|==|\w\(.*\)|^\s*(?:\d+[→:\t]|[#/]/? ?\w+:|File \")|Error\b"
_STATEMENT = (
    r"\n[ \t]{0,40}(?:(?:async )?(?:def|class|function|func|fn) \w|(?:import|return|raise|const|let|var) "
    r"|(?:if|elif|else|for|while|try|except|with)\b[^\n]{0,200}[:{]\r?$"
    r'|"""|\w[\w.]{0,60}\([^\n]{0,200}[),]\r?$|# .*\n[ \t]+\w'
    r"|>>> |self\.|\w[\w.]{0,60} = |[})];?\r?$)"
)
_STRING_IN_CODE = r"""\bf['"]|\w ?= ?[rb]?['"]|\w\(['"]"""
_FEWEST_STATEMENTS = 3
_CONTINUATION = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_AS_WESTERN = (
    f"â€{_CONTINUATION}|ðŸ{_CONTINUATION}|â\x80[\x80-\xbf]|(?:[ã-éï]{_CONTINUATION}{{2}}){{2,}}"
    f"|(?<=[a-z])Ã{_CONTINUATION}|Ã{_CONTINUATION}(?=[a-z])|(?:[ÐÑ]{_CONTINUATION}){{3,}}"
    r"|(?:[°-×][¡-þ]){5,}"
)
_AS_GBK = "[鐨锛銆鏄涓浣鎴鍦浜鏈璇鍙]"
_MISDECODED_SIGN = f"[Ã°-×â-éïð]{_CONTINUATION}|[°-×][¡-þ]|锟|{_AS_GBK}"
_BINARY = "[\x00-\x08\x0e-\x1a]"
_SHORTEST_TABLE = 10
_LEAD = 200
_SAMPLE = 12
_MOST_SAMPLES = 200


def is_source_code(text: str) -> bool:
    """Code holds such marks on purpose, in its strings and its examples."""
    statements = islice(re.finditer(_STATEMENT, text, re.MULTILINE), _FEWEST_STATEMENTS)
    return len(list(statements)) == _FEWEST_STATEMENTS


def unserialised(text: str) -> list[str]:
    """Return the default spellings of objects, such as `[object Object]`."""
    if not (any(sign in text for sign in _OBJECT_SIGNS) or ("@" in text and re.search("@[0-9a-f]{6}", text))):
        return []
    return [
        found[0].strip(":： ")
        for found, line in _outside_code(_OBJECT, text)
        if not re.search(f"{_SPEAKS_OF_FAULTS}|{_CODE_LINE}", line.replace(found[0], "\0"))
    ]


def unfilled(text: str) -> list[str]:
    """Return template variables, but not those that the text shows on purpose."""
    if not ("%(" in text or re.search(r"\{[{a-z]", text)) or not re.search(_VARIABLE, text):
        return []
    if re.search(_SPEAKS_OF_TEMPLATES, re.sub(_VARIABLE, "", text)):
        return []
    return [
        found[0]
        for found, line in _outside_code(_VARIABLE, text)
        if not re.search(_STRING_IN_CODE, line)
        and not _is_shown(text, found)
        and text[found.start() - 1 : found.start()] not in ("/", "=", "\\")
    ]


def misdecoded(text: str) -> list[str]:
    """Return stretches that were decoded with the wrong encoding."""
    if not re.search(_MISDECODED_SIGN, beyond_ascii(text)) or re.search(_BINARY, text):
        return []
    found = [run for run in re.findall(f"{_AS_WESTERN}|(?:锟斤拷)+", text) if not _is_table(run)]
    samples = (
        text[sign.start() : sign.start() + _SAMPLE]
        for sign in islice(re.finditer(_AS_GBK, text), _MOST_SAMPLES)
    )
    return found or [sample for sample in samples if _is_utf8_read_as_gbk(sample)]


def broken_characters(text: str) -> list[str]:
    """Return the surroundings of characters that were cut or could not be decoded."""
    if text.isascii() or re.search(_BINARY, text):
        return []
    runs = re.finditer("[\ufffd\ud800-\udfff]+", text)
    return [text[max(run.start() - _SAMPLE, 0) : run.end()][: 2 * _SAMPLE] for run in runs]


def _outside_code(pattern: str, text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each match with what stands around it on its line. A block that holds nothing else is no code."""
    alone = re.compile(rf"```\w*\s*(?:{pattern})\s*```")
    prose = re.sub(_CODE, lambda code: code[0] if alone.fullmatch(code[0]) else " " * len(code[0]), text)
    for found in re.finditer(pattern, prose, re.MULTILINE):
        before = prose[max(found.start() - _LEAD, 0) : found.start()].rpartition("\n")[2]
        yield found, before + found[0] + prose[found.end() : found.end() + _LEAD].partition("\n")[0]


def _is_shown(text: str, variable: re.Match[str]) -> bool:
    """It stands in a sample of what to write. What only a program can fill in never does."""
    if re.search(_INPUT, variable[0]):
        return False
    lead = text[max(variable.start() - _LEAD, 0) : variable.start()].rpartition("\n\n")[2]
    line = lead.rpartition("\n")[2]
    return bool(re.search(_SHOWS_A_FORM, lead) or line.count('"') % 2 or line.count("“") > line.count("”"))


def _is_table(run: str) -> bool:
    """Characters in the order of their codes are listed on purpose."""
    return len(run) >= _SHORTEST_TABLE and list(run) == sorted(set(run))


def _is_utf8_read_as_gbk(sample: str) -> bool:
    """Real Chinese, put back into GBK bytes, is next to never a run of Chinese in UTF-8."""
    decoded = sample.encode("gb18030", "replace").decode(errors="replace")
    return re.search("[\u3000-\u9fff\uff00-\uff5e]{4}", decoded) is not None
