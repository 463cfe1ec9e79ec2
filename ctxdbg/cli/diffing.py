"""The two forms of `diff`."""

from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.cli.inputs import TurnArgument, choose_trace, open_analysis, read_trace
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.ingest.threads.selection import select_threads, select_turns
from ctxdbg.model import Trace, Turn
from ctxdbg.output.json.diff import diff_json, recordings_json
from ctxdbg.output.json.document import print_json
from ctxdbg.output.terminal.diff import print_diff
from ctxdbg.output.terminal.page import Page
from ctxdbg.output.terminal.recordings import print_recordings
from ctxdbg.views.diff import diff_view
from ctxdbg.views.recordings import recordings_view


class Scope(NamedTuple):
    config: Config
    session: str | None
    thread: str | None


def diff_turns(
    paths: list[str], targets: list[TurnArgument], scope: Scope, *, full: bool, as_json: bool
) -> None:
    view = diff_view(*_two_turns(paths, targets, scope))
    if as_json:
        print_json(diff_json(view))
    else:
        print_diff(Page(), view, full=full)


def diff_recordings(old: str, new: str, scope: Scope, *, full: bool, as_json: bool) -> None:
    traces = [read_trace([path], scope.config) for path in (old, new)]
    analysis = _side_by_side(traces, scope)
    ours, theirs = (select_threads(trace, scope.session, scope.thread) for trace in traces)
    view = recordings_view(analysis, ours, theirs)
    if as_json:
        print_json(recordings_json(view))
    else:
        print_recordings(Page(), view, full=full)


def _two_turns(paths: list[str], targets: list[TurnArgument], scope: Scope) -> tuple[Analysis, Turn, Turn]:
    named = list(dict.fromkeys(target.path for target in targets if target.path))
    if len(named) == 2 or (named and paths and len(targets) == 2):
        sources = [
            choose_trace([target.path] if target.path else paths, scope.config)[0] for target in targets
        ]
        traces = [read_trace(source, scope.config) for source in sources]
        before, after = (
            select_turns(trace, [target.turn], scope.session, scope.thread)[0]
            for trace, target in zip(traces, targets, strict=True)
        )
        return _side_by_side(traces, scope), before, after
    analysis = open_analysis(named or paths, scope.config)
    *earlier, after = select_turns(analysis.trace, [t.turn for t in targets], scope.session, scope.thread)
    if (first := earlier[0] if earlier else after.handed_from or after.previous) is None:
        raise UsageError(
            f"turn {after.number} continues no earlier turn", f"To read it: ctxdbg show {after.number}"
        )
    return analysis, first, after


def _side_by_side(traces: list[Trace], scope: Scope) -> Analysis:
    return Analysis(Trace([session for trace in traces for session in trace.sessions]), scope.config)
