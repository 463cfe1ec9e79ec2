"""Finds the line of a tool result that holds the error, and classifies its cause."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.noise import TERMINAL_CODE
from ctxdbg.analysis.tools.runs import ToolRun
from ctxdbg.support.text.call_names import command_of
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import is_read_only, pipelines


class ErrorCause(Enum):
    """If a result matches several causes, the first in this order counts."""

    CLIENT = auto()
    """The coding agent blocked the call, or the user refused it."""
    SHELL_SYNTAX = auto()
    GLOB = auto()
    MISSING_COMMAND = auto()
    USAGE = auto()
    """A flag, subcommand, script or skill that does not exist."""
    FORMATTING = auto()
    MISSING_MODULE = auto()
    CODE = auto()
    """A failed test, a type error or a lint error."""
    GIT_STATE = auto()
    MISSING_FILE = auto()
    ENVIRONMENT = auto()
    NETWORK = auto()
    OTHER = auto()
    UNKNOWN = auto()
    """The result is long, and none of its lines looks like an error."""


class ErrorLine(NamedTuple):
    text: str
    cause: ErrorCause


_SHELL = r"^(?:[\w/]{0,15}/)?(?:zsh|bash|sh|dash|fish|\(eval\)):"
_WHAT = r"(?:option|flag|argument|(?:sub)?command|script|task|recipe|skill|tool|agent type|(?:\w+ )?field)s?"
_ENVIRONMENT = (
    r"permission denied|operation not permitted|read-only file system"
    r"|already in use|connection refused|econnrefused|not logged in|authentication (?:failed|required)"
    r"|is not (?:set|installed)|(?:missing|required) environment variable|externally-managed"
    r"|cannot connect to|no space left|command timed out|\bmissing [a-z]+_\w+|not locate executable"
    r"|requires (?:java|node|python|go|ruby)\W{1,4}\d|codec can't (?:en|de)code"
    r"|migrations? (?:are|is) pending"
    r"|权限不[够足]|拒绝连接|端口.{0,10}占用|未设置|未安装"
)
_NOT_A_STATUS = r"^(?!.{0,80}(?:exited with|task failed|exit code|command (?:failed|finished)))"
# The patterns run on lower-case text, which is several times as fast as ignoring case.
_SIGNS = {
    ErrorCause.CLIENT: r"\A(?:the user (?:doesn't|rejected|denied)|permission (?:for|to use) "
    r"|\[request interrupted"
    r"|apply_patch verification|aborted by user|\w+ rejected by user|write_stdin failed|eisdir"
    r"|this (?:bash )?command (?:requires approval|contains multiple)|claude requested permission"
    r"|file content \(.{1,30}\) exceeds|no match found|file has (?:not )?been )",
    ErrorCause.SHELL_SYNTAX: rf"{_SHELL}.{{0,30}}"
    r"(?:parse error|syntax error|unmatched|unexpected eof|bad subst|bad pattern|read-only variable)",
    ErrorCause.GLOB: rf"{_SHELL}.{{0,30}}no matches found",
    ErrorCause.MISSING_COMMAND: rf"command not found|{_SHELL}.{{1,60}}: not found$"
    r"|is not recognized as (?:an|the)|executable file not found|未找到命令|不是内部或外部命令|识别为 cmdlet",
    ErrorCause.USAGE: rf"\b(?:unknown|unrecogni[sz]ed|unexpected|illegal|invalid|missing|no such) {_WHAT}\b"
    r"(?: ?[:'\"`-]| available|$)|(?:script|command|task) (?:\S{1,60} )?not found|no task \S{1,60} found"
    r"|no rule to make target|not a (?:valid|\w+) (?:sub)?command|flag provided but not|invalid choice"
    r"|invalid command code"
    r"|无效的?选项|未知的?(?:选项|命令)|无法识别的选项",
    ErrorCause.FORMATTING: r"formatter would have|would reformat|would be reformatted|code style issues"
    r"|not (?:properly |correctly )?(?:formatted|sorted|\W?go\w+\W?-ed)|(?:could be |un-|incorrectly )sorted"
    r"|^diff in \S+|files were modified by this hook|prettier/prettier",
    ErrorCause.MISSING_MODULE: r"(?:cannot|could not|can't|failed to) (?:find|resolve) "
    r"(?:module|package|import|entry|['\"])"
    r"|no module named|not found in module|does not provide an export|cannot import name"
    r"|cannot load such file|missing go\.sum|updates to go\.mod|no required module",
    ErrorCause.CODE: r"^\W{0,8}(?:fail\b|\(fail\)|failed \S+::)|assertion ?error"
    r"|\berror (?:ts|cs)\d|^error\[e\d"
    r"|^(?:\[\S+\] )?\S+\.\w{1,5}:\d+(?::\d+)?:? \S|^error: expect\(|^ +\d+:\d+ +error "
    r"|^ *[1-9]\d* fail|\b[1-9]\d* failed\b|some (?:errors|warnings) were emitted"
    r"|^(?:type|attribute|name|index|reference|syntax)error: |^error: could not compile|^\S+\tfail\t",
    ErrorCause.GIT_STATE: r"^conflict \(|automatic merge failed|\[rejected\]|would be overwritten"
    r"|nothing to commit|cannot (?:pull|rebase)|divergent branches"
    r"|not possible to fast-forward|no changes added",
    ErrorCause.MISSING_FILE: r"no such file or directory|(?:file|path|directory) (?:does not exist|not found)"
    r"|did not match any file|cannot find (?:the )?path"
    r"|没有那个文件|(?:文件|路径|目录)不存在|找不到(?:指定的)?(?:文件|路径)",
    ErrorCause.ENVIRONMENT: _ENVIRONMENT,
    ErrorCause.NETWORK: r"could not resolve host|econnreset|etimedout|socket hang up|rate limit|bad gateway"
    r"|status code [45]\d\d|service unavailable|tls handshake|connection (?:reset|timed out)",
    ErrorCause.OTHER: _NOT_A_STATUS + r".{0,60}?(?:(?:error|exception|fatal|panic|错误|失败)[:：]|^ *[×✖✘] )",
}
_PATTERNS = [
    (cause, lazy_regex(sign, re.MULTILINE))
    for cause, sign in (*_SIGNS.items(), (ErrorCause.OTHER, _NOT_A_STATUS + r".{0,60}?\berror "))
]
_THROWN_BY_ENVIRONMENT = lazy_regex(rf"^e?\W{{0,4}}[\w.]{{0,40}}error: .*(?:{_ENVIRONMENT})", re.MULTILINE)
"""If a test fails with such an error, the cause is the environment and not the code."""
_TASK_PREFIX = lazy_regex(
    r"^(?:(?!\w*sh:)@?[\w./-]{1,60}+(?::[a-z][\w:-]{0,30}| (?:test|build|lint|typecheck)): )", re.MULTILINE
)
"""What a monorepo's task runner puts before each line."""
_HEADER = lazy_regex(r"\A(?:Exit code -?\d+\n?|(?:[A-Z][\w ]{1,40}(?::.{0,60})?\n){1,6}?Output:\n)")
_GUARD = "<tool_use_error>"
_NO_MESSAGE = lazy_regex(r"\s*$|[\s>]*\d+(?: +\d+)? [|│]|\s*(?:\(pass\)|✓|✔|ok\s)")
"""A blank line, quoted source code, or the name of a test that passed."""
_HIDES_STATUS = lazy_regex(r"[|;`\n]|\$\(")
_CANNOT_RUN = lazy_regex(
    rf"{_SHELL} ?\S|^[\w./-]{{1,60}}: (?:(?:illegal|invalid|unrecognized|unknown) option|no module named"
    r"|.{1,200}: no such file)",
    re.MULTILINE,
)
_FAILURE_LINE = lazy_regex(
    r"^(?:error|fatal|[\w.]{1,40}error)(?:\[\w+\])?: |^npm err|^unknown \w|^would reformat|^make: \*"
    r"|^\[warn\] code style|^ *[1-9]\d* (?:fail|errors?$)|\b[1-9]\d* failed\b|^fail\b",
    re.MULTILINE,
)
_SEARCH_LENGTH = 6_000
"""Only the two ends of a failed result are searched, because a program reports its error first or last."""
_SEARCH_LENGTH_IF_PASSED = 500
_MAX_LINE_LENGTH = 300
_SHORT_RESULT_LINES = 4


def error_line(run: ToolRun) -> ErrorLine | None:
    """Return the line that says why a run failed, or None if it worked.

    A shell gives a pipe or a list the status of its last command, so such a run may fail with status 0.
    """
    if run.error is not None:
        return _in_error(run.error)
    if run.call is None or kind_of(run.tool) is not ToolKind.SHELL:
        return None
    text = _ends(run.result.text, _SEARCH_LENGTH_IF_PASSED).lower()
    cannot_run, failure_line = _CANNOT_RUN.search(text), _FAILURE_LINE.search(text)
    if not (cannot_run or failure_line) or not _HIDES_STATUS.search(command := command_of(run.call)):
        return None
    if cannot_run:
        return _in_error(run.result.text, _SEARCH_LENGTH_IF_PASSED)
    if all(map(is_read_only, pipelines(command))):
        return None  # It printed a log or a source file that holds such a line.
    line = _in_error(run.result.text)
    # Passing tests print errors too, but not at the very start of their output.
    is_specific = line.cause not in (ErrorCause.OTHER, ErrorCause.UNKNOWN)
    return line if is_specific or _FAILURE_LINE.match(text) else None


def _in_error(error: str, search_length: int = _SEARCH_LENGTH) -> ErrorLine:
    is_guard = error.startswith(_GUARD)
    text = _ends(error.removeprefix(_GUARD).removesuffix("</tool_use_error>"), search_length)
    lines = [line[:_MAX_LINE_LENGTH] for line in text.split("\n") if not _NO_MESSAGE.match(line)] or [""]
    # After its first line, the client's error quotes the model's input, which could match anything.
    lowered = "\n".join(lines[:1] if is_guard else lines).lower()
    for cause, pattern in _PATTERNS:
        if match := pattern.search(lowered):
            if cause is ErrorCause.CODE and (thrown := _THROWN_BY_ENVIRONMENT.search(lowered)):
                cause, match = ErrorCause.ENVIRONMENT, thrown
            return ErrorLine(excerpt(lines[lowered.count("\n", 0, match.start())], _MAX_LINE_LENGTH), cause)
    default = ErrorCause.OTHER if len(lines) <= _SHORT_RESULT_LINES else ErrorCause.UNKNOWN
    return ErrorLine(excerpt(lines[0], _MAX_LINE_LENGTH), ErrorCause.CLIENT if is_guard else default)


def _ends(text: str, length: int) -> str:
    """Return the whole lines at both ends of a program's output, without the client's header."""
    start = header.end() if (header := _HEADER.match(text)) else 0
    if len(text) - start > 2 * length:
        text, start = text[start : start + length] + "\n" + text[-length:].partition("\n")[2], 0
    return _TASK_PREFIX.sub("", TERMINAL_CODE.sub("", text[start:]))
