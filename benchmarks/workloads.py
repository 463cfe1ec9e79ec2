"""Seeded traces for the speed benchmark. Tool results are standard-library source and JSON rows."""

import json
import random
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path

TOOLS = ("open_file", "grep", "list_tickets", "run_query")
PROMPT = "You look after a ticketing service. Use the tools, and answer briefly.\n" * 40
STEPS_PER_REQUEST = 5


@cache
def _source_code() -> str:
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return "".join(module.read_text(encoding="utf-8", errors="replace") for module in modules)


def _result(rng: random.Random, size: int) -> str:
    if rng.random() < 0.5:
        start = rng.randrange(len(_source_code()) - size)
        return _source_code()[start : start + size]
    tickets = (
        {"ticket": f"T{rng.randrange(10**6)}", "team": rng.choice(["billing", "支持", "ops"])}
        for _ in range(size // 42)
    )
    return json.dumps(list(tickets), ensure_ascii=False)


def _steps(name: str, turns: int, largest: int) -> Iterator[tuple[str, str, dict, str]]:
    """Yield each turn's new user message (or none), and the tool, arguments and result of its call."""
    rng = random.Random(name)
    for turn in range(turns):
        user_message = f"Look into ticket T{rng.randrange(10**6)}. Credit at most {rng.randrange(500)} euros."
        arguments = {"target": f"{rng.getrandbits(40):x}"}
        result = _result(rng, rng.randint(largest // 16, largest))
        yield ("" if turn % STEPS_PER_REQUEST else user_message), rng.choice(TOOLS), arguments, result


def _requests(name: str, turns: int) -> Iterator[str]:
    schema = {"type": "object", "properties": {"target": {"type": "string"}}}
    tools = [
        {
            "type": "function",
            "function": {"name": tool, "description": f"Does {tool}. " * 30, "parameters": schema},
        }
        for tool in TOOLS
    ]
    messages: list[dict] = [{"role": "system", "content": PROMPT}]
    for turn, (user_message, tool, arguments, result) in enumerate(_steps(name, turns, largest=5_600)):
        messages += [{"role": "user", "content": user_message}] if user_message else []
        call = {"id": f"call_{name}_{turn}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        reply = {"role": "assistant", "tool_calls": [call]}
        request = {"model": "gpt-4.1", "messages": messages, "tools": tools}
        response = {"choices": [{"message": reply, "finish_reason": "tool_calls"}]}
        yield (
            json.dumps({"session_id": name, "request": request, "response": response}, ensure_ascii=False)
            + "\n"
        )
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]


def request_log(path: Path, sessions: int, turns: int = 100) -> Path:
    """Interleaved sessions that resend their whole history on every line."""
    with path.open("w", encoding="utf-8") as file:
        for lines in zip(*(_requests(f"s{number}", turns) for number in range(sessions)), strict=True):
            file.writelines(lines)
    return path


def chat_log(path: Path, turns: int) -> Path:
    """One chat, with a summary every 25 turns that drops the user's limits."""
    messages: list[dict] = [{"role": "system", "content": PROMPT}]
    with path.open("w", encoding="utf-8") as file:
        for turn, (user_message, _, arguments, result) in enumerate(_steps("chat", turns, largest=800)):
            if turn and turn % 25 == 0:
                summary = f"Summary: the user asked about {turn // STEPS_PER_REQUEST} tickets."
                messages[1:] = [{"role": "system", "content": summary}]
            messages.append({"role": "user", "content": user_message or f"What about {arguments['target']}?"})
            reply = {"role": "assistant", "content": result}
            request = {"model": "gpt-4.1", "messages": messages}
            response = {"choices": [{"message": reply, "finish_reason": "stop"}]}
            file.write(json.dumps({"session_id": "chat", "request": request, "response": response}) + "\n")
            messages.append(reply)
    return path


def agent_log(path: Path, turns: int, name: str = "agent") -> Path:
    """A log in Claude Code's layout that never compacts: small on disk, and quadratic if copied out."""
    messages = []
    for turn, (user_message, tool, arguments, result) in enumerate(_steps(name, turns, largest=5_600)):
        call = {"type": "tool_use", "id": f"toolu_{name}_{turn}", "name": tool, "input": arguments}
        usage = {"input_tokens": 20_000 + 950 * turn, "output_tokens": 40}
        reply = {"id": f"msg_{name}_{turn}", "model": "claude-opus-4-5", "content": [call], "usage": usage}
        answer = {"type": "tool_result", "tool_use_id": call["id"], "content": result}
        messages += [{"role": "user", "content": user_message}] if user_message else []
        messages += [{"role": "assistant", **reply}, {"role": "user", "content": [answer]}]
    with path.open("w", encoding="utf-8") as file:
        for number, message in enumerate(messages):
            links = {"uuid": f"{name}-{number}", "parentUuid": f"{name}-{number - 1}" if number else None}
            file.write(
                json.dumps(links | {"sessionId": name, "type": message["role"], "message": message}) + "\n"
            )
    return path


def folder_of_logs(folder: Path, files: int) -> Path:
    folder.mkdir()
    for number in range(files):
        agent_log(folder / f"{number}.jsonl", turns=50, name=f"agent{number}")
    return folder


def one_message(path: Path, text: str) -> Path:
    """The text as a user's message and as a tool result, both then summarised away."""
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "read", "arguments": "{}"}}]}
    opening = [{"role": "user", "content": text}]
    histories = [
        opening,
        [*opening, call, {"role": "tool", "tool_call_id": "1", "content": text}],
        [{"role": "system", "content": "Summary: a long message."}, {"role": "user", "content": "Go on."}],
    ]
    lines = (
        json.dumps({"session_id": "s", "request": {"messages": history}}) + "\n" for history in histories
    )
    path.write_text("".join(lines), encoding="utf-8")
    return path
