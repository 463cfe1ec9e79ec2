from importlib.util import find_spec

import pytest

from ctxdbg.analysis.judges import JudgeError, Judgement, local, open_judge
from ctxdbg.analysis.judges.entailment import Scores
from ctxdbg.analysis.judges.local import Comparison, Statements, verdict
from ctxdbg.config.judge import JudgeSettings
from ctxdbg.errors import UsageError

needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs the judge extra")
IMPLIES, NEUTRAL, DENIES = Scores(0.95, 0.01), Scores(0.002, 0.01), Scores(0.002, 0.99)


@pytest.mark.parametrize(
    ("comparisons", "expected"),
    [
        ([], Judgement.LOST),
        ([(NEUTRAL, NEUTRAL, 0.8)], Judgement.LOST),
        ([(IMPLIES, IMPLIES, 0.0)], Judgement.KEPT),
        ([(DENIES, DENIES, 0.6)], Judgement.CONTRADICTED),
        ([(DENIES, DENIES, 0.0)], Judgement.LOST),
        ([(DENIES, DENIES, 0.6), (IMPLIES, IMPLIES, 0.3)], Judgement.KEPT),
    ],
)
def test_verdict(comparisons, expected):
    assert verdict([Comparison(*one) for one in comparisons]) == expected


def test_finds_the_statement_with_the_rare_words():
    filler = [f"- Do not forget the step {number} of the plan." for number in range(30)]
    summary = "\n".join([*filler, "---", "Tests pass. Results are paginated, e.g. comments."])
    assert (
        Statements(summary).nearest("do not forget pagination")[0] == "Results are paginated, e.g. comments."
    )


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("ctxdbg.support.extras.find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"To install: .*torch.*transformers"):
        open_judge(JudgeSettings("local"))


@needs_extra
@pytest.mark.slow
def test_a_folder_without_a_model_is_a_failure(tmp_path):
    with pytest.raises(JudgeError, match="could not be loaded"):
        open_judge(JudgeSettings("local", str(tmp_path)), cache=False).judge(["No nuts."], "A trip.")


@needs_extra
@pytest.mark.slow
def test_the_model_knows_meaning():
    from huggingface_hub import try_to_load_from_cache

    if not try_to_load_from_cache(local.DEFAULT_MODEL, "model.safetensors"):
        pytest.skip("the model is not downloaded: run ctxdbg with --judge local once")
    judge = open_judge(JudgeSettings("local"), cache=False)
    sentences = ["Keep your answers short.", "Never book night flights.", "The hotel must have a pool."]
    summary = "Replies should be brief. Always book night flights."
    assert judge.judge(sentences, summary) == [Judgement.KEPT, Judgement.CONTRADICTED, Judgement.LOST]
    assert judge.judge(["回答要简短。", "我对花生过敏。"], "回复应当简洁。") == [
        Judgement.KEPT,
        Judgement.LOST,
    ]
