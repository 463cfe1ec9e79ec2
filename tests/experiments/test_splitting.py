import pytest

from ctxdbg.experiments.splitting import split, without_spans


def texts(text):
    return [text[start:end] for start, end in split(text)]


def test_splits_prose_lists_and_chinese():
    text = "Dr. Li left. Why?\n1. Call him.\n  不要辣。谢谢！"
    assert texts(text) == ["Dr. Li left.", "Why?", "1. Call him.", "不要辣。", "谢谢！"]


def test_splits_json_that_stands_on_one_line():
    assert texts('[{"a":"x\\ny"},{"a":"z"}]') == ['[{"a":"x\\n', 'y"},', '{"a":"z"}]']


@pytest.mark.parametrize("text", ["word " * 500, "x" * 2000, "甲，" * 700])
def test_a_text_without_sentences_is_split_all_the_same(text):
    assert max(map(len, texts(text))) <= 300
    assert "".join(texts(text)).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "cut", "left"),
    [
        ("Aa. Bb. Cc.", [1], "Aa. Cc."),
        ("Aa. Bb.\nCc.", [1], "Aa.\nCc."),
        ("Aa.\n\nBb. Cc.\n", [1], "Aa.\n\nCc.\n"),
        ("if a:\n    b()\nc()", [1], "if a:\nc()"),
        ("Aa. Bb. Cc.", [0, 2], "Bb."),
        (" Aa.\n", [0], ""),
        (" Aa. \n", [], " Aa. \n"),
    ],
)
def test_cutting_keeps_the_layout(text, cut, left):
    assert without_spans(text, [split(text)[position] for position in cut]) == left
