import pytest

from ctxdbg import Policy
from tests.builders import tool_use, user


def merged(messages):
    return Policy.from_config(merge_failures=True).apply({"model": "gpt-4o", "messages": messages})[
        "messages"
    ]


@pytest.mark.parametrize(
    "result",
    [
        '{"success": false, "error": "1 of 9 suppliers timed out", "price": 10#}',
        '{"success": false, "error": "declined", "payment": "pay_7f#"}',
        "Error: one supplier timed out. The others have 1# rooms.",
        "Error: the booking could not be made because it lacks the required field f#",
    ],
)
def test_a_failure_that_says_what_the_next_does_not_stays(result):
    messages = [user("Look."), *(m for n in "123" for m in tool_use("search", {}, result.replace("#", n)))]
    assert merged(messages) == messages


def test_the_merged_line_holds_the_whole_result():
    result = '{"error": "sold out", "next_free": "3 May"}'
    tries = [m for _ in range(2) for m in tool_use("search", {}, result)]
    assert merged([user("Look."), *tries])[-1]["content"].endswith(f"last: {result}")


def test_merging_forgets_no_argument_that_an_error_echoed():
    names = [f"file{n}" for n in range(8)]
    tries = [m for name in names for m in tool_use("open", {"name": name}, f"Error: there is no {name}")]
    lines = [m["content"] for m in merged([user("Look."), *tries]) if m["role"] == "tool"]
    assert len(lines) == 2
    assert all(name in "".join(lines) for name in names)
