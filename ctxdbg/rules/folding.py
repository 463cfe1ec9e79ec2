"""Makes one finding of a cause that shows on many turns or in many sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ctxdbg.model import Finding
from ctxdbg.text import plural


def one_per_subject(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Keep the earliest of each subject's worst findings, with the tokens and times of them all."""
    by_subject: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_subject[finding.subject].append(finding)
    for group in by_subject.values():
        first = min(group, key=lambda f: (f.turn.doubtful, f.severity.rank, f.turn.order))
        others = list(
            dict.fromkeys(f.turn.session for f in group if f.turn.session is not first.turn.session)
        )
        turns = len({finding.turn for finding in group})
        if others:
            spread = [f"the same happens in {plural(len(others), 'more session')}"]
        else:
            spread = [f"the same happens on {plural(turns - 1, 'more turn')}"] if turns > 1 else []
        tokens = sum(finding.tokens for finding in group)
        times = sum(finding.times for finding in group)
        yield replace(first, tokens=tokens, times=times, evidence=(*first.evidence, *spread))
