from rich.cells import cell_len

from tests.builders import assistant, conversation, record, small_talk, system, user, write


def trace(talk=1, said="My budget is 5000. No red-eye flights.", session="s1"):
    messages = [
        system(),
        user(said),
        assistant("Noted."),
        user("Make it 6000."),
        assistant("Done."),
        *small_talk(talk),
    ]
    summary = [system(), system("Summary: avoids red-eye flights"), user("and then?")]
    return [*conversation(messages, session=session), record(summary, session=session)]


def test_the_ledger_has_a_row_for_each_fact(cli):
    result = cli("facts", write(trace()))
    assert result.status == 0
    assert [" ".join(line.split()) for line in result.out.splitlines()[5:8]] == [
        "My budget is 5000 u--- replaced at 2",
        "No red-eye flights uuuM kept",
        "✗ Make it 6000 uu× lost at 4",
    ]
    assert "✗ turn 2  “Make it 6000.”" in result.out
    assert "$ ctxdbg why 6000" in result.out


def test_json(cli):
    document = cli("facts", write(trace()), "--json").json
    keys = ("session", "thread", "value", "text", "stated_turn", "status", "lost_turn")
    assert document["schema"] == 1
    assert [tuple(fact[key] for key in keys) for fact in document["facts"]] == [
        ("s1", "main", "5000", "My budget is 5000", 1, "superseded", None),
        ("s1", "main", "No red-eye flights", "No red-eye flights.", 1, "kept", None),
        ("s1", "main", "6000", "Make it 6000", 2, "lost", 4),
    ]


def test_a_long_thread_fits_the_screen_and_still_shows_the_loss(cli):
    out = cli("facts", write(trace(talk=140, said="预算5000元，" + "房间必须朝南而且要安静" * 5))).out
    assert max(map(cell_len, out.splitlines())) <= 80
    assert "turns per column" in out
    assert "×  lost at 143" in out


def test_many_sessions_are_folded(cli):
    path = write([line for number in range(6) for line in trace(session=f"s{number}")])
    assert "2 more threads" in cli("facts", path).out
    assert cli("facts", path, "--all").out.count("lost at 4") == 6
    assert cli("facts", path, "--session", "s5").out.count("lost at 4") == 1


def test_no_facts_and_an_unseen_pin(cli):
    out = cli("facts", write(conversation([system(), *small_talk(2)])), "--pin", "zebra").out
    assert "No facts were found" in out
    assert "The pin “zebra” does not appear in any turn" in out


def test_trace_text_stays_text(cli):
    out = cli("facts", write(trace(said="Never print [red]\x1b[31mcodes"))).out
    assert "[red]" in out
    assert "\x1b" not in out
