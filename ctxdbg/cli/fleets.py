"""From a command's arguments to the results of all sessions."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from ctxdbg.cli.inputs import REDRAW_SECONDS, choose_trace, remember, report_broken_readers, report_problems
from ctxdbg.config import Config
from ctxdbg.errors import InputError, UsageError
from ctxdbg.ingest.formats.agent_logs import (
    all_claude_logs,
    all_codex_logs,
    project_claude_logs,
    project_codex_logs,
)
from ctxdbg.ingest.formats.load import trace_files
from ctxdbg.ingest.formats.paths import Candidate, expand, ranked
from ctxdbg.ingest.records.locations import STDIN, is_url
from ctxdbg.pipeline.loading import Totals
from ctxdbg.pipeline.results import InputResults, SessionResult
from ctxdbg.pipeline.survey import Progress, survey
from ctxdbg.support.extras import require_extra
from ctxdbg.support.text.display import plural


def all_agent_logs(*, claude: bool, codex: bool) -> list[Candidate]:
    logs = [*(all_claude_logs() if claude else ()), *(all_codex_logs() if codex else ())]
    return _candidates(logs, claude, codex, "")


def project_logs(*, claude: bool, codex: bool) -> list[Candidate]:
    """Return the logs of the working folder and its git worktrees."""
    here = Path.cwd()
    logs = [*(project_claude_logs(here) if claude else ()), *(project_codex_logs(here) if codex else ())]
    return _candidates(logs, claude, codex, f" for {here}")


def _candidates(logs: list[Path], claude: bool, codex: bool, scope: str) -> list[Candidate]:
    """Many logs hold no call, which is no fault, so they count as found and not as named."""
    if (claude or codex) and not logs:
        tools = ["Claude Code"] * claude + ["Codex"] * codex
        variables = ["CLAUDE_CONFIG_DIR"] * claude + ["CODEX_HOME"] * codex
        raise InputError(
            f"no logs of {' or '.join(tools)}{scope}", f"Set {' or '.join(variables)}, or name their folder."
        )
    return [Candidate(str(log), named=False) for log in sorted(logs)]


@contextmanager
def open_results(
    paths: Sequence[str],
    config: Config,
    found: Sequence[Candidate] = (),
    *,
    for_baseline: bool = False,
    cluster: str | None = None,
    workers: int | None = None,
) -> Iterator[InputResults]:
    """Scan the named traces and the logs that were `found`, without holding them all in memory."""
    if paths or not found:
        paths, config = choose_trace(paths, config)
    files = ranked([*expand(paths), *found]) if found else trace_files(paths)
    if cluster:
        require_extra("cluster", "--cluster")
        if STDIN in paths:
            raise UsageError("a cluster cannot read standard input", "Name files that its workers can open.")
        # Its workers were started in another folder.
        files = [
            file if is_url(file.path) else file._replace(path=str(Path(file.path).absolute()))
            for file in files
        ]
    report_broken_readers()
    with ExitStack() as stack:
        with _progress_bar() as progress:
            scanning = survey(
                files, config, for_baseline=for_baseline, cluster=cluster, workers=workers, progress=progress
            )
            results = stack.enter_context(scanning)
        report_problems(results)
        remember(list(paths), config.input_format)
        yield results


def tables_in(
    folder: str | None,
) -> AbstractContextManager[Callable[[Iterable[SessionResult]], Iterator[SessionResult]]]:
    if folder is None:
        return nullcontext(iter)
    require_extra("parquet", "-o")
    from ctxdbg.pipeline.tables import writing

    return writing(folder)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        "{task.description}",
        progress.BarColumn(20),
        progress.TaskProgressColumn(),
        "{task.fields[read]}",
    )
    # Drawn as results arrive, with no thread of its own: workers are forked while it shows.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task, drawn = bar.add_task("Reading", total=None, read=""), time.monotonic()

        def update(step: str, done: int, total: int, totals: Totals) -> None:
            nonlocal drawn
            tokens = f", {totals.tokens:,} input tokens" if totals.tokens else ""
            bar.update(
                task,
                description=step,
                completed=done,
                total=total,
                read=plural(totals.calls, "call") + tokens,
            )
            if time.monotonic() - drawn > REDRAW_SECONDS:
                bar.refresh()
                drawn = time.monotonic()

        yield update
