"""The two forms of `diff`."""

from typing import NamedTuple

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.compare import compare
from ctxdbg.cli.inputs import Target, choose_trace, open_analysis, read_trace
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.facts import FactChanges, ledger
from ctxdbg.model import Trace, Turn
from ctxdbg.report.diff import print_comparison, print_prefix
from ctxdbg.report.diff_facts import fact_changes_json, print_fact_changes
from ctxdbg.report.documents import comparison_json, print_json
from ctxdbg.report.page import Page
from ctxdbg.report.recordings import partings_json, print_partings
from ctxdbg.threads.selection import select_threads, select_turns
from ctxdbg.views.recordings import compare_recordings


class Scope(NamedTuple):
    config: Config
    input_format: str | None
    session: str | None
    thread: str | None


def diff_turns(paths: list[str], targets: list[Target], scope: Scope, *, full: bool, as_json: bool) -> None:
    analysis, before, after = _two_turns(paths, targets, scope)
    comparison = compare(analysis, before, after)
    same_thread = before.thread is after.thread
    facts = ledger(analysis, after.thread).changes(before, after) if same_thread else FactChanges()
    if as_json:
        listed = fact_changes_json(facts) if same_thread else None
        print_json(comparison_json(analysis, before, comparison) | {"facts": listed})
        return
    page = Page()
    print_comparison(page, analysis, before, comparison, full=full)
    print_fact_changes(page, facts, after, full=full)
    print_prefix(page, comparison)


def diff_recordings(old: str, new: str, scope: Scope, *, full: bool, as_json: bool) -> None:
    traces = [read_trace([path], scope.input_format) for path in (old, new)]
    analysis = _side_by_side(traces, scope)
    ours, theirs = (select_threads(trace, scope.session, scope.thread) for trace in traces)
    partings = compare_recordings(analysis, ours, theirs)
    if as_json:
        print_json(partings_json(partings))
    else:
        print_partings(Page(), analysis, partings, full=full)


def _two_turns(paths: list[str], targets: list[Target], scope: Scope) -> tuple[Analysis, Turn, Turn]:
    named = list(dict.fromkeys(target.path for target in targets if target.path))
    if len(named) == 2 or (named and paths and len(targets) == 2):
        sources = [choose_trace([target.path] if target.path else paths)[0] for target in targets]
        traces = [read_trace(source, scope.input_format) for source in sources]
        before, after = (
            select_turns(trace, [target.turn], scope.session, scope.thread)[0]
            for trace, target in zip(traces, targets, strict=True)
        )
        return _side_by_side(traces, scope), before, after
    analysis = open_analysis(named or paths, scope.config, scope.input_format)
    *earlier, after = select_turns(analysis.trace, [t.turn for t in targets], scope.session, scope.thread)
    if (first := earlier[0] if earlier else after.previous) is None:
        raise UsageError(
            f"turn {after.number} continues no earlier turn", f"To read it: ctxdbg show {after.number}"
        )
    return analysis, first, after


def _side_by_side(traces: list[Trace], scope: Scope) -> Analysis:
    return Analysis(Trace([session for trace in traces for session in trace.sessions]), scope.config)
