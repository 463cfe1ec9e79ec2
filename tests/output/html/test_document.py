from pathlib import Path

import pytest

from tests.builders import assistant, conversation, record, system, tool_use, user, write
from tests.cli.test_reporting import page_data

EMAIL = "canary@mail.example"


def forgetful(session):
    """Each text that comes from the trace holds the word "canary"."""
    read = tool_use("Read", {"file_path": "/canary.txt"}, "canary result " * 9_000)
    said = user(f"Never spend more than 500 euros on a canary. Write to {EMAIL}.")
    messages = [system("canary prompt"), said, *read, assistant("canary answer")]
    late = [system("canary prompt, edited"), system("Summary: canary."), user("canary question")]
    failure = {"message": "canary error", "type": "server_error"}
    return [*conversation(messages, session=session), record(late, session=session, error=failure)]


def page(cli, *arguments):
    assert cli("report", *arguments, "-o", "report.html").status == 0
    return Path("report.html").read_text()


@pytest.mark.parametrize("sessions", [1, 5])
def test_what_each_flag_takes_out(cli, sessions):
    trace = write([line for n in range(sessions) for line in forgetful(f"s{n}")])
    assert EMAIL in page(cli, trace)
    redacted = page(cli, trace, "--redact")
    assert ("canary@" in redacted, "canary prompt" in redacted) == (False, True)
    assert "canary" not in page(cli, trace, "--no-excerpts")


def test_a_text_that_is_resent_is_stored_once_and_a_long_one_is_shortened(cli):
    uses = [
        m
        for n in range(60)
        for m in tool_use("Read", {"n": n}, f"start{n}. " + "filler " * 9_000 + f"end{n}.")
    ]
    text = page(cli, write(conversation([user("Read them"), *uses])))
    assert (text.count("start7."), text.count("end7.")) == (1, 1)
    assert len(text.encode()) < 2_000_000


def test_only_its_own_script_and_style_may_run(cli):
    policy = page(cli, write(forgetful("s"))).partition('Policy" content="')[2].partition('"')[0]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert "unsafe" not in policy


def test_it_is_private_and_never_replaces_a_trace(cli):
    trace, other = write(forgetful("s")), write(forgetful("t"), "other.jsonl")
    page(cli, trace)
    assert Path("report.html").stat().st_mode & 0o777 == 0o600
    assert [cli("report", trace, "-o", name).status for name in (trace, other, "-")] == [2, 2, 2]


@pytest.mark.slow
def test_a_long_real_session_is_under_three_megabytes(cli, shared):
    largest = max((shared / "sessions").glob("*.gz"), key=lambda path: path.stat().st_size)
    assert len(page(cli, largest).encode()) < 3_000_000


def test_a_fact_is_absent_from_the_turns_after_a_rewind_past_it(cli):
    start = [user("Hello there"), assistant("Hi.")]
    budget = [*start, user("My budget is 5000 euros at most.")]
    requests = [start[:1], budget, [*budget, assistant("Hi."), user("Go on")], [*start, user("Any news?")]]
    [session] = page_data(page(cli, write([record(sent, "Hi.", session="s") for sent in requests])))[
        "sessions"
    ]
    [fact] = [fact for fact in session["threads"][0]["facts"] if "5000" in fact["text"]]
    assert [(home, turns) for home, _, turns in fact["homes"]] == [(None, 1), ("history", 2), (None, 1)]
