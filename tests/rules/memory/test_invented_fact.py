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
