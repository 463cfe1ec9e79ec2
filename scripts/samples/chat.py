"""A simulated application that logs each of its requests."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

Json = dict[str, Any]


def message(role: str, content: str) -> Json:
    return {"role": role, "content": content}


def tool(name: str, description: str, **parameters: str) -> Json:
    properties = {key: {"type": "string", "description": meaning} for key, meaning in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


class Log:
    def __init__(self) -> None:
        self.records: list[Json] = []
        self.call_numbers = count(1)

    def now(self) -> str:
        moment = datetime(2026, 3, 2, 10, tzinfo=UTC) + timedelta(seconds=20 * len(self.records))
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class Chat:
    """One conversation. A sample may edit `messages` between turns, as an application would."""

    def __init__(self, log: Log, prompt: str, request: Json | None = None, **labels: str) -> None:
        self.messages = [message("system", prompt)]
        self._log = log
        self._request = {"model": "gpt-4o"} | (request or {})
        self._labels = labels

    def user(self, text: str) -> None:
        self.messages.append(message("user", text))

    def answer(self, text: str) -> None:
        self._record(message("assistant", text), "stop")

    def exchange(self, question: str, answer: str) -> None:
        self.user(question)
        self.answer(answer)

    def call(self, name: str, arguments: Json, result: Any, thought: str | None = None) -> None:
        call_id = f"call_{next(self._log.call_numbers):04}"
        function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        calls = [{"id": call_id, "type": "function", "function": function}]
        self._record({"role": "assistant", "content": thought, "tool_calls": calls}, "tool_calls")
        content = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": content})

    def _record(self, reply: Json, finish_reason: str) -> None:
        self._log.records.append(
            self._labels
            | {
                "timestamp": self._log.now(),
                "request": self._request | {"messages": list(self.messages)},
                "response": {"choices": [{"message": reply, "finish_reason": finish_reason}]},
            }
        )
        self.messages.append(reply)
