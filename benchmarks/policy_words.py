"""Prints how many of the user's standing instructions are still in the request under `--recommended`.

Usage: python -m benchmarks.policy_words MESSAGES.jsonl [--held-out]

Each line has a message's `text`, `kind`, `previous_assistant`, `label`, and the `spans` of its instructions.
`--held-out` weighs each sentence with a model that was not trained on its session.
"""

import json
import sys
from pathlib import Path

from benchmarks.api_bodies import APIS, Json, Turn, text_of
from ctxdbg import Policy
from ctxdbg.config import Config
from ctxdbg.config.policy import PolicySettings
from ctxdbg.rewrite.policies.budget import default_budget

LATER_TURNS = 40
BUDGET = default_budget(window=None)


def turns_of(row: Json) -> list[Turn]:
    return [Turn(answer=row["previous_assistant"].strip() or "Done."), Turn(user=row["text"])]


def work() -> list[Turn]:
    turns = []
    for n in range(LATER_TURNS // 2):
        turns += [
            Turn(results=[f"{n} tests passed"]),
            Turn(answer=f"Part {n} is done."),
            Turn(user=f"On to {n + 1}."),
        ]
    return turns


def kept(rows: list[Json], api: str, **steps: int) -> int:
    """Send the messages as one conversation, and count those whose instructions all survive verbatim."""
    policy = Policy(Config(policy=PolicySettings(recommended=True).overridden(**steps)))
    turns = [Turn(user="Hello."), *(turn for row in rows for turn in turns_of(row)), *work()]
    sent = " ".join(text_of(policy.apply(APIS[api]("You write code.", turns, ["bash"]))).split())
    standing = (row for row in rows if row["label"] == "standing")
    return sum(all(" ".join(span.split()) in sent for span in row["spans"]) for row in standing)


def read(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def main(path: Path) -> None:
    rows = read(path)
    standing = [row for row in rows if row["label"] == "standing"]
    print(f"| API | {LATER_TURNS} turns later | All in one, in {BUDGET:,} tokens |\n|---|--:|--:|")
    for api in APIS:
        alone = sum(kept([row], api) for row in standing)
        together = kept(rows, api, words_budget=BUDGET)
        print(f"| {api} | {alone} of {len(standing)} | {together} of {len(standing)} |")


if __name__ == "__main__":
    if "--held-out" in sys.argv:
        from scripts.weight import held_out

        held_out.install()
    main(Path(sys.argv[1]) if sys.argv[1:] else sys.exit(__doc__))
