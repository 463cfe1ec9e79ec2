"""Sessions, totals and findings are the same by every route, however the same calls are put into files."""

import random
import uuid
from collections import Counter
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg.config import Config
from ctxdbg.ingest.formats.paths import expand
from ctxdbg.pipeline.survey import survey
from tests.builders import assistant, record, user, write
from tests.fleet_builders import MONDAY, POLICY, chat, leak

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


def random_fleet(chance):
    """Return the lines of interleaved sessions with unique ids, and the sessions that forget their budget."""
    lines, forgetful = [], set()
    for _ in range(chance.randint(5, 9)):
        name = str(uuid.UUID(int=chance.getrandbits(128)))
        start = MONDAY + timedelta(seconds=chance.randrange(1, 5_000))
        forgets, prompt = chance.random() < 0.4, chance.choice([POLICY, f"Variant B.\n{POLICY}", "Help."])
        lines += chat(name, start, calls=4, forgets=forgets, clock=chance.random() < 0.4, prompt=prompt)
        forgetful |= {name} if forgets else set()
    lines += (line | {"session_id": str(uuid.UUID(int=chance.getrandbits(128)))} for line in leak())
    return sorted(lines, key=lambda line: line["timestamp"]), forgetful


def rotated(lines, chance):
    """Cut a log at random lines. Each file repeats up to three lines of the one before it."""
    cuts = [0, *sorted(chance.sample(range(1, len(lines)), 3)), len(lines)]
    files = [
        write(lines[max(start - chance.randint(0, 3), 0) : stop], f"rotated/{chance.getrandbits(32):x}.jsonl")
        for start, stop in pairwise(cuts)
    ]
    chance.shuffle(files)
    return files


def by_session(files, **options):
    """Everything in the results but the files and lines that they came from."""
    with survey(expand(files), Config(cache=options.pop("cache")), **options) as results:
        return {
            session.ref.id: (
                [(turn.ref.thread.name, turn.ref.number, turn.input, turn.cost) for turn in session.turns],
                [(f.rule, f.severity, f.turn.number, f.message, f.tokens, f.cost) for f in session.findings],
            )
            for session in results.sessions
        }


@pytest.mark.parametrize("seed", range(6))
def test_files_workers_batches_and_the_cache_change_no_session(seed, in_small_steps):
    chance = random.Random(seed)
    lines, forgetful = random_fleet(chance)
    expected = by_session([write(lines)], cache=False)
    assert sum(len(turns) for turns, _ in expected.values()) == len(lines)
    losing = {name for name, (_, findings) in expected.items() if "lost-fact" in {f[0] for f in findings}}
    assert losing == forgetful

    files = rotated(lines, chance)
    assert by_session(files, cache=True) == expected
    assert by_session(files, cache=True) == expected
    in_small_steps()
    assert by_session(files, cache=True, workers=1) == expected
    assert by_session(files[::-1], cache=True, workers=1) == expected
    assert by_session(files, cache=False, workers=2) == expected


@pytest.mark.parametrize("seed", range(3))
def test_every_command_reports_the_same_sessions(seed, cli):
    chance = random.Random(seed)
    lines, _ = random_fleet(chance)
    files = rotated(lines, chance)
    expected = by_session([write(lines)], cache=False)
    faults = {
        name: Counter((rule, severity) for rule, severity, *_ in findings)
        for name, (_, findings) in expected.items()
    }
    for name, counts in faults.items():
        inspected = cli("inspect", *files, "--session", name, "--json").json
        assert Counter((f["rule"], f["severity"]) for f in inspected["findings"]) == counts
        assert [turn["total"] for turn in inspected["turns"]] == [turn[2] for turn in expected[name][0]]

    stats = cli("stats", *files, "--json").json
    assert (stats["sessions"], stats["calls"]) == (len(expected), len(lines))
    loud = Counter(rule for counts in faults.values() for rule in {r for r, s in counts if s != "note"})
    assert {rule["rule"]: rule["sessions"] for rule in stats["rules"]} == loud

    checked = [
        (f["rule"], f["severity"], f["session"]) for f in cli("check", *files, "--json").json["findings"]
    ]
    assert all(faults[session][rule, severity] for rule, severity, session in checked)
    assert {rule for rule, severity, _ in checked if severity != "note"} == loud.keys()
    assert [(f.rule, f.severity, f.turn.session.id) for f in ctxdbg.check(files)] == checked


def test_the_samples_have_the_same_sessions_and_rules_by_every_route(cli, samples, in_small_steps):
    inspected = cli("inspect", samples, "--json").json
    sessions = {turn["session"] for turn in inspected["turns"]}
    rules = {finding["rule"] for finding in inspected["findings"] if finding["severity"] != "note"}
    whole = by_session([str(samples)], cache=False)
    in_small_steps()
    assert by_session([str(samples)], cache=False) == whole
    assert whole.keys() == sessions
    assert {rule["rule"] for rule in cli("stats", samples, "--json").json["rules"]} == rules
    checked = cli("check", samples, "--json").json["findings"]
    assert {finding["rule"] for finding in checked if finding["severity"] != "note"} == rules


def wiped(session):
    budget, book = user("My budget is 5000 at most."), user("Book the second one.")
    histories = [
        [budget],
        [budget, assistant("Noted."), user("Find me a hotel.")],
        [book],
        [book, assistant("Noted."), user("What will it cost?")],
    ]
    times = (f"2026-03-02T23:59:5{second}Z" for second in range(4))
    return [
        record(sent, "Noted.", session=session, timestamp=time)
        for sent, time in zip(histories, times, strict=True)
    ]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("session", "sessions", "status"),
    [
        ("7d1f3c52-9b0e-4a41-8c55-2f6e0a9d4b17", 1, 1),
        ("sess_01JNF8K2X7Q4ZP9M3T6VB5W0RD", 1, 1),
        ("s1", 2, 0),
        ("customer_support_2026_03_02", 2, 0),
    ],
)
def test_only_a_plain_id_starts_afresh_in_another_file(
    cli, in_small_steps, batched, session, sessions, status
):
    write(wiped(session)[:2], "logs/a.jsonl")
    write(wiped(session)[2:], "logs/b.jsonl")
    if batched:
        in_small_steps()
    assert cli("stats", "logs", "--json").json["sessions"] == sessions
    assert cli("check", "logs").status == status


def test_an_overlap_is_reported_and_a_retry_is_no_overlap(cli):
    first, second, *_ = wiped("s1")
    write([first, first], "logs/a.jsonl")
    write([first, first, second], "logs/b.jsonl")
    result = cli("stats", "logs", "--json")
    assert result.json["calls"] == 3
    assert "2 repeated calls" in result.err


def test_two_runs_with_a_fixed_clock_that_begin_alike_are_no_overlap(cli):
    first, second, third, _ = wiped("s1")
    write([first, second], "logs/a.jsonl")
    write([first, third | {"timestamp": second["timestamp"]}], "logs/b.jsonl")
    figures = cli("stats", "logs", "--json").json
    assert (figures["sessions"], figures["calls"]) == (2, 4)


def test_rotated_logs_without_times_are_read_oldest_first(cli):
    session = "7d1f3c52-9b0e-4a41-8c55-2f6e0a9d4b17"
    lines = [line | {"timestamp": None} for line in chat(session, MONDAY, prompt="Help.")]
    names = ["app.jsonl.2", "app.jsonl.1", "app.jsonl"]
    for line, name in zip(lines, names, strict=True):
        write([line], name)
    assert [turn["path"] for turn in cli("inspect", *sorted(names), "--json").json["turns"]] == names


def rollout(name, header, *texts):
    items = [
        {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
        for (role, kind), text in zip(
            [("user", "input_text"), ("assistant", "output_text")], texts, strict=True
        )
    ]
    rows = [("session_meta", header), ("turn_context", {"model": "gpt-5"})]
    rows += (("response_item", item) for item in items)
    lines = ({"ordinal": n, "type": kind, "payload": payload} for n, (kind, payload) in enumerate(rows))
    return write(lines, f"codex/rollout-2026-03-02T10-00-00-{name}.jsonl")


@pytest.mark.parametrize("batched", [False, True])
def test_the_cache_follows_a_file_that_a_log_builds_on(cli, in_small_steps, batched):
    if batched:
        in_small_steps()
    header = {"id": "bbb", "history_base": {"thread_id": "aaa", "end_ordinal_exclusive": 4}}
    log = rollout("bbb", header, "Go on.", "Done.")
    sizes = [cli("stats", log, "--json").json["input_tokens"]]
    for words in (200, 900):
        rollout("aaa", {"id": "aaa"}, "word " * words, "Understood.")
        sizes.append(cli("stats", log, "--json").json["input_tokens"])
    assert sizes[0] < 200 < sizes[1] < 900 < sizes[2]


def test_the_cache_sees_a_file_rewritten_with_the_same_size(cli):
    lines = wiped("s1")
    assert cli("check", write(lines), "--pin", "5000").status == 1
    text = Path("trace.jsonl").read_text()
    Path("trace.jsonl").write_text(text.replace("the second one", "it for 5000 !!"))
    assert "pinned" not in cli("check", "trace.jsonl", "--pin", "5000").out
