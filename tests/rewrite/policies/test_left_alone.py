"""What a policy does not understand, or a provider checks, comes back as it was given."""

import json

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from benchmarks.api_bodies import APIS, SCHEMA, Turn
from ctxdbg import Policy
from ctxdbg.config import Config, bind
from tests.provider_rules import history

ROWS = json.dumps([{"room": n, "price": 80 + n} for n in range(300)])
LOOKED = [Turn(user="Look."), Turn(results=[ROWS])]
LATER = [turn for n in range(8) for turn in (Turn(answer=f"Town {n} is fine."), Turn(user=f"And {n}?"))]


def applied(body, **steps):
    return Policy.from_config(**{"recommended": True, "keep_turns": 1, "batch": 2} | steps).apply(body)


@pytest.mark.parametrize("api", APIS)
def test_a_turn_that_holds_an_unknown_block_stays_whole(api):
    body = APIS[api]("Be brief.", [*LOOKED, *LATER], ["search"])
    entries = history(body)
    call = 2 if api == "chat" else 1
    unknown = {"hologram": {"angle": 3}} if api in ("gemini", "bedrock") else {"type": "hologram", "angle": 3}
    if api == "responses":
        entries.insert(call, unknown)
    else:
        key = "parts" if api == "gemini" else "content"
        entries[call][key] = [unknown, *(entries[call][key] or ())]
    sent = history(applied(body, cap_results=0))
    turn = entries[call : call + (3 if api == "responses" else 2)]
    at = sent.index(turn[0])
    assert sent[at : at + len(turn)] == turn
    assert len(sent) < len(entries) - 6


def test_what_an_unknown_item_refers_to_stays_too():
    body = APIS["responses"]("Be brief.", [*LOOKED, *LATER], ["search"])
    body["input"].insert(-1, {"type": "footnote", "about": "call_1_0"})
    assert body["input"][1] in applied(body)["input"]


@pytest.mark.parametrize(("caller", "whole"), [("direct", False), ("some_runtime_2031", True)])
@pytest.mark.parametrize("api", ["anthropic", "responses"])
def test_a_result_for_a_script_is_not_capped(api, caller, whole):
    body = APIS[api]("Be brief.", LOOKED, ["search"])
    call = history(body)[1]
    (call["content"][0] if api == "anthropic" else call)["caller"] = {"type": caller}
    assert (applied(body, cap_results=50) == body) is whole


def test_an_approval_stays_with_its_request_and_both_go_with_their_turn():
    items = []
    for n in range(8):
        tool = {"server_label": "desk", "name": "book", "arguments": "{}"}
        items += [
            {"role": "user", "content": f"Book room {n}."},
            {"type": "mcp_approval_request", "id": f"ask_{n}", **tool},
            {"type": "mcp_approval_response", "approval_request_id": f"ask_{n}", "approve": True},
        ]
        sent = applied({"model": "gpt-5", "input": items})["input"]
        asked = {item["id"] for item in sent if item.get("type") == "mcp_approval_request"}
        assert {item["approval_request_id"] for item in sent if "approval_request_id" in item} == asked
        items.append({"type": "mcp_call", "id": f"run_{n}", "approval_request_id": f"ask_{n}", **tool})
    assert "ask_0" not in asked


@pytest.mark.parametrize("deferred", [True, False])
def test_a_tool_that_the_history_refers_to_stays(deferred):
    body = APIS["anthropic"]("Be brief.", [*LOOKED, *LATER], ["search", "mail"])
    body["tools"].append({"name": "ferry", "input_schema": SCHEMA, "defer_loading": deferred})
    body["messages"][2]["content"][0]["content"] = [{"type": "tool_reference", "tool_name": "ferry"}]
    assert {tool["name"] for tool in applied(body, used_tools=True)["tools"]} == {"search", "ferry"}


def test_a_message_for_one_turn_gets_no_mark_and_goes_with_its_turn():
    body = APIS["anthropic"]("Be brief.", [*LOOKED, *LATER], ["search"])
    scoped = {"role": "system", "content": "Answer in verse.", "clear_at": "next_user_message"}
    body["messages"][4]["content"][0]["cache_control"] = {"type": "ephemeral"}
    body["messages"].insert(5, scoped)
    body["messages"].append(scoped)
    sent = applied(body)["messages"]
    assert [message for message in sent if "clear_at" in message] == [scoped]
    assert "cache_control" in str(sent)


def _thinking_of(message):
    return [part for part in message["content"] if isinstance(part, dict) and part["type"] == "thinking"]


def _prefix(body, length):
    """What Anthropic binds a thinking block to: the prompt, the tools and the messages, but no thinking."""
    messages = body["messages"][:length]
    bare = [[part for part in m["content"] if part not in _thinking_of(m)] for m in messages]
    return json.dumps([body["system"], body["tools"], bare])


_SAID = [
    "My budget is 5000.",
    "Raise my budget to 6000.",
    "Evidence:\n[1] " + "Rooms are warm. " * 30,
    "Go. " * 120,
]
_EVENTS = st.lists(st.sampled_from([*_SAID, *["Error: down", ROWS, "3 rooms"] * 2]), min_size=8, max_size=16)
_STEPS = st.fixed_dictionaries(
    {"recommended": st.just(True), "keep_turns": st.integers(1, 3), "batch": st.integers(1, 4)},
    optional={"drop_reasoning": st.just(False), "used_tools": st.just(True), "cap_retrieval": st.just(20)},
)


@seed(23)
@settings(max_examples=25, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(_EVENTS, _STEPS, st.booleans())
def test_no_thinking_is_sent_behind_a_changed_prefix(events, steps, with_summaries):
    """Two processes take turns, and their models word a summary differently."""
    config = bind(Config, {"window": 200_000, "policy": steps})
    policies = [Policy(config, (lambda _, n=n: f"Summary {n}.") if with_summaries else None) for n in (0, 1)]
    body = APIS["anthropic"]("Be brief.\nCurrent time: 10:30", [Turn(user="Look.")], ["search", "mail"])
    body["model"], prefixes = "claude-opus-5-5", []
    for number, event in enumerate(events):
        sent = policies[number // 2 % 2].apply(body)
        kept = [
            (n, int(part["signature"])) for n, m in enumerate(sent["messages"]) for part in _thinking_of(m)
        ]
        assert [made for n, made in kept if prefixes[made] != _prefix(sent, n)] == []
        assert [made for _, made in kept] == list(range(number - len(kept), number))
        prefixes.append(_prefix(sent, len(sent["messages"])))
        call = {"type": "tool_use", "id": f"t{number}", "name": "search", "input": {}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": event}
        reply, answer = ({"type": "text", "text": text} for text in ("Done.", event))
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": str(number)}
        body["messages"] += [
            {"role": "assistant", "content": [thinking, reply if event in _SAID else call]},
            {"role": "user", "content": [answer if event in _SAID else result]},
        ]


@pytest.mark.parametrize(
    ("model", "thoughts"),
    [
        ("claude-sonnet-4-5", 4),
        ("us.anthropic.claude-opus-5-20260601-v1:0", 4),
        ("claude-fable-5-1", 1),
        ("claude-opus-7", 1),
    ],
)
def test_only_a_model_that_binds_its_thinking_loses_it_at_a_compaction(model, thoughts):
    turns = [Turn(user="Look."), *(Turn(results=[f"page {n}"], thinks=True) for n in range(7))]
    body = APIS["anthropic"]("Be brief.", turns, ["search"]) | {"model": model}
    assert str(applied(body, keep_turns=3, batch=3)).count("'signature'") == thoughts


def _with_unknown_keys(value, labels):
    """Give every object a key of its own, except inside the application's data."""
    if isinstance(value, list):
        return [_with_unknown_keys(item, labels) for item in value]
    if not isinstance(value, dict):
        return value
    is_data = {"args", "response", "parameters", "input_schema", "inputSchema", "json"}.__contains__
    inner = {key: v if is_data(key) else _with_unknown_keys(v, labels) for key, v in value.items()}
    labels.append(f"<label {len(labels)}>")
    return inner | {"x_future": labels[-1]}


@pytest.mark.parametrize("api", APIS)
def test_unknown_keys_survive_at_every_depth(api):
    labels = []
    turns = [Turn(user="Look."), Turn(results=[ROWS, ROWS], thinks=True)]
    body = _with_unknown_keys(APIS[api]("Be brief.\nCurrent time: 10:30", turns, ["search", "mail"]), labels)
    sent = json.dumps(applied(body, cap_results=50))
    assert "truncated" in sent
    assert [label for label in labels if label not in sent] == []
