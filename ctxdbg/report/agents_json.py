"""The JSON of `agents`."""

from ctxdbg.agents.accesses import Access
from ctxdbg.agents.background import Broadcast
from ctxdbg.agents.shared_state import StateKey
from ctxdbg.text.display import excerpt
from ctxdbg.text.json import Json
from ctxdbg.views.survey import Survey
from ctxdbg.views.tree import Node

_EXCERPT = 200


def survey_json(survey: Survey) -> Json:
    return {
        "session": survey.team.session.id,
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
    hand_off = node.hand_off
    return {
        "name": node.thread.name,
        "parent": node.parent.name if node.parent else None,
        "side_call": not node.is_agent,
        "started_by": {"turn": hand_off.turn.number, "tool": hand_off.call.name} if hand_off else None,
        "task": excerpt(node.task.text, _EXCERPT) if node.task else None,
        "calls": len(node.thread.turns),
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
