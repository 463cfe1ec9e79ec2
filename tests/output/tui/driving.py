"""Runs the replay under Textual's pilot, and the traces that it is tested on."""

import asyncio
from contextlib import asynccontextmanager
from functools import wraps

from ctxdbg.config import Config, bind
from ctxdbg.output.tui.app import ReplayApp
from ctxdbg.output.tui.feed import ReplayOptions
from tests.builders import assistant, conversation, record, system, tool_use, user, write

RULES = {"select": ["lost-fact", "repeated-failure"]}


def shopping(budget="My budget is 5000 at most.", summary="Summary: The user is comparing laptops."):
    """Five turns. The budget is said on turn 1, a tool answers for turn 3, and turn 5 is compacted."""
    messages = [
        system(),
        user(budget),
        assistant("What will you use it for?"),
        user("show me some laptops"),
        *tool_use("search_inventory", {"query": "laptop"}, '[{"model":"Aster","in_stock":true}]'),
        assistant("The Aster would suit you."),
        user("tell me about the warranty"),
        assistant("It has one."),
    ]
    compacted = [system(), system(summary), user("which should I take?")]
    return [*conversation(messages), record(compacted, "Take the Zephyr.")]


def make_app(records, *, config=None, **order):
    path = records if isinstance(records, str) else write(records)
    return ReplayApp(ReplayOptions([path], bind(Config, {"check": RULES, **(config or {})}), **order))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def state(self):
        return self.app.replay.state

    @property
    def turn(self):
        return self.state.turn.number

    async def settle(self):
        await until(lambda: self.app.replay or self.app.return_code is not None)
        for _ in range(2):
            await self.pilot.pause()
            await until(lambda: self.app.replay.settled and all(w.is_finished for w in self.app.workers))
        await self.pilot.pause()

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
        await self.settle()

    async def enter(self, key, text):
        await self.press(key, *text, "enter")

    async def click(self, words):
        y, line = next((y, line) for y, line in enumerate(self.lines) if words in line)
        await self.pilot.click(offset=(line.index(words), y))
        await self.settle()

    @property
    def lines(self):
        # Textual has no public way to read the screen as text.
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def selected(self):
        return next(line for line in self.lines if line.startswith("│▌")).split("│")[1]

    @property
    def notifications(self):
        return " ".join(str(toast.render()) for toast in self.app.screen.query("Toast"))


@asynccontextmanager
async def replaying(records, size=(120, 36), **options):
    async with make_app(records, **options).run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver


def asynchronous(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run
