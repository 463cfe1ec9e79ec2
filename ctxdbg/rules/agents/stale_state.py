from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.agents.races import StaleUse, Use, stale_uses
from ctxdbg.analysis.agents.state import shared_state
from ctxdbg.analysis.agents.team import teams
from ctxdbg.model import Finding, Severity
from ctxdbg.rules.agents.common import lasting, name, names, version_name
from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.common import NO_REPLIES, lacking, reply_is_missing
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote

_PLAIN = (Use.WRITES_FROM, Use.REPEATS)
_VERBS = {
    Use.WRITES_FROM: "writes from",
    Use.REPEATS: "acts on",
    Use.REFUSED: "is refused a write from, and never rereads,",
    Use.GOES_ON: "may be acting on",
}


@dataclass(frozen=True)
class StaleState(Rule):
    """An agent acts on a version of a key that another agent has since replaced.

    It writes from the old version, or repeats the old value in a call or an answer, without having
    read the key again. It is only a note when nothing shows that the old value was used: the agent
    goes on calling tools, or its write is refused, and it never reads the key again. State is read
    from the tool calls that `[state]` names. There is one finding for each key.

    Example: the buyer reads a budget of 5000, the planner lowers it to 3000, and the buyer then
    places an order for 5000.
    """

    id = "stale-state"
    severity = Severity.WARNING
    fix = "Read the key again just before acting on it, or tell its readers when it changes."

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        sharing = [team for team in teams(analysis) if shared_state(analysis, team).keys]
        silent = [reply_is_missing(turn) for team in sharing for agent in team.agents for turn in agent.turns]
        yield from lacking(NO_REPLIES, len(sharing), sum(silent))  # the history still shows most calls
        found: list[Finding] = []
        for team in sharing:
            by_key = defaultdict(list)
            for stale in stale_uses(analysis, team):
                by_key[stale.held.key].append(stale)
            found += map(self._report, by_key.values())
        yield from one_per_subject(found)

    def _report(self, uses: list[StaleUse]) -> Finding:
        plain = [stale for stale in uses if stale.use in _PLAIN]
        deed, use, held, newer, write = min(plain or uses, key=lambda stale: stale.deed.turn.order)
        was = f"it was {quote(held.value, 40)} and is" if held.value else "it is"
        evidence = [
            f"{was} now {quote(newer.value, 40)}" + ("" if newer.confirmed else ", if that write succeeded"),
            f"{f'it calls {deed.tool} with' if deed.tool else 'it says'} {quote(deed.text)}",
        ]
        if others := [stale.deed.agent for stale in plain if stale.deed.agent is not deed.agent]:
            evidence.append(f"the same goes for {names(others)}")
        return self.finding(
            deed.turn,
            f"{name(deed.agent)} {_VERBS[use]} {version_name(held, 'an old value')} of {quote(held.key, 40)}"
            f" after {name(write.deed.agent)} wrote {version_name(newer, 'a new one')}",
            severity=Severity.WARNING if plain else Severity.NOTE,
            subject=lasting(held.key),
            tool=deed.tool,
            evidence=evidence,
            block=deed.block,
            command=("show", f"turn{deed.turn.number}"),
        )
