"""Finds the rules: those in the packages of the groups, and those of plug-ins."""

import importlib
import inspect
import pkgutil
from functools import cache
from typing import Any

from ctxdbg.errors import UsageError, did_you_mean
from ctxdbg.model import Severity
from ctxdbg.rules.base import Rule
from ctxdbg.support import entry_points

GROUPS = ("memory", "tools", "budget", "isolation", "agents")


@cache
def all_rules() -> dict[str, type[Rule[Any]]]:
    return _built_in() | {rule.id: rule for rule in rule_plugins().loaded.values()}


def rule_named(rule_id: str) -> type[Rule[Any]]:
    if rule_id not in all_rules():
        hints = [did_you_mean(rule_id, all_rules()), *rule_plugins().broken]
        raise UsageError(f"unknown rule {rule_id}", *hints)
    return all_rules()[rule_id]


@cache
def rule_plugins() -> entry_points.Plugins:
    taken = set(_built_in())

    def admit(rule: Any) -> None:
        if not (isinstance(rule, type) and issubclass(rule, Rule)) or inspect.isabstract(rule):
            raise TypeError("it is not a subclass of Rule with a scan method")
        if not (isinstance(rule.severity, Severity) and rule.fix and rule.group):
            raise TypeError("a rule needs a group, a severity and a fix")
        if rule().id in taken:
            raise ValueError(f"another rule has the id {rule.id}")
        taken.add(rule.id)

    return entry_points.load(entry_points.RULES, admit)


def failure_of(rule: Rule[Any], error: Exception) -> str:
    """Say which plug-in raised this. An error in a built-in rule is a bug, so it is raised again."""
    for name, rule_class in rule_plugins().loaded.items():
        if type(rule) is rule_class:
            return entry_points.failure(name, error)
    raise error


@cache
def _built_in() -> dict[str, type[Rule[Any]]]:
    rules = {}
    for group in GROUPS:
        package = importlib.import_module(f"{__package__}.{group}")
        for entry in pkgutil.iter_modules(package.__path__):
            module = importlib.import_module(f"{package.__name__}.{entry.name}")
            for member in vars(module).values():
                if isinstance(member, type) and issubclass(member, Rule) and hasattr(member, "id"):
                    rules[member.id] = member
    return rules
