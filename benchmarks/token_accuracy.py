"""Prints the error of `counted` against the counts that providers reported.

    python benchmarks/token_accuracy.py FOLDER

FOLDER holds one `<api>.jsonl` for each API. A line is a trace envelope with two more fields:
`input_tokens`, the provider's count, and `plain`, true for a request of text and function tools alone.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from ctxdbg.ingest.formats import read_calls
from ctxdbg.model import Api, Call, Kind, Role, Store
from ctxdbg.tokens.meter import Meters


class Accuracy(NamedTuple):
    """Absolute errors and the share of exact counts, in percent."""

    records: int
    median: float
    p90: float
    exact: float


def counted(call: Call) -> int:
    request = call.request
    meter = Meters().of(request.model or call.reply.model, request.api, call.url)
    messages = list(request.snapshot.history)
    tokens = meter.request(request) + sum(map(meter.block, request.snapshot.blocks()))
    tokens += sum(map(meter.message, messages, [None, *messages]))
    asked = [
        index for index, message in enumerate(messages) if any(b.role is Role.USER for b in message.blocks)
    ]
    old = [block for message in messages[: max(asked, default=0)] for block in message.blocks]
    return tokens - sum(
        meter.block(b) for b in old if b.kind is Kind.REASONING and not meter.keeps_old_reasoning(b)
    )


def errors(path: Path) -> Iterator[float]:
    calls = {call.line: call for call in read_calls([str(path)], Store()).calls}
    for line, record in enumerate(map(json.loads, path.read_bytes().splitlines()), start=1):
        if record["plain"]:
            yield 100 * abs(counted(calls[line]) - record["input_tokens"]) / record["input_tokens"]


def accuracy(path: Path) -> Accuracy:
    percentages = list(errors(path))
    p90 = quantiles(percentages, n=10, method="inclusive")[-1]
    return Accuracy(len(percentages), median(percentages), p90, 100 * percentages.count(0) / len(percentages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    paths = [path for api in Api if (path := folder / f"{api}.jsonl").is_file()]
    if not paths:
        parser.error(f"{folder} holds no file such as {Api.CHAT}.jsonl")
    print("| API | requests | median error | 90th percentile | exact |\n|---|---|---|---|---|")
    for path in paths:
        row = accuracy(path)
        print(f"| {path.stem} | {row.records} | {row.median:.1f}% | {row.p90:.1f}% | {row.exact:.0f}% |")


if __name__ == "__main__":
    main()
