"""Puts a request's original tool definitions into the order that a policy chose."""

from collections.abc import Sequence
from typing import Any

from ctxdbg.ingest.dialects.blocks import without
from ctxdbg.ingest.dialects.tools import read_tools
from ctxdbg.model import Block
from ctxdbg.support.text.json import as_dict, as_list

_GROUPS = ("functionDeclarations", "function_declarations", "tools")
_MARK = "cache_control"


def arranged_tools(entries: Any, given: Sequence[Block], wanted: Sequence[Block]) -> list[Any]:
    """Filter and sort the tools. Entries that the policy did not see, such as deferred tools, go last."""
    places = {tool: place for place, tool in enumerate(wanted)}
    withheld = set(given) - set(wanted)

    def arranged(siblings: list[Any]) -> list[Any]:
        kept = []
        for entry in siblings:
            if group := next((key for key in _GROUPS if as_list(as_dict(entry).get(key))), None):
                members = arranged(entry[group])
                kept += [entry | {group: members}] if members else []
            elif withheld.isdisjoint(read_tools(entry)):
                kept.append(entry)
        return sorted(kept, key=place)

    def place(entry: Any) -> int:
        return min((places.get(tool, len(places)) for tool in read_tools(entry)), default=len(places))

    entries = entries if isinstance(entries, list) else [entries]
    marks = [entry[_MARK] for entry in entries if as_dict(entry).get(_MARK)]
    return _with_mark_on_last(marks[0], arranged(entries)) if marks else arranged(entries)


def _with_mark_on_last(mark: Any, entries: list[Any]) -> list[Any]:
    """Put the cache mark on the last tool, because a mark caches only the tools up to its position."""
    bare = [without(entry, _MARK) for entry in entries]
    if loaded := [entry for entry in bare if not entry.get("defer_loading")]:
        loaded[-1][_MARK] = mark
    return bare
