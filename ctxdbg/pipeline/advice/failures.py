"""Groups the failures that have one cause."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from ctxdbg.analysis.tools.error_lines import ErrorCause
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.pipeline.advice.items import Advice, AdviceKind, Destination, Fix
from ctxdbg.pipeline.advice.observations import FailedRun
from ctxdbg.pipeline.advice.project import FEWEST_SESSIONS, ObservedSession, Project
from ctxdbg.pipeline.advice.remedies import SessionFailure, fix_for
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import base_name, is_read_only, name_of

_ORDINARY = (ErrorCause.CODE, ErrorCause.GIT_STATE, ErrorCause.NETWORK, ErrorCause.UNKNOWN)
"""These failures are a normal part of the work, and no instruction would prevent them."""
_IMPORTANCE = {ErrorCause.OTHER: 0.4, ErrorCause.MISSING_FILE: 0.5}
"""An error of an unknown kind may have several causes, and a missing file is soon found."""
_IMPORTANCE_WITHOUT_FIX = 0.8
_IMPORTANCE_OF_A_LOOK = 0.3
"""A wrong flag for `cat` or `find` costs the agent only one more try."""
_RETRIED_WITHIN_TURNS = 4
_VALUE = lazy_regex(r"""(?<!\w)(?:'[^']*+'|"[^"]*+"|`[^`]*+`)|[\w./\\@:=-]++""", re.ASCII)
_VARIES = lazy_regex(r"""[\d/\\'"`]|^-|\w[._]\w""")
_LABEL = lazy_regex(r"\A(?:error|fatal): ", re.IGNORECASE)
_REPEATED_SLOT = lazy_regex("_(?: _)+")
_FAILED_CD = lazy_regex(r"\bcd:")
_ABSOLUTE = lazy_regex(r": [/~]")
_QUOTED = lazy_regex("['\"]([^'\"]+)['\"]")
_NUMBER = lazy_regex(r"\d+")
_PATH = lazy_regex(r"[\w.~@-]*+(?:/[\w.@-]++)++|[\w-]*+(?:\.[a-zA-Z]\w*+)++")
_UNKNOWN_COMMAND = lazy_regex(
    r"not found: (\S+)|([^\s:'\"]+)'?(?:[:：] ?(?:command not|not found|未找到)| is not| 不是)"
)


class _Key(NamedTuple):
    cause: ErrorCause
    about: Hashable = None
    title: str = ""
    """Empty where the most common error line is the title."""


_BACKTICKS = _Key(ErrorCause.SHELL_SYNTAX, title="the shell runs backticks between double quotes")
_GLOB = _Key(ErrorCause.GLOB, title="zsh refuses an unquoted * or ? that matches no file")
_WRONG_FOLDER = _Key(ErrorCause.MISSING_FILE, title="cd fails, because the shell is in another folder")
_KNOWN_FIXES = {
    _BACKTICKS: Fix(
        "Put text that holds backticks in single quotes or in a file, never in double quotes.",
        is_stated_in=lambda line: "backtick" in line.lower() or "反引号" in line,
    ),
    _GLOB: Fix(
        "The shell is zsh: quote every URL and pattern that holds `*`, `?` or `[`.",
        is_stated_in=lambda line: "zsh" in line and ("quot" in line.lower() or "引号" in line),
    ),
    _WRONG_FOLDER: Fix(
        "Give `cd` an absolute path: the shell may not be in the folder that you expect.",
        is_stated_in=lambda line: "absolute path" in line or "绝对路径" in line,
    ),
}


def recurring_failures(project: Project) -> Iterator[Advice]:
    """Give each failure the narrowest of its keys that enough sessions share."""
    waiting = [
        (SessionFailure(session, run), _keys(session, run))
        for session in project.sessions
        for run in session.observed.failures
    ]
    widest = _sessions_by_key((failure, keys[-1]) for failure, keys in waiting if keys)
    groups: dict[_Key, list[SessionFailure]] = {}
    while waiting := [(failure, keys) for failure, keys in waiting if keys]:
        sessions = _sessions_by_key((failure, keys[0]) for failure, keys in waiting)
        for failure, keys in waiting:
            # If several modules are missing with the same error, the cause is one module or the shared error.
            needed = widest[keys[-1]] / 2 if keys[0].cause is ErrorCause.MISSING_MODULE else 0
            key = keys.pop(0)
            if sessions[key] >= max(FEWEST_SESSIONS, needed):
                groups.setdefault(key, []).append(failure)
                keys.clear()
    return (_advice(project, key, failures) for key, failures in groups.items())


def _sessions_by_key(keyed: Iterable[tuple[SessionFailure, _Key]]) -> Counter[_Key]:
    return Counter(key for _, key in {(failure.session, key) for failure, key in keyed})


def _keys(session: ObservedSession, run: FailedRun) -> list[_Key]:
    """Return what the failure may have in common with others, narrowest first."""
    text, cause = run.error
    values = [word for word in _VALUE.findall(text) if _VARIES.search(word)]
    template = _VALUE.sub(lambda word: "_" if _VARIES.search(word[0]) else word[0], text)
    is_shell = kind_of(run.tool) is ToolKind.SHELL
    if not session.observed.client and not is_shell:
        return [_Key(ErrorCause.OTHER, (run.tool, _without_arguments(template, run)))]
    name = name_of(run.command) if is_shell else (run.tool,)
    exact = _NUMBER.sub("0", text)
    match cause:
        case ErrorCause.SHELL_SYNTAX | ErrorCause.MISSING_COMMAND | ErrorCause.USAGE if (
            run.has_backticks and (cause is not ErrorCause.USAGE or not set(values) & set(run.command))
        ):
            return [_BACKTICKS]
        case ErrorCause.SHELL_SYNTAX:
            return [_Key(cause, template)]
        case ErrorCause.GLOB:
            return [_GLOB]
        case ErrorCause.FORMATTING:
            return [_Key(cause, title="a check fails on formatting or on the order of imports")]
        case ErrorCause.MISSING_COMMAND:
            missing = _UNKNOWN_COMMAND.search(text)
            return [_Key(cause, missing[1] or missing[2] if missing else exact)]
        case ErrorCause.USAGE:
            keys = [
                _Key(cause, (name[:1], _refused_word(run) or template)),
                _Key(cause, name[:1], "{} is called with arguments that it rejects"),
            ]
            # A search pattern that is taken for a flag is a typo, not a misunderstanding of the program.
            return keys[:1] if is_read_only(run.command) else keys
        case ErrorCause.MISSING_FILE:
            is_lost = _FAILED_CD.search(text) and not _ABSOLUTE.search(text)
            return [*_keys_of_missing_file(session, run), *([_WRONG_FOLDER] if is_lost else [])]
        case ErrorCause.MISSING_MODULE:
            module = _QUOTED.search(text)
            by_wording = [_Key(cause, template.replace("package", "module"))] if len(values) > 1 else []
            return [_Key(cause, module[1] if module else exact), *by_wording]
        case ErrorCause.ENVIRONMENT:
            return [_Key(cause, template)]
        case _ if cause in _ORDINARY or (is_shell and is_read_only(run.command)):
            return []
    return [_Key(cause, (name[:1], template))]


def _refused_word(run: FailedRun) -> str:
    """Programs word the same refusal differently, but they all name the flag or the subcommand."""
    words = run.error.text.replace("-- ", "-").split()
    names = {word for word in run.command[1:] if not _PATH.fullmatch(word)}
    return next((bare for word in words if (bare := word.strip("'\"`:,.")) in names), "")


def _without_arguments(template: str, run: FailedRun) -> str:
    """An application's tool often repeats its argument in the error."""
    arguments = (word for about in run.command for word in about.split() if len(word) > 1)
    return _REPEATED_SLOT.sub("_", reduce(lambda text, word: text.replace(word, "_"), arguments, template))


def _keys_of_missing_file(session: ObservedSession, run: FailedRun) -> list[_Key]:
    """A wrong guess is ordinary. The same wrong guess in many sessions needs an instruction."""
    paths = _PATH.findall(run.error.text)
    named = [path for path in paths if any(path in word for word in run.command)]
    if kind_of(run.tool) is not ToolKind.SHELL:
        named = named or [word for word in run.command if _PATH.fullmatch(word)]
    if not (path := next(iter(named or paths), "")):
        return []
    # A script has one name wherever it is looked for, but a project has many files named index.ts.
    is_script = path.endswith(".sh") or (kind_of(run.tool) is ToolKind.SHELL and run.command[:1] == (path,))
    if session.is_outside(path) and not is_script:
        return []
    return [
        _Key(
            ErrorCause.MISSING_FILE,
            base_name(path) if is_script else session.relative(path),
            "{} is not there",
        )
    ]


def _advice(project: Project, key: _Key, failures: Sequence[SessionFailure]) -> Advice:
    runs = [failure.run for failure in failures]
    ((line, _),) = Counter(session.shortened(run.error.text) for session, run in failures).most_common(1)
    ((name, _),) = Counter(map(_name, runs)).most_common(1)
    subjects: tuple[str, ...] = (name, _LABEL.sub("", line))
    if key.title:
        subject = str(key.about) if key.cause is ErrorCause.MISSING_FILE else name.partition(" ")[0]
        subjects = (subject,) * key.title.count("{}")
    occurrences = [
        session.occurrence(run.place, session.shortened(_example(run, key)))
        for session, run in _first_tries(failures)
    ]
    sessions = len({failure.session for failure in failures})
    fix = _KNOWN_FIXES.get(key) or fix_for(project, key.cause, failures)
    # If the same step got the agent past it in several sessions, it has one cause, whatever its words are.
    is_certain = fix.destination is not Destination.NOWHERE or not failures[0].session.observed.client
    importance = 1 if is_certain else _IMPORTANCE.get(key.cause, _IMPORTANCE_WITHOUT_FIX)
    if key.cause is ErrorCause.USAGE and is_read_only(runs[0].command):
        importance = _IMPORTANCE_OF_A_LOOK
    return Advice(
        AdviceKind.FAILURE,
        key.title or "{} fails with {}",
        subjects,
        occurrences[::-1],
        fix,
        weight=sessions * importance,
        tokens=sum(run.tokens for run in runs),
    )


def _first_tries(failures: Sequence[SessionFailure]) -> Iterator[SessionFailure]:
    """An agent often runs a failed program again at once, only to see more of its output."""
    yield failures[0]
    for (session, before), failure in pairwise(failures):
        is_again = failure.session is session and failure.run.command[:1] == before.command[:1]
        first, second = (s.moments[run.place.order].turn for s, run in ((session, before), failure))
        if (
            not is_again
            or first.thread != second.thread
            or second.number - first.number > _RETRIED_WITHIN_TURNS
        ):
            yield failure


def _name(run: FailedRun) -> str:
    return " ".join(name_of(run.command)) if kind_of(run.tool) is ToolKind.SHELL else run.tool


def _example(run: FailedRun, key: _Key) -> str:
    """An example shows what the title leaves out."""
    says_more = key.cause in (ErrorCause.USAGE, ErrorCause.GLOB, ErrorCause.SHELL_SYNTAX) and key.title
    return run.error.text if says_more else " ".join(run.command) or run.error.text
