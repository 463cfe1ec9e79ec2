import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ctxdbg.capture.recorder import record
from tests.capture.recorder.provider import question, recorded


def texts(path="trace.jsonl"):
    return [call["request"]["messages"][0]["content"] for call in recorded(path)]


def test_only_calls_in_the_block_are_recorded_and_each_block_is_a_run(ask):
    for text in ("one", "two"):
        with record("trace.jsonl"):
            ask(text)
        ask("outside")
    assert texts() == ["one", "two"]
    assert len({call["run_id"] for call in recorded()}) == 2


def test_nested_recordings_write_a_call_once_to_each_file(ask):
    with record("trace.jsonl"):
        with record(Path("trace.jsonl").absolute()), record("inner.jsonl"):
            ask("both")
        ask("outer")
    assert (texts(), texts("inner.jsonl")) == (["both", "outer"], ["both"])
    assert len({call["run_id"] for call in recorded()}) == 1


def test_the_trace_stays_put_when_the_program_changes_folder(ask, tmp_path):
    Path("elsewhere").mkdir()
    with record("trace.jsonl"):
        os.chdir("elsewhere")
        ask()
    assert texts(tmp_path / "trace.jsonl") == ["Hi"]


@pytest.mark.parametrize("exists", [False, True])
def test_the_file_is_private(ask, exists):
    if exists:
        Path("trace.jsonl").touch(0o644)
    with record("trace.jsonl"):
        ask()
    assert stat.S_IMODE(Path("trace.jsonl").stat().st_mode) == 0o600


def test_a_torn_line_does_not_spoil_the_next(ask):
    Path("trace.jsonl").write_text('{"ctxdbg":1,"request":{"mod')
    with record("trace.jsonl"):
        ask()
    torn, whole = Path("trace.jsonl").read_text().splitlines()
    assert torn.endswith('"mod')
    assert whole.startswith('{"ctxdbg":1,"run_id"')


def test_large_lines_from_many_threads_stay_whole(ask):
    sent = [letter * 300_000 for letter in "abcdefghijklmnop"]
    with record("trace.jsonl"), ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, sent))
    assert sorted(texts()) == sent


def test_a_lone_surrogate_survives(http, provider):
    with record("trace.jsonl"):
        http.post(provider.chat_url, content=rb'{"messages":[{"content":"\ud83d"}]}')
    assert texts() == ["\ud83d"]


@pytest.mark.parametrize("path", ["missing/trace.jsonl", "app.py", "."])
def test_an_unusable_file_warns_once_and_is_left_alone(ask, provider, capsys, path):
    Path("app.py").write_text("print('mine')\n")
    with record(path):
        ask(), ask()
    [warning] = capsys.readouterr().err.splitlines()
    assert warning.startswith(f"ctxdbg: cannot record to {Path(path).resolve()}: ")
    assert provider.requests == [question()] * 2
    assert Path("app.py").read_text() == "print('mine')\n"


def test_a_failure_in_mid_run_warns_once_and_recording_resumes(ask, capsys):
    Path("logs").mkdir()
    with record("logs/trace.jsonl"):
        Path("logs").rename("gone")
        assert ask().is_success
        assert ask().is_success
        Path("gone").rename("logs")
        ask("back")
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert texts("logs/trace.jsonl") == ["back"]


def test_an_empty_recording_says_what_is_covered(capsys):
    with record("trace.jsonl"):
        pass
    assert "--proxy" in capsys.readouterr().err


def test_the_programs_own_exception_passes_through(ask):
    with pytest.raises(KeyError), record("trace.jsonl"):
        ask().json()["absent"]
    assert texts() == ["Hi"]
