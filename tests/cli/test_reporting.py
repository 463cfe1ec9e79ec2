"""No id that names a person leaves on a page, or in a check's report under --no-excerpts."""

import json
import re
from pathlib import Path

import pytest

from ctxdbg.cli import reporting
from ctxdbg.output.html import document
from tests.builders import record, system, user, write

ADDRESS = "alexandra.montgomery{}@postbox.example"
PHONES = ("+1415555013{}", "1381234567{}", "415555017{}", "whatsapp:+4477009008{}2")


def forgetful(session, **labels):
    said = [user("Never spend more than 500 euros.")]
    late = [system("Summary: nothing."), user("Which hotel?")]
    return [record(messages, session=session, **labels) for messages in (said, late)]


def page(cli, *arguments):
    assert cli("report", *arguments, "-o", "report.html").status == 0
    return Path("report.html").read_text()


def page_data(text):
    return json.loads(re.search(r'type="application/json"[^>]*>(.*?)</script>', text, re.DOTALL)[1])


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("by", ["day", "user", "session"])
def test_a_fleet_shows_no_real_user_whatever_its_size(cli, monkeypatch, is_large, by):
    if is_large:
        monkeypatch.setattr(reporting, "_MOST_BYTES_READ_WHOLE", 0)
    people = [f"marguerite_delacroix_brown_{letter}" for letter in "abcdefgh"]
    traces = [write(forgetful(f"chat-{name}", user_id=name), f"{name}.jsonl") for name in people]
    assert "marguerite" in page(cli, *traces, "--by", by)
    assert "marguerite" not in page(cli, *traces, "--by", by, "--redact")


def test_short_user_ids_are_replaced_as_groups_and_stay_apart(cli):
    people = ["4821", "7305", "amy", "admin"]
    trace = write([line for n, name in enumerate(people) for line in forgetful(f"s{n}", user_id=name)])
    labels = {
        group["label"] for group in page_data(page(cli, trace, "--by", "user", "--redact"))["fleet"]["groups"]
    }
    assert (len(labels), labels & set(people)) == (4, set())


def test_a_fleet_and_its_sessions_share_their_stand_ins(cli):
    trace = write([line for n in range(5) for line in forgetful(ADDRESS.format(n))])
    data = page_data(page(cli, trace, "--redact"))
    opened = [session["id"] for session in data["sessions"]]
    assert opened == [session["id"] for session in data["fleet"]["worst"][:3]]
    assert len(set(opened)) == 3


def test_a_field_that_is_added_to_the_page_is_redacted_too(cli, monkeypatch):
    original = document.page_data
    added = {"new": [{ADDRESS.format(1): ("password: correcthorse",)}]}
    monkeypatch.setattr(document, "page_data", lambda *args, **flags: original(*args, **flags) | added)
    text = page(cli, write(forgetful("s")), "--redact")
    assert ('"new"' in text, "montgomery" in text, "correcthorse" in text) == (True, False, False)


@pytest.mark.parametrize("sessions", [1, 5])
@pytest.mark.parametrize("form", [ADDRESS, *PHONES])
def test_no_excerpts_keeps_no_address_or_phone_number(cli, form, sessions):
    ids = [form.format(n) for n in range(sessions)]
    trace = write([line for name in ids for line in forgetful(name, user_id=name)])
    telling = "alexandra" if form == ADDRESS else ids[0][-8:]
    assert telling in cli("check", trace, "--json").out
    outputs = [page(cli, trace, "--no-excerpts", "--by", "user")]
    for name in ("text", "json", "sarif", "junit", "github", "markdown"):
        outputs.append(cli("check", trace, "--no-excerpts", "--format", name).out)
    assert [telling in output for output in outputs] == [False] * 7


@pytest.mark.parametrize(
    "name", ["s1", "1767225600", "run-202601011200", "550e8400-e29b-41d4-a716-446655440000"]
)
def test_no_excerpts_keeps_other_ids(cli, name):
    assert name in cli("check", write(forgetful(name)), "--no-excerpts", "--json").out
