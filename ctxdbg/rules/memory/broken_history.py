from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.base import diff_command
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.joining import IndexedRule
from ctxdbg.rules.memory.history.continuity import continuity_faults
from ctxdbg.rules.memory.history.deliveries import delivery_faults
from ctxdbg.rules.memory.history.fault import NEW_CHECK, HistoryFault
from ctxdbg.rules.memory.history.order import order_faults
from ctxdbg.rules.memory.history.prompts import (
    AgentPrompt,
    PromptRoute,
    missing_instructions,
    prompt_faults,
    prompts_by_route,
)
from ctxdbg.rules.memory.history.summaries import summary_faults
from ctxdbg.support.text.display import plural, quote


@dataclass(frozen=True)
class BrokenHistory(IndexedRule[AgentPrompt]):
    """The request does not hold what was said before it.

    Each request should hold the last question and its recorded reply, in order, or a summary of them.
    The rule reports a chat that sends no history, and questions, replies or tool calls that are left
    out, replaced, cut or reordered. An agent that is handed a fresh task each time needs no history,
    and one missing reply may be a user who interrupted.

    A summary should be about the history that it replaces. The rule reports one that is empty, an
    error message, a placeholder, about only the last exchange, or about something else. The output of
    a summariser, a sub-agent or an earlier agent should arrive whole where it is used.

    The system prompt should stay in front. An agent should have the same instructions by every route:
    called directly or by another agent, streamed or not, and after a tool result or a compaction.

    Example: after a compaction, all that is left of the first twelve messages is
    "Summary: 12 messages compressed".
    """

    id = "broken-history"
    group = "memory"
    severity = Severity.ERROR
    fix = "Keep the system prompt and the order of messages, and drop history only once its summary is good."
    revision = NEW_CHECK
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | AgentPrompt]:
        faults = list(delivery_faults(analysis, session))
        # A summary that was cut on its way is that fault, and not also a bad summary.
        undelivered = {fault.turn for fault in faults}
        for thread in session.threads:
            faults += (fault for fault in summary_faults(analysis, thread) if fault.turn not in undelivered)
            faults += prompt_faults(analysis, thread)
            disorder = list(order_faults(analysis, thread))
            # Messages in the wrong order also seem to be missing from their places.
            faults += disorder or continuity_faults(analysis, thread)
        yield from map(self._report, faults)
        promptless = {fault.turn.thread.ref for fault in faults if fault.subject == "system prompt"}
        yield from (
            prompt for prompt in prompts_by_route(analysis, session) if prompt.turn.thread not in promptless
        )

    def published_keys(self, evidence: AgentPrompt) -> Iterable[tuple[int, int]]:
        return [(evidence.key(evidence.route), evidence.turn.order)] if evidence.text.strip() else []

    def lookup_keys(self, evidence: AgentPrompt) -> Iterable[int]:
        return map(evidence.key, PromptRoute)

    def join(self, evidence: Sequence[AgentPrompt]) -> Iterator[Finding]:
        prompts = sorted(evidence, key=lambda prompt: prompt.turn.order)
        earliest = {key: prompt for prompt in reversed(prompts) for key, _ in self.published_keys(prompt)}
        openings = {prompt.turn.thread: prompt for prompt in reversed(prompts) if prompt.text.strip()}
        for prompt in prompts:
            others = [openings.get(prompt.turn.thread), *map(earliest.get, self.lookup_keys(prompt))]
            for reference in (other for other in others if other and other.agent == prompt.agent):
                if missing := missing_instructions(prompt, reference):
                    yield self._other_prompt(prompt, reference, missing)
                    break

    def _other_prompt(self, prompt: AgentPrompt, reference: AgentPrompt, missing: list[str]) -> Finding:
        agent = f"the agent {quote(prompt.agent, 40)}" if prompt.named else "the agent"
        lack = (
            f"lacks {plural(len(missing), 'instruction')}" if prompt.text.strip() else "has no system prompt"
        )
        where = f"turn {reference.turn.number} of session {quote(reference.turn.session.id, 40)}"
        by_route = prompt.route is not reference.route
        when = prompt.route if by_route else "on this turn"
        return self.finding(
            prompt.turn,
            f"{agent} {lack} {when}: {quote(missing[0])} is missing",
            severity=Severity.WARNING,
            subject=f"prompt {prompt.route}" + (f" of {prompt.agent}" if prompt.named else ""),
            evidence=[f"it is there at {where}" + (f", {reference.route}" if by_route else "")],
            command=("show", f"turn{prompt.turn.number}", "--partition", "system"),
            fix="Build the agent's prompt in one function, and call it on every route.",
            revision=NEW_CHECK,
        )

    def _report(self, fault: HistoryFault) -> Finding:
        return self.finding(command=diff_command(fault.turn), **fault._asdict())
