"""What each instruction file, skill and MCP server costs, and whether it was used."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.lifetimes import steps_in_order
from ctxdbg.analysis.origins.sources import (
    SKILL_FILE,
    mentioned_sources,
    server_source,
    skill_source,
    sourced_texts,
)
from ctxdbg.analysis.tools.kinds import ToolKind, kind_of
from ctxdbg.analysis.tools.runs import calls_in_reply, tool_runs
from ctxdbg.model import (
    Block,
    Kind,
    Missing,
    Origin,
    Part,
    Partition,
    Session,
    SourceKind,
    SourceTotal,
    TextSource,
    Thread,
    Turn,
)
from ctxdbg.support.text.json import as_dict, as_text, first, structure
from ctxdbg.support.text.regex import lazy_regex

_SLASH_COMMAND = lazy_regex(r"<command-name>([^<\n]{1,120})<")


def source_totals(analysis: Analysis, turns: Sequence[Turn]) -> list[SourceTotal]:
    """Total the tokens by source, most expensive first. "Never used" refers to the whole session."""
    chosen = set(turns)
    largest: Counter[TextSource] = Counter()
    totals: Counter[TextSource] = Counter()
    estimated: set[TextSource] = set()
    for thread in dict.fromkeys(turn.thread for turn in turns):
        for turn, held in _held_by_turn(analysis, thread):
            if turn in chosen:
                largest |= held
                totals += held
                estimated.update(() if analysis.meter(turn).exact else held)
    if not totals:
        return []
    sessions = dict.fromkeys(turn.session for turn in turns)
    used = {source for session in sessions for source in _used_in(analysis, session)}
    shows_all_use = all(_shows_every_call(analysis, session) for session in sessions)

    def was_used(source: TextSource) -> bool | None:
        if source in used:
            return True
        return False if shows_all_use and source.kind is not SourceKind.FILE else None

    return [
        SourceTotal(source, largest[source], total, source not in estimated, was_used(source))
        for source, total in totals.most_common()
    ]


def _held_by_turn(analysis: Analysis, thread: Thread) -> Iterator[tuple[Turn, Counter[TextSource]]]:
    """Yield the tokens of each source in each request that has any. The counter is reused."""
    calls = {run.result: run.call for run in tool_runs(analysis, thread)}
    sizes: dict[int, Counter[TextSource]] = {}
    held: Counter[TextSource] = Counter()
    for step in steps_in_order(analysis, thread):
        for part in step.arrived:
            if size := size_by_source(analysis, part, calls.get(part), step.after):
                held += sizes.setdefault(analysis.fingerprints.part(part), size)
        for part in step.left if sizes else ():
            held -= sizes.get(analysis.fingerprints.part(part), Counter())
        if held:
            yield step.after, held


def size_by_source(analysis: Analysis, part: Part, call: Block | None, turn: Turn) -> Counter[TextSource]:
    """`call` is the tool call that the part answers."""
    size: Counter[TextSource] = Counter()
    for source, text in sourced_texts(part) if part.origin is Origin.PROGRAM else ():
        size[source] += analysis.meter(turn).text(text)
    call = part.block if part.block.kind is Kind.TOOL_CALL else call
    if not size and (whole := _called_source(call) if call else part.source) and whole.name:
        size[whole] = analysis.tokens(part, turn)
    return size


def _called_source(call: Block) -> TextSource | None:
    """Return the server that a call goes to, or the skill that it loads."""
    if call.name.lower().endswith("skill"):
        name = as_text(first(as_dict(structure(call.text)), "skill", "name", "command"))
        if name:
            return skill_source(name)
    if (
        "SKILL.md" in call.text
        and kind_of(call.name) is ToolKind.READ
        and (path := SKILL_FILE.search(call.text))
    ):
        return skill_source(path[1])
    return server_source(call.name)


@memoized
def _used_in(analysis: Analysis, session: Session) -> set[TextSource]:
    """Even a mention in a call counts as use, so that "never used" is seldom wrong."""
    used: set[TextSource | None] = set()
    for turn in session.turns():
        parts = analysis.step(turn).arrived
        for call in (*calls_in_reply(turn), *(p.block for p in parts if p.block.kind is Kind.TOOL_CALL)):
            used.add(_called_source(call))
            used.update(mentioned_sources(call.text))
            if server := as_text(as_dict(structure(call.text)).get("server")):  # it reads a server's resource
                used.add(TextSource(SourceKind.SERVER, server))
        for part in (part for part in parts if part.injected):
            used.update(map(skill_source, _SLASH_COMMAND.findall(part.text)))
            if part.source and part.source.kind is SourceKind.SKILL:
                used.add(part.source)
    return {source for source in used if source}


def _shows_every_call(analysis: Analysis, session: Session) -> bool:
    """False if the log starts late, lacks a last reply, or lacks the calls of a sub-agent."""
    opening = analysis.step(session.main.turns[0]).arrived
    delegations = sum(
        kind_of(run.tool) is ToolKind.AGENT
        for thread in session.threads
        for run in tool_runs(analysis, thread)
    )
    return (
        not any(part.partition is Partition.SUMMARY for part in opening)
        and all(Missing.HISTORY not in turn.call.request.missing for turn in session.turns())
        and all(thread.turns[-1].call.reply.blocks is not None for thread in session.threads)
        and delegations <= sum(not (thread.side or thread is session.main) for thread in session.threads)
    )
