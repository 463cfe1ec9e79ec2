import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.builders import conversation, record, tool_use, user, write

HOSTILE = (
    "Error: SECRET \x1b[2J [bold]x[/] <img src=x> `` [a](http://b.example) @team\n::stop-commands::x ]]>"
)
TOOL = "t<b>*\n::error::\x9b"


@pytest.fixture
def trace():
    messages = [user("Go"), *(message for _ in range(3) for message in tool_use(TOOL, {}, HOSTILE))]
    return write(conversation(messages), "my runs, 100%.jsonl")


def report(cli, trace, name, *flags):
    result = cli("check", trace, "--format", name, "--select", "repeated-failure,silent-truncation", *flags)
    assert result.status == 1
    return result


@pytest.mark.parametrize("name", ["text", "json", "sarif", "junit", "github", "markdown"])
def test_no_control_character_gets_out_and_excerpts_can_be_left_out(cli, trace, name):
    text = report(cli, trace, name).out
    assert "SECRET" in text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
    assert "SECRET" not in report(cli, trace, name, "--no-excerpts").out


def test_sarif_points_at_the_line_and_makes_no_links(cli, trace):
    (run,) = report(cli, trace, "sarif").json["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "repeated-failure"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20runs%2C%20100%25.jsonl"},
        "region": {"startLine": 4},
    }
    assert r"\[a\](http" in result["message"]["text"]


def test_junit_fails_the_rule_and_skips_the_one_that_could_not_run(cli, trace):
    suite = ElementTree.fromstring(report(cli, trace, "junit").out)[0]
    outcomes = {case.get("name"): case[0].tag for case in suite}
    assert outcomes == {"repeated-failure": "failure", "silent-truncation": "skipped", "evidence": "error"}
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")


def test_github_gets_only_our_commands(cli, trace):
    commands = [line for line in report(cli, trace, "github").out.splitlines() if line.startswith("::")]
    assert [line.split("::")[1] for line in commands] == [
        "error file=my runs%2C 100%25.jsonl,line=4,title=repeated-failure",
        "error title=ctxdbg",
    ]


def test_markdown_renders_trace_text_as_text(cli, trace):
    html = MarkdownIt("gfm-like").render(report(cli, trace, "markdown").out)
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "h4", "p", "strong", "ul", "li", "code"}


def test_sarif_has_what_github_needs(cli, trace):
    (run,) = report(cli, trace, "sarif").json["runs"]
    for rule in run["tool"]["driver"]["rules"]:
        assert 0 < len(rule["fullDescription"]["text"]) <= 1_024
        assert "Fix: " in rule["help"]["text"]
    hashes = [(r["ruleId"], r["partialFingerprints"]["primaryLocationLineHash"]) for r in run["results"]]
    assert len(set(hashes)) == len(hashes) > 0


def test_markdown_gives_a_rule_and_its_fix_once(cli):
    for number in range(30):
        write([record([user("Hi")], "", session=f"s{number}")], f"many/{number}.jsonl")
    short = cli("check", "many", "--format", "markdown", "--select", "empty-completion").out
    assert (short.count("empty-completion"), short.count("Fix:"), short.count("**error**")) == (1, 1, 5)
    assert "and 25 more" in short
    assert cli("check", "many", "--format", "markdown", "--all").out.count("**error**") == 30
