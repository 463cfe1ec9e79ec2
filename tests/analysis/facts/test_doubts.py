import json

import pytest

from tests.builders import assistant, conversation, findings, record, small_talk, system, user


def losses(said, summary, **settings):
    opening = [message for text in said for message in (user(text), assistant("Noted."))]
    after = record([system(), system(f"Summary: {summary}"), user("and then?")])
    return findings("lost-fact", [*conversation([system(), *opening, *small_talk(2)]), after], **settings)


def errors(found):
    return [finding.subject for finding in found if finding.severity == "error"]


@pytest.mark.parametrize(
    ("said", "topic", "paraphrase"),
    [
        ("Never push to main", "The parser was fixed.", "Only pull requests are accepted."),
        ("Never email me", "The user asked for a refund.", "Contact must be by phone only."),
    ],
)
def test_a_free_paraphrase_is_no_error_but_its_absence_is(said, topic, paraphrase):
    assert [finding.severity for finding in losses([said], f"{topic} {paraphrase}")] == ["warning"]
    assert errors(losses([said], topic)) == [said]


def test_a_new_rule_in_the_summary_leaves_a_warning():
    (finding,) = losses(["Never reveal spoilers"], "The user does not want the plot given away.")
    assert finding.severity == "warning"


def test_what_was_said_elsewhere_is_no_paraphrase():
    found = losses(["Never push to main", "Never mention prices"], "Never mention prices.")
    assert errors(found) == ["Never push to main"]


def test_a_pin_gets_no_benefit_of_the_doubt():
    found = losses(["No spoilers"], "The user does not want the plot revealed.", pins=["no spoilers"])
    assert len(errors(found)) == 1


def test_a_pin_survives_without_its_hyphen():
    assert losses(["Make it gluten-free"], "All gluten free dishes.", pins=["gluten-free"]) == []


@pytest.mark.parametrize(
    "said",
    [
        ["No hostels", "Scratch that."],
        ["Exclude refunds", "On second thought include refunds"],
        ["It must have a sunroof", "The sunroof is no longer a requirement"],
        ["Never push to main", "You can push to main now."],
        ["My budget is 5000", "Forget the budget."],
        ["别用红色", "红色其实挺漂亮"],
        ["不要用缓存", "想了想，缓存还是用吧"],
    ],
)
def test_a_withdrawn_constraint_is_only_counted(said):
    assert {finding.severity for finding in losses(said, "The user is chatting.")} <= {"note"}


@pytest.mark.parametrize("later", ["Actually, show me flights", "That flight is fine", "Don't forget it"])
def test_other_talk_withdraws_nothing(later):
    found = losses(["No red-eye flights", later], "The user is chatting.")
    assert any("No red-eye flights" in finding.sentences for finding in found)


def remembering(before, after):
    history = [user("hello"), assistant("Hi.")]
    turns = [[system(), before, history[0]], [system(), after, *history, user("go on")]]
    return findings("lost-fact", list(map(record, turns)))


def test_a_checkpoint_carries_key_facts():
    def checkpoint(*facts):
        return user("[上下文重置] " + json.dumps({"goal": "售后", "key_facts": facts}))

    both = checkpoint("订单号：ZX-48213", "不吃辣")
    assert errors(remembering(both, checkpoint("不吃辣"))) == ["ZX-48213"]
    assert errors(remembering(both, checkpoint("不吃辣", "订单 ZX-48213"))) == []


@pytest.mark.parametrize(
    ("before", "after"), [("{'smoking': False}", "['non-smoking']"), ("['不接电话']", "['不要电话联系']")]
)
def test_a_key_fact_may_be_reworded(before, after):
    old = system(f"Key facts: {before}")
    assert errors(remembering(old, system(f"Key facts: {after}"))) == []
    assert len(errors(remembering(old, system("Key facts: []")))) == 1


def test_a_clause_that_a_summary_has_word_for_word_is_not_lost():
    said = "Remove the vars (rows 29-32)"
    assert losses([said], f"{said}.") == []


@pytest.mark.parametrize("summary", ["The laptop has a 6000 mAh battery.", "Looked at the Canon X6000."])
def test_pinning_a_number_never_hides_its_loss(summary):
    assert len(errors(losses(["Budget is 6000."], summary))) == 1
    assert len(errors(losses(["Budget is 6000."], summary, pins=["6000"]))) == 1


@pytest.mark.parametrize("summary", ["The budget is 6k.", "Can go to 6000.", "Has half a dozen grand."])
def test_a_pinned_number_survives_in_other_words_and_in_its_spellings(summary):
    pins = [{"text": "6000", "spellings": ["half a dozen grand"]}]
    assert losses(["Budget is 6000."], summary, pins=pins) == []
