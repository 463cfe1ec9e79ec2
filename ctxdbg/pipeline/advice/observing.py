"""Makes the observations of one session. Every scan pays for this, so nothing is compared or grouped here."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.origins.threads import origins_in
from ctxdbg.analysis.tools.error_lines import ErrorCause, ErrorLine
from ctxdbg.analysis.tools.kinds import ToolKind
from ctxdbg.analysis.tools.runs import calls_in_reply
from ctxdbg.ingest.formats.input_lines import line_of
from ctxdbg.model import CallRole, Part, Session, Thread, Turn
from ctxdbg.pipeline.advice.actions import ObservedRun, actions_in
from ctxdbg.pipeline.advice.expenses import expenses_in
from ctxdbg.pipeline.advice.observations import FailedRun, Observations, Place, UserMessage
from ctxdbg.rules.targets import is_mcp, target_of_tool
from ctxdbg.support.text.call_names import file_of, folder_of, target_of
from ctxdbg.support.text.shell import Words, is_read_only, name_of, stages

_MOST_SENTENCES = 12
"""A longer message is a plan or a specification, and is written once."""
_LONGEST_MESSAGE = 20_000
_LONGEST_SENTENCE = 400
_MOST_KEPT = 300
"""The limit for each kind of observation in one session."""
_MOST_EDITS = 6
_RUNS_AFTER_FAILURE = 10
_MOST_WORDS = 14


def observe(analysis: Analysis, session: Session) -> Observations:
    by_thread = {thread: list(actions_in(analysis, thread)) for thread in session.threads}
    actions = [action for listed in by_thread.values() for action in listed]
    client = session.main.turns[0].call.request.client
    failures = (run for listed in by_thread.values() for run in _failures(listed, in_agent=bool(client)))
    # An application may hand its user from one agent to the next, each in a thread of its own.
    threads = [session.main] if client else session.threads
    messages = (message for thread in threads for message in _messages(analysis, thread, by_thread[thread]))
    tools = {action.run.tool for action in actions}
    tools.update(call.name for thread in session.threads for call in calls_in_reply(thread.turns[-1]))
    return Observations(
        client,
        list(islice(messages, _MOST_KEPT)),
        list(islice(failures, _MOST_KEPT)),
        list(expenses_in(analysis, session, actions)),
        _worked(actions),
        frozenset(action.file for action in actions if action.kind is ToolKind.EDIT),
        frozenset(target_of_tool(tool).name for tool in tools if is_mcp(tool)),
    )


def _messages(analysis: Analysis, thread: Thread, actions: Sequence[ObservedRun]) -> Iterator[UserMessage]:
    typed = list(_typed(analysis, thread))
    position = 0
    for number, (turn, part, sentences) in enumerate(typed):
        # A result arrives one turn after its call, so the turn of the next message still counts.
        end = typed[number + 1][0].order if number + 1 < len(typed) else thread.turns[-1].order
        start = position
        while position < len(actions) and actions[position].run.turn.order <= end:
            position += 1
        done = [action for action in actions[start:position] if action.run.turn.order > turn.order]
        if len(sentences) <= _MOST_SENTENCES:
            edited = dict.fromkeys(action.file for action in done if action.kind is ToolKind.EDIT)
            yield UserMessage(
                Place(turn.order, line_of(part.block, turn.call)),
                tuple(sentence for sentence in sentences if len(sentence) <= _LONGEST_SENTENCE),
                turn.previous is None and number == 0,
                tuple(islice(edited, _MOST_EDITS)),
                _first_command(done),
            )


def _typed(analysis: Analysis, thread: Thread) -> Iterator[tuple[Turn, Part, Sequence[str]]]:
    origins, seen = origins_in(analysis, thread), set()
    for turn in thread.turns:
        for part in analysis.step(turn).added if turn.role is CallRole.CONVERSATION else ():
            if 0 < len(origins.user_text(part)) <= _LONGEST_MESSAGE and part.text not in seen:
                seen.add(part.text)
                if sentences := origins.typed_sentences(part):
                    yield turn, part, sentences


def _first_command(actions: Sequence[ObservedRun]) -> Words:
    for action in actions:
        if action.kind is ToolKind.EDIT:
            break
        for words in action.pipelines:
            if not is_read_only(words):
                return name_of(words)
    return ()


def _failures(actions: Sequence[ObservedRun], *, in_agent: bool) -> Iterator[FailedRun]:
    for position, action in enumerate(actions):
        run, error = action.run, action.error
        if not error or not error.text or (in_agent and error.cause is ErrorCause.CLIENT):
            continue
        command = _failed_command(action, error)
        later = actions[position + 1 : position + 1 + _RUNS_AFTER_FAILURE]
        yield FailedRun(
            Place(run.turn.order, line_of(run.result.block, run.turn.call)),
            run.tool,
            command[:_MOST_WORDS],
            error,
            action.tokens,
            any(word.startswith('"') and "`" in word for words in action.pipelines for word in words),
            tuple(_worked_after(action, later, error)),
        )


def _failed_command(action: ObservedRun, error: ErrorLine) -> Words:
    """Choose the command that the error mentions most, or else the first that does real work."""
    if not action.pipelines:
        call = action.run.call
        return (file_of(call) or target_of(call),) if call else ()
    mentioned = {word.strip("'\"`,.") for word in error.text.replace(":", " ").split()}
    commands = (stage for words in action.pipelines for stage in stages(words))
    return max(
        commands, key=lambda words: (len(mentioned.intersection(words)), not is_read_only(words)), default=()
    )


def _worked_after(failed: ObservedRun, later: Sequence[ObservedRun], error: ErrorLine) -> Iterator[Words]:
    for action in later:
        if action.worked and action.kind is ToolKind.READ and error.cause is ErrorCause.MISSING_FILE:
            yield (action.file,)
        elif action.worked:
            is_repeat = action.pipelines == failed.pipelines
            if is_repeat and (folder := _folder(action)) and folder != _folder(failed):
                yield ("cd", folder)
            yield from (words[:_MOST_WORDS] for words in action.pipelines if not is_read_only(words))


def _folder(action: ObservedRun) -> str:
    return folder_of(action.run.call) if action.run.call else ""


def _worked(actions: Sequence[ObservedRun]) -> dict[Words, int]:
    worked: dict[Words, int] = {}
    for action in actions:
        for words in action.pipelines if action.worked and len(worked) < _MOST_KEPT else ():
            key = name_of(words) if is_read_only(words) or len(words) > _MOST_WORDS else words
            worked[key] = max(worked.get(key, 0), action.tokens)
    return worked
