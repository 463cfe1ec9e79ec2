from collections import Counter
from random import Random

import pytest

from ctxdbg.experiments.search import UNCHANGED, AnswerOutcome, Diagnosis, OutOfCallsError, Piece, find_cause


def pieces(count=60, missing=5):
    return [Piece(f"sentence {n}", 10, n // 6, missing=n >= count) for n in range(count + missing)]


class Model:
    """`goes_wrong` is given the changed positions, and returns a truth or else an outcome."""

    def __init__(self, goes_wrong, hit=1.0, slip=0.0, seed=0, most_calls=150):
        self.goes_wrong, self.hit, self.slip, self.most_calls = goes_wrong, hit, slip, most_calls
        self.random, self.asked = Random(seed), []

    def __call__(self, variant):
        if len(self.asked) == self.most_calls:
            raise OutOfCallsError
        self.asked.append(variant)
        if isinstance(wrong := self.goes_wrong(variant), AnswerOutcome):
            return wrong
        return (
            AnswerOutcome.BAD
            if self.random.random() < (self.hit if wrong else self.slip)
            else AnswerOutcome.GOOD
        )


def search(goes_wrong, given=None, **options):
    model = Model(goes_wrong, **options)
    return find_cause(given or pieces(), model, model)


def size(changed):
    return 60 - sum(1 if position < 60 else -1 for position in changed)


CAUSES = {
    "one": (lambda changed: 17 not in changed, Diagnosis.PRESENT, (17,)),
    "first": (lambda changed: 0 not in changed, Diagnosis.PRESENT, (0,)),
    "last": (lambda changed: 59 not in changed, Diagnosis.PRESENT, (59,)),
    "both": (lambda changed: changed.isdisjoint({9, 40}), Diagnosis.PRESENT, (40,)),
    "either": (lambda changed: not changed >= {9, 40}, Diagnosis.PRESENT, (9, 40)),
    "any of three": (lambda changed: not changed >= {9, 10, 51}, Diagnosis.PRESENT, (9, 10, 51)),
    "missing": (lambda changed: 62 not in changed, Diagnosis.MISSING, (62,)),
    "two missing": (lambda changed: not changed >= {61, 63}, Diagnosis.MISSING, (61, 63)),
    "length": (lambda changed: size(changed) > 40, Diagnosis.LENGTH, ()),
    "just too long": (lambda changed: size(changed) > 59, Diagnosis.LENGTH, ()),
    "model": (lambda changed: True, Diagnosis.MODEL, ()),
    "fluke": (lambda changed: False, Diagnosis.NOT_REPRODUCED, ()),
}


@pytest.mark.parametrize("kind", CAUSES)
def test_names_each_kind_of_cause(kind):
    goes_wrong, diagnosis, causes = CAUSES[kind]
    conclusion = search(goes_wrong)
    assert (conclusion.diagnosis, conclusion.causes) == (diagnosis, causes)


def test_says_from_which_length():
    assert search(CAUSES["length"][0]).length == 410


@pytest.mark.parametrize(("hit", "slip", "least_right"), [(0.9, 0.05, 19), (0.6, 0.1, 16)])
def test_weighs_random_answers(hit, slip, least_right):
    results = Counter(search(CAUSES["one"][0], hit=hit, slip=slip, seed=seed).causes for seed in range(20))
    assert results[(17,)] >= least_right
    assert set(results) <= {(17,), ()}


def test_ten_thousand_sentences_take_few_calls_that_mostly_keep_the_start():
    model = Model(lambda changed: 7777 not in changed)
    assert find_cause(pieces(10_000, 0), model, model).causes == (7777,)
    assert len(model.asked) <= 36
    for cut in model.asked[:8]:
        assert cut == set(range(min(cut), 10_000))
        assert min(cut) % 6 == 0


def test_a_suspect_that_is_innocent_is_not_accused():
    given = pieces()
    given[30] = given[30]._replace(suspicion=1000)
    assert search(CAUSES["one"][0], given).causes == (17,)


def test_copies_of_a_sentence_are_one_cause():
    given = [
        piece._replace(text="again") if n % 5 == 4 else piece for n, piece in enumerate(pieces(missing=0))
    ]
    conclusion = search(lambda changed: not changed >= set(range(4, 60, 5)), given)
    assert [given[position].text for position in conclusion.causes] == ["again"]


def test_a_lost_limit_is_named_rather_than_what_it_forbids():
    assert search(lambda changed: changed.isdisjoint({20, 62})).causes == (62,)


def test_finds_what_overrides_the_right_answer_although_the_question_alone_goes_wrong():
    assert search(lambda changed: 45 in changed or 12 not in changed).causes == (12,)


def test_a_premise_without_which_the_model_loses_the_thread_is_not_the_cause():
    assert search(lambda changed: AnswerOutcome.NEITHER if 40 in changed else 9 not in changed).causes == (9,)


@pytest.mark.parametrize(("holds_bad_answer", "causes"), [(True, (17,)), (False, ())])
def test_a_cut_that_brings_no_good_answer_counts_only_if_it_removes_the_bad_one(holds_bad_answer, causes):
    given = pieces()
    given[17] = given[17]._replace(holds_bad_answer=holds_bad_answer)
    model = Model(lambda changed: AnswerOutcome.NEITHER if 17 in changed else True)
    assert find_cause(given, model, model).causes == causes
    assert len(model.asked) < 50


def test_a_model_that_any_edit_flips_gets_no_text_accused():
    assert search(lambda changed: changed == UNCHANGED).causes == ()


def test_a_model_that_answers_by_whim_is_seldom_accused_of_a_reason():
    def whim(seed):
        return lambda changed: not changed or Random(f"{seed}{sorted(changed)}").random() < 0.5

    assert sum(bool(search(whim(seed)).causes) for seed in range(20)) <= 1


def test_the_counts_come_only_from_fresh_calls():
    searching, fresh = Model(CAUSES["one"][0]), Model(CAUSES["one"][0])
    conclusion = find_cause(pieces(), searching, fresh)
    assert Counter(fresh.asked) == {UNCHANGED: conclusion.before.of, frozenset([17]): conclusion.after.of}
    assert (conclusion.before.bad, conclusion.after.bad) == (4, 0)


def test_a_cause_that_fresh_calls_do_not_confirm_is_not_named():
    conclusion = find_cause(pieces(), Model(CAUSES["one"][0]), Model(CAUSES["fluke"][0]))
    assert conclusion.causes == ()


def test_is_undecided_when_the_calls_run_out():
    conclusion = search(CAUSES["one"][0], most_calls=12)
    assert (conclusion.diagnosis, conclusion.obstacle, conclusion.causes) == ("undecided", "out_of_calls", ())


@pytest.mark.parametrize(("wrong", "diagnosis"), [(True, Diagnosis.MODEL), (False, Diagnosis.NOT_REPRODUCED)])
def test_a_question_without_context(wrong, diagnosis):
    model = Model(lambda _: wrong)
    assert find_cause([], model, model).diagnosis is diagnosis
