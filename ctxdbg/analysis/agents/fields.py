"""The state keys and fields that an agent's context holds a value of."""

import re
from collections.abc import Iterator

from ctxdbg.analysis.agents.accesses import Outcome, Verb
from ctxdbg.analysis.agents.intake import Origin, Received, received
from ctxdbg.analysis.agents.state import shared_state
from ctxdbg.analysis.agents.team import team_of
from ctxdbg.analysis.core import Analysis
from ctxdbg.jsonish import unescape
from ctxdbg.model import Kind, Thread

_NAME = r"(\w[\w./-]{0,63}+)"
_FIELD = re.compile(
    rf"""(?:["']{_NAME}\\{{0,3}}["'] ?:|^[ \t*-]{{0,12}}+{_NAME}\*{{0,2}} ?[:：=]"""
    rf"|(?<![\w./-]){_NAME}=|<{_NAME}>)"
    # An empty or masked value gives nothing away.
    r"""(?![ \t\\"']{0,8}+(?:[,}]|\[\]|\{\}|null\b|none\b|"""
    r"""\*\*\*|[\[<]?(?:redacted|hidden)|</|\s{0,8}\Z))""",
    re.IGNORECASE | re.MULTILINE,
)


def fields_held(analysis: Analysis, agent: Thread) -> Iterator[tuple[str, Received]]:
    """Yield each key that it read and each field that its context spells out. A mere mention is neither."""
    for deed, access in shared_state(analysis, team_of(analysis, agent.session)).accesses.items():
        read = access.verb is Verb.READ and access.outcome is Outcome.SUCCEEDED and access.value
        if read and deed.agent is agent and deed.run:
            yield access.key, Received(deed.run.turn, deed.run.result, Origin.FETCHED, deed.tool)
    for item in received(analysis, agent, Origin.SETUP, Origin.HANDED, Origin.FETCHED):
        if item.part.block.kind is not Kind.TOOL_DEFINITION:
            spelled = _FIELD.findall(unescape(item.part.text))
            yield from ((field, item) for field in dict.fromkeys(map("".join, spelled)))
