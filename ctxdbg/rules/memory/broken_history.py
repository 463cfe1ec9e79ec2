from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ctxdbg.analysis import Analysis
from ctxdbg.model import Finding, Session, Severity
from ctxdbg.rules.base import diff_command, show_command
from ctxdbg.rules.grouping import Grouping
from ctxdbg.rules.joining import IndexedRule
from ctxdbg.rules.memory.history.continuity import continuity_faults
from ctxdbg.rules.memory.history.deliveries import delivery_faults
from ctxdbg.rules.memory.history.fault import NEW_CHECK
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
    """The history in a request differs from what was really said.

    Each request should contain the last question and its reply, in order, or a summary of them. The rule
    reports history that is missing, replaced, cut or reordered. An agent that gets a fresh task each time
    needs no history.

    It also reports a summary that is empty, an error message or unrelated to the history; output of another
    agent that arrives cut or not at all; and a system prompt that disappears, moves, or loses instructions
    when the agent is called in another way.

    Example: after a compaction, all that is left of twelve messages is "Summary: 12 messages compressed".
    """

    id = "broken-history"
    group = "memory"
    severity = Severity.ERROR
    fix = "Send the system prompt and all messages in order. Check a summary before you drop the history."
    revision = NEW_CHECK
    grouping = Grouping()

    def scan(self, analysis: Analysis, session: Session) -> Iterator[Finding | AgentPrompt]:
        faults = list(delivery_faults(analysis, session))
        # A summary that arrived cut would also look like a bad summary. Report it only once.
        undelivered = {fault.turn for fault in faults}
        for thread in session.threads:
            faults += (fault for fault in summary_faults(analysis, thread) if fault.turn not in undelivered)
            faults += prompt_faults(analysis, thread)
            disorder = list(order_faults(analysis, thread))
            # Messages in the wrong order also seem to be missing from their places.
            faults += disorder or continuity_faults(analysis, thread)
        yield from (self.finding(command=diff_command(fault.turn), **fault._asdict()) for fault in faults)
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
                    yield self._report_missing_instructions(prompt, reference, missing)
                    break

    def _report_missing_instructions(
        self, prompt: AgentPrompt, reference: AgentPrompt, missing: list[str]
    ) -> Finding:
        agent = f"the agent {quote(prompt.agent, 40)}" if prompt.named else "the agent"
        problem = (
            f"lacks {plural(len(missing), 'instruction')}" if prompt.text.strip() else "has no system prompt"
        )
        where = f"turn {reference.turn.number} of session {quote(reference.turn.session.id, 40)}"
        by_route = prompt.route is not reference.route
        when = prompt.route if by_route else "on this turn"
        return self.finding(
            prompt.turn,
            f"{agent} {problem} {when}: {quote(missing[0])} is missing",
            severity=Severity.WARNING,
            subject=f"prompt {prompt.route}" + (f" of {prompt.agent}" if prompt.named else ""),
            evidence=[f"the agent has it at {where}" + (f", {reference.route}" if by_route else "")],
            command=show_command(prompt.turn, "system"),
            fix="Build the agent's prompt in one function, and use it for every way of calling the agent.",
            revision=NEW_CHECK,
        )
