"""Every link opens the thing that it names, and the address brings a colleague to the same view."""

import pytest
from playwright.sync_api import expect

from ctxdbg.cli import reporting
from tests.builders import assistant, conversation, record, system, tool_use, user, write

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 800}
BUDGET = "My budget is 5000 euros at most."


def small_talk(count, words=5):
    filler = "The weather was mild and the shop was quiet. " * words
    return [m for n in range(count) for m in (assistant(f"Note {n}. {filler}"), user(f"Thanks, next {n}"))]


def show_evidence(page, rule):
    for folded in page.locator("#findings > details > summary").all():
        folded.click()
    page.locator(".finding", has_text=rule).get_by_text("Show the evidence").first.click()
    return page.locator("#turn .selected")


@pytest.mark.parametrize("viewport", [None, PHONE])
def test_the_address_holds_the_opened_blocks(visit, samples, viewport):
    page = visit(samples / "shopping-en.jsonl", fragment="#turn=13", viewport=viewport)
    for kind in ("system prompt", "summary"):
        page.locator(".block", has=page.locator(".partition", has_text=kind)).locator("summary").click()
    shared = visit(
        samples / "shopping-en.jsonl", fragment="#" + page.url.partition("#")[2], viewport=viewport
    )
    expect(shared.locator(".block[open] .partition")).to_have_text(["system prompt", "summary"])
    expect(shared.locator(".selected pre")).to_be_in_viewport()
    shared.locator(".selected > summary").click()
    shared.reload()
    expect(shared.locator(".block[open] .partition")).to_have_text(["system prompt"])


def test_a_link_works_the_second_time_and_takes_the_focus_along(visit, samples):
    page = visit(samples / "shopping-en.jsonl")
    for _ in range(2):
        page.get_by_text("Show the evidence").first.focus()
        page.keyboard.press("Enter")
        expect(page.locator(".selected > summary")).to_be_focused()
        expect(page.locator(".selected mark")).to_be_in_viewport()
    page.locator("#bar").get_by_text("Facts").click()
    expect(page.locator("#facts")).to_be_focused()


def test_the_evidence_of_a_buried_fact(visit):
    messages = [
        user("Hello"),
        *small_talk(12, 150),
        assistant("Yes?"),
        user(BUDGET),
        *small_talk(24, 150)[24:],
    ]
    evidence = show_evidence(visit(write(conversation(messages))), "buried-fact")
    expect(evidence.locator("mark")).to_contain_text("5000")
    expect(evidence.locator("mark")).to_be_in_viewport()


def test_the_evidence_of_an_unpinned_fact(visit):
    messages = [system("Key facts: ['name: Ann']"), user(BUDGET), *small_talk(5)]
    evidence = show_evidence(visit(write(conversation(messages))), "unpinned-fact")
    expect(evidence.locator("pre")).to_have_text(BUDGET)


def test_the_evidence_of_a_fact_that_a_summary_dropped(visit):
    story = "Summary: Ann is looking for a light laptop for her travels, and has seen three models so far."
    requests = [[user(BUDGET)], [system(f"{story} {BUDGET}"), user("Next")], [system(story), user("Go on")]]
    page = visit(write([record(messages, session="s") for messages in requests]))
    evidence = show_evidence(page, "lost-fact")
    expect(page.locator("#turn h3")).to_have_text("Turn 3")
    expect(evidence.locator("mark")).to_contain_text("5000")
    expect(evidence.locator("mark")).to_be_in_viewport()


def test_after_a_compaction_the_summary_is_first_and_whole_even_on_a_full_page(visit):
    uses = [m for n in range(60) for m in tool_use("Read", {"n": n}, f"File {n}. " + "filler " * 6_000)]
    summary = "Summary: " + " ".join(f"Step {n} is done." for n in range(3_000))
    late = record([user(summary), user("Go on")], session="s")
    page = visit(
        write([record([user("Read them"), *uses], session="s"), late]), fragment="#turn=2&tab=changes"
    )
    first = page.locator("#turn .block").first
    expect(first).to_be_in_viewport()
    expect(first.locator("pre")).to_have_text(summary)


@pytest.mark.parametrize("row", ["tool result", "Read", "Read big.log"])
def test_a_row_of_the_contents_opens_the_whole_result(visit, row):
    result = " ".join(f"line{n}" for n in range(20_000))
    uses = [
        *tool_use("Read", {"file_path": "a.log"}, "short"),
        *tool_use("Read", {"file_path": "big.log"}, result),
    ]
    page = visit(write(conversation([user("Read the logs"), *uses])))
    page.locator("#contents").get_by_role("link", name=row, exact=True).click()
    expect(page.locator(".selected pre")).to_have_text(result)


def test_the_title_is_no_uuid_and_the_panel_names_its_thread(visit):
    name = "550e8400-e29b-41d4-a716-446655440000"
    calls = [
        record([user("Plan a trip to Lisbon for me")], session=name),
        record([user("Find flights")], session=name, agent="flights"),
    ]
    trace = write(calls, f"{name}.jsonl")
    page = visit(trace)
    expect(page.locator("h1")).to_have_text("Plan a trip to Lisbon for me")
    page.select_option("#thread", "flights")
    expect(page.locator("#turn .thread")).to_have_text("in thread flights")
    expect(visit(trace, "--no-excerpts").locator("h1")).to_have_text("Session 550e8400")


def test_a_rewound_thread_shows_each_turns_own_blocks(visit):
    start = [user("alpha"), assistant("ok")]
    requests = [start[:1], [*start, user("beta")], [*start, user("gamma")], [*start, user("gamma"), *start]]
    page = visit(write([record(messages, "ok", session="s") for messages in requests]), fragment="#turn=1")
    for expected in ("alpha", "alpha ok beta", "alpha ok gamma", "alpha ok gamma alpha ok"):
        expect(page.locator("#turn .name")).to_have_text(expected.split())
        page.keyboard.press("ArrowRight")


@pytest.mark.parametrize("file_by_file", [False, True])
def test_every_fault_of_a_fleet_is_in_the_groups_and_opens(visit, samples, monkeypatch, file_by_file):
    if file_by_file:
        largest = max(path.stat().st_size for path in samples.iterdir())
        monkeypatch.setattr(reporting, "_MOST_BYTES_READ_WHOLE", largest)
    traces = [path for path in sorted(samples.glob("*.jsonl")) if path.stem != "context-manager"]
    page = visit(*traces, "--by", "model")
    rules = page.locator(".rule summary .name b").all_inner_texts()
    assert len(rules) > 6
    expect(page.locator("#groups td:first-child")).to_contain_text(rules)
    for rule in rules:
        row = page.locator(f".rule[data-rule={rule}]")
        row.locator("summary").click()
        row.get_by_text("Show the evidence").click()
        expect(page.locator("#turn")).to_be_in_viewport()
        expect(page.locator("main > p .group")).to_contain_text("model: ")
        if rule in ("lost-fact", "bloated-output", "repeated-failure"):
            expect(page.locator(".reason")).to_contain_text(rule)
        page.go_back()
        expect(row.locator(".finding")).to_be_in_viewport()


def test_on_a_phone_a_call_and_its_result_are_named(visit, samples):
    page = visit(samples / "shopping-en.jsonl", fragment="#turn=3", viewport=PHONE)
    labels = page.locator("#turn .added .partition")
    expect(labels).to_have_text(["tool call", "tool result"])
    assert labels.evaluate_all("all => all.every(label => label.scrollWidth <= label.clientWidth)")


@pytest.mark.parametrize(("viewport", "scrolls"), [(None, False), (PHONE, True)])
def test_a_table_says_when_it_scrolls(visit, samples, viewport, scrolls):
    page = visit(samples, "--by", "model", viewport=viewport)
    expect(page.locator("#groups .hint")).to_be_visible(visible=scrolls)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
