import asyncio
import json

import httpx2
import pytest

import ctxdbg
from tests.capture.recorder.provider import recorded

pytestmark = pytest.mark.slow


def scripted(*tools):
    """A model that calls these tools in turn, and answers where one is None."""
    import agents
    import openai

    script = iter(tools)

    def answer(request):
        message = {"role": "assistant", "content": "Done."}
        if tool := next(script, None):
            function = {"name": tool, "arguments": '{"input": "Look it up"}'}
            message = {
                "role": "assistant",
                "tool_calls": [{"id": "c1", "type": "function", "function": function}],
            }
        if json.loads(request.content).get("stream"):
            event = {"id": "1", "created": 1, "model": "m", "choices": [{"index": 0, "delta": message}]}
            return httpx2.Response(200, text=f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n")
        return httpx2.Response(200, json={"choices": [{"index": 0, "message": message}]})

    agents.set_tracing_disabled(True)
    client = openai.AsyncOpenAI(http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(answer)))
    return agents.OpenAIChatCompletionsModel("gpt-4o", client)


def labels():
    return [(line.get("session_id"), line.get("agent"), line.get("parent_agent")) for line in recorded()]


def test_the_agents_sdk_gives_the_session_and_each_agent_of_a_hand_off(ask):
    from agents import Agent, Runner, SQLiteSession

    model = scripted("transfer_to_billing")
    triage = Agent("triage", model=model, handoffs=[Agent("billing", model=model)])

    async def chat():
        await Runner.run(triage, "I was charged twice", session=SQLiteSession("ticket-7"))
        ask()

    with ctxdbg.record("trace.jsonl"):
        asyncio.run(chat())
    assert labels() == [("ticket-7", "triage", None), ("ticket-7", "billing", None), (None, None, None)]


def test_an_agent_that_is_called_as_a_tool_is_a_sub_agent():
    from agents import Agent, RunConfig, Runner

    model = scripted("research")
    lead = Agent("lead", model=model, tools=[Agent("reader", model=model).as_tool("research", "Reads.")])
    with ctxdbg.record("trace.jsonl"):
        asyncio.run(Runner.run(lead, "Find out", run_config=RunConfig(group_id="g1")))
    assert labels() == [("g1", "lead", None), ("g1", "reader", "lead"), ("g1", "lead", None)]


def test_streamed_runs_side_by_side_keep_their_own_sessions():
    from agents import Agent, Runner, SQLiteSession

    agent = Agent("helper", model=scripted())

    async def chat(name):
        async for _ in Runner.run_streamed(
            agent, f"I am {name}", session=SQLiteSession(name)
        ).stream_events():
            pass

    async def both():
        await asyncio.gather(chat("a"), chat("b"))

    with ctxdbg.record("trace.jsonl"):
        asyncio.run(both())
    said = {line["session_id"]: line["request"]["messages"][-1]["content"] for line in recorded()}
    assert said == {"a": "I am a", "b": "I am b"}
