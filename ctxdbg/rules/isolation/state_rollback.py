from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.races import Race, races
from ctxdbg.model import Finding, Identity, Severity
from ctxdbg.rules.base import NotRun, Rule, setting
from ctxdbg.rules.common import NO_SESSION_IDS
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote


@dataclass(frozen=True)
class StateRollback(Rule):
    """Two requests built on the same state, and one overwrote the other's exchange.

    The exchange is then missing from the middle of every later turn. It is no rollback when history
    was trimmed from the front or summarised, when a call failed or was retried, when the log
    records a rewind, or when the user edited their last message after its answer had come. A log
    without times cannot tell an edit from a race: there it is a warning, and only where the two
    messages are unlike.

    Example: "add a charger" and "ship it to my office" arrive 200 ms apart. Both handlers load the
    same history, the slower one saves last, and the charger is gone.
    """

    id = "state-rollback"
    severity = Severity.ERROR
    fix = (
        "Handle one request at a time for each session, or save with a version check and retry on a conflict."
    )

    usual_seconds: float = setting(5.0, "how long a call is taken to last where the log has no latency")

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        known = [session for session in analysis.trace.sessions if session.identity is not Identity.INFERRED]
        if len(known) < len(analysis.trace.sessions):
            yield NotRun(NO_SESSION_IDS, partly=bool(known))
        # An agent's own log has one writer, so each fork in it is a rewind.
        threads = (t for session in known for t in session.threads if not t.turns[0].call.request.rebuilt)
        found = (race for thread in threads for race in races(analysis, thread, self.usual_seconds))
        yield from one_per_subject(map(self._report, found))

    def _report(self, race: Race) -> Finding:
        lost, kept = race.lost.turn, race.kept.turn
        evidence = [f"turn {kept.number}, {quote(race.kept.text)}, built on the same state and was kept"]
        if not race.certain:
            evidence.append("the log has no times, so the user may have rewritten the message")
        return self.finding(
            race.missing_from,
            f"the exchange of turn {lost.number}, {quote(race.lost.text)}, is missing from turn"
            f" {race.missing_from.number} on",
            severity=None if race.certain else Severity.WARNING,
            subject="overwritten exchange",
            evidence=evidence,
            command=("diff", f"turn{lost.number}", f"turn{race.missing_from.number}"),
        )
