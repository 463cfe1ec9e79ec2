import pytest

from ctxdbg.support.text.json import as_count, as_time, dig, loads, structure, unescape


@pytest.mark.parametrize(
    "written",
    [1767607200, 1767607200000, "1767607200000000000", "2026-01-05T10:00:00Z", "2026-01-05 18:00:00+08:00"],
)
def test_a_time_is_read_in_any_spelling(written):
    assert as_time(written) == pytest.approx(1767607200)


@pytest.mark.parametrize(
    ("written", "count"), [("12", 12), (12.0, 12), (True, None), (-1, None), ("nan", None), ([], None)]
)
def test_counts(written, count):
    assert as_count(written) == count


def test_a_lone_surrogate_is_replaced_and_a_pair_is_kept():
    assert loads(r'["\ud83d", "\ud83d\ude00"]') == ["\ufffd", "😀"]


def test_a_python_repr_is_a_structure_and_code_is_not():
    assert structure("{'budget': 5000, 'ok': True, 'tags': ('a',)}") == {
        "budget": 5000,
        "ok": True,
        "tags": ["a"],
    }
    assert structure("[print('x')]") is None


def test_escapes_inside_prose_are_decoded():
    assert unescape(r"Key facts: \u9884\u7b97 5000") == "Key facts: 预算 5000"


def test_dig_stops_at_a_wrong_type():
    assert dig({"a": [{"b": 1}]}, "a", 0, "b") == 1
    assert dig({"a": "text"}, "a", 0) is None
