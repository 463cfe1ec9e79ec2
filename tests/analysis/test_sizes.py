import pytest

from ctxdbg.analysis.layout import layout
from ctxdbg.analysis.lifetimes import lifetimes
from tests.builders import (
    analyse,
    assistant,
    conversation,
    record,
    small_talk,
    system,
    tool_use,
    turns_of,
    user,
)


def sizes(records):
    analysis = analyse(records)
    return [analysis.size(turn) for turn in turns_of(analysis)]


def test_a_message_costs_its_text_and_its_frame():
    # 3 for the request, 4 for each message, and one token for each of these words.
    (size,) = sizes([record([system("Be brief"), user("Hello"), assistant("Hi"), user("Good morning")])])
    assert size.partitions == {"system": 9, "user": 5, "assistant": 5, "current_input": 6}
    assert (size.total, size.exact) == (25, True)


def test_the_reported_count_is_spread_and_never_changes_ours():
    plain, reported = (sizes([record([system("Be brief"), user("Hello")], usage=n)])[0] for n in (None, 28))
    assert (reported.counted, reported.total) == (plain.counted, 28)
    assert reported.partitions == {"system": 18, "current_input": 10}
    assert not reported.exact_partitions


def test_another_vendors_count_is_an_estimate():
    assert not sizes([record([user("Hello")], model="claude-sonnet-4-5")])[0].exact


def test_the_order_of_authority_for_partitions():
    messages = [
        system("Summary: a") | {"partition": "retrieval"},
        system("Memo: b"),
        system("Summary: c"),
        user("d"),
    ]
    analysis = analyse([record(messages)], partitions={"key_facts": "^Memo:", "user": "^Summary: a"})
    found = [entry.partition for entry in layout(analysis, turns_of(analysis)[0])]
    assert found == ["retrieval", "key_facts", "summary", "current_input"]


def agent_log(dropped_from=99):
    """The provider counts 10,000 hidden tokens, and 1.3 for each of ours."""
    messages = [user("Go"), *(m for n in range(8) for m in tool_use("read", {"n": n}, "word " * 3000))]
    records = conversation(messages, unlogged=["instructions", "tools"])
    for number, (line, size) in enumerate(zip(records, sizes(records), strict=True)):
        line["usage"] = {
            "prompt_tokens": 10_000 + round(1.3 * size.counted) - 9_000 * (number >= dropped_from)
        }
    return records


def test_unlogged_stays_level_because_the_scale_is_fitted():
    assert [size.partitions["unlogged"] for size in sizes(agent_log())] == pytest.approx([10_000] * 9, abs=3)


def test_a_silent_drop_is_marked_and_taken_from_the_visible_blocks():
    found = sizes(agent_log(dropped_from=5))
    assert [number for number, size in enumerate(found) if size.shrank] == [5]
    assert [size.partitions["unlogged"] for size in found] == pytest.approx([10_000] * 9, abs=3)


def test_real_logs_keep_unlogged_steady(shared):
    long, dropping = (
        sizes(shared / f"traces/claude-code/{name}.jsonl") for name in ("long-v1", "microcompaction-whole")
    )
    assert max(size.partitions["unlogged"] for size in long) < 25_000
    assert dropping[29].shrank
    assert dropping[29].partitions["unlogged"] == pytest.approx(dropping[28].partitions["unlogged"], abs=1)


def test_a_part_is_carried_until_it_is_dropped():
    talk = small_talk(4)
    analysis = analyse([record(talk[:end][-5:]) for end in (1, 3, 5, 7)])
    carried = {
        lifetime.part.text: lifetime.turns
        for lifetime in lifetimes(analysis, analysis.trace.sessions[0].main).values()
    }
    assert [carried[message["content"]] for message in talk[:7]] == [3, 2, 3, 2, 2, 1, 1]
