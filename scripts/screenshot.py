"""Makes the pictures in docs/ from a sample trace: python scripts/screenshot.py. It needs Chromium."""

import asyncio
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from ctxdbg.config import Config
from ctxdbg.output.tui.app import ReplayApp
from ctxdbg.output.tui.feed import ReplayOptions
from ctxdbg.output.tui.themes import DARK

ROOT = Path(__file__).parent.parent
SIZE = (120, 36)
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, DejaVu Sans Mono, monospace"

# The size of a character cell in Rich's SVG, and the distance from its top to the text's baseline.
_WIDTH, _HEIGHT, _BASELINE = 12.2, 24.4, 18.5
_EIGHTHS = "▁▂▃▄▅▆▇█"
_UPRIGHTS = {"▌": (0, 0.5), "▎": (0, 0.25), "│": (0.45, 0.1)}
_BLOCKS = re.compile(
    rf'<text class="([^"]+)" x="([\d.]+)" y="([\d.]+)"[^>]*>([{_EIGHTHS}{"".join(_UPRIGHTS)}]+)</text>'
)


def self_contained(svg: str) -> str:
    """Use the viewer's installed fonts, and draw bars as rectangles, because some fonts leave gaps."""
    svg = re.sub(r"@font-face \{[^}]*\}\s*|<!--.*?-->", "", svg).replace("Fira Code, monospace", FONTS)
    return _BLOCKS.sub(_as_rectangles, svg).replace("<text ", '<text xml:space="preserve" ')


def _as_rectangles(text: re.Match[str]) -> str:
    shapes = []
    for column, glyph in enumerate(text[4]):
        left, width = _UPRIGHTS.get(glyph, (0, 1))
        height = _HEIGHT * (_EIGHTHS.index(glyph) + 1) / 8 if glyph in _EIGHTHS else _HEIGHT
        x, y = float(text[2]) + (column + left) * _WIDTH, float(text[3]) - _BASELINE + _HEIGHT - height
        shapes.append(
            f'<rect class="{text[1]}" x="{x:.1f}" y="{y:.1f}" width="{width * _WIDTH:.1f}" '
            f'height="{height + 0.25:.1f}" shape-rendering="crispEdges"/>'
        )
    return "".join(shapes)


async def capture() -> str:
    """Take a screenshot of the replay after `n` has jumped to the sample's lost fact."""
    trace = str(ROOT / "sample_traces" / "shopping-en.jsonl")
    app = ReplayApp(ReplayOptions([trace], Config(window=8_000), turn="13"))
    app.theme = DARK.name
    async with app.run_test(size=SIZE) as pilot:
        while not (app.replay and app.replay.settled):
            if app.return_value:
                raise app.return_value
            await pilot.pause(0.05)
        await pilot.press("n")
        await pilot.pause(0.5)
        return app.export_screenshot(title="ctxdbg replay shopping-en.jsonl --window 8000")


def screenshot_report(picture: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        command = ["report", "sample_traces/shopping-en.jsonl", "--window", "8000", "-o", str(report)]
        subprocess.run([sys.executable, "-m", "ctxdbg", *command], cwd=ROOT, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 1100})
        page.goto(report.as_uri())
        page.screenshot(path=picture)


if __name__ == "__main__":
    (ROOT / "docs/reference/replay.svg").write_text(self_contained(asyncio.run(capture())), encoding="utf-8")
    screenshot_report(ROOT / "docs" / "report.png")
