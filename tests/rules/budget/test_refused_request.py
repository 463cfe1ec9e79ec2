import pytest

from ctxdbg.pipeline.verdicts import run_rules
from tests.builders import analyse, assistant, findings, record, system, tool_call, tool_result, user

RULE = "refused-request"
ASKED = [system(), user("Write the report.")]


def refused(messages, message, status=400, **options):
    return record(messages, status=status, response={"error": {"message": message}}, **options)


def with_arguments(arguments):
    call = tool_call("write")
    call["tool_calls"][0]["function"]["arguments"] = arguments
    return call, [*ASKED, call, tool_result(call, "saved")]


def test_broken_arguments_are_named_and_retries_counted():
    call, history = with_arguments('{"text": "The repo')
    (found,) = findings(RULE, [record(ASKED, call), *[refused(history, "Invalid tool call in messages")] * 3])
    assert (found.turn.number, found.times, found.severity) == (2, 3, "error")
    assert (
        found.message
        == "3 requests were refused: messages[2] has a call to write whose arguments are not JSON"
    )
    assert "unchanged 2 times" in found.evidence[1]


def test_the_same_history_is_fine_where_it_is_answered():
    call, history = with_arguments('{"text": "The repo')
    assert not findings(RULE, [record(ASKED, call), record(history, "Done.")])


@pytest.mark.parametrize(
    ("news", "status", "error", "expected"),
    [
        (
            [assistant([{"type": "text", "text": "Hm"}, {"type": "text", "text": ""}]), user("And?")],
            400,
            "The text field in the ContentBlock object is blank.",
            "messages[2].content[1] is empty text",
        ),
        ([assistant(""), user("And?")], 400, "Assistant message must have content", "messages[2] is empty"),
        ([user("Hello?")], 500, "Conversation roles must alternate", "second user message in a row"),
        (
            [assistant("Ok"), user("See it")],
            422,
            "Invalid image at messages.3.content",
            "messages[3], “See it”",
        ),
        ([assistant("Ok"), user("More")], 400, "输入内容包含敏感信息", "from messages[2] on"),
    ],
)
def test_it_points_to_the_message(news, status, error, expected):
    (found,) = findings(RULE, [record(ASKED, "Ok"), refused([*ASKED, *news], error, status)])
    assert expected in found.message
    assert error in found.evidence[0]


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (401, "Incorrect key"),
        (400, "API key not valid. Please pass a valid API key."),
        (400, "Your credit balance is too low"),
        (429, "Slow down"),
        (500, "Internal error"),
        (529, "Overloaded"),
        (400, "The model `gpt-9` does not exist"),
    ],
)
def test_errors_that_are_not_about_the_request(status, error):
    assert not findings(RULE, [refused(ASKED, error, status)])


@pytest.mark.parametrize(
    ("history", "error", "rule"),
    [
        (ASKED, "prompt is too long: 9000 tokens > 8192 maximum", "window-pressure"),
        ([*ASKED, tool_call("write"), user("Well?")], "Not every tool call was answered", "broken-tool-pair"),
        (
            [ASKED[1], assistant("Ok"), ASKED[0], user("And?")],
            "System message must be first",
            "broken-history",
        ),
    ],
)
def test_a_refusal_that_another_rule_explains_is_one_finding(history, error, rule):
    verdict = run_rules(analyse([record(ASKED, "Ok"), refused(history, error)]))
    assert [finding.rule for finding in verdict.findings if finding.severity == "error"] == [rule]


def test_a_setting_that_the_application_then_mended_is_a_note():
    (found,) = findings(RULE, [refused(ASKED, "Unsupported parameter: top_k"), record(ASKED, "Here.")])
    assert found.severity == "note"
