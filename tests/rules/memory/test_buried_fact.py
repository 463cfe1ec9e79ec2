from tests.builders import assistant, conversation, findings, system, tool_use, user

SAID = [user("Never push to main."), assistant("Noted.")]


def reading(*names):
    """Some 5,000 tokens for each name."""
    return [
        m
        for name in names
        for m in (*tool_use("read", {"file": name}, f"{name} " * 5_000), assistant("Read."))
    ]


def session(*messages):
    return conversation([system(), user("hello"), *messages])


def test_a_constraint_between_two_long_stretches():
    (finding,) = findings(
        "buried-fact", session(*reading("cat", "dog"), *SAID, *reading("fox", "hen", "owl"))
    )
    # The first turn past 16,000 tokens is the one that sees the fourth file.
    assert (finding.turn.number, finding.severity, finding.subject) == (9, "note", "Never push to main")


def test_a_constraint_at_the_start():
    assert findings("buried-fact", session(*SAID, *reading("cat", "dog", "fox", "hen"))) == []


def test_a_short_context():
    assert findings("buried-fact", session(*reading("cat"), *SAID, *reading("fox"))) == []


def test_the_key_facts_repeat_it():
    pinned = system("Key facts: ['never push to main']")
    assert (
        findings("buried-fact", session(pinned, *reading("cat", "dog"), *SAID, *reading("fox", "hen"))) == []
    )


def test_a_recent_turn_repeats_it():
    again = [assistant("I will not push to main."), user("good")]
    assert (
        findings(
            "buried-fact", session(*reading("cat", "dog"), *SAID, *reading("fox"), *again, *reading("hen"))
        )
        == []
    )
