"""Makes sure that a pin given for one check is checked, whichever rules were chosen."""

from dataclasses import replace

from ctxdbg.config import Config
from ctxdbg.rules.memory.lost_fact import LostFact


def guarding_pins(config: Config) -> Config:
    """Where the rule that follows pins was left out, bring it back for pins alone."""
    rule, check = LostFact.id, config.check
    if check.selects(rule):
        return config
    return replace(
        config,
        rules={**config.rules, rule: {**config.rules.get(rule, {}), "only_pins": True}},
        check=replace(
            check,
            select=(*check.select, rule) if check.select else (),
            ignore=tuple(other for other in check.ignore if other != rule),
        ),
    )
