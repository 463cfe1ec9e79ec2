"""Analyses → findings. One rule a file, in the package of its group."""

from ctxdbg.rules.base import NotRun, Rule
from ctxdbg.rules.engine import Verdict, all_rules, rule_named, run_rules, verdict_on

__all__ = ["NotRun", "Rule", "Verdict", "all_rules", "rule_named", "run_rules", "verdict_on"]
