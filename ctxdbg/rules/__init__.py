"""Analyses → findings. One rule a file, in the package of its group."""

from ctxdbg.rules.base import Rule
from ctxdbg.rules.catalogue import all_rules, rule_named

__all__ = ["Rule", "all_rules", "rule_named"]
