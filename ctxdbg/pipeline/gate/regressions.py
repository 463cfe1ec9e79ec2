"""Compares recordings with their baseline."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from ctxdbg.config.schema import CheckSettings
from ctxdbg.model import Finding, Partition, SessionRef, Severity, replace
from ctxdbg.pipeline.gate.baseline import (
    GROWTH,
    GROWTH_REVISION,
    Baseline,
    KnownFinding,
    RecordingProfile,
    known,
)
from ctxdbg.pipeline.gate.recordings import Checked, Recording
from ctxdbg.pipeline.profiles import SessionProfile, ThreadProfile, ThreadRecord, text_hash
from ctxdbg.pipeline.results import in_session
from ctxdbg.support.text.display import amount, plural, quote

FACT, SETUP, SHORT = "baseline-fact", "baseline-setup", "baseline-short"
MEANINGS = {
    GROWTH: (Severity.ERROR, "A partition's peak grew past its baseline."),
    FACT: (Severity.ERROR, "A fact that survived in the baseline no longer does."),
    SETUP: (Severity.NOTE, "The system prompt or the tools differ from the baseline's."),
    SHORT: (Severity.NOTE, "A recording has far fewer calls than its baseline."),
}
ACCEPT = "If this is intended, write the baseline again with --write-baseline."
_MORE_TIMES, _MORE_SHARE = 2, 0.5
"""A model never acts the same way twice, so a known fault may happen this much more often."""
_MIN_CALLS_SHARE = 0.75
_SETUP = (Partition.SYSTEM, Partition.TOOLS)

Keys = tuple[Hashable, ...]
"""The keys that identify an item, the most reliable first. An empty key matches nothing."""


class _Pair(NamedTuple):
    session: SessionRef
    old: ThreadProfile
    new: ThreadRecord


class BaselineComparison(Struct):
    known: list[Finding] = field(default_factory=list)
    new: list[Finding] = field(default_factory=list)
    """Findings that the baseline lacks, and the regressions against it."""
    newer: list[Finding] = field(default_factory=list)
    """Findings of a rule, or of a revision of a rule, that is newer than the baseline."""
    unchecked: list[str] = field(default_factory=list)
    """The baseline's files that no recording matched."""


def compare_with(baseline: Baseline, checked: Checked) -> BaselineComparison:
    comparison = BaselineComparison()
    recordings = sorted(checked.recordings, key=lambda recording: recording.name)
    positions = _match(
        [_file_keys(profile.file, profile.sessions) for profile in baseline.recordings],
        [_file_keys(recording.name, _session_profiles(recording)) for recording in recordings],
    )
    for position, recording in zip(positions, recordings, strict=True):
        profile = RecordingProfile("") if position is None else baseline.recordings[position]
        _classify_findings(profile, recording, comparison)
        comparison.new += _regressions(profile, recording, checked.config.check)
        comparison.new += _shortfall(profile, recording)
    comparison.newer = [finding for finding in comparison.new if baseline.predates(finding)]
    comparison.new = [finding for finding in comparison.new if not baseline.predates(finding)]
    matched = set(positions)
    comparison.unchecked = [old.file for index, old in enumerate(baseline.recordings) if index not in matched]
    return comparison


def _match(olds: Sequence[Keys], news: Sequence[Keys]) -> list[int | None]:
    """Return the position of the old item for each new one. Try each key in turn, and finally the order."""
    matches: list[int | None] = [None] * len(news)
    olds, news = ([(*keys, "in order") for keys in side] for side in (olds, news))
    for depth in range(len(news[0]) if news else 0):
        taken = set(matches)
        free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for position, keys in enumerate(olds):
            if keys[depth] and position not in taken:
                free[keys[depth]].append(position)
        for new_position, keys in enumerate(news):
            if matches[new_position] is None and free[keys[depth]]:
                matches[new_position] = free[keys[depth]].popleft()
    return matches


def _session_profiles(recording: Recording) -> list[SessionProfile]:
    return [record.profile for record in recording.records.values()]


def _file_keys(name: str, sessions: Sequence[SessionProfile]) -> Keys:
    ids, openings = {session.id for session in sessions}, {session.opening for session in sessions}
    return name, frozenset(ids - {""}), frozenset(openings - {""})


def _thread_pairs(profile: RecordingProfile, recording: Recording) -> Iterator[_Pair]:
    by_session: defaultdict[int, list[ThreadProfile]] = defaultdict(list)
    for entry in profile.threads:
        by_session[entry.session].append(entry)
    sides = profile.sessions or [SessionProfile()] * len(by_session), _session_profiles(recording)
    positions = _match(*([(session.id, session.opening) for session in side] for side in sides))
    for position, (ref, record) in zip(positions, recording.records.items(), strict=True):
        olds = [] if position is None else by_session[position]
        matched = _match(
            [(old.name, old.opening) for old in olds],
            [(new.profile.name, new.profile.opening) for new in record.threads],
        )
        for index, new in zip(matched, record.threads, strict=True):
            if index is not None:
                yield _Pair(ref, olds[index], new)


def _sum_of_peaks(threads: Iterable[ThreadProfile]) -> int:
    return sum(sum(thread.peaks.values()) for thread in threads)


def _classify_findings(
    profile: RecordingProfile, recording: Recording, comparison: BaselineComparison
) -> None:
    """Sort findings into known and new. Each baseline entry covers one finding that is no worse."""
    allowed: defaultdict[tuple[str, str], list[KnownFinding]] = defaultdict(list)
    for entry in sorted(profile.findings, key=lambda entry: (-entry.severity.rank, entry.times)):
        allowed[entry.rule, entry.subject].append(entry)
    for finding in sorted(recording.findings, key=lambda finding: (finding.severity.rank, -finding.times)):
        entries = allowed[finding.rule, known(finding).subject]
        as_severe = [entry for entry in entries if entry.severity.rank <= finding.severity.rank]
        if matching := next((entry for entry in as_severe if finding.times <= _max_times(entry)), None):
            entries.remove(matching)
            comparison.known.append(finding)
        elif as_severe:
            before = max(entry.times for entry in as_severe)
            worse = f"it happens {finding.times:,} times; the baseline has {before:,}"
            comparison.new.append(replace(finding, evidence=(worse, *finding.evidence)))
        else:
            comparison.new.append(finding)


def _max_times(entry: KnownFinding) -> float:
    return entry.times + max(_MORE_TIMES, entry.times * _MORE_SHARE)


def _shortfall(profile: RecordingProfile, recording: Recording) -> Iterator[Finding]:
    """Report a scenario that ended early, because it may be hiding faults that come later."""
    if recording.calls < _MIN_CALLS_SHARE * profile.calls:
        last = recording.last_turn
        message = (
            f"the recording ends after {plural(recording.calls, 'call')}; the baseline has {profile.calls:,}"
        )
        fix = f"Check that the scenario ran to its end. {ACCEPT}"
        command = ("inspect", "--turn", str(last.number))
        yield Finding(SHORT, Severity.NOTE, last, message, fix, "calls", command=command, revision=0)


def _regressions(profile: RecordingProfile, recording: Recording, limits: CheckSettings) -> Iterator[Finding]:
    threads = (thread.profile for record in recording.records.values() for thread in record.threads)
    total_growth = _sum_of_peaks(threads) - _sum_of_peaks(profile.threads)
    changed_setup: set[str] = set()
    for session, old, new in _thread_pairs(profile, recording):
        findings = [*_growth(old, new, total_growth, limits), *_lost_facts(old, new)]
        findings += (finding for finding in _setup(old, new) if finding.subject not in changed_setup)
        changed_setup.update(finding.subject for finding in findings if finding.rule == SETUP)
        yield from (replace(finding, turn=in_session(finding.turn, session)) for finding in findings)


def _is_comparable(partition: Partition, old: ThreadProfile, new: ThreadRecord) -> bool:
    """An agent's log may lack its prompt or tools, so their absence from a baseline proves nothing."""
    return not (new.rebuilt and partition in _SETUP and partition not in old.peaks)


def _growth(
    old: ThreadProfile, new: ThreadRecord, total_growth: int, limits: CheckSettings
) -> Iterator[Finding]:
    for partition, tokens in new.profile.peaks.items():
        before = old.peaks.get(partition, 0)
        allowed = max(limits.growth_tokens, before * limits.growth_percent / 100)
        if tokens - before > allowed and _is_comparable(partition, old, new):
            turn, exact = new.peaks[partition]
            now, then = amount(tokens, exact), amount(before, exact)
            message = f"{partition} peaks at {now} tokens; the baseline has {then}"
            command = ("show", f"turn{turn.number}", "--partition", partition)
            yield Finding(
                GROWTH,
                Severity.ERROR,
                turn,
                message,
                ACCEPT,
                partition,
                tokens=tokens - before,
                command=command,
                # If the recording is no larger, an older release may have counted this text elsewhere.
                revision=0 if total_growth > allowed else GROWTH_REVISION,
            )


def _lost_facts(old: ThreadProfile, new: ThreadRecord) -> Iterator[Finding]:
    fix = f"Keep it in the key facts or the summary. {ACCEPT}"
    for fact in new.missing_facts:
        if text_hash(fact.value) in old.surviving_facts:
            message = f"{quote(fact.text)} survived in the baseline, and is now {fact.status}"
            yield Finding(
                FACT, Severity.ERROR, fact.turn, message, fix, fact.value, command=fact.command, revision=0
            )


def _setup(old: ThreadProfile, new: ThreadRecord) -> Iterator[Finding]:
    turn = new.first_turn
    for partition, name, differs in (
        (Partition.SYSTEM, "system prompt", old.system != new.profile.system),
        (Partition.TOOLS, "tool set", old.tools != new.profile.tools),
    ):
        if differs and _is_comparable(partition, old, new):
            message = f"the {name} has changed since the baseline"
            command = ("show", f"turn{turn.number}", "--partition", partition)
            yield Finding(SETUP, Severity.NOTE, turn, message, ACCEPT, partition, command=command, revision=0)
