"""Times the replay from a key press to the finished frame: python benchmarks/replay_speed.py

The app runs headless, but each frame is still rendered to terminal codes, as it is for a real screen.
"""

import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from textual import events
from textual.screen import Screen

from ctxdbg.config import Config
from ctxdbg.output.tui.app import ReplayApp
from ctxdbg.output.tui.feed import ReplayOptions

TURNS = 1_000
STEPS = 100
LARGE = 5_000_000
SIZES = ((80, 24), (200, 50))
_QUIET_SECONDS = 0.1


class TimedApp(ReplayApp):
    last_frame = 0.0

    def _display(self, screen: Screen, renderable: RenderableType | None) -> None:
        """Textual has no public hook for a finished frame."""
        if renderable is not None:
            renderable.render_segments(self.console)
            self.last_frame = time.perf_counter()
        super()._display(screen, renderable)

    async def quiet(self) -> None:
        while (
            not (self.replay and self.replay.settled)
            or time.perf_counter() - self.last_frame < _QUIET_SECONDS
        ):
            if self.return_code is not None:
                raise SystemExit(f"The replay ended early: {self.return_value}")
            await asyncio.sleep(0.02)

    async def time_key(self, key: str) -> float:
        """Return the milliseconds until the last frame that the key causes."""
        started = time.perf_counter()
        self.post_message(events.Key(key, None))
        while self.last_frame < started:
            await asyncio.sleep(0.02)
        await self.quiet()
        return 1000 * (self.last_frame - started)


def tool_loop(results: list[str]) -> Iterator[dict]:
    """An agent that calls a tool on every turn, and never drops anything."""
    messages = [{"role": "system", "content": "You fix bugs."}, {"role": "user", "content": "Fix the build."}]
    for number, result in enumerate(results):
        function = {"name": "read_file", "arguments": json.dumps({"path": f"src/module_{number}.py"})}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        reply = {"role": "assistant", "content": f"Now module {number}.", "tool_calls": [call]}
        request = {"model": "gpt-4.1", "messages": messages}
        yield {"session_id": "s1", "request": request, "response": {"choices": [{"message": reply}]}}
        messages = [*messages, reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]


def write(path: Path, results: list[str]) -> str:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in tool_loop(results))
    return str(path)


async def time_steps(path: str, size: tuple[int, int]) -> None:
    app = TimedApp(ReplayOptions([path], Config(), turn=str(TURNS - STEPS)))
    async with app.run_test(size=size):
        await app.quiet()
        started = time.process_time()
        times = sorted([await app.time_key("right") for _ in range(STEPS)])
        processor = 1000 * (time.process_time() - started) / STEPS
    print(
        f"a step at {size[0]}×{size[1]}: median {statistics.median(times):.0f} ms, "
        f"95th percentile {times[STEPS * 95 // 100 - 1]:.0f} ms, worst {times[-1]:.0f} ms; "
        f"{processor:.0f} ms of CPU"
    )


async def time_large_result(path: str, kind: str) -> None:
    app = TimedApp(ReplayOptions([path], Config()))
    async with app.run_test(size=SIZES[-1]):
        await app.quiet()
        step, stall = asyncio.create_task(app.time_key("right")), 0.0
        while not step.done():
            before = time.perf_counter()
            await asyncio.sleep(0.001)
            stall = max(stall, time.perf_counter() - before)
        await app.time_key("tab")
        page = await app.time_key("pagedown")
    print(
        f"5 MB of {kind}: shown after {step.result():.0f} ms, longest stall {1000 * stall:.0f} ms, "
        f"a page down {page:.0f} ms"
    )


def large_results() -> dict[str, str]:
    rows = [{"id": n, "name": f"part {n}", "in_stock": n % 3 == 0} for n in range(LARGE // 54)]
    return {
        "log lines": "".join(f"12:00:{n % 60:02} INFO worker {n} took a job\n" for n in range(LARGE // 39)),
        "JSON on one line": json.dumps(rows),
        "Chinese": "".join(f"第{n}号订单已经发货，请注意查收。" for n in range(LARGE // 50)),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = [json.dumps({"module": n, "lines": n * 7, "status": "clean"}) for n in range(TURNS)]
        path = write(Path(folder, "long.jsonl"), results)
        for size in SIZES:
            asyncio.run(time_steps(path, size))
        for kind, result in large_results().items():
            asyncio.run(time_large_result(write(Path(folder, "large.jsonl"), [result, ""]), kind))


if __name__ == "__main__":
    main()
