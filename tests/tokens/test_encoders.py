import subprocess
import sys

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from ctxdbg.errors import UsageError
from ctxdbg.tokens.encoders import EMBEDDED, Encoder, new_encoder

OFFLINE = "cl100k_base_offline"
TEXTS = [
    "",
    "What's 2 + 2?\n\n",
    "预算最多5000元，续航要长。",
    "a <|endoftext|> b",
    "half an emoji: \ud83d",
    'def f(x):\n\treturn {"id": 1234567}\r\n' * 2_000,
]


def test_both_libraries_agree_in_a_batch():
    embedded, plugged_in = new_encoder("cl100k_base"), new_encoder(OFFLINE)
    embedded.prepare(TEXTS)
    plugged_in.prepare(TEXTS)
    expected = [len(tiktoken.get_encoding(OFFLINE).encode_ordinary(text)) for text in TEXTS]
    assert list(map(embedded.count, TEXTS)) == list(map(plugged_in.count, TEXTS)) == expected


@given(st.text(st.characters(max_codepoint=0x9FA5, exclude_categories=["Cn", "Cs"])))
def test_both_libraries_agree_on_any_text(text):
    assert new_encoder("cl100k_base").count(text) == new_encoder(OFFLINE).count(text)


@pytest.mark.parametrize("character", [" ", "a"])
def test_two_million_of_one_character(character):
    text = character * 2_000_000
    expected = new_encoder("cl100k_base").count(text)
    assert new_encoder(OFFLINE).count(text) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("name", EMBEDDED)
def test_special_tokens_and_surrogates_are_ordinary_text(name):
    encoder = new_encoder(name)
    assert encoder.count("<|endoftext|>") > 1
    assert encoder.count("a\ud83d") == encoder.count("a\ufffd")


def test_each_text_is_counted_once():
    batches = []
    encoder = Encoder(lambda texts: batches.append(texts) or list(map(len, texts)))
    encoder.prepare(["ab", "c", "ab"])
    assert [encoder.count(text) for text in ("ab", "def", "def")] == [2, 3, 3]
    assert batches == [["ab", "c"], ["def"]]


def test_an_unknown_encoding_names_the_nearest():
    with pytest.raises(UsageError, match="Did you mean o200k_base"):
        new_encoder("o200k_bse")


def test_an_encoding_that_cannot_be_downloaded(monkeypatch):
    def offline(name):
        raise ConnectionError(name)

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    with pytest.raises(UsageError, match="'p50k_base' could not be downloaded"):
        new_encoder("p50k_base")


def test_the_usual_path_loads_nothing_slow_or_networked(samples):
    program = """
import sys
sys.addaudithook(lambda event, arguments: event.startswith("socket.") and print(event))
from ctxdbg.model import Api
from ctxdbg.tokens.meter import Meters
from ctxdbg.tokens.models import window_of
meter = Meters().of("gpt-4o", Api.CHAT)
print(meter.text("hello world"), *(window_of(m, {}) for m in ("gpt-4o", "", "qwen3")))
print({"tiktoken", "genai_prices", "ssl", "http.client"} & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", program], cwd=samples.parent, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("2 128000 None None\nset()\n", "")
