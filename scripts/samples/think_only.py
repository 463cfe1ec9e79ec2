"""A checkpointer keeps all reasoning and tool results, until a small local model only thinks and stops."""

import random

from scripts.samples.chat import Chat, Json, Log, tool

REQUEST = {
    "model": "qwen3:8b",
    "options": {"num_ctx": 8192},
    "tools": [tool("sales_report", "Daily sales of one region.", region="The region's name.")],
}
REGIONS = ("north", "east", "south", "west", "central", "coastal", "mountain")


def sales(chance: random.Random) -> list[Json]:
    return [
        {
            "day": f"02-{day:02}",
            "orders": chance.randrange(40, 200),
            "revenue": chance.randrange(2_000, 9_000),
        }
        for day in range(1, 29)
    ]


def reasoning(region: str, rows: list[Json]) -> str:
    steps, total = [], 0
    for row in rows[::2]:
        total += row["orders"]
        steps.append(f"{row['day']} adds {row['orders']} orders, so {total} so far.")
    return f"<think>Let me sample every other day for the {region}. {' '.join(steps)}</think>"


def traces() -> dict[str, list[Json]]:
    chance, log = random.Random(3), Log()
    chat = Chat(
        log, "You are a sales analyst. Use the tool, then answer in a sentence.", REQUEST, session_id="s1"
    )
    for region in REGIONS:
        rows = sales(chance)
        best = max(rows, key=lambda row: row["revenue"])
        chat.user(f"How did the {region} region do?")
        chat.call("sales_report", {"region": region}, rows)
        chat.answer(f"{reasoning(region, rows)}The {region} peaked on {best['day']}, with {best['revenue']}.")
    chat.exchange("So which region did best?", "<think>\n\n</think>")
    return {"think-only.jsonl": log.records}
