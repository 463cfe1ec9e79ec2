from collections.abc import Iterator
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.leaks import Leak, leaks, user_ids
from ctxdbg.model import Finding, Identity, Session, Severity
from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.common import NO_SESSION_IDS
from ctxdbg.rules.folding import one_per_subject
from ctxdbg.text import quote


@dataclass(frozen=True)
class SessionLeak(Rule):
    """What one user said is in another user's context.

    A message from one session, or an address or an order number out of it, turns up in the history,
    summary or key facts of another; or one session serves two user ids. An identifier counts in any
    letter case or grouping, and in a tool call that this session's model did not make. It needs
    recorded session ids. It is no leak when both users typed it, when both sessions have the same user
    id, or when it came from a shared prompt, an example, retrieved text or a tool. A coding agent's
    own log is one person's, so its resumed and forked sessions are no leak either.

    Example: the history is a list on the class and not on the instance, so Bob's first request
    holds Alice's "ship order A-88231 to 12 Elm Street".
    """

    id = "session-leak"
    severity = Severity.ERROR
    fix = "Key history and memory by user and session; look for a global, a class attribute or a default id."
    compares_turns = False
    needs_all_files = True

    def check(self, analysis: Analysis) -> Iterator[Finding | NotRun]:
        sessions = [one for one in analysis.trace.sessions if one.identity is Identity.RECORDED]
        if len(sessions) < len(analysis.trace.sessions):
            yield NotRun(NO_SESSION_IDS, partly=bool(sessions))
        yield from one_per_subject(self._shared(one) for one in sessions if len(user_ids(one)) > 1)
        served = [session for session in sessions if not session.main.turns[0].call.request.rebuilt]
        if len(served) > 1:
            yield from one_per_subject(self._leaked(analysis, leak) for leak in leaks(analysis, served))

    def _shared(self, session: Session) -> Finding:
        users = user_ids(session)
        (first, _), (second, turn), *_ = users.items()
        return self.finding(
            turn,
            f"one session serves {len(users):,} users: {quote(second)} continues where {quote(first)} began",
            subject="two users in one session",
            command=("show", f"turn{turn.number}"),
            fix="Give each user's conversation an id of its own, and check its owner before loading it.",
        )

    def _leaked(self, analysis: Analysis, leak: Leak) -> Finding:
        clue, said, (turn, part) = leak
        return self.finding(
            turn,
            f"{quote(clue.text)}, said in session {quote(said.session.id, 40)} at turn {said.number},"
            " is in this session's context",
            subject="another session's words",
            tokens=analysis.tokens(part, turn),
            evidence=[f"it is in the {part.partition} partition"],
            block=part.block,
            command=("show", f"turn{turn.number}", "--partition", part.partition),
        )
