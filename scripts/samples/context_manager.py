"""A typical hand-written context manager: bare requests, with no model, ids or responses, from two users."""

import json
from collections.abc import Iterator
from itertools import chain, zip_longest

from scripts.samples.chat import Json, message

PROMPT = "You are a travel agency's assistant. Answer from the key facts, the summary and the evidence."
KEPT_MESSAGES = 6
COMPACT_ABOVE = 10
LONGEST_RESULT = 4_000

FLIGHTS = [
    {
        "flight": f"XA{210 + 7 * n}",
        "to": "Lisbon",
        "departs": f"{6 + n % 16:02}:{n * 5 % 60:02}",
        "fare": 95 + 3 * n,
    }
    for n in range(80)
]
BAGGAGE = [{"source": "baggage-policy.md", "updated": "2026-01-12", "text": "One cabin bag of 8 kg is free."}]

# Each exchange: the question, the answer, and what the application adds for it.
FIRST_USER = [
    (
        "I'm planning a trip to Lisbon. I can spend at most 1200 euros.",
        "Lovely. When would you like to go?",
        {},
    ),
    ("Some time in spring. No red-eye flights, please.", "Noted. Shall I look for flights?", {}),
    ("Yes, show me what there is.", "There are plenty of daytime departures.", {"result": FLIGHTS}),
    ("How much luggage can I bring?", "A cabin bag is free.", {"evidence": BAGGAGE}),
    ("Is the old town walkable?", "Yes, though it is steep in places.", {}),
    ("What should I eat there?", "Try the grilled sardines and the custard tarts.", {}),
    ("Fine. Put the whole trip together for me.", "Here is a plan.", {}),
]
SECOND_USER = [
    ("我想带父母去成都玩，酒店每晚不能超过600元。", "好的，打算什么时候出发？", {}),
    ("还没定，先看看吧。", "没问题，想先了解哪方面？", {"fact": "同行：父母"}),
    ("有什么适合老人的景点？", "人民公园和杜甫草堂都很适合。", {}),
    ("那边的菜会不会太辣？", "也有很多不辣的小吃。", {}),
    ("市内交通方便吗？", "地铁很方便，打车也不贵。", {}),
    ("天气怎么样？", "多云为主，比较湿润。", {}),
    ("好，帮我挑一家酒店。", "我来为您推荐。", {}),
]


def requests(exchanges: list[tuple[str, str, Json]]) -> Iterator[Json]:
    facts: list[str] = []
    history: list[Json] = []
    compressed = 0
    for question, answer, extra in exchanges:
        history.append(message("user", question))
        if "result" in extra:
            history.append(message("tool", json.dumps(extra["result"])[:LONGEST_RESULT]))
        if "fact" in extra:
            facts.append(extra["fact"])
        if len(history) > COMPACT_ABOVE:
            compressed += len(history) - KEPT_MESSAGES
            del history[:-KEPT_MESSAGES]
        head = [
            PROMPT,
            f"Key facts: {facts}",
            "Summary: " + (f"{compressed} messages compressed" if compressed else ""),
        ]
        head += [f"Evidence: {extra['evidence']}"] if "evidence" in extra else []
        yield {"messages": [*(message("system", text) for text in head), *history]}
        history.append(message("assistant", answer))


def traces() -> dict[str, list[Json]]:
    interleaved = chain.from_iterable(zip_longest(requests(FIRST_USER), requests(SECOND_USER)))
    return {"context-manager.jsonl": list(interleaved)}
