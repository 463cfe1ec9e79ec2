"""A coding agent's session, logged as Claude Code logs it, with usage that fits what it holds."""

from datetime import UTC, datetime

from tests.budget_builders import prose


class CodingSession:
    """Each step is one call. Its usage reads the context so far from the cache, and writes what is new."""

    def __init__(self, start=30_000, model="claude-opus-4-6", **labels):
        self.records, self.model, self.labels = [], model, labels
        self.size, self.cached, self.clock, self.last = start, 0, 1_790_000_000, None
        self._add("user", message={"role": "user", "content": "Mend the parser."})

    def use(self, tool, arguments, tokens, text=None, failed=False):
        call = f"toolu_{len(self.records):012}"
        self._answer([{"type": "tool_use", "id": call, "name": tool, "input": arguments}])
        content = text or prose(tokens, len(self.records))
        result = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": failed}
        self._add("user", message={"role": "user", "content": [result]})
        return self.grow(tokens)

    def read(self, name, tokens, text=None):
        return self.use("Read", {"file_path": f"/src/{name}"}, tokens, text)

    def work(self, steps):
        for _ in range(steps):
            self.use("Bash", {"command": f"make step{len(self.records)}"}, 60)
        return self

    def say(self, tokens, **more):
        self._answer([{"type": "text", "text": "Done."}])
        self._add("user", message={"role": "user", "content": prose(tokens, len(self.records))}, **more)
        return self.grow(tokens)

    def grow(self, tokens):
        """By itself, this adds what the log does not hold."""
        self.size += tokens
        return self

    def lose_cache(self, idle=0):
        self.clock, self.cached = self.clock + idle, 0
        self.records[-1]["timestamp"] = self._now()
        return self

    def compact(self, trigger="auto"):
        metadata, before, self.last = {"trigger": trigger, "preTokens": self.size}, self.last, None
        self._add("system", subtype="compact_boundary", logicalParentUuid=before, compactMetadata=metadata)
        summary = f"Summary: the parser is being mended, step {len(self.records)}."
        self._add("user", message={"role": "user", "content": summary}, isCompactSummary=True)
        self.size, self.cached = 30_000, 0
        return self

    def _answer(self, content):
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": self.size - self.cached,
            "output_tokens": 20,
        }
        message = {"id": f"msg_{self.last}", "role": "assistant", "model": self.model, "content": content}
        self._add("assistant", message=message | {"usage": usage})
        self.cached, self.size = self.size, self.size + 20

    def _now(self):
        return datetime.fromtimestamp(self.clock, UTC).isoformat()

    def _add(self, kind, **fields):
        self.clock += 2
        uuid = f"{self.labels.get('agentId', 'main')}-{len(self.records)}"
        links = {"uuid": uuid, "parentUuid": self.last, "sessionId": "s1"}
        self.records.append({"type": kind, **links, "timestamp": self._now(), **self.labels, **fields})
        self.last = uuid
