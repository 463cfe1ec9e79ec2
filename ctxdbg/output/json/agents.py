"""The JSON of `agents`."""

from ctxdbg.output.json.document import skipped_json, verdict_json
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import Json
from ctxdbg.views.agents import Access, AgentsView, Broadcast, Node, StateKey, Survey

_EXCERPT = 200


def agents_json(view: AgentsView) -> Json:
    return {
        "sessions": [_survey(survey) for survey in view.surveys],
        **verdict_json(view.verdict),
        "skipped": skipped_json(view.trace.skipped),
    }


def _survey(survey: Survey) -> Json:
    return {
        "session": survey.session.id,
        "agents": [_agent(node) for node in survey.nodes],
        "context_tax": survey.tax,
        "broadcasts": [_broadcast(broadcast) for broadcast in survey.broadcasts],
        "state": [_key(key) for key in survey.keys],
        "claims": [
            {"task": task, "action": claim.verb} | _access(claim)
            for task, claims in survey.claims.items()
            for claim in claims
        ],
    }


def _agent(node: Node) -> Json:
    start, totals = node.started_by, node.totals
    cost = None if totals.unpriced else totals.cost
    return {
        "name": node.thread.name,
        "parent": node.parent.name if node.parent else None,
        "side_call": not node.is_agent,
        "started_by": {"turn": start.turn.number, "tool": start.call.name} if start else None,
        "task": excerpt(node.task.text, _EXCERPT) if node.task else None,
        "calls": totals.calls,
        "peak": node.peak.total,
        "total": totals.input,
        "estimated": not totals.exact_input,
        "output": totals.output,
        "cost": round(cost.dollars, 6) if cost else None,
        "cost_estimated": cost.estimated if cost else None,
        "handed": node.handed,
        "fetched": node.fetched,
        "handed_and_fetched_estimated": not node.exact,
        "fetches": [fetch._asdict() for fetch in node.fetches],
    }


def _broadcast(broadcast: Broadcast) -> Json:
    return {
        "agents": [agent.name for agent in broadcast.copies],
        "tokens": broadcast.tokens,
        "tax": broadcast.tax,
        "estimated": not broadcast.exact,
        "excerpt": excerpt(broadcast.text, _EXCERPT),
    }


def _key(key: StateKey) -> Json:
    versions = [
        {
            "version": version.number or None,
            "value": version.value,
            "writer": _access(version.write) if version.write else None,
            "readers": [_access(read) for read in version.reads],
        }
        for version in key.versions
    ]
    refused = [{"value": write.value} | _access(write) for write in key.refused]
    return {"key": key.name, "versions": versions, "refused": refused}


def _access(access: Access) -> Json:
    return {"agent": access.action.agent.name, "turn": access.turn.number, "outcome": access.outcome}
