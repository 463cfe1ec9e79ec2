"""Groups the results of sessions into the findings that a command shows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config
from ctxdbg.model import Finding, NotRun, Session, SessionRef, Turn, Verdict, replace
from ctxdbg.pipeline.results import SessionResult, in_session
from ctxdbg.pipeline.scanning import join_evidence
from ctxdbg.rules.base import Coverage
from ctxdbg.rules.coverage import CoverageTally, not_run_in_any
from ctxdbg.rules.engine import Configured, configured_rules, merge_hits, scan_session, worst_first


class VerdictBuilder:
    """Takes sessions one by one, and groups the findings with the same cause within each `scope`."""

    def __init__(self, rules: Sequence[Configured], config: Config) -> None:
        self._rules = rules
        self._config = config
        self._across_files = {rule.id for rule, _ in rules if rule.groups_across_files}
        self._hits: defaultdict[str, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        self._coverage: defaultdict[str, CoverageTally] = defaultdict(CoverageTally)
        self._refs: dict[int, SessionRef] = {}

    def add(
        self,
        ref: SessionRef,
        hits: Mapping[str, Sequence[Any]],
        coverage: Mapping[str, Sequence[Coverage]],
        scope: str = "",
    ) -> None:
        self._refs[ref.opening] = ref
        self._coverage[scope].add(coverage)
        for rule, items in hits.items():
            self._hits["" if rule in self._across_files else scope][rule] += items

    def verdict(self) -> Verdict:
        not_run = not_run_in_any(list(self._coverage.values()), [rule.id for rule, _ in self._rules])
        findings: list[Finding] = []
        silenced = 0
        for hits in self._hits.values():
            merged = merge_hits(hits, self._rules, self._config)
            findings += map(self.with_final_id, merged.findings)
            silenced += merged.silenced
            not_run |= {rule: NotRun(reason, broken=True) for rule, reason in merged.failures.items()}
        ran = [rule.id for rule, _ in self._rules if rule.id not in not_run or not_run[rule.id].partly]
        return Verdict(worst_first(findings), ran, not_run, silenced)

    def with_final_id(self, finding: Finding) -> Finding:
        """Replace the provisional session id that a finding got while its session was scanned."""
        ref = self._refs[finding.turn.session.opening]
        if ref == finding.turn.session:
            return finding
        return replace(finding, turn=in_session(finding.turn, ref))


def verdict_on(results: Iterable[SessionResult], turns: Iterable[Turn], config: Config) -> Verdict:
    """Return the findings on some turns, grouped among the sessions that those turns are in."""
    orders = {turn.order for turn in turns}
    builder = VerdictBuilder(configured_rules(config), config)
    for result in results:
        if any(turn.ref.order in orders for turn in result.turns):
            builder.add(result.ref, result.hits, result.coverage)
    return only_on(builder.verdict(), orders)


def only_on(verdict: Verdict, orders: set[int]) -> Verdict:
    return replace(
        verdict, findings=[finding for finding in verdict.findings if finding.turn.order in orders]
    )


def run_rules(
    analysis: Analysis, only: Iterable[str] | None = None, sessions: Iterable[Session] | None = None
) -> Verdict:
    """Run the rules on a trace that differs from its files, such as a simulation. Nothing is cached.

    `only` names the rules to run. With `sessions`, the rules see no other session.
    """
    configured = configured_rules(analysis.config, only)
    rules = [rule for rule, _ in configured]
    if sessions is None and len(rules) > 1:
        analysis.count_everything()
    chosen = analysis.trace.sessions if sessions is None else sessions
    scans = {session.ref: scan_session(analysis, session, rules) for session in chosen}
    join_evidence(scans, rules)
    builder = VerdictBuilder(configured, analysis.config)
    for ref, scan in scans.items():
        builder.add(ref, scan.hits, scan.coverage)
    return builder.verdict()
