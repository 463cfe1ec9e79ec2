import pytest

import ctxdbg
from scripts.samples.files import sample_files


def test_the_samples_are_what_their_scripts_write(samples):
    committed = {file.name: file.read_text(encoding="utf-8") for file in samples.glob("*.jsonl")}
    assert committed == sample_files()


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("shopping-en", {"lost-fact", "bloated-output", "repeated-failure"}),
        ("shopping-zh", {"lost-fact", "bloated-output", "repeated-failure"}),
        ("context-manager", {"lost-fact", "broken-history", "truncated-output"}),
        ("think-only", {"empty-completion", "retained-reasoning", "window-pressure"}),
        ("cache-break", {"cache-break"}),
        ("orchestrator", {"broadcast-context", "stale-state", "low-context-use"}),
        ("shared-history", {"session-leak"}),
    ],
)
def test_each_sample_shows_its_faults(samples, name, rules):
    assert rules <= {finding.rule for finding in ctxdbg.check(samples / f"{name}.jsonl")}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_summary_loses_the_budget_and_no_other_constraint(samples, language):
    found = ctxdbg.check(samples / f"shopping-{language}.jsonl", select=["lost-fact"])
    (error,) = (finding for finding in found if finding.severity == "error")
    assert "6000" in error.message
    assert error.turn.number == 13


def test_the_healthy_twin_has_no_warning(samples):
    found = ctxdbg.check(samples / "shopping-healthy.jsonl")
    assert [finding.message for finding in found if finding.severity != "note"] == []
