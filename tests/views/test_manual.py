import pytest

from ctxdbg.rules import all_rules
from ctxdbg.views.manual import manual_of


@pytest.mark.parametrize("rule", all_rules())
def test_every_rule_has_a_whole_manual(rule):
    manual = manual_of(all_rules()[rule])
    assert all([manual.summary, manual.meaning, manual.example, manual.fix])
    assert all(setting.meaning for setting in manual.settings)


def test_explain_lists_the_rules_and_prints_one(cli):
    assert "session-leak" in cli("explain").out
    assert "warning_tokens = 4000" in cli("explain", "bloated-output").out
    assert "Did you mean bloated-output" in cli("explain", "bloated").err
