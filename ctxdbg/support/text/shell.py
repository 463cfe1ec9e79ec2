"""A tolerant parser for shell commands. Agents write commands that `shlex` rejects."""

import re
from itertools import dropwhile, groupby, takewhile

from ctxdbg.support.text.regex import lazy_regex

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\."""
_WORD = lazy_regex(rf"""(?:{_QUOTED}|\d?>&\d|&>|[^\s'"\\;&|])++|&&|\|\|?|[;&\n]""", re.DOTALL)
_SEPARATORS = {"&&", "||", ";", "&", "\n"}
_ASSIGNMENT = lazy_regex(r"\w+=")
_NAME = lazy_regex(r"[a-z][a-z_:-]{0,30}\d?")
_PROGRAM = lazy_regex(r"[\w.~/-]+")
_PLAIN = lazy_regex(r"[\w.,:=@%+~/-]{1,150}")
_READERS = {"cat", "nl", "sed", "head", "tail", "bat", "less", "Get-Content"}
_READ_ONLY = {
    *_READERS,
    *("rg", "grep", "find", "fd", "ls", "tree", "wc", "pwd", "which", "echo", "printf", "awk", "jq", "stat"),
    *("cd", "set", "sleep", "true", "test", "command", "export", "diff", "od", "xxd", "hexdump", "file"),
    *("for", "do", "done", "if", "then", "else", "fi", "while"),
}
_GIT_READ_ONLY = {"add", "status", "diff", "log", "show", "branch", "grep", "ls-files", "rev-parse", "remote"}
_MAX_COMMAND_LENGTH = 1_000
_MAX_NAMES = 3

Words = tuple[str, ...]


def pipelines(command: str) -> list[Words]:
    """Split a list such as `a && b | c` into the words of `a` and of `b | c`. Quotes stay on the words."""
    lists: list[list[str]] = [[]]
    for word in _WORD.findall(command[:_MAX_COMMAND_LENGTH].replace("\\\n", " ")):
        if word.startswith("<<"):
            break
        if word in _SEPARATORS:
            lists.append([])
        else:
            lists[-1].append(word)
    return [tuple(words) for words in lists if words]


def stages(words: Words) -> list[Words]:
    """Split the pipeline `b | c` into the words of `b` and of `c`."""
    return [tuple(stage) for is_pipe, stage in groupby(words, "|".__eq__) if not is_pipe]


def name_of(words: Words) -> Words:
    """Return the program with its subcommands, such as `npm run lint`, without variables or arguments."""
    program, *rest = list(dropwhile(_ASSIGNMENT.match, words)) or [""]
    if not _PROGRAM.fullmatch(program):
        return ()
    if program in _READ_ONLY:
        return (program,)
    if rest[:1] == ["-m"] and "python" in program:
        return (program, *rest[:2])
    after_flags = dropwhile(lambda word: word.startswith("--"), rest)
    name = (program, *takewhile(_NAME.fullmatch, after_flags))[:_MAX_NAMES]
    return name[:2] if name[1:2] in (("add",), ("install",)) else name  # A package's name follows.


def is_plain(word: str) -> bool:
    """Say whether a word has no quotes, spaces or signs that a shell or Markdown would act on."""
    return _PLAIN.fullmatch(word) is not None


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


def is_read_only(words: Words) -> bool:
    """Say whether a pipeline only shows files or the repository, or is a helper such as `cd`."""
    name = name_of(words)
    return not name or name[0] in _READ_ONLY or ("git" in name and not _GIT_READ_ONLY.isdisjoint(words[:5]))


def file_shown(words: Words) -> str:
    """Return the file that a pipeline such as `sed -n 1,90p app.py` prints, or an empty string."""
    first = next(iter(stages(words)), ())
    is_reader = len(first) > 1 and first[0] in _READERS and _PROGRAM.fullmatch(first[-1])
    return first[-1] if is_reader and "." in first[-1] else ""
