"""What must hold for any input."""

import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import ctxdbg
from ctxdbg.analysis import Analysis
from ctxdbg.errors import InputError
from ctxdbg.model import Op
from ctxdbg.pipeline.verdicts import run_rules
from tests.builders import analyse, assistant, record, system, tool_use, turns_of, user
from tests.dialect_builders import DIALECTS, spell

KEYS = "request response messages role content input contents parts tools usage choices message type"
KEYS += " text name id tool_calls function session_id turn timestamp error model system"
KEYS += " uuid parentUuid sessionId payload"
LEAVES = st.sampled_from(
    [None, True, -1, 2**70, 1.5, "", "user", "assistant", "tool", "text", "tool_use", "{}", "\ud800"]
)
JSON = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
)
CALLS = st.fixed_dictionaries(
    {"request": st.fixed_dictionaries({"messages": st.lists(JSON, max_size=3)}), "response": JSON}
)
FILES = st.binary() | st.lists(JSON | CALLS, max_size=4).map(
    lambda values: "\n".join(map(json.dumps, values)).encode()
)


@given(FILES, st.integers(0, 9))
def test_any_bytes_give_a_result_or_the_input_error(data, cut):
    Path("file").write_bytes(data[: len(data) - cut])
    with suppress(InputError):
        trace = ctxdbg.load("file")
        assert list(trace.turns())
        assert run_rules(Analysis(trace)).ran


MESSAGES = st.lists(
    st.sampled_from(
        [
            system("Be brief.\nKey facts: ['a']"),
            system("Summary: they talked about lamps and rugs"),
            system("Evidence: ['page']"),
            user("yes"),
            user("tell me about lamps and rugs"),
            user("tell me about lamps and rugs today"),
            user(""),
            assistant("<think>hm</think>Fine."),
            *tool_use("search", {}, "nothing"),
            *tool_use("search", {}, "预算"),
        ]
    ),
    min_size=1,
    max_size=14,
)


@given(
    st.lists(st.tuples(MESSAGES, st.none() | st.integers(1, 10**6)), min_size=1, max_size=4), st.booleans()
)
def test_partitions_add_up(calls, partial):
    analysis = analyse([record(m, usage=usage, unlogged=["tools"] * partial) for m, usage in calls])
    for turn in turns_of(analysis):
        size = analysis.size(turn)
        assert sum(size.partitions.values()) == size.total == (calls[turn.call.line - 1][1] or size.counted)
        assert all(tokens > 0 for tokens in size.partitions.values())


@given(MESSAGES, MESSAGES, MESSAGES, st.integers(0, 14))
def test_a_diff_applied_to_one_snapshot_gives_the_next(old, front, back, cut):
    analysis = analyse([record(old), record([*front[1:], *old[cut:], *back], session="s2")])
    before, after = turns_of(analysis)
    changes = analysis.diff(before, after).changes
    wanted = analysis.splitter.place_all(after.snapshot)
    removed = {change.old for change in changes}
    kept = (placed.part for placed in analysis.splitter.place_all(before.snapshot) if placed not in removed)
    inserted = {change.new[:2]: change.new.part for change in changes if change.op is not Op.DROPPED}
    rebuilt = [inserted.get(placed[:2]) or next(kept) for placed in wanted]
    assert [part.text for part in rebuilt] == [placed.part.text for placed in wanted]
    assert next(kept, None) is None


EXCHANGES = st.lists(
    st.sampled_from(
        [
            [("user", "My budget is 5000 euros at most."), ("assistant", "Understood.")],
            [("user", "Never book a night flight."), ("assistant", "I will keep to the day.")],
            [
                ("user", "Is it in stock?"),
                *[("call", "stock", {"city": "Oslo"}), ("result", "stock", {"error": "down"})] * 3,
            ],
            [("user", "酒店每晚不能超过600元。"), ("assistant", "好的。")],
            [("user", "What is the weather like?"), ("assistant", "It is sunny.")],
        ]
    ),
    min_size=2,
    max_size=5,
    unique_by=str,
)


@given(EXCHANGES, st.integers(1, 5), st.sampled_from(["s1", None]))
def test_a_conversation_reads_the_same_in_every_dialect(exchanges, keep, session):
    stories = [
        [("system", "Be brief."), *(event for one in exchanges[: end + 1][-keep:] for event in one)]
        for end in range(len(exchanges))
    ]
    readings = []
    for api in DIALECTS:
        analysis = analyse(
            [{"session_id": session, "request": spell(api, story, ["stock"])} for story in stories]
        )
        turns = [
            (turn.session.id, turn.thread.name, turn.number, analysis.fingerprint(turn))
            for turn in turns_of(analysis)
        ]
        # Only two of the APIs have a flag for a failed result, which `tool-mismatch` checks.
        findings = (f for f in run_rules(analysis).findings if f.rule != "tool-mismatch")
        readings.append((turns, sorted((f.rule, f.severity, f.turn.order) for f in findings)))
    assert all(reading == readings[0] for reading in readings)
