"""Distinguishes lines of code or program output from lines that a person wrote."""

import re

from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.similarity import has_chinese

_MAX_LINE_LENGTH = 1_000
_LEVEL = "(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG?|FATAL|FAIL|FAILED|PASS|PASSED|TRACE|CRITICAL|SEVERE)"
_FRAME = lazy_regex(r"\s{0,12}at\ (?:async\ |new\ )?(?:[\w.$<>/]+\ ?\(|\S+\.\w+:\d+)|\s{2,12}at\ [\w.$<>]+$")
_OUTPUT_START = lazy_regex(
    rf"""
    (?:\ {{4}}|\t)(?![ \t]{{0,12}}(?:[-*•]|\d+\.)\ )            # indented, and not a list item
    | \s{{0,8}}(?:
        [$|{{}}@%]\s | [➜❯⎿⏺●✓✔✗✘⨯×─-▟]                         # a prompt, a status mark or a frame
        | (?:\(\S+\)\ )?\S+@\S+(?:\ \S+)?\ ?[$#%]\  | (?:PS\ )?[A-Z]:\\[^>]*> | \w*>>?\ \w
        | [{{}}\]] | \[[{{"] | "[\w -]{{1,40}}": | </?[a-z]\w{{0,20}}[\ >]             # JSON or markup
        | // | /\* | \#! | @@ | \+\+\+ | --- | === | [+-]\ {{3}} | \+\t  # a comment or a diff
        | \^+\s*$ | \d+\ *[|→]                                   # a compiler's excerpt
        | \[?(?:\d{{4}}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{{2}}\ +\d\d?\ )\d\d:\d\d:\d\d  # a log's time
        | \[?\d\d:\d\d:\d\d(?!\ [a-z])
        | (?:\S+\ +)?{_LEVEL}(?:[:!]|\ {{2}}|\s*$) | {_LEVEL}\b(?!\ [a-z]+\ )
        | Traceback\  | File\ " | Caused\ by: | Exception\ in\  | goroutine\ \d         # a stack trace
        | {_FRAME.pattern} | \#\d+\ +(?:0x|/)
        | (?:Uncaught\ )?[\w.]{{0,60}}(?:Error|Exception|\wWarning)(?:\ \[\w+\])?:
        | (?:error|warning|fatal|panic|hint|remote|stderr|stdout|usage|bash|zsh)[:\[]
        | (?:致命)?(?:错误|警告):[ ]
        | For\ more\ (?:information|details) | See\ .{{1,80}}\ for\ (?:more\ )?(?:information|details)
        | (?:def|class|func|import|from|const|let|var|return|SELECT|INSERT)\ [\w.]+(?:\(|\ =|\ import\ |:$)
        | \S{{1,200}}(?::\d+(?::\d+)?|\(\d+,\d+\)):?\ +(?:-\ )?(?:error|warning) | \S+\.\w+:\d+(?::\d+)?:[ ]
        | [\w.]{{1,60}}\ :?=\ \S{{1,200}}$
    )
    """,
    re.VERBOSE,
)
_INSIDE_LINE = lazy_regex(
    rf"""
    \[\d\d:\d\d:\d\d | \d{{4}}-\d\d-\d\d[T\ ]\d\d:\d\d:\d\d[.,]\d | [\[|]\ ?{_LEVEL}\ ?[\]|]
    | (?<=[.?!:。？！：])\ ?\[[A-Z][A-Za-z]{{2,30}}\][ ] | (?<=\S)\ {{2}}(?=.{{0,400}}?[│┃])
    | \b[\w-]+\.\w+:\d+\ (?:Warning|Uncaught|Error) | (?<=[.:]\ )(?:Warning|Error):\ [A-Z]
    | [❯⎿⏺│┃] | Traceback\ \(most | \b[A-Z]\w+(?:Error|Exception):[ ] | \b[45]\d\d(?:\ [A-Z][a-z]+){{1,3}}:[ ]
    """,
    re.VERBOSE,
)
_SHAPE = lazy_regex(
    r"""
    ^(?:(?:错误|异常|警告)[:：] | (?:注|提示):[ ] | (?:ERROR|WARN|INFO|DEBUG)\b)  # a level
    | ^\d\d:\d\d:\d\d
    | [{}]\s*$ | \);\s*$                                          # the end of a statement
    | \t.*\t | \S\ {3,}\S+\ {3,}\S | (?:\d[\d.]{0,12}[\ ,A-Z]){8} | (?:\b\w+=\S+\ +){2}\w+=  # columns
    | ^\s*\[[\w .:/-]{2,40}\][ ]                                # a logger's name
    | \bv\d+\.\d+\.\d | \b\d+\.\d+\ ?(?:[kKM]i?B|m?s)\b | \b(?=\d*[a-f])[0-9a-f]{32}  # version, size, hash
    """,
    re.VERBOSE,
)
_WORD_LIST = lazy_regex(
    r"(?:(?:[\w'-]{1,40}(?<![\u3400-\u9fff])|[\u3400-\u9fff]{1,2}) ?[,，、|/] ?){5,}[\w'-]{1,40}\W?"
)
_PLAIN_WORD = lazy_regex(r"\W*[^\W\d_]+(?:[-'’.,:]+[^\W\d_]+){0,2}\W*")


def is_output(line: str) -> bool:
    """True if a line starts in a way that only code, a log or a terminal does."""
    return _OUTPUT_START.match(line, 0, _MAX_LINE_LENGTH) is not None


def is_stack_frame(line: str) -> bool:
    return _FRAME.match(line, 0, _MAX_LINE_LENGTH) is not None


def output_start(line: str) -> int | None:
    """Return the offset at which output begins, in a line that may start with a person's words."""
    mark = _INSIDE_LINE.search(line, 0, _MAX_LINE_LENGTH)
    return mark.start() if mark else None


def has_code_shape(line: str) -> bool:
    """True if a line is shaped like code or output. This is a weak sign: people type such lines too."""
    return _SHAPE.search(line, 0, _MAX_LINE_LENGTH) is not None


def is_worded(text: str) -> bool:
    """True for words. False for a single path, link or number, and for a row of a table."""
    if has_chinese(text):
        return True
    tokens = [token for token in text.split() if any(map(str.isalnum, token))]
    words = sum(bool(_PLAIN_WORD.fullmatch(token)) for token in tokens)
    return words > 0 and 3 * words >= len(tokens)


def is_sentence(text: str) -> bool:
    """False for a stack frame, a line of a log and a bare list of words, whichever words they hold."""
    return is_worded(text) and not is_output(text) and not _WORD_LIST.fullmatch(text)
