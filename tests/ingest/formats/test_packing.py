from ctxdbg.ingest.formats.packing import pack, unpack
from ctxdbg.model import Block, Kind, Message, Role, Snapshot, Store


def messages(count):
    return [Message(Role.USER, (Block(Kind.TEXT, Role.USER, f"message {n}"),)) for n in range(count)]


def test_an_unpacked_history_is_shared_with_the_store():
    packed, store = pack(Snapshot(history=Store().history(messages(5_000)))), Store()
    assert unpack(packed, store).history is store.history(messages(5_000))


def test_what_is_resent_is_packed_once():
    whole = Store().history(messages(500))
    growing = [Snapshot(history=prefix) for prefix in whole.prefixes()][::-1]
    assert len(pack(growing)) < 3 * len(pack(growing[-1]))
    assert [len(snapshot.history) for snapshot in unpack(pack(growing), Store())] == list(range(1, 501))
