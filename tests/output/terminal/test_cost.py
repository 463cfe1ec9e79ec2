from pathlib import Path

import pytest
from rich.cells import cell_len

from tests.budget_builders import chat, prose
from tests.builders import record, user, write

STAMPED = [f"10:{n:02} {prose(1_200)}" for n in range(40)]
USAGE = {"prompt_tokens": 2_000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 0}}


@pytest.fixture(autouse=True)
def priced(isolated):
    Path("ctxdbg.toml").write_text('[prices."gpt-4o"]\ninput = 10\noutput = 30\ncache_read = 1\n')


def test_the_text_folds_a_long_thread_and_fits_the_page(cli):
    trace = write(chat(STAMPED, usage=USAGE))
    lines = cli("inspect", trace, "--cost").out.splitlines()
    assert "Cost  $0.9200 for 40 calls" in lines
    assert any(line.split()[:2] == ["system-edited", "39"] for line in lines)
    assert len(lines) < 30 < len(cli("inspect", trace, "--cost", "--all").out.splitlines())
    assert max(map(cell_len, lines)) <= 80


def test_many_sessions_are_listed_dearest_first(cli):
    lines = [record([user(f"hi {n}")], "ok", session=f"s{n}", usage=1_000 + n) for n in range(50)]
    out = cli("inspect", write(lines), "--cost").out
    assert out.index("s49") < out.index("s48")
    assert "44 more" in out


def test_an_unknown_model_shows_no_price(cli):
    out = cli("inspect", write([record([user("hi")], model="our-own-model")]), "--cost").out
    assert "No price for 1 call to our-own-model" in out
    assert "$" not in out


def test_json_has_each_turn_and_the_totals(cli):
    trace = write(chat(STAMPED[:3], usage=USAGE))
    document = cli("inspect", trace, "--cost", "--json").json
    first, second, _ = document["turns"]
    assert (first["cost"], first["cache"]["break"]) == ({"dollars": 0.023, "estimated": False}, None)
    assert (second["cache"]["cached"], second["cache"]["break"]["cause"]) == (0, "system-edited")
    assert document["totals"]["cost"]["dollars"] == 0.069
    assert "cost" not in cli("inspect", trace, "--json").json["turns"][0]


def test_a_turn_shows_its_use_of_each_cap(cli):
    Path("ctxdbg.toml").write_text(
        'effective_window = 4000\noutput_reserve = 28000\n[budgets]\nsystem = 1000\nhistory = "55%"\n'
    )
    rows = [
        " ".join(line.split())
        for line in cli("inspect", write(chat(STAMPED[:1])), "--turn", 1).out.splitlines()
    ]
    assert any(row.startswith("effective window") and "4,000 31%" in row for row in rows)
    assert any(row.endswith("100,000 1% 28,000 reserved for the reply") for row in rows)
    assert any(row.startswith("system") and row.endswith("1,000 121% over") for row in rows)
    assert "history 0 55,000 0% 55% of the usable window" in rows
