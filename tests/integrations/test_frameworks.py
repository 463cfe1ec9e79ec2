"""Each real framework talks to the mock. It loses a limit to a sliding window, and keeps it with a policy."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

import ctxdbg
from ctxdbg import Policy, integrations
from tests.builders import small_talk

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:create_react_agent")]

PROMPT = "You plan trips."
FERRIES = "Mum gets seasick, so ferries are out."
SAID = ["My budget is 5000 euros at most.", FERRIES, *(m["content"] for m in small_talk(6)[::2])]
ROWS = json.dumps([{"hotel": n} for n in range(400)])


def hotels(town: str) -> str:
    """Lists hotels."""
    return ROWS


def _langchain_talk(invoke):
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    call = {"name": "hotels", "args": {"town": "Oslo"}, "id": "call_1"}
    history = [
        HumanMessage("Hi."),
        AIMessage("", tool_calls=[call]),
        ToolMessage(ROWS, tool_call_id="call_1"),
    ]
    history.append(AIMessage("Found some."))
    for text in SAID:
        history = invoke({"messages": [*history, HumanMessage(text)]})["messages"]
    return len(history)


def _model():
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model="gpt-4o")


def langchain(policy, run=lambda agent: agent.invoke):
    from langchain.agents import create_agent
    from langchain.agents.middleware import wrap_model_call

    @wrap_model_call
    def window(request, handler):
        return handler(request.override(messages=request.messages[-5:]))

    middleware = integrations.langchain_middleware(policy) if policy else window
    return _langchain_talk(
        run(create_agent(_model(), [hotels], system_prompt=PROMPT, middleware=[middleware]))
    )


def langgraph(policy, run=lambda agent: agent.invoke):
    from langgraph.prebuilt import create_react_agent

    def window(state):
        return {"llm_input_messages": state["messages"][-5:]}

    hook = integrations.langgraph_hook(policy, "gpt-4o") if policy else window
    return _langchain_talk(run(create_react_agent(_model(), [hotels], prompt=PROMPT, pre_model_hook=hook)))


def pydantic_ai(policy):
    from pydantic_ai import Agent
    from pydantic_ai import messages as m
    from pydantic_ai.capabilities import ProcessHistory

    capability = (
        integrations.pydantic_ai_capability(policy) if policy else ProcessHistory(lambda all_: all_[-5:])
    )
    agent = Agent("openai-chat:gpt-4o", instructions=PROMPT, tools=[hotels], capabilities=[capability])
    history = [
        m.ModelRequest([m.UserPromptPart("Hi.")]),
        m.ModelResponse([m.ToolCallPart("hotels", {"town": "Oslo"}, "call_1")]),
        m.ModelRequest([m.ToolReturnPart("hotels", ROWS, "call_1")]),
        m.ModelResponse([m.TextPart("Found some.")]),
    ]

    async def talk(history):
        for text in SAID:
            history = (await agent.run(text, message_history=history)).all_messages()
        return len(history)

    return asyncio.run(talk(history))


def agents_sdk(policy):
    from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
    from agents.run import ModelInputData
    from openai import AsyncOpenAI

    def window(data):
        return ModelInputData(data.model_data.input[-5:], data.model_data.instructions)

    chosen = integrations.agents_input_filter(policy) if policy else window
    config = RunConfig(call_model_input_filter=chosen, tracing_disabled=True)
    history = [
        {"role": "user", "content": "Hi."},
        {"type": "function_call", "call_id": "call_1", "name": "hotels", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call_1", "output": ROWS},
        {"role": "assistant", "content": "Found some."},
    ]

    async def talk(history):
        model = OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI())
        agent = Agent("planner", instructions=PROMPT, model=model, tools=[function_tool(hotels)])
        for text in SAID:
            result = await Runner.run(agent, [*history, {"role": "user", "content": text}], run_config=config)
            history = result.to_input_list()
        return len(history)

    return asyncio.run(talk(history))


def checked(cli, name, talk):
    """The mock reports the same usage for every request, which would read as a server that cuts them."""
    Path("ctxdbg.toml").write_text('[[silence]]\nrule = "silent-truncation"\nreason = "A mock."\n')
    with ctxdbg.record(name), ctxdbg.session("trip"):
        length = talk()
    result = cli("check", name, "--json")
    return length, result.status, {f["rule"] for f in result.json["findings"] if f["severity"] == "error"}


@pytest.mark.parametrize("framework", [langchain, langgraph, pydantic_ai, agents_sdk])
def test_from_a_lost_constraint_to_a_passing_check(cli, provider, framework):
    _, status, errors = checked(cli, "before.jsonl", lambda: framework(None))
    assert (status, "lost-fact" in errors) == (1, True)
    provider.requests.clear()
    policy = Policy.from_config(recommended=True, keep_turns=2, batch=4, cap_results=50)
    whole = 4 + 2 * len(SAID)
    assert checked(cli, "after.jsonl", lambda: framework(policy)) == (whole, 0, set())
    first, last = provider.requests[0]["messages"], provider.requests[-1]["messages"]
    assert json.loads(first[3]["content"])["total"] == 400
    assert [message["role"] for message in last[:4]] == ["system", "user", "assistant", "user"]
    assert (last[0]["content"], last[-1]["content"]) == (PROMPT, SAID[-1])
    assert FERRIES in last[1]["content"]
    assert len(last) < whole - 4
    assert len(provider.requests[-1]["tools"]) == 1


@pytest.mark.parametrize("framework", [langchain, langgraph])
def test_an_async_summariser_is_awaited(provider, framework):
    async def summarize(_):
        await asyncio.sleep(0)
        return "They talked."

    with asyncio.Runner() as runner:
        policy = Policy.from_config(keep_turns=2, batch=4, summarize=summarize)
        framework(policy, lambda agent: lambda state: runner.run(agent.ainvoke(state)))
    assert "They talked." in provider.requests[-1]["messages"][1]["content"]


def test_a_pydantic_system_prompt_outlives_the_request_that_it_came_in(provider):
    from pydantic_ai import Agent

    capability = integrations.pydantic_ai_capability(Policy.from_config(keep_turns=1, batch=2))
    agent = Agent("openai-chat:gpt-4o", system_prompt=PROMPT, capabilities=[capability])

    async def talk(history=()):
        for text in SAID:
            history = (await agent.run(text, message_history=history)).all_messages()

    asyncio.run(talk())
    sent = provider.requests[-1]["messages"]
    assert sent[0] == {"role": "system", "content": PROMPT}
    assert FERRIES in sent[1]["content"]


def test_langchain_reasoning_goes_unless_its_item_is_needed():
    from langchain_core.messages import AIMessage, HumanMessage

    text = {"type": "text", "text": "Yes."}
    claude = AIMessage([{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}, text], id="one")
    openai = AIMessage([{"type": "reasoning", "id": "rs_1", "summary": []}, text])
    messages = [HumanMessage("A?"), claude, HumanMessage("B?"), openai, HumanMessage("C?")]
    hook = integrations.langgraph_hook(Policy.from_config(drop_reasoning=True))
    sent = hook.invoke({"messages": messages})["llm_input_messages"]
    assert sent == [messages[0], AIMessage([text], id="one"), *messages[2:]]


@pytest.mark.parametrize("tool", [{"url_context": {}}, {"type": "mcp_toolset", "mcp_server_name": "wiki"}])
def test_langchain_passes_on_a_providers_built_in_tool(tool):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import FakeListChatModel

    bound = []

    class Model(FakeListChatModel):
        def bind_tools(self, tools, **_):
            bound.extend(tools)
            return self

    middleware = integrations.langchain_middleware(Policy.from_config(recommended=True))
    create_agent(Model(responses=["Hi."]), [tool], middleware=[middleware]).invoke({"messages": ["Hello."]})
    assert bound == [tool]


def test_langchain_leaves_a_result_for_a_script_whole():
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    use = {
        "type": "tool_use",
        "id": "t",
        "name": "hotels",
        "input": {},
        "caller": {"type": "code", "tool_id": "s"},
    }
    call = AIMessage([use], tool_calls=[{"name": "hotels", "args": {}, "id": "t"}])
    messages = [HumanMessage("Sum them."), call, ToolMessage(ROWS, tool_call_id="t")]
    hook = integrations.langgraph_hook(Policy.from_config(cap_results=50))
    assert hook.invoke({"messages": messages})["llm_input_messages"] == messages


def test_the_agents_filter_moves_nothing_into_items_that_a_server_may_keep():
    from agents import Agent
    from agents.run import CallModelData, ModelInputData

    given = ModelInputData([{"role": "user", "content": "Hi."}], "Be brief.\nCurrent time: 10:30")
    apply_policy = integrations.agents_input_filter(Policy.from_config(recommended=True))
    assert asyncio.run(apply_policy(CallModelData(given, Agent("planner", model="gpt-4o"), None))) == given


def test_no_framework_is_imported_until_it_is_used():
    frameworks = "{'langchain', 'langchain_core', 'pydantic_ai', 'agents'}"
    code = f"import sys, ctxdbg.integrations; sys.exit(bool({frameworks} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
