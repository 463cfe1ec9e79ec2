"""The colours and signs that the command line and the replay share."""

from collections.abc import Iterable, Mapping

from rich.text import Text

from ctxdbg.model import Op, Partition, Severity

# These colours are readable on light and dark backgrounds. Without colour, the letter is used.
_PARTITIONS = {
    Partition.SYSTEM: ("#7d8fa9", "S"),
    Partition.TOOLS: ("#9c6ade", "T"),
    Partition.KEY_FACTS: ("#c9a000", "K"),
    Partition.SUMMARY: ("#e8833a", "M"),
    Partition.RETRIEVAL: ("#14a394", "E"),
    Partition.USER: ("#3b82f6", "u"),
    Partition.ASSISTANT: ("#3fa94f", "a"),
    Partition.REASONING: ("#d46bb0", "t"),
    Partition.TOOL_CALLS: ("#a67c52", "c"),
    Partition.TOOL_RESULTS: ("#dd5f57", "r"),
    Partition.CURRENT_INPUT: ("#1fb2e0", ">"),
    Partition.UNLOGGED: ("#808080", "."),
}
PARTITION_COLOURS = {partition: colour for partition, (colour, _) in _PARTITIONS.items()}
SEVERITY_SIGNS = {Severity.ERROR: "✗", Severity.WARNING: "!", Severity.NOTE: "·"}
SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "cyan"}
OP_SIGNS = {Op.ADDED: "+", Op.DROPPED: "−", Op.EDITED: "~", Op.MOVED: "↕"}
OP_STYLES = {Op.ADDED: "green", Op.DROPPED: "red", Op.EDITED: "yellow", Op.MOVED: "cyan"}


def severity_sign(severity: Severity) -> tuple[str, str]:
    return f"{SEVERITY_SIGNS[severity]} ", SEVERITY_STYLES[severity]


def partition_name(partition: Partition) -> tuple[str, str]:
    return partition.value, PARTITION_COLOURS[partition]


def swatch(partition: Partition, cells: int = 1, *, colour: bool = True) -> Text:
    glyph = "░" if partition is Partition.UNLOGGED else "█"
    return Text((glyph if colour else _PARTITIONS[partition][1]) * cells, PARTITION_COLOURS[partition])


def bar(partitions: Mapping[Partition, int], full: int, width: int, *, colour: bool = True) -> Text:
    """Draw a stacked bar on which `full` tokens take `width` cells."""
    total = sum(partitions.values())
    cells = min(width, max(1, round(width * total / max(full, 1)))) if total else 0
    shares = {partition: divmod(tokens * cells, total) for partition, tokens in partitions.items() if tokens}
    spare = cells - sum(whole for whole, _ in shares.values())
    widened = sorted(shares, key=lambda partition: -shares[partition][1])[:spare]
    text = Text()
    for partition, (whole, _) in shares.items():
        text.append_text(swatch(partition, whole + (partition in widened), colour=colour))
    return text


def legend(partitions: Iterable[Partition]) -> Text:
    present = set(partitions)
    return Text("  ").join(Text.assemble(swatch(p), p.value) for p in Partition if p in present)
