"""Prints how often `ctxdbg blame` names the planted cause when a real model goes wrong.

Usage: python -m benchmarks.blame_real_model ENDPOINT MODEL [CASE...]

A case is kept if the model gives the bad answer in three of four calls. `blame` is never told the cause.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.blame_cases import CASES, Case, Json

SETTINGS = {"max_tokens": 16, "temperature": 0.3}
"""Servers differ in their default temperature, so the cases set it."""
TRIES = 4
LEAST_BAD = 3
MOST_CALLS = 80


def ctxdbg(command: str, trace: Path, endpoint: str, case: Case, *flags: str) -> Json:
    patterns = ["--bad", case.bad, "--good", case.good]
    arguments = [command, str(trace), "--endpoint", endpoint, *patterns, *flags, "--yes", "--json"]
    done = subprocess.run([sys.executable, "-m", "ctxdbg", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def write_trace(path: Path, case: Case, model: str, answer: str | None = None) -> None:
    requests = [{"model": model, "messages": call, **SETTINGS} for call in case.calls]
    records: list[Json] = [{"session_id": case.name, "request": request} for request in requests]
    if answer is not None:
        records[-1]["response"] = {"choices": [{"message": {"role": "assistant", "content": answer}}]}
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def grade(case: Case, result: Json) -> str:
    texts = [cause["text"] for cause in result["causes"]]
    if not texts:
        return result["verdict"]
    return (
        "named" if texts == [case.cause] else "named among others" if case.cause in texts else "another text"
    )


def main(endpoint: str, model: str, *names: str) -> None:
    grades, calls = Counter[str](), []
    for case in (case for case in CASES if case.name in names or not names):
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace.jsonl")
            write_trace(trace, case, model)
            answers = ctxdbg("rerun", trace, endpoint, case, "-n", str(TRIES))["answers"]
            bad = [answer["text"] for answer in answers if answer["outcome"] == "bad"]
            if len(bad) < LEAST_BAD:
                print(f"{case.name:11} not kept: {answers[0]['text']!r}", flush=True)
                continue
            write_trace(trace, case, model, bad[0])
            result = ctxdbg("blame", trace, endpoint, case, "--max-calls", str(MOST_CALLS), "--no-cache")
        grades[outcome := grade(case, result)] += 1
        calls.append(result["calls"])
        others = [cause["text"] for cause in result["causes"] if cause["text"] != case.cause]
        print(f"{case.name:11} {outcome} in {result['calls']} calls", *others, sep=" | ", flush=True)
    if calls:
        print(f"{len(calls)} kept: {dict(grades)}, median {statistics.median(calls):g} calls")


if __name__ == "__main__":
    main(*sys.argv[1:])
