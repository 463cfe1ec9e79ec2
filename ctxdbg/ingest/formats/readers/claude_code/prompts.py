"""Reads the system prompt and the tools. Only newer versions of Claude Code log them."""

from typing import Any, NamedTuple

from ctxdbg.ingest.dialects import read_tools
from ctxdbg.ingest.dialects.content import read_content
from ctxdbg.model import Block, Missing, Role, Store
from ctxdbg.support.text.json import Json, as_dict, as_text, dicts, dig

_NOT_PROMPT = ("x-anthropic-billing-header:", "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__")


class LoggedPrompt(NamedTuple):
    tools: tuple[Block, ...] = ()
    instructions: tuple[Block, ...] = ()
    logged: Missing = Missing.NOTHING
    """Which parts the log contains, as flags to remove from `Request.missing`."""


_UNKNOWN = LoggedPrompt()


class Prompts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._shapes: dict[str, LoggedPrompt] = {}
        self._requests: dict[str, LoggedPrompt] = {}
        self._snapshots: dict[str, LoggedPrompt] = {}

    def add_record(self, record: Json) -> None:
        """Read a "shape" record (a system prompt and tools, logged once), or a request that refers to one."""
        shape = as_text(record.get("shapeHash"))
        if record["type"] == "api-request-shape":
            self._shapes[shape] = self._read(dig(record, "shape", "system"), dig(record, "shape", "tools"))
        elif shape in self._shapes and record.get("id"):
            self._requests[as_text(record["id"])] = self._shapes[shape]

    def add_snapshot(self, agent: str, record: Json) -> None:
        snapshot = as_dict(record.get("attachment"))
        self._snapshots[agent] = self._read(snapshot.get("systemPrompt"), snapshot.get("tools"))

    def for_answer(self, agent: str, answer: Json) -> LoggedPrompt:
        return self._requests.get(as_text(answer.get("requestRef"))) or self._snapshots.get(agent, _UNKNOWN)

    def _read(self, system: Any, tools: Any) -> LoggedPrompt:
        blocks = read_content(system, Role.SYSTEM)
        instructions = [block for block in blocks if not block.text.startswith(_NOT_PROMPT)]
        # The model sees a deferred tool only after a tool search returns it.
        definitions = read_tools([tool for tool in dicts(tools) if not tool.get("defer_loading")])
        logged = Missing.INSTRUCTIONS if instructions else Missing.NOTHING
        if definitions and len(definitions) == len(tools):
            logged |= Missing.TOOLS
        return LoggedPrompt(self._store.blocks(definitions), self._store.blocks(instructions), logged)
