"""Writes the fix for a group of failures, from the commands that worked after them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from ctxdbg.analysis.tools.error_lines import ErrorCause
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.pipeline.advice.items import Destination, Fix
from ctxdbg.pipeline.advice.observations import FailedRun
from ctxdbg.pipeline.advice.project import ObservedSession, Project
from ctxdbg.support.text.regex import lazy_regex
from ctxdbg.support.text.shell import Words, base_name, is_plain, name_of

_FORMATS = lazy_regex(r"\b(?:fix|write|format|\w*fmt|black|isort)\b|(?<!\S)-w\b")
_ONLY_CHECKS = lazy_regex(r"--(?:check|diff)\b|:check\b|^git |^gh ")
_RISKY = lazy_regex(
    r"(?<![\w-])(?:rm|sudo|p?kill|killall|chmod|chown|curl|wget|dd|eval|--force\S*|--no-verify|--hard|--unsafe"
    r"|--dangerous\S*|git (?:clean|checkout|restore|stash))(?![\w-])"
)
"""A risky command may have avoided a failure once, but must not become a permanent instruction."""
_SETS_UP = {"build", "install", "sync", "generate", "tidy", "ci"}
_WRONG_CALLS = (ErrorCause.USAGE, ErrorCause.MISSING_COMMAND)
_MOST_OF = 0.6
_NO_REMEDY = Fix(
    "No workaround succeeded in two or more sessions. Fix the cause, or write down what to do instead.",
    Destination.NOWHERE,
)
_IN_APPLICATION = Fix(
    "Fix the tool, or make its error tell the model what to do instead.", Destination.NOWHERE
)


class SessionFailure(NamedTuple):
    session: ObservedSession
    run: FailedRun


class _Remedy(NamedTuple):
    words: Words
    goes_on: bool
    """Every use of it had further arguments, which differed."""

    def __str__(self) -> str:
        return f"`{' '.join(self.words)}{' …' if self.goes_on else ''}`"

    def fix(self, text: str, *also: str, unless: str = "\n") -> Fix:
        if not is_safe(self.words):
            warning = f"{self} avoided the error, but is too risky to run every time. Fix the cause."
            return Fix(warning, Destination.NOWHERE)
        wanted = (" ".join(self.words), *also)
        return Fix(
            text, is_stated_in=lambda line: all(word in line for word in wanted) and unless not in line
        )


def is_safe(command: Words) -> bool:
    return not _RISKY.search(" ".join(command))


def fix_for(project: Project, cause: ErrorCause, failures: Sequence[SessionFailure]) -> Fix:
    if cause is ErrorCause.FORMATTING:
        if remedy := _most_common(failures, _formatters):
            return remedy.fix(f"Run {remedy} after you edit, before any lint check or commit.")
        return Fix("Run the project's formatter after you edit, before any lint check or commit.")
    first = failures[0]
    if not first.session.observed.client and kind_of(first.run.tool) is not ToolKind.SHELL:
        return _IN_APPLICATION
    if cause is ErrorCause.MISSING_FILE:
        return _right_path(failures)
    attempts = (_use_instead, _run_first) if cause in _WRONG_CALLS else (_run_first, _use_instead)
    fixes = (attempt(project, cause, failures) for attempt in attempts)
    return next(filter(None, fixes), None) or _without_remedy(project, cause, failures)


def _right_path(failures: Sequence[SessionFailure]) -> Fix:
    """Look for a file of the same name, in another folder or with another ending, that was then used."""
    sessions: defaultdict[str, set[ObservedSession]] = defaultdict(set)
    for session, run in failures:
        missing = {_file_stem(word) for word in run.command if "/" in word or "." in word}
        for word in (word for words in run.afterwards for word in words[:2]):
            if _file_stem(word) in missing and word not in run.command and is_plain(word):
                sessions[session.relative(word)].add(session)
    path = max(sessions, key=lambda path: len(sessions[path]), default="")
    if len(sessions[path]) >= 2:
        return Fix(
            f"`{path}` is the right path: don't guess another name or folder for it.",
            is_stated_in=lambda line: path in line,
        )
    return Fix(
        "If the instructions name that path, correct them. If not, say where to look.", Destination.NOWHERE
    )


def _file_stem(path: str) -> str:
    return PurePosixPath(base_name(path)).stem


def _use_instead(project: Project, cause: ErrorCause, failures: Sequence[SessionFailure]) -> Fix | None:
    failed = _usual_command(failures)
    if not (remedy := _most_common(failures, _replacements)):
        return None
    wrapper = failed[: failed.index(remedy.words[0])] if remedy.words[0] in failed else ()
    if kind_of(failures[0].run.tool) is not ToolKind.SHELL:
        return remedy.fix(f"Run {remedy} in the shell. There is no skill or tool for it.")
    if len(wrapper) == 1 and project.has_worked(wrapper):
        text = f"Run `{remedy.words[0]}` without `{wrapper[0]}` in front, as in {remedy}."
        # A line that has the wrapper in front is the cause, not the rule.
        return remedy.fix(text, wrapper[0], unless=f"{wrapper[0]} {remedy.words[0]}")
    if len(wrapper) > 0:
        return remedy.fix(f"Run {remedy} directly, with no other command in front of it.", "directly")
    if failed[0] in remedy.words[1:]:
        return remedy.fix(f"Always run `{failed[0]}` as {remedy}.")
    return remedy.fix(f"Use {remedy}, in exactly this form.")


def _run_first(project: Project, _cause: ErrorCause, failures: Sequence[SessionFailure]) -> Fix | None:
    if not (remedy := _most_common(failures, _preparations)):
        return None
    name = name_of(_usual_command(failures))
    proven = next(filter(project.has_worked, (name, name[:2])), None)
    before = f"`{' '.join(proven)}`" if proven else "the project's code"
    if remedy.words[0] == "cd":
        return remedy.fix(f"Run {before} after {remedy}, because it only works in that folder.")
    return remedy.fix(f"Run {remedy} before you run {before}.", "before")


def _without_remedy(project: Project, cause: ErrorCause, failures: Sequence[SessionFailure]) -> Fix:
    name = name_of(_usual_command(failures))
    program, command = name[:1], " ".join(name)
    if cause is ErrorCause.USAGE and project.has_worked(program):
        return Fix(
            f"Don't guess the options of `{program[0]}`: this version lacks some. Read its help first."
        )
    if cause is ErrorCause.MISSING_COMMAND:
        return Fix("Install that command, or write down what to use instead.", Destination.NOWHERE)
    if cause is ErrorCause.ENVIRONMENT and "test" in command and project.has_worked(name):
        return Fix(
            f"Part of `{command}` needs set-up that is missing here: run only the tests of what you changed."
        )
    if cause is ErrorCause.ENVIRONMENT:
        return Fix(
            "Set that up before the agent starts, or write down how to work without it.", Destination.NOWHERE
        )
    return _NO_REMEDY


def _usual_command(failures: Sequence[SessionFailure]) -> Words:
    return Counter(failure.run.command for failure in failures).most_common(1)[0][0]


def _formatters(run: FailedRun) -> Iterator[Words]:
    for words in run.afterwards:
        start = " ".join(_plain_start(words))
        if _FORMATS.search(start) and not _ONLY_CHECKS.search(start):
            yield words


def _replacements(run: FailedRun) -> Iterator[Words]:
    """Yield the first later command that does the same job: it shares most of the failed one's words."""
    failed = _stems(run.command)
    # A command that could not start has a wrong word. Any other only lacks something.
    needed = len(failed) / 2 if run.error.cause in _WRONG_CALLS else len(failed)
    start = _plain_start(run.command)
    for position, words in enumerate(run.afterwards):
        if _plain_start(words) == start:
            return  # The same command worked later, so its form was not the cause.
        # Such as `uv add httpx` straight after `pip install httpx`.
        is_other_program = position == 0 and len(start) > 2 and _plain_start(words)[-1:] == start[-1:]
        if is_other_program or (failed and len(failed & _stems(words)) >= needed):
            yield words
            return


def _preparations(run: FailedRun) -> Iterator[Words]:
    """Yield what ran between a failure and the success of the same command, or else what sets things up."""
    starts = [_plain_start(words) for words in run.afterwards]
    if (failed := _plain_start(run.command)) in starts:
        yield from (words for words in run.afterwards[: starts.index(failed)] if "git" not in name_of(words))
    elif run.error.cause is ErrorCause.MISSING_MODULE:
        yield from (words for words in run.afterwards if _SETS_UP.intersection(words))


def _stems(words: Words) -> set[str]:
    """`python3` and `.venv/bin/python` are both `python`."""
    names = (base_name(word).rstrip("0123456789.") for word in _plain_start(words) if word[0] != "-")
    return {name for name in names if len(name) > 1}


def _plain_start(words: Words) -> Words:
    return tuple(takewhile(is_plain, words))


def _most_common(
    failures: Sequence[SessionFailure], candidates: Callable[[FailedRun], Iterator[Words]]
) -> _Remedy | None:
    """Return the longest start of a command that worked in most of the sessions where any did."""
    sessions: defaultdict[Words, set[ObservedSession]] = defaultdict(set)
    complete: set[Words] = set()
    for session, run in failures:
        for candidate in candidates(run):
            words = tuple(map(session.shortened, candidate))
            start, name = _plain_start(words), name_of(words)
            if not name:
                continue
            if start == words or words[len(start)].startswith(("|", ">", "2>", "&>")):
                complete.add(start)
            for end in range(words.index(name[0]) + 1, len(start) + 1):
                is_new = start[:end] != run.command[:end]
                if is_new and (end == len(start) or end >= len(name)):
                    sessions[start[:end]].add(session)
    counts = {start: len(seen) for start, seen in sessions.items() if len(seen) >= 2}
    if not counts:
        return None
    best = max(counts, key=counts.__getitem__)
    longer = (
        start for start in counts if start[: len(best)] == best and counts[start] >= _MOST_OF * counts[best]
    )
    words = max(longer, key=len)
    return None if words == ("cd",) else _Remedy(words, words not in complete)
