"""Writes a week of a travel desk's request logs, a file a day, with faults that begin on Wednesday.

Release 2.0 then tells the model the time, keeps only the last five messages, and sometimes lists every fare.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import toktok

START = datetime(2026, 3, 2, tzinfo=UTC)
RELEASE = START + timedelta(days=2, hours=9)
CITIES = ("Oslo", "Lima", "Accra", "Hanoi", "Perth", "Quito", "Riga", "Tunis")
PROMPT = "You book trips for a travel desk.\n" + " ".join(
    f"Rule {number}: for trips to {city}, confirm the dates and the fare before you book."
    for number, city in enumerate(CITIES * 9)
)
TOOLS = [{"type": "function", "function": {"name": "find_fares", "parameters": {"type": "object"}}}]
TOPICS = ("luggage", "breakfast", "the transfer", "insurance")


def _exchanges(rng: random.Random, name: str, fares: int) -> Iterator[tuple[dict, dict]]:
    city = rng.choice(CITIES)
    limit = f" It must cost at most ${rng.randrange(200, 900)}." if rng.random() < 0.3 else ""
    call = {"id": f"call_{name}", "function": {"name": "find_fares", "arguments": json.dumps({"to": city})}}
    rows = [{"flight": rng.randrange(10**5), "seats": rng.randrange(9)} for _ in range(fares)]
    yield {"role": "user", "content": f"Find me a trip to {city}.{limit}"}, {"tool_calls": [call]}
    yield (
        {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(rows)},
        {"content": "I found one."},
    )
    for topic in rng.sample(TOPICS, rng.randint(1, 3)):
        yield {"role": "user", "content": f"What about {topic}?"}, {"content": f"It includes {topic}."}


def _session(name: str, moment: datetime) -> Iterator[dict]:
    rng, new = random.Random(name), moment >= RELEASE
    history: list[dict] = []
    for asked, answer in _exchanges(rng, name, 600 if new and rng.random() < 0.1 else 4):
        history.append(asked)
        moment += timedelta(seconds=rng.randint(10, 120))
        kept = history[4:] if new and len(history) > 5 else history
        clock = f"It is now {moment:%F %T}.\n" if new else ""
        messages = [{"role": "system", "content": clock + PROMPT}, *kept]
        texts = [message.get("content", "") for message in messages]
        tokens = 40 + 4 * len(texts) + sum(toktok.batch_count(texts, "o200k_base", 1))
        cached = {"cached_tokens": 0 if new else 1_280}
        usage = {"prompt_tokens": tokens, "completion_tokens": 10, "prompt_tokens_details": cached}
        history.append({"role": "assistant", **answer})
        yield {
            "timestamp": moment.isoformat(),
            "session_id": name,
            "release": "2.0" if new else "1.9",
            "request": {"model": "gpt-4.1", "messages": messages, "tools": TOOLS},
            "response": {"choices": [{"message": history[-1], "finish_reason": "stop"}], "usage": usage},
        }


def support_week(folder: Path, sessions: int) -> Path:
    days = defaultdict(list)
    for number in range(sessions):
        for call in _session(f"s{number}", START + timedelta(weeks=number / sessions)):
            days[call["timestamp"][:10]].append(json.dumps(call) + "\n")
    folder.mkdir(parents=True)
    for day, lines in days.items():
        (folder / f"{day}.jsonl").write_text("".join(sorted(lines)), encoding="utf-8")
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sessions", type=int, default=2_000)
    support_week(**vars(parser.parse_args()))
