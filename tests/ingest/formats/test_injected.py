import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.ingest.dialects import read_message
from ctxdbg.ingest.formats.injected import Harness

HARNESS = Harness("note|hook", openings=("[Interrupted",), typed_tags=("args",))


def parts(text, role="user"):
    return [(b.text, b.injected) for b in HARNESS.mark(read_message({"role": role, "content": text})).blocks]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hello", [("hello", False)]),
        ("[Interrupted] <b>", [("[Interrupted] <b>", True)]),
        ("\n<note>a</note>\n<hook x='1'>b</hook>\n", [("\n<note>a</note>\n<hook x='1'>b</hook>\n", True)]),
        ("预算 5000<note>a</note>", [("预算 5000", False), ("<note>a</note>", True)]),
        ("<args>fix it</args>", [("<args>", True), ("fix it", False), ("</args>", True)]),
        ("<args></args>", [("<args></args>", True)]),
        ("what is <note> for?", [("what is <note> for?", False)]),
    ],
)
def test_the_harness_text_is_split_off(text, expected):
    assert parts(text) == expected


def test_only_user_text_is_marked():
    assert parts("<note>a</note>", "assistant") == [("<note>a</note>", False)]


def test_very_many_unclosed_tags_stay_one_block():
    assert len(parts("<note>" * 200_000)) == 1


@given(st.lists(st.sampled_from(["<note>", "</note>", "<args>", "</args>", " ", "x"])).map("".join))
def test_no_text_is_lost(text):
    assert "".join(piece for piece, _ in parts(text)) == text
