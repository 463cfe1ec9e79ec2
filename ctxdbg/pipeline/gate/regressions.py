"""Compares recordings with their baseline."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.facts import Fact, ledger
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.model import Finding, Partition, Severity, Thread
from ctxdbg.model.facts import LossCause, Standing, Status
from ctxdbg.pipeline.gate.baseline import (
    Baseline,
    KnownFinding,
    RecordingProfile,
    SessionProfile,
    ThreadProfile,
    digest,
    known,
    opening,
    session_profile,
    thread_profile,
)
from ctxdbg.pipeline.gate.matching import Keys, match
from ctxdbg.pipeline.gate.run import Checked, Recording
from ctxdbg.rules.base import diff_command
from ctxdbg.support.text.display import amount, plural, quote

GROWTH, FACT, SETUP, SHORT = "baseline-growth", "baseline-fact", "baseline-setup", "baseline-short"
MEANINGS = {
    GROWTH: (Severity.ERROR, "A partition's peak grew past its baseline."),
    FACT: (Severity.ERROR, "A fact that survived in the baseline no longer does."),
    SETUP: (Severity.NOTE, "The system prompt or the tools differ from the baseline's."),
    SHORT: (Severity.NOTE, "A recording has far fewer calls than its baseline."),
}
ACCEPT = "If this is meant, write the baseline again with --write-baseline."
_MORE_TIMES, _MORE_SHARE = 2, 0.5
"""A model does not act the same twice, so a known fault may happen this much more often."""
_FEWEST_CALLS = 0.75
_LONGEST_SENTENCE = 300
_SETUP = (Partition.SYSTEM, Partition.TOOLS)


@dataclass
class BaselineComparison:
    known: list[Finding] = field(default_factory=list)
    new: list[Finding] = field(default_factory=list)
    """Findings that the baseline lacks, and the regressions against it."""
    newer: list[Finding] = field(default_factory=list)
    """Findings of a rule, or of a revision of one, that the baseline predates."""
    unchecked: list[str] = field(default_factory=list)
    """The baseline's files that no recording matched."""


def compare_with(baseline: Baseline, checked: Checked) -> BaselineComparison:
    analysis, comparison = checked.analysis, BaselineComparison()
    recordings = sorted(checked.recordings, key=lambda recording: recording.name)
    sessions = [[session_profile(analysis, session) for session in one.sessions] for one in recordings]
    places = match(
        [_file_keys(profile.file, profile.sessions) for profile in baseline.recordings],
        [_file_keys(one.name, own) for one, own in zip(recordings, sessions, strict=True)],
    )
    regressions: list[Finding] = []
    for place, recording, own in zip(places, recordings, sessions, strict=True):
        profile = RecordingProfile("") if place is None else baseline.recordings[place]
        _sort_findings(profile, recording, comparison)
        regressions += _regressions(analysis, _thread_pairs(analysis, profile, recording, own))
        regressions += _shortfall(profile, recording)
    found, comparison.new = [*comparison.new, *regressions], []
    for finding in found:
        # The comparisons have no revisions of their own: they change with the baseline's version.
        newer = (
            finding.revision > baseline.version if finding.rule in MEANINGS else baseline.predates(finding)
        )
        (comparison.newer if newer else comparison.new).append(finding)
    matched = set(places)
    comparison.unchecked = [old.file for place, old in enumerate(baseline.recordings) if place not in matched]
    return comparison


def _file_keys(name: str, sessions: Sequence[SessionProfile]) -> Keys:
    ids, openings = {one.id for one in sessions}, {one.opening for one in sessions}
    return name, frozenset(ids - {""}), frozenset(openings - {""})


def _thread_pairs(
    analysis: Analysis, profile: RecordingProfile, recording: Recording, sessions: Sequence[SessionProfile]
) -> Iterator[tuple[ThreadProfile, Thread]]:
    by_session: defaultdict[int, list[ThreadProfile]] = defaultdict(list)
    for entry in profile.threads:
        by_session[entry.session].append(entry)
    stored = profile.sessions or [SessionProfile()] * len(by_session)
    places = match(*([(one.id, one.opening) for one in side] for side in (stored, sessions)))
    for place, session in zip(places, recording.sessions, strict=True):
        olds = [] if place is None else by_session[place]
        found = match(
            [(old.name, old.opening) for old in olds],
            [(digest(thread.name), opening(analysis, thread)) for thread in session.threads],
        )
        yield from ((olds[at], new) for at, new in zip(found, session.threads, strict=True) if at is not None)


def _sort_findings(profile: RecordingProfile, recording: Recording, comparison: BaselineComparison) -> None:
    """Each known finding excuses one that is no worse."""
    allowed: defaultdict[tuple[str, str], list[KnownFinding]] = defaultdict(list)
    for entry in sorted(profile.findings, key=lambda entry: (-entry.severity.rank, entry.times)):
        allowed[entry.rule, entry.subject].append(entry)
    for finding in sorted(recording.findings, key=lambda finding: (finding.severity.rank, -finding.times)):
        entries = allowed[finding.rule, known(finding).subject]
        as_severe = [entry for entry in entries if entry.severity.rank <= finding.severity.rank]
        if excuse := next((entry for entry in as_severe if finding.times <= _most_times(entry)), None):
            entries.remove(excuse)
            comparison.known.append(finding)
        elif as_severe:
            before = max(entry.times for entry in as_severe)
            worse = f"it happens {finding.times:,} times; the baseline has {before:,}"
            comparison.new.append(replace(finding, evidence=(worse, *finding.evidence)))
        else:
            comparison.new.append(finding)


def _most_times(entry: KnownFinding) -> float:
    return entry.times + max(_MORE_TIMES, entry.times * _MORE_SHARE)


def _shortfall(profile: RecordingProfile, recording: Recording) -> Iterator[Finding]:
    """A scenario that broke off has none of the faults that would have come later."""
    turns = recording.turns()
    if len(turns) < _FEWEST_CALLS * profile.calls:
        last = max(turns, key=lambda turn: turn.order)
        message = f"the recording ends after {plural(len(turns), 'call')}; the baseline has {profile.calls:,}"
        fix = f"See whether the scenario ran to its end. {ACCEPT}"
        command = ("inspect", "--turn", str(last.number))
        yield Finding(SHORT, Severity.NOTE, last.ref, message, fix, "calls", command=command)


def _regressions(analysis: Analysis, pairs: Iterable[tuple[ThreadProfile, Thread]]) -> Iterator[Finding]:
    changed: dict[str, Finding] = {}
    for old, thread in pairs:
        new = thread_profile(analysis, thread, old.session)
        yield from _growth(analysis, thread, old, new)
        yield from _lost_facts(analysis, thread, old)
        changed = {finding.subject: finding for finding in _setup(thread, old, new)} | changed
    yield from changed.values()


def _growth(analysis: Analysis, thread: Thread, old: ThreadProfile, new: ThreadProfile) -> Iterator[Finding]:
    limits = analysis.config.check
    for partition, tokens in new.peaks.items():
        before = old.peaks.get(partition, 0)
        if tokens - before > max(limits.growth_tokens, before * limits.growth_percent / 100):
            turn = next(t for t in thread.turns if analysis.counted(t).partitions.get(partition) == tokens)
            exact = analysis.counted(turn).exact
            now, then = amount(tokens, exact), amount(before, exact)
            message = f"{partition} peaks at {now} tokens; the baseline has {then}"
            command = ("show", f"turn{turn.number}", "--partition", partition)
            once_unread = not before and partition in _SETUP and turn.call.request.rebuilt
            yield Finding(
                GROWTH,
                Severity.ERROR,
                turn.ref,
                message,
                ACCEPT,
                partition,
                tokens=tokens - before,
                command=command,
                revision=2 if once_unread else 1,
            )


def _lost_facts(analysis: Analysis, thread: Thread, old: ThreadProfile) -> Iterator[Finding]:
    """Of pins, values, and limits beyond doubt. Of any other sentence, `lost-fact` is the judge."""
    facts = [
        fact
        for fact in ledger(analysis, thread).facts
        if fact.kind is not FactKind.PHRASE or fact.severity is Severity.ERROR
    ]
    gone = set(old.surviving_facts) - {digest(fact.value) for fact in facts if fact.status is Status.KEPT}
    lost = (fact for fact in facts if fact.status in (Status.LOST, Status.STALE))
    for fact in (fact for fact in lost if not gone.isdisjoint(map(digest, _wordings(fact)))):
        turn = fact.lost_turn or thread.turns[-1]
        message = f"{quote(fact.text)} survived in the baseline, and is now {fact.status}"
        fix = f"Keep it in the key facts or the summary. {ACCEPT}"
        # Version 1 followed nothing across a hand-off, and took a name's words anywhere for the name.
        once_missed = fact.cause is LossCause.WITHHELD or (fact.kind is FactKind.NAME and not fact.binding)
        yield Finding(
            FACT,
            Severity.ERROR,
            turn.ref,
            message,
            fix,
            fact.value,
            command=diff_command(turn),
            revision=2 if once_missed else 1,
        )


def _wordings(fact: Fact) -> Iterator[str]:
    """Version 1 stored an instruction by one of its phrases, so each stretch of a sentence is tried."""
    yield fact.value
    if fact.kind is FactKind.PHRASE and fact.standing is Standing.CONSTRAINT:
        text = fact.value[:_LONGEST_SENTENCE]
        yield from (text[start:end] for start, end in combinations(range(len(text) + 1), 2))


def _setup(thread: Thread, old: ThreadProfile, new: ThreadProfile) -> Iterator[Finding]:
    turn = thread.turns[0]
    for partition, what, differs in (
        ("system", "system prompt", old.system != new.system),
        ("tools", "tool set", old.tools != new.tools),
    ):
        if differs:
            command = ("show", f"turn{turn.number}", "--partition", partition)
            yield Finding(
                SETUP,
                Severity.NOTE,
                turn.ref,
                f"the {what} has changed since the baseline",
                ACCEPT,
                partition,
                command=command,
            )
