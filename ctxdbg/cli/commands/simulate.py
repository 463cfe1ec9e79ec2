from typing import TYPE_CHECKING, Annotated, Any

import typer

from ctxdbg.cli import options
from ctxdbg.cli.output import say
from ctxdbg.config import Config
from ctxdbg.errors import UsageError
from ctxdbg.model import replace

if TYPE_CHECKING:
    from ctxdbg.analysis import Analysis
    from ctxdbg.config.policy import PolicySettings
    from ctxdbg.model import Thread

_MANY_CALLS = 2_000


def _switch(name: str, meaning: str) -> Any:
    return typer.Option(f"--{name}/--no-{name}", help=meaning, show_default=False)


def _number(name: str, unit: str, meaning: str, least: int = 0) -> Any:
    return typer.Option(f"--{name}", metavar=unit, min=least, help=meaning)


@options.configured("pins", "window", "encoding")
def command(
    config: Config,
    traces: options.Traces,
    recommended: Annotated[bool | None, _switch("recommended", "Turn on the recommended steps.")] = None,
    keep_fields: Annotated[
        list[str] | None,
        typer.Option(
            "--keep-fields", metavar="TOOL=A,B", help="Keep only these fields of a tool's result. Repeatable."
        ),
    ] = None,
    strip_noise: Annotated[
        bool | None, _switch("strip-noise", "Strip ids, headers and markup from results.")
    ] = None,
    cap_results: Annotated[
        int | None, _number("cap-results", "TOKENS", "Shorten each tool result to this many tokens.")
    ] = None,
    merge_failures: Annotated[
        bool | None, _switch("merge-failures", "Replace repeated failures with one line.")
    ] = None,
    drop_reasoning: Annotated[
        bool | None, _switch("drop-reasoning", "Drop earlier turns' reasoning.")
    ] = None,
    drop_duplicates: Annotated[bool | None, _switch("drop-duplicates", "Send each text only once.")] = None,
    cap_retrieval: Annotated[
        int | None, _number("cap-retrieval", "TOKENS", "Cap a request's retrieved text.")
    ] = None,
    used_tools: Annotated[
        bool | None, _switch("used-tools", "Send only the tools that have been used.")
    ] = None,
    stable_first: Annotated[bool | None, _switch("stable-first", "Put what never changes first.")] = None,
    keep_turns: Annotated[
        int | None, _number("keep-turns", "N", "Keep the last N model calls, and summarise older ones.")
    ] = None,
    batch: Annotated[
        int | None, _number("batch", "N", "Summarise this many model calls at a time. Default: 10.", least=1)
    ] = None,
    compact_at: Annotated[
        str | None,
        typer.Option(
            "--compact-at", metavar="SHARE", help="Compact when the window is this full, such as 70%."
        ),
    ] = None,
    reset_at: Annotated[
        str | None,
        typer.Option(
            "--reset-at",
            metavar="SHARE",
            help="Restart from a checkpoint when the window is this full, such as 80%.",
        ),
    ] = None,
    words_budget: Annotated[
        int | None,
        _number(
            "words-budget",
            "TOKENS",
            "Tokens for the user's words in a summary. Default: 5% of the window, or 4000.",
        ),
    ] = None,
    search: Annotated[
        bool,
        typer.Option("--search", help="Try many settings, and print the cheapest that loses nothing."),
    ] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write the rewritten trace.")
    ] = None,
    session: options.Session = None,
    thread: options.Thread = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay a trace under a context policy, and compare before and after.

    Each step can also be set under [policy] in the configuration; 0 or --no-STEP turns one off.
    """
    from ctxdbg.cli.inputs import open_analysis
    from ctxdbg.cli.saving import save_trace
    from ctxdbg.ingest.formats.export import labelled_call
    from ctxdbg.ingest.threads.selection import select_threads
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.simulation import simulation_json
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.output.terminal.simulation import print_simulation
    from ctxdbg.rewrite.policies.simulation import simulate
    from ctxdbg.views.simulation import simulation_view

    policy = config.policy.overridden(
        recommended=recommended,
        keep_fields=_fields(config.policy, keep_fields) if keep_fields else None,
        strip_noise=strip_noise,
        cap_results=cap_results,
        merge_failures=merge_failures,
        drop_reasoning=drop_reasoning,
        drop_duplicates=drop_duplicates,
        cap_retrieval=cap_retrieval,
        used_tools=used_tools,
        stable_first=stable_first,
        keep_turns=keep_turns,
        batch=batch,
        compact_at=compact_at,
        reset_at=reset_at,
        words_budget=words_budget,
    )
    if search and output:
        raise UsageError("--search tries many policies, and -o writes one", "Run the one it picks with -o.")
    analysis = open_analysis(traces, replace(config, policy=policy))
    threads = select_threads(analysis.trace, session, thread)
    if (calls := sum(len(chosen.turns) for chosen in threads)) >= _MANY_CALLS:
        say(f"Replaying {calls:,} calls many times; --session picks fewer.")
    if search:
        flags = {"keep_turns": keep_turns, "batch": batch, "cap_results": cap_results}
        _search(analysis, threads, {name for name, value in flags.items() if value is not None}, as_json)
        return
    simulation = simulate(analysis, threads)
    if output:
        turns = sorted(simulation.after.analysis.trace.turns(), key=lambda turn: turn.order)
        save_trace(output, [labelled_call(turn, inferred_too=True) for turn in turns], analysis.trace)
    view = simulation_view(simulation)
    if as_json:
        print_json(simulation_json(view))
    else:
        print_simulation(Page(), view, output=output)


def _search(analysis: "Analysis", threads: list["Thread"], fixed: set[str], as_json: bool) -> None:
    from ctxdbg.output.json.document import print_json
    from ctxdbg.output.json.policy_search import search_json
    from ctxdbg.output.terminal.page import Page
    from ctxdbg.output.terminal.policy_search import print_search
    from ctxdbg.rewrite.policies.search import search
    from ctxdbg.views.turns import trace_view

    result = search(analysis, threads, fixed)
    trace = trace_view(result.trace)
    if as_json:
        print_json(search_json(result, trace))
    else:
        print_search(Page(), result, trace)


def _fields(configured: "PolicySettings", flags: list[str]) -> dict[str, list[str]]:
    fields = {tool: list(names) for tool, names in configured.keep_fields.items()}
    for flag in flags:
        tool, _, names = flag.partition("=")
        fields[tool.strip()] = [name.strip() for name in names.split(",") if name.strip()]
        if not tool.strip() or not fields[tool.strip()]:
            raise UsageError(f"--keep-fields {flag} names no tool or no field", "Write search=name,price.")
    return fields
