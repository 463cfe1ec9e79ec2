import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser, cli):
    """Write a report and open it. Any error in the page, and any request that it makes, fails the test."""
    trouble, pages = [], []

    def open_report(*arguments, fragment="", **context):
        assert cli("report", *arguments, "-o", "report.html").status == 0
        page, address = browser.new_page(**context), Path("report.html").resolve().as_uri()
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("console", trouble.append)
        page.on("dialog", trouble.append)
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request))
        page.goto(address + fragment)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert trouble == []
