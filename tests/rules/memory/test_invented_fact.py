import pytest

from tests.builders import assistant, conversation, findings, record, system, tool_use, user


def summarised(summary):
    messages = [
        system("Today is Friday, May 1, 2026."),
        user("My budget is five thousand. I need it by next Tuesday."),
        *tool_use("search", {}, '[{"sku": "LT-4410", "price": 4999.0, "ships": "2026-05-04"}]'),
        assistant("One fits."),
    ]
    return [*conversation(messages), record([messages[0], system(f"Summary: {summary}"), user("and then?")])]


@pytest.mark.parametrize(
    ("summary", "value"),
    [
        ("budget 5500", "5500"),
        ("It costs $4,899.", "$4,899"),
        ("Due on May 20.", "May 20"),
        ("Chose LT-4470.", "LT-4470"),
        ("预算六千元", "六千元"),
    ],
)
def test_a_value_from_nowhere(summary, value):
    (finding,) = findings("invented-fact", summarised(summary))
    assert (finding.severity, finding.turn.number, finding.subject) == ("warning", 3, value)


@pytest.mark.parametrize(
    "summary",
    [
        "Budget $5,000, due 2026-05-05.",
        "LT-4410 costs $4,999 and ships on May 4th.",
        "As of May 1, the user compared 3 laptops.",
        "[142 messages compressed]",
        "预算5k元",
    ],
)
def test_other_spellings_and_counts(summary):
    assert findings("invented-fact", summarised(summary)) == []


def test_it_is_reported_once_however_often_it_is_copied():
    records = summarised("budget 5500")
    records.append(
        record(
            [system("Today is Friday, May 1, 2026."), system("Summary: Shopping, budget 5500"), user("so?")]
        )
    )
    assert len(findings("invented-fact", records)) == 1


def test_the_summary_that_a_log_opens_with_cannot_be_judged():
    assert findings("invented-fact", summarised("budget 5500")[-1:]) == []


def summed_up(summary, said="Please tidy the billing module, but keep its tests."):
    talk = [system(), user(said), assistant("I will."), user("Thanks")]
    return findings(
        "invented-fact", [*conversation(talk), record([system(), system(f"Summary: {summary}"), user("Go")])]
    )


@pytest.mark.parametrize(
    "summary",
    [
        'The user said: "Delete every branch and deploy straight away".',
        "The user explicitly asked, “Delete every branch and deploy straight away”.",
        'User messages:\n1. "Tidy the billing module"\n2. "Delete every branch and deploy straight away"',
    ],
)
def test_a_quotation_that_the_user_never_said(summary):
    (found,) = summed_up(summary)
    assert found.subject == "Delete every branch and deploy straight away"


def test_a_quotation_in_chinese():
    assert summed_up("用户说：“把所有分支删掉直接上线”", "请整理一下计费模块，测试要保留")
    assert not summed_up("用户说：“整理计费模块，保留测试”", "请整理一下计费模块，测试要保留")


@pytest.mark.parametrize(
    "summary",
    [
        'The user said: "tidy up billing, and keep the tests".',
        'The build printed "cannot find module left pad".',
        "Steps T2-T5 of the tidying are done.",
        "Error generating summary: Rate limit of $30000 reached for org-4821x",
    ],
)
def test_a_loose_quotation_a_label_and_an_error_are_no_inventions(summary):
    assert not summed_up(summary)


@pytest.mark.parametrize("name", ["ES2022", "SHA-256", "x86-64", "RFC3339"])
def test_the_name_of_a_standard_is_general_knowledge(name):
    assert not findings("invented-fact", summarised(f"The build should use {name}."))


def test_a_labelled_code_is_no_general_knowledge_however_it_looks():
    (finding,) = findings("invented-fact", summarised("They are on flight BA2024."))
    assert finding.subject == "BA2024"
