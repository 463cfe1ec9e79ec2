import re
import tomllib

from ctxdbg.config import Config, bind
from ctxdbg.ingest.formats import all_formats
from ctxdbg.rules.engine import configured_rules
from scripts.make_docs import ROOT, pages, written_pages

PAGES = {page: page.read_text(encoding="utf-8") for page in written_pages()}


def test_generated_pages_and_shown_output_are_current():
    stale = [page.name for page, text in pages().items() if PAGES.get(page) != text]
    assert stale == [], "run: python -m scripts.make_docs"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading_that_exist():
    texts = PAGES | {ROOT / "CHANGELOG.md": (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")}
    links = [
        (page.parent / name if name else page, anchor)
        for page, text in texts.items()
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)
    ]
    assert len(links) > 10
    assert [(file, to) for file, to in links if not file.exists() or (to and to not in anchors(file))] == []


def test_every_shown_configuration_is_valid():
    blocks = [block for text in PAGES.values() for block in re.findall(r"```toml\n(.*?)```", text, re.DOTALL)]
    blocks = [block for block in blocks if not block.startswith("[project")]  # a plug-in's own
    assert len(blocks) > 3
    assert all(configured_rules(bind(Config, tomllib.loads(block))) for block in blocks)


def test_every_format_is_in_the_table_of_sources():
    assert [
        name for name in all_formats() if f"`{name}`" not in PAGES[ROOT / "docs/reference/sources.md"]
    ] == []


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(r"^python3 .*pytest.*$", PAGES[ROOT / "README.md"], re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text()
