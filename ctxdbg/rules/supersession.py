"""Says which rule explains a cause better than another, so that one cause gives one finding."""

from typing import Any

from ctxdbg.analysis import Analysis
from ctxdbg.analysis.tools.runs import ToolRun
from ctxdbg.rules.base import Rule
from ctxdbg.rules.catalogue import rule_named
from ctxdbg.rules.grading import has_configured_thresholds

SUPERSEDED_BY = {
    "growth-spike": "bloated-output",
    "bloated-output": "noisy-output",
}


def is_superseded(analysis: Analysis, rule: Rule[Any], run: ToolRun) -> bool:
    """Say whether another rule reports this tool result instead.

    The table holds for the default thresholds. A rule whose thresholds the user has set reports all it finds.
    """
    config, other = analysis.config, SUPERSEDED_BY[rule.id]
    if has_configured_thresholds(config, rule.id) or has_configured_thresholds(config, other):
        return False
    return config.check.selects(other) and rule_named(other)().explains(analysis, run)
