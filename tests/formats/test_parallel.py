from ctxdbg.analysis import Analysis
from ctxdbg.formats import parallel
from ctxdbg.threads import load_trace
from tests.builders import conversation, record, small_talk, system, user, write


def test_workers_give_the_same_trace_as_one_process(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_WORKERS_FROM_BYTES", 0)
    for number, line in enumerate(conversation([system(), *small_talk(20)], session=None)):
        write([line], f"logs/call-{number}.json")
    write([record([*small_talk(1_500, "long"), user("Done?")]), {"stray": 1}], "logs/long.jsonl")

    def reading(workers):
        done = []
        analysis = Analysis(load_trace(["logs"], progress=done.append, workers=workers))
        turns = [
            (t.session.id, t.number, t.call.path, analysis.fingerprint(t)) for t in analysis.trace.turns()
        ]
        return turns, analysis.trace.skipped, sum(done)

    together, alone = reading(2), reading(1)
    assert together == alone
    assert (len(alone[0]), len(alone[1])) == (21, 1)
