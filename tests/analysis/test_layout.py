import random

import pytest

from ctxdbg.analysis.layout import Lister, layout
from ctxdbg.model import Op
from tests.builders import analyse, conversation, record, small_talk, system, tool_use, turns_of, user


def assert_agrees_with_layout(analysis):
    lister, turns = Lister(analysis), [turn for turn in turns_of(analysis) if turn.previous]
    for turn in [*turns, *random.Random(0).sample(turns, len(turns))]:
        assert [entry for entry in lister.with_dropped(turn) if entry.change is not Op.DROPPED] == layout(
            analysis, turn
        )


def test_it_agrees_with_layout_in_any_order_of_visits():
    messages = [system(), user("go"), *tool_use("ls", {}, "a b"), *small_talk(3), *tool_use("cat", {}, "c")]
    later = [record([system("Be kind."), *messages[4:]]), record(messages, model="claude-sonnet-4-5")]
    assert_agrees_with_layout(analyse(conversation(messages) + later))


@pytest.mark.parametrize(
    "name", ["claude-code/rewind.jsonl", "codex/compaction.jsonl", "swe-agent/pydicom-1458.traj"]
)
def test_it_agrees_with_layout_on_real_logs(shared, name):
    assert_agrees_with_layout(analyse(shared / "traces" / name))


def test_what_was_dropped_is_listed_with_its_tool():
    rest = small_talk(2)
    analysis = analyse([record([user("go"), *tool_use("ls", {}, "a b"), *rest]), record([user("go"), *rest])])
    entries = Lister(analysis).with_dropped(turns_of(analysis)[1])
    assert [(e.tool, e.part.text) for e in entries if e.change is Op.DROPPED] == [("ls", "{}"), ("ls", "a b")]
