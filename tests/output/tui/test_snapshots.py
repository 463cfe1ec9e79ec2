"""Whole screens. After a change that is meant: pytest tests/output/tui/test_snapshots.py --snapshot-update"""

import pytest

from tests.output.tui.driving import asynchronous, replaying, shopping

CHINESE = ("我的预算最多5000元。", "对话摘要：用户在比较笔记本电脑。")


@pytest.mark.parametrize(
    ("words", "size", "keys"),
    [
        pytest.param((), (80, 24), ["right", "right"], id="narrow"),
        pytest.param((), (200, 50), ["right", "right"], id="wide"),
        pytest.param(CHINESE, (80, 24), ["end", "up"], id="chinese"),
        pytest.param((), (80, 24), ["right", "right", "d"], id="diff"),
        pytest.param((), (80, 24), ["question_mark"], id="help"),
    ],
)
@asynchronous
async def test_screen(snapshot, words, size, keys):
    config = {"window": 200, "check": {"select": ["repeated-failure"]}}
    async with replaying(shopping(*words), size, config=config) as ui:
        await ui.press(*keys)
        assert "\n".join(line.rstrip() for line in ui.lines) == snapshot
