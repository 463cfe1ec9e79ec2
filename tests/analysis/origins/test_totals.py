import pytest

from ctxdbg.analysis.origins.totals import source_totals
from tests.builders import analyse, assistant, record, system, tool_definition, tool_use, user

RULES = "Contents of /repo/CLAUDE.md (project instructions):\n\n## Summary\n\nRun the linter first.\n\n"
HOME = "Contents of /home/a/.claude/CLAUDE.md (private):\n\nBe brief.\n"
SKILLS = "The following skills are available:\n\n- ship: Releases it.\n- kit:paint: Draws charts.\n"
OPENING = [
    system(),
    user("".join(f"<system-reminder>\n{t}</system-reminder>\n" for t in (RULES + HOME, SKILLS)) + "Go."),
]
TOOLS = [tool_definition(name) for name in ("mcp__wiki__find", "mcp__mail__send", "Orders__list")]
WORK = [*tool_use("mcp__wiki__find", {}, "a page"), *tool_use("Skill", {"skill": "ship"}, "Launching")]


def totals(*later, reply="Done."):
    analysis = analyse(
        [
            record(OPENING, "Yes.", tools=TOOLS),
            record([*OPENING, assistant("Yes."), *later], reply, tools=TOOLS),
        ]
    )
    return {total.source.title: total for total in source_totals(analysis, list(analysis.trace.turns()))}


def test_each_source_is_listed_with_its_use():
    assert {title: total.used for title, total in totals(*WORK).items()} == {
        "CLAUDE.md": None,
        ".claude/CLAUDE.md": None,
        "skill ship": True,
        "skill paint": False,
        "MCP server wiki": True,
        "MCP server mail": False,
    }


def test_what_is_resent_counts_each_time():
    total = totals(*WORK)["CLAUDE.md"]
    assert len(RULES.split()) < total.tokens < len(RULES) / 3
    assert total.total == 2 * total.tokens


def test_nothing_is_called_unused_where_the_log_lacks_calls():
    assert totals(*WORK, reply=None)["skill paint"].used is None
    assert totals(*tool_use("Task", {"prompt": "Draw it."}, "Drawn."))["skill paint"].used is None


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("--- Context from: GEMINI.md ---\nBe brief.\n--- End of Context from: GEMINI.md ---", "GEMINI.md"),
        ("<available_skills><skill><name>ship</name>Releases it.</skill></available_skills>", "skill ship"),
        ("# MCP Server Instructions\n\n## wiki\nSearch before you write.", "MCP server wiki"),
        ("These tools load on demand:\nmcp__wiki__find\n", "MCP server wiki"),
    ],
)
def test_the_ways_in_which_clients_name_a_source(text, title):
    analysis = analyse([record([system(f"You fix bugs.\n\n{text}"), user("Go.")], "Done.")])
    assert [total.source.title for total in source_totals(analysis, list(analysis.trace.turns()))] == [title]


def test_a_skill_is_used_when_a_command_reads_its_file():
    assert totals(*tool_use("Bash", {"command": "cat .agents/paint/SKILL.md"}, "Draw."))["skill paint"].used
