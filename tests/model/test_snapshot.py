from ctxdbg.model import Block, Kind, Message, Role, Store


def said(*texts):
    return [Message(Role.USER, (Block(Kind.TEXT, Role.USER, text),)) for text in texts]


def test_equal_histories_are_one_object_and_longer_ones_share_it():
    store = Store()
    short, again, longer = (store.history(said(*texts)) for texts in ("ab", "ab", "abc"))
    assert short is again
    assert longer.before is short
    assert list(longer) == said("a", "b", "c")
    assert longer.since(2) == said("c")


def test_shared_length_holds_across_stores():
    ours, theirs = Store().history(said("a", "b", "x", "d")), Store().history(said("a", "b", "y", "d", "e"))
    assert ours.shared_length(theirs) == theirs.shared_length(ours) == 2


def test_a_text_is_stored_once_under_different_call_ids():
    store = Store()
    first, second = (
        store.blocks([Block(Kind.TOOL_RESULT, Role.TOOL, "x" * size, call_id=i)])
        for i, size in (("1", 99), ("2", 99))
    )
    assert first[0].text is second[0].text
