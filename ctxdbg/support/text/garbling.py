"""Finds text that a program garbled: raw objects, unfilled variables, bad encodings and escaped copies."""

import re
from collections.abc import Iterator
from itertools import islice

from ctxdbg.support.text.json import unescape
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import common_end, common_start, non_ascii

_OBJECT = lazy_regex(
    r"\[object (?:Object|Promise|Map|Set|Response|ReadableStream|AsyncGenerator)\]"
    r"|<(?:[\w.<>]{1,120} object|(?:coroutine|generator|async_generator) object [\w.<>]+|function [\w.<>]+)"
    r" at 0x[0-9a-fA-F]+>|<bound method [\w.]+ of |<Response \[\d{3}\]>"
    r"|\b(?:[a-z]\w*\.){2,8}[A-Z][\w$]*;?@[0-9a-f]{6,8}\b|System\.(?:Collections|Threading)\.[\w.]+`\d\["
    r"|%![a-z]\((?:MISSING|<nil>)\)|\bundefined undefined\b"
    r"|(?:[:：] ?|Hello,? |Dear )undefined(?=[.,!。，]?$)",
    re.MULTILINE,
)
_OBJECT_SIGNS = ("[object ", " at 0x", "<bound ", "<Response ", "System.", "%!", "undefined")
_VARIABLE = lazy_regex(
    r"\{\{ ?[#$.]?[^\W\d][\w.$-]{0,80}(?: ?\| ?\w+)?#? ?\}\}|\{\{#\d[\w.]{0,80}#\}\}"
    r"|\$\{[a-z][\w.]{0,60}\}|%\(\w{1,40}\)s"
    r"|\{(?<!\{\{)(?:[a-z]+[_.]){0,3}(?:context|question|query|input|history|documents|docs|tools|tool_names"
    r"|scratchpad|date|time|today|language|memory|memories|profile|instructions|persona|role|topic"
    r"|[a-z]+[_.]?(?:name|Name)|[a-z]+_(?:id|info|number|email|data|list|details))(?:_str|_text)?\}"
)
_ABOUT_TEMPLATES = lazy_regex(
    r"(?i)placeholder|templat|\bvariables?\b|syntax|jinja|handlebars|mustache|interpolat|substitut"
    r"|merge (?:tag|field)|占位|模板|变量"
)
_PROGRAM_INPUT = lazy_regex(r"#|context|history|documents|scratchpad|\btools\b")
_OUTPUT_FORMAT = lazy_regex(
    r"(?i)\bformat|\boutput\b|\bstructure|\bexample|e\.g\.|such as|\bform\b"
    r"|pattern|replac|\bfill|格式|例如|示例|替换"
)
_ABOUT_BUGS = lazy_regex(
    r"(?i)\b(?:never|avoid|not|bugs?|see|prints?|shows?|displays?)\b[^.:\n]*\x00"
    r"|(?:不要|看到|出现)[^。：]*\x00"
)
"""This is matched against a line in which a NUL replaces the garbled text."""
_CODE = lazy_regex(r"(?s)```.*?(?:```|\Z)|`[^`\n]+`")
_CODE_LINE = lazy_regex(r"(?i)[;{]\s*$|=>|==|\w\(.*\)|^\s*(?:\d+[→:\t]|[#/]/? ?\w+:|File \")|Error\b")
_STATEMENT = lazy_regex(
    r"\n[ \t]{0,40}(?:(?:async )?(?:def|class|function|func|fn) \w|(?:import|return|raise|const|let|var) "
    r"|(?:if|elif|else|for|while|try|except|with)\b[^\n]{0,200}[:{]\r?$"
    r'|"""|\w[\w.]{0,60}\([^\n]{0,200}[),]\r?$|# .*\n[ \t]+\w'
    r"|>>> |self\.|\w[\w.]{0,60} = |[})];?\r?$)",
    re.MULTILINE,
)
_STRING_IN_CODE = lazy_regex(r"""\bf['"]|\w ?= ?[rb]?['"]|\w\(['"]""")
_MIN_STATEMENTS = 3
_CONTINUATION = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_AS_WESTERN = lazy_regex(
    f"â€{_CONTINUATION}|ðŸ{_CONTINUATION}|â\x80[\x80-\xbf]|(?:[ã-éï]{_CONTINUATION}{{2}}){{2,}}"
    f"|(?<=[a-z])Ã{_CONTINUATION}|Ã{_CONTINUATION}(?=[a-z])|(?:[ÐÑ]{_CONTINUATION}){{3,}}"
    r"|(?:[°-×][¡-þ]){5,}|(?:锟斤拷)+"
)
_AS_GBK = lazy_regex("[鐨锛銆鏄涓浣鎴鍦浜鏈璇鍙]")
_MISDECODED_SIGN = lazy_regex(f"[Ã°-×â-éïð]{_CONTINUATION}|[°-×][¡-þ]|锟|{_AS_GBK.pattern}")
_BINARY = lazy_regex("[\x00-\x08\x0e-\x1a]")
_MIN_TABLE_LENGTH = 10
_CONTEXT_LENGTH = 200
_SAMPLE_LENGTH = 12
_MAX_SAMPLES = 200

_ESCAPES_AND_SPACES = lazy_regex(r"\\+[ntr]|[\\\"\s]")
_PROBE_LENGTH = 80
_MIN_COPY_SHARE = 0.3


def is_source_code(text: str) -> bool:
    """Return True for source code, whose strings and examples can look garbled on purpose."""
    statements = islice(_STATEMENT.finditer(text), _MIN_STATEMENTS)
    return len(list(statements)) == _MIN_STATEMENTS


def unserialised(text: str) -> list[str]:
    """Return the default string forms of objects, such as `[object Object]`."""
    if not (any(sign in text for sign in _OBJECT_SIGNS) or ("@" in text and re.search("@[0-9a-f]{6}", text))):
        return []
    return [
        match[0].strip(":： ")
        for match, line in _outside_code(_OBJECT, text)
        if not _ABOUT_BUGS.search(marked := line.replace(match[0], "\0")) and not _CODE_LINE.search(marked)
    ]


def unfilled(text: str) -> list[str]:
    """Return the template variables that were not filled in, except those that are shown on purpose."""
    if not ("%(" in text or re.search(r"\{[{a-z]", text)) or not _VARIABLE.search(text):
        return []
    if _ABOUT_TEMPLATES.search(_VARIABLE.sub("", text)):
        return []
    return [
        match[0]
        for match, line in _outside_code(_VARIABLE, text)
        if not _STRING_IN_CODE.search(line)
        and not _is_example(text, match)
        and text[match.start() - 1 : match.start()] not in ("/", "=", "\\")
    ]


def misdecoded(text: str) -> list[str]:
    """Return the pieces of text that were decoded with the wrong encoding."""
    if not _MISDECODED_SIGN.search(non_ascii(text)) or _BINARY.search(text):
        return []
    western = [run for run in _AS_WESTERN.findall(text) if not _is_character_table(run)]
    signs = islice(_AS_GBK.finditer(text), _MAX_SAMPLES)
    samples = (text[sign.start() : sign.start() + _SAMPLE_LENGTH] for sign in signs)
    return western or [sample for sample in samples if _is_utf8_read_as_gbk(sample)]


def broken_characters(text: str) -> list[str]:
    """Return the surroundings of characters that were cut or could not be decoded."""
    if text.isascii() or _BINARY.search(text):
        return []
    runs = re.finditer("[\ufffd\ud800-\udfff]+", text)
    return [text[max(run.start() - _SAMPLE_LENGTH, 0) : run.end()][: 2 * _SAMPLE_LENGTH] for run in runs]


def escaped_copy(text: str) -> float:
    """Return the share of a text that is an escaped copy of another part of it, or 0."""
    if 4 * text.count("\\") <= text.count("\n"):  # A copy would have an escape for each of its lines.
        return 0
    eighth = len(text) // 8 + 1
    escapes = [text.count("\\", start, start + eighth) for start in range(0, 8 * eighth, eighth)]
    if max(escapes) <= 1.5 * min(escapes):  # The whole text is escaped in the same way.
        return 0
    bare = _ESCAPES_AND_SPACES.sub("", unescape(text))
    for start in (len(bare) // 8, len(bare) // 4, len(bare) // 3):
        again = bare.rfind(bare[start : start + _PROBE_LENGTH], start + _PROBE_LENGTH)
        if again > 0:
            ahead = common_start(bare[start:], bare[again:])
            behind = common_end(bare[:start], bare[:again])
            share = min(ahead + behind, again - start) / len(bare)
            if share >= _MIN_COPY_SHARE:
                return share
    return 0


def _outside_code(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each match outside code, with its line. A fence that holds only the match is not code."""
    alone = re.compile(rf"```\w*\s*(?:{pattern.pattern})\s*```")
    prose = _CODE.sub(lambda code: code[0] if alone.fullmatch(code[0]) else " " * len(code[0]), text)
    for match in pattern.finditer(prose):
        before = prose[max(match.start() - _CONTEXT_LENGTH, 0) : match.start()].rpartition("\n")[2]
        yield match, before + match[0] + prose[match.end() : match.end() + _CONTEXT_LENGTH].partition("\n")[0]


def _is_example(text: str, variable: re.Match[str]) -> bool:
    """Return True if the variable is in an example of the output. A program's input never is."""
    if _PROGRAM_INPUT.search(variable[0]):
        return False
    paragraph = text[max(variable.start() - _CONTEXT_LENGTH, 0) : variable.start()].rpartition("\n\n")[2]
    line = paragraph.rpartition("\n")[2]
    return bool(_OUTPUT_FORMAT.search(paragraph) or line.count('"') % 2 or line.count("“") > line.count("”"))


def _is_character_table(run: str) -> bool:
    """Return True for characters in code point order, which somebody listed on purpose."""
    return len(run) >= _MIN_TABLE_LENGTH and list(run) == sorted(set(run))


def _is_utf8_read_as_gbk(sample: str) -> bool:
    """Encode the sample as GBK and decode it as UTF-8. Real Chinese almost never gives Chinese again."""
    decoded = sample.encode("gb18030", "replace").decode(errors="replace")
    return re.search("[\u3000-\u9fff\uff00-\uff5e]{4}", decoded) is not None
