import pytest

from ctxdbg.analysis.origins.pastes import typed_sentences

PLAN = "# Plan\n\n## Context\n\n" + "The cache must never be shared. " * 40


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("don't run CI, too slow. Is it green?", ["don't run CI, too slow.", "Is it green?"]),
        ("预算5000元。不要翻新机！", ["预算5000元。", "不要翻新机！"]),
        ("1. keep the docs in linear\n2.skip the rest", ["keep the docs in linear", "skip the rest"]),
        ("use x != 0 as in https://a.dev/?q=1 please", ["use x != 0 as in https://a.dev/?q=1 please"]),
        ("hmm... maybe not", ["hmm... maybe not"]),
        (
            "Read the notes first, since they hold all our decisions (no TTL, no catch-up\n  checkpoints).",
            ["Read the notes first, since they hold all our decisions (no TTL, no catch-up checkpoints)."],
        ),
    ],
)
def test_sentences_are_whole_and_as_written(message, expected):
    assert typed_sentences(message) == expected


@pytest.mark.parametrize(
    "pasted",
    [
        "```\nNever call this twice.\n```",
        "⏺ Done. The page now has:\n\n  - a header that never scrolls\n  It must be served over HTTP.",
        "2026-01-05 10:00:00 ERROR must not be empty",
        "Feb  8 22:02:21.647 hook must never run twice",
        "<system-reminder>Never mention this.</system-reminder>",
        "[Request interrupted by user]",
        "cmd/cli/hooks_test.go:130",
        PLAN,
    ],
)
def test_what_was_pasted_is_left_out(pasted):
    assert typed_sentences(f"look at this\n{pasted}") == ["look at this"]
