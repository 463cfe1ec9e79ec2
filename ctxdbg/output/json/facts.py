"""The JSON of `facts` and `why`."""

from ctxdbg.output.json.document import address_json, skipped_json
from ctxdbg.support.text.json import Json
from ctxdbg.views.facts import FactsView, FactView
from ctxdbg.views.why import Hop, ThreadAnswer, WhyView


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
        "threads": [_answer_json(answer) for answer in view.answers],
        "across_agents": [_hop_json(hop) for hops in view.spreads for hop in hops],
    }


def _answer_json(answer: ThreadAnswer) -> Json:
    location, departure = answer.location, answer.location.departure
    return address_json(answer.turn.ref) | {
        "status": location.presence,
        "first_turn": location.first.number if location.first else None,
        "left_turn": departure.turn.number if departure else None,
        "cause": departure.cause if departure else None,
        "buried": location.buried,
        "judge_failure": answer.judge_failure or None,
        "copies": [
            {
                "place": copy.entry.placed.address(answer.turn.api),
                "partition": copy.entry.partition,
                "tool": copy.entry.tool or None,
                "depth": round(copy.depth, 3),
                "turns_back": distance.turns,
                "tokens_back": distance.tokens,
                "reworded": copy.reworded,
                "excerpt": copy.excerpt,
            }
            for copy, distance in answer.copies
        ],
        "facts": [fact_json(fact) for fact, _ in answer.facts],
    }


def _hop_json(hop: Hop) -> Json:
    return address_json(hop.turn.ref) | {
        "route": hop.route,
        "from_thread": hop.source.thread.name if hop.source else None,
        "from_turn": hop.source.number if hop.source else None,
        "tool": hop.tool or None,
        "key": hop.version.key if hop.version else None,
        "version": hop.version.number or None if hop.version else None,
    }
