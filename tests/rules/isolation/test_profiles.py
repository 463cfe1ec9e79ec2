import pytest

from tests.builders import findings
from tests.exchange_builders import APIS, exchange

RULE = "session-leak"
NOTES = ["Is training for a marathon despite a sore knee.", "正在备战马拉松，但是膝盖有伤。"]


def saves(api, note, who="ann", tool="save_memory", prompt="Help.", **arguments):
    story = [("system", prompt), ("user", f"Hello, it is {who}.")]
    call = ("call", tool, {"text": note, **arguments})
    return exchange(api, story, call, [tool], session_id=f"{who}-1", user_id=who)


def shown(api, section, who="bob"):
    story = [("system", f"Help.\n\n{section}"), ("user", "What should I do today?")]
    return exchange(api, story, "Rest.", session_id=f"{who}-2", user_id=who)


def recalled(api, note, tool):
    story = [
        ("system", "Help."),
        ("user", "Any tips?"),
        ("call", tool, {}),
        ("result", tool, {"hits": [note]}),
    ]
    return exchange(api, story, "Rest.", [tool], session_id="bob-2", user_id="bob")


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("note", NOTES, ids=["en", "zh"])
@pytest.mark.parametrize(
    "section",
    [
        "## What you remember about the user\n- {}",
        "<user_memories>\n1. [2026-03-01] {}\n</user_memories>",
        "用户画像：{}",
        "<working_memory>\n# Health\n- **Notes**: {}\n</working_memory>",
        "你对该用户的了解：\n- {}",
        "Notes from earlier conversations with the user: {}",
        "Key facts: ['{}']",
        'Session state: {{"step": 2, "user:notes": ["{}"]}}',
        '{{"run": {{"locale": "en-GB", "currency": "GBP", "channel": "mobile app", "flags": [], "experiment":'
        ' "checkout-redesign-b", "step": 2, "profile": {{"health": "{}"}}}}}}',
    ],
)
def test_what_one_user_saved_is_anothers_profile(api, note, section):
    (found,) = findings(RULE, [saves(api, note), shown(api, section.format(note))])
    assert (found.severity, found.turn.session.id, found.subject) == (
        "error",
        "bob-2",
        "another user's profile",
    )
    assert not findings(RULE, [saves(api, note), shown(api, section.format(note), "ann")])


@pytest.mark.parametrize("api", APIS)
def test_a_memory_tool_returns_another_users_note_but_a_wiki_may(api):
    assert findings(RULE, [saves(api, NOTES[0]), recalled(api, NOTES[0], "search_memory")])
    assert not findings(
        RULE, [saves(api, NOTES[0], tool="edit_page"), recalled(api, NOTES[0], "search_wiki")]
    )


@pytest.mark.parametrize(
    "section", ["Team memory:\n{}", "User profile:\nLikes tea.\n\nOpen tickets:\n{}", "团队知识库：\n{}"]
)
def test_a_shared_section_is_no_leak(section):
    assert not findings(RULE, [saves("gemini", NOTES[0]), shown("gemini", section.format(NOTES[0]))])


def test_both_users_may_have_saved_the_same_and_a_short_entry_fits_anyone():
    api, note = "openai-chat", NOTES[0]
    earlier = [saves(api, note, who) for who in ("ann", "cem", "dov", "bob")]
    assert not findings(RULE, [*earlier, shown(api, f"User profile:\n{note}")])
    assert not findings(
        RULE, [saves(api, "Prefers short answers"), shown(api, "User profile:\nPrefers short answers")]
    )


def test_a_default_profile_that_the_model_copies_is_no_leak():
    default = "User profile:\nNothing is known about this person so far."
    lines = [
        saves("anthropic", "Nothing is known about this person so far.", prompt=default),
        shown("anthropic", default),
    ]
    assert not findings(RULE, lines)


def test_a_shared_field_of_a_sessions_state_is_no_profile():
    state = f'Session state: {{"user:notes": [], "team_memory": ["{NOTES[0]}"]}}'
    assert not findings(RULE, [saves("gemini", NOTES[0]), shown("gemini", state)])
