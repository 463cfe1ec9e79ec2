import pytest

from ctxdbg.analysis.facts.weight import LIKELY, MODEL_FILE, is_firm, weigh
from ctxdbg.analysis.facts.weight.model import Model
from scripts.weight.data import written

FIRM = ["Never edit the billing tables.", "do not push to the release branch", "不要修改支付模块的代码"]
BINDING = [
    "let's keep the docs in linear",
    "don't run CI, too slow",
    "I'd rather we stay on the old compiler",
    "My nephew is allergic to walnuts.",
    "以后注释都用中文写",
    "房间必须朝南",
]
LIGHT = [
    "why don't we ever see that log line?",
    "fix the crash in the importer",
    "I don't see any difference",
    "Yes, that sounds fine, thank you.",
    "I want to find a bakery in Leeds.",
    "帮我查一下这个订单",
    "为什么不能登录？",
]


@pytest.mark.parametrize("sentence", FIRM + BINDING + LIGHT)
def test_tells_instructions_from_the_rest(sentence):
    assert (weigh(sentence) >= LIKELY) == (sentence not in LIGHT)


def test_a_preference_is_not_firm():
    assert all(map(is_firm, FIRM))
    assert not any(map(is_firm, [*LIGHT, "let's keep the docs in linear", "I prefer short functions"]))


def test_the_sentences_above_were_not_learned():
    assert not {example.text for example in written()} & {*FIRM, *BINDING, *LIGHT}


def test_no_example_has_two_labels():
    labels = {}
    for example in written():
        assert labels.setdefault(example.text.lower(), example.binding) == example.binding, example.text


@pytest.mark.parametrize("text", ["", " ", "?", "🙂", "\ud800", "0", "a" * 100_000, "zxqv wkjh"], ids=len)
def test_what_is_no_sentence_is_light(text):
    assert 0 <= weigh(text) < LIKELY


def test_the_kind_of_apostrophe_does_not_matter():
    assert weigh("don’t touch it") == weigh("don't touch it") == weigh("dont touch it")


def test_the_model_is_small_and_versioned():
    assert MODEL_FILE.stat().st_size < 2_000_000
    with pytest.raises(ValueError, match="version 99"):
        Model.loads(b'{"version": 99}')
