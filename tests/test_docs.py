import re
import tomllib

from ctxdbg.config import Config, bind
from ctxdbg.ingest.formats import all_formats
from ctxdbg.rules.engine import configured_rules
from scripts.make_docs import ROOT, pages

PAGES = {
    page: page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
}


def test_generated_pages_and_shown_output_are_current():
    stale = [page.name for page, text in pages().items() if PAGES.get(page) != text]
    assert stale == [], "run: python -m scripts.make_docs"


def test_every_link_leads_somewhere():
    links = [
        (page, link) for page, text in PAGES.items() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)
    ]
    assert len(links) > 10
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_shown_configuration_is_valid():
    blocks = [block for text in PAGES.values() for block in re.findall(r"```toml\n(.*?)```", text, re.DOTALL)]
    blocks = [block for block in blocks if not block.startswith("[project")]  # a plug-in's own
    assert len(blocks) > 3
    assert all(configured_rules(bind(Config, tomllib.loads(block))) for block in blocks)


def test_every_format_is_in_the_table_of_sources():
    assert [name for name in all_formats() if f"`{name}`" not in PAGES[ROOT / "docs/sources.md"]] == []


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(r"^python3 .*pytest.*$", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text()
