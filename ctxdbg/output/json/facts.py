"""The JSON of `facts` and `why`."""

from ctxdbg.output.json.document import address_json, skipped_json
from ctxdbg.support.text.json import Json
from ctxdbg.views.facts import FactsView, FactView
from ctxdbg.views.why import HopView, LocationView, WhyView


def facts_json(view: FactsView, *, unfold: bool = False) -> Json:
    said = [_sentence_json(sentence) for ledger in view.ledgers for sentence in ledger.said if unfold]
    return {
        "facts": [fact_json(fact) for ledger in view.ledgers for fact in ledger.facts],
        **({"said": said} if unfold else {}),
        "unseen_pins": view.unseen_pins,
        "judge_failure": view.judge_failure or None,
        "skipped": skipped_json(view.trace.skipped),
    }


def _sentence_json(sentence: FactView) -> Json:
    keys = ("session", "thread", "text", "stated_turn", "status", "lost_turn", "cause")
    whole = fact_json(sentence)
    return {key: whole[key] for key in keys} | {"weight": round(sentence.weight, 3)}


def fact_json(fact: FactView) -> Json:
    thread = fact.last.turn.thread
    return {
        "session": thread.session.id,
        "thread": thread.name,
        "value": fact.value,
        "text": fact.text,
        "stated_turn": fact.stated.number,
        "status": fact.status,
        "lost_turn": fact.loss.turn.number if fact.loss else None,
        "cause": fact.cause,
        "kind": fact.kind,
        "standing": fact.standing,
        "doubt": fact.doubt or None,
        "replaces": fact.replaces,
        "replaced_by": fact.replaced_by,
        "moves": [{"turn": move.turn.number, "to": move.home} for move in fact.moves],
    }


def why_json(view: WhyView) -> Json:
    return {
        "text": view.text,
        "threads": [_location_json(found) for found in view.locations],
        "across_agents": [_hop_json(hop) for hops in view.spreads for hop in hops],
    }


def _location_json(found: LocationView) -> Json:
    departure = found.departure
    return address_json(found.turn.ref) | {
        "status": found.presence,
        "first_turn": found.first.number if found.first else None,
        "left_turn": departure.turn if departure else None,
        "cause": departure.cause if departure else None,
        "buried": found.buried,
        "judge_failure": found.judge_failure or None,
        "copies": [
            {
                "place": copy.entry.placed.address(found.turn.api),
                "partition": copy.entry.partition,
                "tool": copy.entry.tool or None,
                "depth": round(copy.depth, 3),
                "turns_back": distance.turns,
                "tokens_back": distance.tokens,
                "reworded": copy.reworded,
                "excerpt": copy.excerpt,
            }
            for copy, distance in zip(found.copies, found.distances, strict=True)
        ],
        "facts": [fact_json(fact) for fact, _ in found.facts],
    }


def _hop_json(hop: HopView) -> Json:
    return address_json(hop.turn) | {
        "route": hop.route,
        "from_thread": hop.source.thread.name if hop.source else None,
        "from_turn": hop.source.number if hop.source else None,
        "tool": hop.tool or None,
        "key": hop.read.key if hop.read else None,
        "version": hop.read.version or None if hop.read else None,
    }
