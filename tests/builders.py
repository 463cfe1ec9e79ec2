"""Small traces for tests, written as an application would log them."""

import json
from itertools import count
from pathlib import Path

from ctxdbg.analysis import Analysis
from ctxdbg.config import Config, bind
from ctxdbg.ingest.threads import load_trace
from ctxdbg.pipeline.verdicts import run_rules

PROMPT = "You are the assistant of an online shop. Be brief."
_NOUNS = ["apples", "bridges", "candles", "drums", "engines", "forests", "gardens", "harbours"]
_call_ids = count(1)


def system(text=PROMPT):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def tool_call(name, arguments=None, call_id=None):
    function = {"name": name, "arguments": json.dumps(arguments or {})}
    call = {"id": call_id or f"call_{next(_call_ids):012}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def tool_result(call, content):
    return {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": content}


def tool_use(name, arguments, content):
    """A call and its result."""
    call = tool_call(name, arguments)
    return [call, tool_result(call, content)]


def tool_definition(name, description="Looks something up."):
    parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def record(
    messages, reply=None, *, session="s1", model="gpt-4o", tools=None, usage=None, finish="stop", **envelope
):
    """One line of a trace. `reply` is a message or its text; `usage` is a count or a usage object."""
    line = {"request": {"model": model, "messages": list(messages)}, **envelope}
    if session:
        line["session_id"] = session
    if tools:
        line["request"]["tools"] = tools
    if reply is not None:
        message = assistant(reply) if isinstance(reply, str) else reply
        line["response"] = {"choices": [{"message": message, "finish_reason": finish}]}
    if usage is not None:
        line.setdefault("response", {})["usage"] = (
            {"prompt_tokens": usage} if isinstance(usage, int) else usage
        )
    return line


def conversation(messages, **options):
    """A record for each assistant message, which saw all before it; one more if the list ends otherwise."""
    records = [
        record(messages[:at], m, **options) for at, m in enumerate(messages) if m["role"] == "assistant"
    ]
    return records if messages[-1]["role"] == "assistant" else [*records, record(messages, **options)]


def small_talk(exchanges, topic="item"):
    """A user message and an answer, so many times, each different and none holding a requirement."""
    topics = [f"{_NOUNS[n % 8]} and {_NOUNS[n // 8 % 8]}" + "!" * (n // 64) for n in range(exchanges)]
    return [
        m for t in topics for m in (user(f"tell me about {topic} {t}"), assistant(f"Here is {topic} {t}."))
    ]


def write(records, name="trace.jsonl"):
    """Write records into the test's own folder and return the file's name."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(
        "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), encoding="utf-8"
    )
    return str(name)


def analyse(records, **settings):
    """Analyse records or a path, with settings spelled as in the configuration file."""
    path = str(records) if isinstance(records, str | Path) else write(records)
    return Analysis(load_trace([path]), bind(Config, settings))


def turns_of(analysis):
    return list(analysis.trace.turns())


def verdict(rule, records, **settings):
    return run_rules(analyse(records, **settings), only=[rule])


def findings(rule, records, **settings):
    return verdict(rule, records, **settings).findings
