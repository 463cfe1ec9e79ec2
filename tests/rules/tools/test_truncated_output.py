import json

import pytest

from tests.builders import conversation, findings, record, tool_use, user

RULE = "truncated-output"
ROWS = [{"name": f"笔记本 {n}", "note": "it's {new}", "price": 4_000 + n} for n in range(200)]
JSON = json.dumps(ROWS, ensure_ascii=False)


def returning(*results, arguments=None, **options):
    runs = (tool_use("search", arguments, result) for result in results)
    return conversation([user("laptops"), *(message for run in runs for message in run)], **options)


@pytest.mark.parametrize(
    "result",
    [
        JSON[:4_000],
        JSON[: JSON.index("}, {") + 1],
        repr(ROWS)[:4_000],
        json.dumps({"truncated": False, "rows": ROWS}, indent=2)[:200],
        "结果：" + JSON[:500],
        '{"a": 1}\n{"a": 2}\n{"a"',
        "<?xml version='1.0'?><rows><row>1</row><ro",
        "<!DOCTYPE html><html><p>Our prices are",
        JSON[:4_000] + "...",
        "```json\n" + JSON[:500],
        "<rows><row>1</row><ro",
    ],
    ids=range(11),
)
def test_a_structure_that_never_closes(result):
    (found,) = findings(RULE, returning(result))
    assert (found.turn.number, found.tool) == (2, "search")
    assert f"after {len(result):,} characters" in found.message


@pytest.mark.parametrize(
    "result",
    [
        JSON,
        repr(ROWS),
        '{"smile": ":-}"}',
        JSON + "\nexit code 0 [",
        "[main 030d80d] Add a page [",
        "[1, 2) is half open",
        JSON[:4_000] + "... [truncated, 140 more rows]",
        JSON[:4_000] + "（内容过长，已截断）",
        "Showing first 4000 characters:\n" + JSON[:4_000],
        "word " * 800,
    ],
    ids=range(10),
)
def test_not_when_it_is_whole_or_says_that_it_was_shortened(result):
    assert not findings(RULE, returning(result))


def test_not_when_the_call_asked_for_a_part():
    assert not findings(RULE, returning(JSON[:300], arguments={"command": "head -c 300 rows.json"}))
    lines = "\n".join(json.dumps(ROWS, indent=1).splitlines()[:9])
    assert not findings(RULE, returning(lines, arguments={"path": "rows.json", "limit": 9}))
    assert findings(RULE, returning(JSON[:4_000], arguments={"limit": 500}))


def test_plain_texts_that_all_stop_at_a_round_length():
    assert findings(RULE, returning(("apple " * 999)[:2_000], "short", ("pear " * 999)[:2_000]))


def test_a_result_with_no_call():
    assert findings(RULE, [record([user("go"), {"role": "tool", "content": JSON[:4_000]}])])


def test_many_sessions_are_one_finding():
    records = [one for n in range(5) for one in returning(JSON[: 900 + n], session=f"s{n}")]
    (found,) = findings(RULE, records)
    assert found.evidence[-1] == "the same happens in 4 more sessions"
