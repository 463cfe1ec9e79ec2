from pathlib import Path

from ctxdbg.output.tui.keys import all_keys, markdown
from ctxdbg.output.tui.screen import ReplayScreen

DOCS = Path(__file__).parents[3] / "docs"


def test_no_key_is_bound_twice():
    names = [name for key in all_keys() for names in key.actions for name in names.split(",")]
    assert len(names) == len(set(names))


def test_every_action_exists():
    actions = {action.partition("(")[0] for key in all_keys() for action in key.actions.values()}
    assert {name for name in actions if not hasattr(ReplayScreen, f"action_{name}")} == {
        "app.quit",
        "app.focus_next",
    }


def test_the_manual_lists_the_keys():
    assert markdown() in (DOCS / "reference/replay.md").read_text(encoding="utf-8")


def test_the_screenshot_fetches_nothing():
    picture = (DOCS / "reference/replay.svg").read_text(encoding="utf-8")
    assert "http" not in picture.replace('xmlns="http://www.w3.org/2000/svg"', "")
