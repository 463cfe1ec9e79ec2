from tests.builders import assistant, conversation, findings, small_talk, system, user


def session(*memory, later=4):
    said = user("My budget is 5000. No red-eye flights. I was in Lisbon once.")
    return conversation([system(), *memory, said, assistant("Noted."), *small_talk(later)])


def test_a_constraint_that_the_key_facts_miss():
    (finding,) = findings("unpinned-fact", session(system("Key facts: ['budget 5k']")))
    assert (finding.turn.number, finding.severity, finding.subject) == (4, "note", "No red-eye flights")


def test_key_facts_that_have_them_all():
    assert (
        findings("unpinned-fact", session(system("Key facts: ['budget 5k', 'avoid red-eye flights']"))) == []
    )


def test_an_application_without_key_facts():
    assert findings("unpinned-fact", session()) == []


def test_the_key_facts_get_three_turns():
    records = session(system("Key facts: []"), later=2)
    assert findings("unpinned-fact", records) == []
    assert findings("unpinned-fact", records, rules={"unpinned-fact": {"turns": 2}})[0].turn.number == 3


def test_all_that_the_key_facts_miss_is_one_finding():
    (finding,) = findings("unpinned-fact", session(system("Key facts: []")))
    assert (finding.subject, finding.evidence) == (
        "5000",
        ("these are also missing from the key facts: “No red-eye flights”",),
    )
