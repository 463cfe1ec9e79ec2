"""The system prompt and the tools, which only newer versions of Claude Code log."""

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
    """The parts that the log holds after all."""


_UNKNOWN = LoggedPrompt()


class Prompts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._shapes: dict[str, LoggedPrompt] = {}
        self._requests: dict[str, LoggedPrompt] = {}
        self._snapshots: dict[str, LoggedPrompt] = {}

    def add_record(self, record: Json) -> None:
        """A request names its shape, which is logged once."""
        shape = as_text(record.get("shapeHash"))
        if record["type"] == "api-request-shape":
            self._shapes[shape] = self._read(dig(record, "shape", "system"), dig(record, "shape", "tools"))
        elif shape in self._shapes and record.get("id"):
            self._requests[as_text(record["id"])] = self._shapes[shape]

    def add_snapshot(self, agent: str, record: Json) -> None:
        snapshot = as_dict(record.get("attachment"))
        self._snapshots[agent] = self._read(snapshot.get("systemPrompt"), snapshot.get("tools"))

    def behind(self, agent: str, answer: Json) -> LoggedPrompt:
        return self._requests.get(as_text(answer.get("requestRef"))) or self._snapshots.get(agent, _UNKNOWN)

    def _read(self, system: Any, tools: Any) -> LoggedPrompt:
        instructions = [b for b in read_content(system, Role.SYSTEM) if not b.text.startswith(_NOT_PROMPT)]
        # A deferred tool is seen only from where a search returns it.
        definitions = read_tools([tool for tool in dicts(tools) if not tool.get("defer_loading")])
        logged = Missing.INSTRUCTIONS if instructions else Missing.NOTHING
        if definitions and len(definitions) == len(tools):
            logged |= Missing.TOOLS
        return LoggedPrompt(self._store.blocks(definitions), self._store.blocks(instructions), logged)
