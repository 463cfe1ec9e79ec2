import pytest

from ctxdbg.support.text.word_diff import word_diff
from ctxdbg.views.diff import diff_view
from tests.builders import analyse, assistant, record, small_talk, system, tool_use, turns_of, user

TALK = small_talk(6)


def step(before, after, **options):
    analysis = analyse([record(before, **options), record(after)])
    return analysis.step(turns_of(analysis)[1])


def texts(parts):
    return [part.text for part in parts]


def test_a_sliding_window_is_two_dropped_and_two_added():
    found = step([system(), *TALK[:7]], [system(), *TALK[2:9]])
    assert [change.op for change in found.changes] == ["dropped", "dropped", "added", "added"]
    assert texts(found.dropped) == [message["content"] for message in TALK[:2]]
    assert found.events == {"trimmed"}


def test_saying_yes_again_as_the_first_yes_slides_out_moves_nothing():
    found = step([user("yes"), *TALK[1:3]], [*TALK[2:4], user("yes")])
    assert "moved" not in [change.op for change in found.changes]


def test_swapped_exchanges_are_moves_and_no_loss():
    found = step(TALK[:7], [*TALK[2:4], *TALK[:2], *TALK[4:9]])
    assert [change.op for change in found.changes] == ["moved", "moved", "added", "added"]
    assert found.events == set()


@pytest.mark.parametrize(
    "summary", [system("Summary: they talked."), user("Earlier we went through some goods.")]
)
@pytest.mark.parametrize("kept", [0, 2])
def test_a_summary_is_found_whether_it_is_marked_or_not(summary, kept):
    found = step([system(), *TALK[:9]], [system(), summary, *TALK[10 - kept : 11]])
    assert (found.events, texts(found.replacement)) == ({"compacted"}, [summary["content"]])


@pytest.mark.parametrize(
    ("addition", "event"), [("The user likes green apples.", "compacted"), ("10:42", "trimmed")]
)
def test_a_memory_inside_the_prompt_is_a_summary_and_a_clock_is_not(addition, event):
    assert step([system("Be brief."), *TALK[:7]], [system(f"Be brief. {addition}"), *TALK[4:9]]).events == {
        event
    }


@pytest.mark.parametrize(
    ("kept", "edited", "event"),
    [
        ("城堡旁边的村庄靠近森林和车站。", "城堡旁边的村庄靠新增文字近森林和车站。", "trimmed"),
        (
            "The castle is near the old station.",
            "The castle is near the old station, a short walk off.",
            "trimmed",
        ),
        (
            "The castle is near the old station.",
            "We covered apples before. The castle is near the old station.",
            "compacted",
        ),
    ],
)
def test_an_edited_message_is_a_summary_only_if_it_tells_of_what_was_dropped(kept, edited, event):
    before, after = [*TALK[:3], assistant(kept), TALK[4]], [TALK[2], assistant(edited), *TALK[4:7]]
    found = step([system(), *before], [system(), *after])
    assert (len(found.edited), found.events) == (1, {event})


@pytest.mark.parametrize(
    ("addition", "event"), [("用户喜欢青苹果，住在杭州。", "compacted"), ("周二下午", "trimmed")]
)
def test_a_chinese_prompt_is_measured_in_words_too(addition, event):
    found = step([system("请简短回答。"), *TALK[:7]], [system(f"请简短回答。{addition}"), *TALK[4:9]])
    assert found.events == {event}


@pytest.mark.parametrize(("seen_before", "event"), [(True, "trimmed"), (False, "compacted")])
def test_an_exchange_that_comes_back_is_no_summary(seen_before, event):
    raced = [user("add a charger"), assistant("The charger is in your basket.")]
    records = [
        record([*TALK[:4], raced[0]], raced[1]) if seen_before else record(TALK[:3], TALK[3]),
        record(TALK[:5], TALK[5]),
        record([*TALK[2:4], *raced, *TALK[4:7]]),
    ]
    analysis = analyse(records)
    assert analysis.diff(*turns_of(analysis)[1:]).events & {"trimmed", "compacted"} == {event}


@pytest.mark.parametrize(("later", "events"), [("rain", set()), ("", {"trimmed"})])
def test_a_shorter_word_is_no_loss(later, events):
    call, result = tool_use("weather", {}, "sunny")
    assert (
        step([TALK[0], call, result], [TALK[0], call, result | {"content": later}, *TALK[1:3]]).events
        == events
    )


def test_nothing_happened_between_the_turns_of_two_recordings():
    analysis = analyse([record(TALK[:5], session="old"), record([TALK[6], *TALK[3:5]], session="new")])
    found = analysis.diff(*turns_of(analysis))
    assert (bool(found.dropped), found.events, found.replacement) == (True, set(), ())


def test_a_summary_in_the_assistants_name_is_not_its_reply():
    summary = assistant("So far we went through several goods.")
    assert step(TALK[:7], [summary, TALK[8]], reply=TALK[7]).events == {"compacted"}


def test_a_history_that_vanishes_is_a_restart():
    assert step([system(), *TALK[:5]], [system(), TALK[6]]).events == {"restarted"}


def test_a_cleared_tool_result_is_an_edit():
    call, result = tool_use("search", {}, "row " * 200)
    found = step([TALK[0], call, result], [TALK[0], call, result | {"content": "[cleared]"}, *TALK[1:3]])
    assert [(old.text[:3], new.text) for old, new in found.edited] == [("row", "[cleared]")]
    assert found.events == {"trimmed"}


def test_evidence_that_comes_and_goes_is_no_event():
    assert step([system(), system("Evidence: ['a']"), TALK[0]], [system(), *TALK[:3]]).events == set()


def test_dropping_old_reasoning_is_no_event():
    before = [TALK[0], assistant("<think>hm</think>Yes"), TALK[2]]
    assert step(before, [TALK[0], assistant("Yes"), *TALK[2:5]]).events == set()


def test_an_unchanged_partition_shows_no_change_when_the_model_or_the_reported_count_does():
    records = [
        record([system(), *TALK[:1]], usage=900),
        record([system(), *TALK[:3]], model="claude-opus-4-7", usage=50),
    ]
    analysis = analyse(records)
    comparison = diff_view(analysis, *turns_of(analysis))
    row = comparison.partitions[0]
    assert (row.partition, row.same, row.before) == ("system", True, row.after)
    assert comparison.first_change is None


@pytest.mark.parametrize(
    ("old", "new", "spans"),
    [
        ("budget 5000 at most", "budget 6000 at most", ["budget ", "-5000", "+6000", " at most"]),
        ("预算是五千元", "预算是六千元", ["预算是", "-五", "+六", "千元"]),
        ("a b c d", "a x y d", ["a ", "-b c", "+x y", " d"]),
    ],
)
def test_edits_are_by_word_and_for_chinese_by_character(old, new, spans):
    signs = {None: "", "dropped": "-", "added": "+"}
    assert [signs[op] + text for op, text in word_diff(old, new)] == spans
