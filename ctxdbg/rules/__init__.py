"""Analyses → findings. One rule a file, in the package of its group."""

from ctxdbg.rules.base import Rule
from ctxdbg.rules.catalogue import all_rules, rule_named
from ctxdbg.rules.engine import run_rules, verdict_on

__all__ = ["Rule", "all_rules", "rule_named", "run_rules", "verdict_on"]
