import json
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg import CtxdbgError, Policy
from tests.builders import (
    assistant,
    conversation,
    small_talk,
    system,
    tool_call,
    tool_result,
    tool_use,
    user,
    write,
)

BUDGET = [system(), user("My budget is 5000."), assistant("Noted.")]


def requests_of(messages):
    return [line["request"] for line in conversation(messages)]


def text_of(request):
    return "\n".join(message["content"] or "" for message in request["messages"])


def test_the_argument_is_not_changed_and_other_fields_pass_through():
    image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    question = {"role": "user", "name": "ann", "content": [{"type": "text", "text": "And this?"}, image]}
    request = {"model": "gpt-4o", "seed": 7, "messages": [*BUDGET, *small_talk(30), question]}
    original = deepcopy(request)
    result = Policy.from_config(recommended=True).apply(request)
    assert (result["seed"], result["messages"][-1]) == (7, question)
    assert len(result["messages"]) < 30
    result["messages"][-1]["content"].clear()
    assert request == original


def test_only_keys_that_openai_knows_are_sent():
    messages = [system("A passage.") | {"partition": "retrieval"}, *BUDGET, *small_talk(30), user("So?")]
    result = Policy.from_config(recommended=True).apply({"model": "gpt-4o", "messages": messages})
    assert {key for message in result["messages"] for key in message} == {"role", "content"}


def test_the_prefix_changes_and_a_summary_is_written_once_for_each_batch():
    given_to_model = []

    def summarize(messages):
        given_to_model.append(messages)
        return f"Written {len(given_to_model)}."

    policy = Policy.from_config(keep_turns=3, batch=5, summarize=summarize)
    sent = [policy.apply(request)["messages"] for request in requests_of([*BUDGET, *small_talk(19)])]
    breaks = [turn for turn, (old, new) in enumerate(pairwise(sent), 2) if new[: len(old)] != old]
    assert breaks == [9, 14, 19]
    assert [messages[0]["content"] for messages in given_to_model] == [
        "My budget is 5000.",
        "Written 1.",
        "Written 2.",
    ]
    assert "Written 3." in sent[-1][1]["content"]


def test_a_fresh_policy_gives_what_one_that_saw_every_turn_gives():
    requests = requests_of([*BUDGET, *small_talk(25)])
    seasoned = Policy.from_config(keep_turns=2, batch=4)
    for request in requests:
        assert seasoned.apply(request) == Policy.from_config(keep_turns=2, batch=4).apply(request)


def test_the_newest_value_wins_without_waiting_for_a_compaction():
    messages = [*BUDGET, *small_talk(7), user("Raise my budget to 6000.")]
    facts = Policy.from_config(keep_turns=1, batch=5).apply({"messages": messages})["messages"][1]["content"]
    line = '- My budget is 5000. (said later: "Raise my budget to 6000.")'
    assert f"{line}\n" in facts
    assert facts.endswith(f"Key facts:\n{line}")


def test_a_bare_answer_keeps_what_it_counts():
    messages = [
        user("Book a bus."),
        assistant("For how many people?"),
        user("I want four."),
        assistant("Done."),
    ]
    request = Policy.from_config(keep_turns=1, batch=1).apply(
        {"messages": [*messages, *small_talk(6), user("So?")]}
    )
    assert "I want four. (in answer to: For how many people?)" in text_of(request)


def test_a_long_run_of_tool_calls_keeps_its_question_and_the_applications_instructions():
    calls = [m for n in range(9) for m in tool_use("search", {"page": n}, f"page {n}")]
    messages = [system(), *small_talk(1), system("Answer in French."), user("Find a lamp."), *calls]
    sent = Policy.from_config(keep_turns=2, batch=1).apply({"messages": messages})["messages"]
    assert sent[-7:] == [system("Answer in French."), assistant("OK."), user("Find a lamp."), *calls[-4:]]


@pytest.mark.parametrize(("step", "marker"), [("compact_at", "Key facts:"), ("reset_at", "[Context reset]")])
def test_a_share_of_the_window_is_never_passed(cli, step, marker):
    Path("ctxdbg.toml").write_text(f'window = 2000\n[policy]\n{step} = "50%"\n')
    policy = Policy.from_config()
    sent = [policy.apply(request) for request in requests_of([*BUDGET, *small_talk(100)])]
    turns = cli("inspect", write({"session_id": "s", "request": one} for one in sent), "--json").json["turns"]
    assert 900 < max(turn["total"] for turn in turns) <= 1000
    assert marker in text_of(sent[-1])
    assert "5000" in text_of(sent[-1])


def test_a_checkpoint_is_json():
    Path("ctxdbg.toml").write_text("window = 400\n")
    request = Policy.from_config(reset_at=0.8).apply({"messages": [*BUDGET, *small_talk(20), user("So?")]})
    checkpoint = json.loads(request["messages"][1]["content"].removeprefix("[Context reset]"))
    assert list(checkpoint) == ["goal", "constraints", "confirmed", "pending", "state", "dropped"]
    assert "5000" in checkpoint["constraints"][0]


_RESULTS = st.sampled_from(["3 lamps", "Error: down", "lamp " * 300])
_EXCHANGES = st.lists(st.lists(_RESULTS, max_size=3), max_size=14)


@given(_EXCHANGES, st.integers(1, 3), st.integers(1, 3))
def test_no_call_is_parted_from_its_result(exchanges, keep, batch):
    messages = [system(), user("Go.")]
    for results in exchanges:
        calls = [tool_call("search") for _ in results]
        together = {"role": "assistant", "tool_calls": [call["tool_calls"][0] for call in calls]}
        messages += [together, *map(tool_result, calls, results)] if calls else small_talk(1)[::-1]
    policy = Policy.from_config(recommended=True, keep_turns=keep, batch=batch)
    owed = []
    for message in policy.apply({"model": "gpt-4o", "messages": messages})["messages"]:
        if message["role"] == "tool":
            owed.remove(message["tool_call_id"])
        else:
            assert not owed
            owed = [call["id"] for call in message.get("tool_calls", ())]
    assert not owed


@pytest.mark.parametrize(
    ("steps", "request_", "cause"),
    [
        ({}, {"prompt": "Hi"}, "no list of messages"),
        ({}, {"messages": ["Hi"]}, r"messages\[0\] has no role"),
        ({"keep_turn": 3}, {}, "Did you mean keep_turns"),
        ({"compact_at": "most"}, {}, "70%"),
        ({"compact_at": 0.7}, {"model": "qwen3", "messages": []}, "window of qwen3 is unknown"),
        (
            {"keep_turns": 1, "summarize": lambda _: None},
            {"messages": [*small_talk(12), user("?")]},
            "as text",
        ),
    ],
)
def test_a_mistake_is_named(steps, request_, cause):
    with pytest.raises(CtxdbgError, match=cause):
        Policy.from_config(**steps).apply(request_)
