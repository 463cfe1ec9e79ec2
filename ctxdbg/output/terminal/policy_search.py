"""`simulate --search`: a table of trade-offs, and the configuration to copy."""

import json
from typing import Any

from ctxdbg.output.terminal.overview import print_what_was_read
from ctxdbg.output.terminal.page import Page, Piece
from ctxdbg.output.terminal.simulation import change, cost_text
from ctxdbg.support.text.display import amount, plural
from ctxdbg.views.simulation import GridSearch, Trial
from ctxdbg.views.turns import TraceView


def print_search(page: Page, search: GridSearch, trace: TraceView) -> None:
    print_what_was_read(page, trace)
    page.heading(
        f"Tried {plural(search.tried, 'setting')}",
        ("these are the best for cost, peak size and losses", "dim"),
    )
    trials = [search.recorded, *(trial for trial in search.unbeaten if trial.settings)]
    header = ("", "history", "cap", "cost", "", "peak", "tokens", "lost")
    page.table(header, [_row(trial, search) for trial in trials], "<<>>>>>>", indent=0)
    if search.best is None:
        page.heading(
            "Every setting loses something.",
            "Raise --words-budget. To see what is lost, run with --recommended.",
        )
    elif search.best.settings is None:
        page.heading("The recording loses nothing, and no setting that was tried is cheaper.")
    else:
        page.heading("The cheapest that loses nothing", ("for ctxdbg.toml", "dim"))
        for line in configuration(search.best.settings).splitlines():
            page.line((line, "cyan"))
    page.line()
    for note in notes(search):
        page.paragraph((note, "dim"))


def configuration(settings: dict[str, Any]) -> str:
    return "".join(["[policy]\n", *(f"{name} = {_toml(value)}\n" for name, value in settings.items())])


def notes(search: GridSearch) -> list[str]:
    lines = [
        "keep_turns and batch count model calls, not the user's messages: each round of tool calls is one.",
        "The lost column counts the user's sentences and facts, but not tool results or answers. "
        "The replies are the recorded ones, so try the policy on your model.",
    ]
    if search.recorded.unpriced and not search.recorded.cost:
        lines.append("No call has a price, so tokens are compared instead; set one under [prices].")
    elif search.recorded.unpriced:
        lines.append(f"The cost leaves out {plural(search.recorded.unpriced, 'call')} with no price.")
    return lines


def _row(trial: Trial, search: GridSearch) -> list[Piece]:
    cap = (trial.settings or {}).get("cap_results")
    return [
        ("→", "green") if trial == search.best else "",
        _history(trial.settings),
        f"{cap:,}" if cap else "",
        cost_text(trial.cost, trial.unpriced),
        change(search.recorded.cost, trial.cost),
        amount(trial.peak, search.exact),
        amount(trial.tokens, search.exact),
        (f"{trial.lost:,}", "red" if trial.lost else ""),
    ]


def _history(settings: dict[str, Any] | None) -> str:
    if settings is None:
        return "as recorded"
    if settings["keep_turns"]:
        return f"keep {settings['keep_turns']}, batch {settings['batch']}"
    return "left as it is" if settings.get("compact_at") == "0%" else "compacted when full"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
