import pytest
from playwright.sync_api import expect

from tests.builders import conversation, record, system, tool_use, user, write

pytestmark = pytest.mark.slow

HOSTILE = '</script><img src="http://127.0.0.1:1/x" onerror=alert(1)><!-- $data ${x} \u202e'


def test_a_finding_leads_to_its_evidence_and_the_link_can_be_shared(visit, samples):
    page = visit(samples / "shopping-en.jsonl")
    page.locator(".finding", has_text="lost-fact").get_by_text("Show the evidence").first.click()
    expect(page.locator("#turn h3")).to_have_text("Turn 13")
    expect(page.locator("#turn .dropped.selected pre")).to_contain_text("raise my budget to 6000")
    shared = visit(samples / "shopping-en.jsonl", fragment="#" + page.url.partition("#")[2])
    expect(shared.locator("#turn .dropped.selected")).to_be_in_viewport()


def test_arrow_keys_and_clicks_choose_the_turn(visit, samples):
    page = visit(samples / "shopping-en.jsonl", fragment="#turn=2")
    expect(page.locator("#turn")).not_to_contain_text("search_inventory laptop")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#turn h3")).to_have_text("Turn 3")
    expect(page.locator("#turn .added").last).to_contain_text("search_inventory laptop")
    chart = page.locator("#context .chart")
    chart.click(position={"x": chart.bounding_box()["width"] - 20, "y": 100})
    expect(page.locator("#turn h3")).to_have_text("Turn 14")


def test_chinese_on_a_narrow_dark_screen(visit, samples):
    page = visit(samples / "shopping-zh.jsonl", viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(page.locator("#facts")).to_contain_text("预算")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_hostile_text_stays_text(visit):
    failures = [
        message for _ in range(3) for message in tool_use(HOSTILE, {"q": HOSTILE}, f"Error: {HOSTILE}")
    ]
    records = conversation(
        [system(HOSTILE), user(HOSTILE), *failures], session=HOSTILE, agent=HOSTILE, model=HOSTILE
    )
    page = visit(write(records))
    page.get_by_text("Show the evidence").first.click()
    expect(page.locator(".selected pre")).to_contain_text('</script><img src="http://127.0.0.1:1/x"')
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert "\u202e" not in page.locator("main").inner_text()


def test_a_fleet_shows_its_faults_groups_and_worst_sessions(visit):
    records = [
        record(
            [user(f"Hello {n}")],
            "" if n >= 6 else "Hi.",
            session=f"s{n}",
            timestamp=1_770_000_000 + n * 40_000,
            release=f"v{1 + (n >= 6)}",
        )
        for n in range(8)
    ]
    page = visit(write(records), "--by", "release")
    expect(page.locator(".rule summary")).to_contain_text(["empty-completion25%2 sessions"])
    expect(page.locator("#groups tbody tr").last).to_contain_text("100%")
    expect(page.locator("#trend .series")).to_have_count(1)
    page.locator("#sessions").get_by_text("Open the session").first.click()
    expect(page.locator("h1")).to_have_text("s6")
    page.get_by_text("All sessions").click()
    expect(page.locator("h1")).to_have_text("8 sessions")


def test_the_page_says_whether_it_holds_prompts(visit, samples):
    for flags, words in (([], "Contains prompts"), (["--no-excerpts"], "Contains no prompt text")):
        expect(visit(samples / "orchestrator.jsonl", *flags).locator("#bar .tag")).to_have_text(words)
