"""The JSON of `agents`."""

from ctxdbg.output.json.document import skipped_json, verdict_json
from ctxdbg.support.text.display import excerpt
from ctxdbg.support.text.json import Json
from ctxdbg.views.agents import AccessView, AgentsView, BroadcastView, KeyView, Node, Survey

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
    start = node.started_by
    return {
        "name": node.thread.name,
        "parent": node.parent,
        "side_call": not node.is_agent,
        "started_by": {"turn": start.turn, "tool": start.tool} if start else None,
        "task": excerpt(node.task.text, _EXCERPT) if node.task else None,
        "calls": node.calls,
        "peak": node.peak.total,
        "total": node.total,
        "estimated": not node.total_exact,
        "output": node.output,
        "cost": round(node.cost.dollars, 6) if node.cost else None,
        "cost_estimated": node.cost.estimated if node.cost else None,
        "handed": node.handed,
        "fetched": node.fetched,
        "handed_and_fetched_estimated": not node.exact,
        "fetches": [
            {"tool": tool, "results": results, "tokens": size} for tool, results, size in node.fetches
        ],
    }


def _broadcast(broadcast: BroadcastView) -> Json:
    return {
        "agents": broadcast.agents,
        "tokens": broadcast.tokens,
        "tax": broadcast.tax,
        "estimated": not broadcast.exact,
        "excerpt": excerpt(broadcast.text, _EXCERPT),
    }


def _key(key: KeyView) -> Json:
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


def _access(access: AccessView) -> Json:
    return {"agent": access.agent, "turn": access.turn, "outcome": access.outcome}
