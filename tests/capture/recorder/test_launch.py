"""`ctxdbg record`, as a process of its own around small programs."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.capture.recorder.provider import CTXDBG, recorded

PRELUDE = """\
import os, signal, sys

def ask(text, model="gpt-4o", stream=False):
    import httpx2
    client = httpx2.Client()
    body = {"model": model, "messages": [{"role": "user", "content": text}], "stream": stream}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    return client.send(client.build_request("POST", url, json=body), stream=stream)

"""


@pytest.fixture
def start():
    """Start recording a program, in a process group of its own."""
    started = []

    def start(source, *arguments, output="trace.jsonl", **options):
        Path("app.py").write_text(PRELUDE + dedent(source))
        command = [*CTXDBG, "record", "-o", output, "--", sys.executable, "app.py", *arguments]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, text=True, start_new_session=True, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def texts(path="trace.jsonl"):
    return sorted(call["request"]["messages"][0]["content"] for call in recorded(path))


def test_input_output_arguments_and_status_are_the_programs(start):
    program = """
        print(input(), sys.argv[1:], "httpx2" in sys.modules, ask("Hi").status_code)
        print("mine", file=sys.stderr)
        sys.exit(7)
    """
    process = start(program, "--help", "--", "-o", "x")
    out, err = process.communicate("typed\n")
    assert (process.returncode, out) == (7, "typed ['--help', '--', '-o', 'x'] False 200\n")
    assert err == "mine\nctxdbg: recorded 1 call. Next: ctxdbg inspect trace.jsonl\n"


def test_child_processes_join_the_run_and_open_streams_are_written_once(start):
    program = """
        import subprocess
        if sys.argv[1:]:
            ask("child" * 50_000)
        else:
            left_open = ask("open", "slow", stream=True)
            children = [subprocess.Popen([sys.executable, __file__, "1"], cwd="..") for _ in "ab"]
            if os.fork() == 0:
                ask("forked")
                sys.exit()
            for _ in range(3):
                os.wait()
    """
    _, err = start(program).communicate()
    assert texts() == ["child" * 50_000] * 2 + ["forked", "open"]
    assert len({call["run_id"] for call in recorded()}) == 1
    assert "recorded 4 calls" in err


def test_a_program_that_imports_ctxdbg_is_recorded_once_with_its_labels(start):
    program = """
        import ctxdbg
        with ctxdbg.record("trace.jsonl"), ctxdbg.record("own.jsonl"), ctxdbg.session("s1", user="u7"):
            ask("Hi")
    """
    start(program).communicate()
    for path in ("trace.jsonl", "own.jsonl"):
        assert [(call["session_id"], call["user_id"]) for call in recorded(path)] == [("s1", "u7")]


def test_runs_append_under_their_own_ids_and_a_kill_loses_no_finished_call(start):
    for text in ("one", "two"):
        process = start(f"ask('{text}'); os.kill(os.getpid(), signal.SIGKILL)")
        assert "recorded 1 call" in process.communicate()[1]
        assert process.returncode == -signal.SIGKILL
    assert texts() == ["one", "two"]
    assert len({call["run_id"] for call in recorded()}) == 2


def test_an_existing_sitecustomize_still_runs_and_the_search_path_is_as_before(start, monkeypatch, tmp_path):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import httpx2\nMINE = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    out, _ = start("import sitecustomize; print(sitecustomize.MINE, sys.path); ask('Hi')").communicate()
    assert texts() == ["Hi"]
    assert out == subprocess.check_output([sys.executable, "app.py"], text=True)


def test_httpx_aliased_to_httpx2_is_recorded_once(start):
    start("import httpx2; httpx2.alias_httpx(); import httpx; ask('Hi')").communicate()
    assert texts() == ["Hi"]


def test_nothing_recorded_says_what_is_covered(start):
    out, err = start("print('done')").communicate()
    assert out == "done\n"
    assert all(word in err for word in ("no model calls", "httpx2", "botocore", "aiohttp", "--proxy"))


def test_an_unwritable_trace_warns_once_and_the_program_runs(start):
    process = start("print(ask('a').status_code, ask('b').status_code)", output="missing/trace.jsonl")
    out, err = process.communicate()
    assert (process.returncode, out) == (0, "200 200\n")
    assert err == f"ctxdbg: cannot record to {Path.cwd()}/missing/trace.jsonl: No such file or directory\n"


def test_a_command_that_cannot_run_is_a_usage_error():
    result = subprocess.run([*CTXDBG, "record", "--", "absent.py"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "python absent.py" in result.stderr


LISTENER = """
    numbers = [signal.SIGINT, signal.SIGUSR1, signal.SIGWINCH]
    signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    print("ready", flush=True)
    while True:
        print(signal.Signals(signal.sigwait(numbers)).name, flush=True)
"""


def test_each_signal_arrives_once_whether_sent_to_the_command_or_its_group(start):
    process = start(LISTENER)
    assert process.stdout.readline() == "ready\n"
    # The first proves that the relay is up. A doubled SIGINT would come ahead of the signal after it.
    for send, name in [
        (os.kill, "SIGUSR1"),
        (os.killpg, "SIGINT"),
        (os.kill, "SIGWINCH"),
        (os.kill, "SIGINT"),
    ]:
        send(process.pid, signal.Signals[name])
        assert process.stdout.readline() == f"{name}\n"
    process.terminate()
    assert process.communicate()[0] == ""
    assert process.returncode == -signal.SIGTERM


def test_killing_the_command_kills_the_program(start):
    process = start(LISTENER)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGUSR1)
    assert process.stdout.readline() == "SIGUSR1\n"
    process.kill()
    assert process.communicate(timeout=30)[0] == ""  # returns only once the program has let go of the pipe


def test_ignored_signals_and_open_descriptors_are_inherited(start):
    with Path("extra").open("w") as extra:
        program = f"os.write({extra.fileno()}, signal.getsignal(signal.SIGHUP).name.encode())"
        before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        try:
            start(program, pass_fds=[extra.fileno()]).communicate()
        finally:
            signal.signal(signal.SIGHUP, before)
    assert Path("extra").read_text() == "SIG_IGN"
