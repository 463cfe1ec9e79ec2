"""A small fleet whose faults are known, because they are planted here."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

from tests.builders import assistant, record, system, user, write

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
POLICY = "\n".join(
    f"Policy {n}: check the account, then answer about {n % 7} things politely." for n in range(90)
)
CALLS_EACH = 3
USAGE = {"prompt_tokens": 1_500, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 0}}
PRICES = "[prices.gpt-4o]\ninput = 2\noutput = 10\n"
COST_EACH = (1_500 * 2 + 10 * 10) / 1e6


def chat(name, start, *, forgets=False, clock=False, calls=CALLS_EACH, prompt=POLICY, **envelope):
    """A call every 20 minutes. With `forgets`, the last no longer holds the budget that the first states."""
    history, records = [], []
    for number in range(calls):
        moment = start + timedelta(minutes=20 * number)
        history.append(user(f"Tell me more, part {'i' * number}." if number else "My budget is 500 dollars."))
        sent = history[2:] if forgets and number == calls - 1 else history
        opening = system(f"Current time: {moment:%Y-%m-%d %H:%M:%S}\n{prompt}" if clock else prompt)
        reply = f"Here is answer {'i' * number} for you."
        stamped = {"session": name, "timestamp": moment.isoformat(), "user_id": f"user-{name}"} | envelope
        records.append(record([opening, *sent], reply, usage=USAGE, **stamped))
        history.append(assistant(reply))
    return records


def two_releases():
    """24 overlapping sessions. From Tuesday on, all have a clock, and every other one forgets."""
    return [
        line
        for number in range(24)
        for line in chat(
            f"s{number}",
            MONDAY + timedelta(hours=20, minutes=30 * number + 5),
            clock=number >= 8,
            forgets=number >= 8 and number % 2 == 0,
            release="v2" if number >= 8 else "v1",
        )
    ]


def write_by_day(records, folder="logs"):
    in_order = sorted(records, key=lambda line: line["timestamp"])
    for day, lines in groupby(in_order, lambda line: line["timestamp"][:10]):
        write(lines, f"{folder}/{day}.jsonl")
    return folder


def leak():
    """Bob's first request holds what Alice said, twenty sessions earlier."""
    secret = [
        user("Please ship order A-88231 to 12 Elm Street, Springfield."),
        assistant("It is on its way."),
    ]
    alice = record(secret[:1], secret[1], session="alice", user_id="alice", timestamp=MONDAY.isoformat())
    later = (MONDAY + timedelta(days=2)).isoformat()
    return [alice, record([*secret, user("Hello?")], "Hi.", session="bob", user_id="bob", timestamp=later)]


def claude_log(session, replies, *, agent=None):
    """A Claude Code log with one exchange for each of these reply ids."""
    lines, parent = [], None
    for reply in replies:
        stamp = (MONDAY + timedelta(minutes=int(reply[-2:]))).isoformat()
        common = {"sessionId": session, "timestamp": stamp, "cwd": "/shop", "isSidechain": bool(agent)}
        common |= {"agentId": agent} if agent else {}
        answer = {
            "id": reply,
            "model": "claude-sonnet-4-5",
            "usage": {"input_tokens": 900, "output_tokens": 5},
        }
        for message in (
            user(f"Do {reply}."),
            assistant([{"type": "text", "text": f"Did {reply}."}]) | answer,
        ):
            uuid = f"{reply}-{message['role']}"
            lines.append(
                common | {"type": message["role"], "uuid": uuid, "parentUuid": parent, "message": message}
            )
            parent = uuid
    return lines


def sessions_by_rule(figures):
    return {rule["rule"]: rule["sessions"] for rule in figures["rules"]}
