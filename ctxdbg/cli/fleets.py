"""Scans all the sessions that a command's arguments name."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

from ctxdbg.cli.inputs import choose_trace, remember, report_broken_readers, report_problems
from ctxdbg.cli.output import progress_bar
from ctxdbg.config import Config
from ctxdbg.errors import InputError, UsageError
from ctxdbg.ingest.formats.agent_logs import (
    all_claude_logs,
    all_codex_logs,
    project_claude_logs,
    project_codex_logs,
)
from ctxdbg.ingest.formats.load import trace_files
from ctxdbg.ingest.formats.paths import Candidate, expand, rank_files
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
    """The logs are not marked as named, because a named file without model calls would be an error."""
    if (claude or codex) and not logs:
        agents = " or ".join(name for name, wanted in (("Claude Code", claude), ("Codex", codex)) if wanted)
        hint = "If they are in an unusual place, set CLAUDE_CONFIG_DIR or CODEX_HOME, or name their folder."
        raise InputError(f"found no logs of {agents}{scope}", hint)
    return [Candidate(str(log), named=False) for log in sorted(logs)]


@contextmanager
def open_results(
    paths: Sequence[str],
    config: Config,
    agent_logs: Sequence[Candidate] = (),
    *,
    for_baseline: bool = False,
    cluster: str | None = None,
    workers: int | None = None,
) -> Iterator[InputResults]:
    """Scan the named traces and `agent_logs`, without holding them all in memory."""
    if paths or not agent_logs:
        paths, config = choose_trace(paths, config)
    files = rank_files([*expand(paths), *agent_logs]) if agent_logs else trace_files(paths)
    if cluster:
        require_extra("cluster", "--cluster")
        if STDIN in paths:
            raise UsageError("a cluster cannot read standard input", "Name files that its workers can open.")
        # The cluster's workers have a different working folder.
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
    with progress_bar() as update:

        def show(step: str, done: int, total: int, totals: Totals) -> None:
            tokens = f", {totals.tokens:,} input tokens" if totals.tokens else ""
            update(
                description=step, completed=done, total=total, detail=plural(totals.calls, "call") + tokens
            )

        yield show
