"""Text from a trace never starts a line, where a CI runner would obey it."""

import re

import pytest

from tests.builders import conversation, system, tool_use, user, write

COMMAND = "\n::error::boom ##[error]boom"


@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect"],
        ["inspect", "--all"],
        ["inspect", "--cost"],
        ["inspect", "--turn", "99"],
        ["show", "--full"],
        ["diff", "2", "--full"],
        ["facts", "--all"],
        ["why", "budget"],
        ["agents"],
        ["stats"],
        ["simulate", "--recommended"],
        ["check"],
        ["check", "--format", "junit"],
        ["check", "--format", "markdown"],
    ],
    ids=" ".join,
)
def test_in_ids_names_and_texts(cli, arguments):
    failures = [message for _ in range(3) for message in tool_use(f"t{COMMAND}", {}, f"Error: no{COMMAND}")]
    messages = [system(), user(f"My budget is 5000 at most.{COMMAND}"), *failures]
    records = conversation(messages, session=f"s{COMMAND}", agent=f"a{COMMAND}", model=f"m{COMMAND}")
    trace = write([*records, {"request": 5}], f"f{COMMAND}.jsonl")
    result = cli(*arguments, "--trace", trace)
    assert "boom" in result.out + result.err
    assert not re.search(r"(?m)^\s*::error|##\[", result.out + result.err)
