"""Times every command and the Python interface on a large input, and on one a tenth of its size.

Ten times the input may take at most twelve times as long. Nothing is cached. Linux only.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import workloads
from timing import CTXDBG, Command, Run, print_row, workspace

ARGUMENTS = [
    "inspect TRACE",
    "inspect TRACE --json",
    "show TRACE last",
    "diff TRACE 2 last",
    "why euros TRACE",
    "facts TRACE",
    "agents TRACE",
    "blame TRACE last --bad euros --approximate",
    "advise TRACE",
    "remind TRACE",
    "check TRACE",
    "check TRACE --write-baseline OUTPUT",
    "simulate TRACE --recommended",
    "simulate TRACE --search",
    "stats TRACE",
    "report TRACE -o OUTPUT",
    "export TRACE -o OUTPUT",
    "export TRACE --redact -o OUTPUT",
]
SCRIPTS = {
    "ctxdbg.load": "import ctxdbg, sys; ctxdbg.load(sys.argv[1])",
    "ctxdbg.check": "import ctxdbg, sys; ctxdbg.check(sys.argv[1])",
}
APPLY_POLICY = """
import ctxdbg, json, sys
policy = ctxdbg.Policy.from_config(recommended=True)
for line in open(sys.argv[1], encoding="utf-8"):
    policy.apply(json.loads(line)["request"])
"""


def commands(trace: Path, *, holds_requests: bool) -> dict[str, Command]:
    names = {"TRACE": trace, "OUTPUT": trace.with_suffix(".out")}
    scripts = SCRIPTS | ({"Policy.apply, on every request": APPLY_POLICY} if holds_requests else {})
    return {
        line.replace(" TRACE", ""): [*CTXDBG, *(names.get(word, word) for word in line.split())]
        for line in ARGUMENTS
    } | {title: [sys.executable, "-c", script, trace] for title, script in scripts.items()}


def main() -> None:
    inputs: dict[str, Callable[[Path, int], Path]] = {
        "agent": workloads.agent_log,
        "chat": workloads.chat_log,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", choices=inputs, nargs="+", default=list(inputs))
    parser.add_argument("--turns", type=int, default=5_000, help="the size of the large input")
    parser.add_argument("--only", default="", metavar="WORD", help="time only the commands with this word")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with workspace() as folder:
        for name in options.input:
            sizes = options.turns, options.turns // 10
            print(f"{name}: {sizes[0]:,} turns / {sizes[1]:,}")
            traces = (inputs[name](folder / f"{name}{turns}.jsonl", turns) for turns in sizes)
            large, small = (commands(trace, holds_requests=name == "chat") for trace in traces)
            for title in (title for title in large if options.only in title):
                print_row(title, Run(large[title]), Run(small[title]), options.runs)


if __name__ == "__main__":
    main()
