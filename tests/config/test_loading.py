from pathlib import Path

import pytest

from ctxdbg.config import Cap, configuration, load_config
from ctxdbg.errors import UsageError
from ctxdbg.rules.engine import configured_rules


def config_of(text):
    Path("ctxdbg.toml").write_text(text, encoding="utf-8-sig")
    return load_config()


def test_short_and_long_forms():
    config = config_of(
        'effective-window = 100_000\npins = ["a", {text = "b", files = "x/*.jsonl"}]\n'
        '[budgets]\nhistory = "55%"\nretrieval = 4000\n'
    )
    assert config.effective_window == 100_000
    assert config.budgets == {"history": Cap(share=0.55), "retrieval": Cap(tokens=4000)}
    assert [pin.applies_to("tests/y/1.jsonl") for pin in config.pins] == [True, False]
    assert config.pins[1].applies_to("tests/x/1.jsonl")


def test_pyproject_is_found_from_a_subfolder_and_flags_win(monkeypatch):
    Path("pyproject.toml").write_text("[tool.ctxdbg]\nwindow = 10\noutput_reserve = 2\n")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    config = configuration(None, window=20)
    assert (config.window, config.output_reserve) == (20, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("windw = 5", "ctxdbg.toml: unknown setting windw\nDid you mean window"),
        ('window = "big"', "window must be a whole number"),
        ("window = 0", "must be above 0"),
        ("window = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("version = 2", "upgrade ctxdbg"),
        ("[budgets]\nhistry = 5", "Did you mean history"),
        ('[budgets]\nhistory = "half"', "a share such as"),
        ('[partitions]\nsummary = "("', "not a regular expression"),
        ('[[silence]]\nrule = "lost-fact"', "needs a value for reason"),
        ("[rules.lost-facts]", "Did you mean lost-fact"),
        ("[rules.bloated-output]\nnote_token = 1", "Did you mean note_tokens"),
        ('[rules.bloated-output]\nseverity = "warn"', "Did you mean warning"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        configured_rules(config_of(text))
