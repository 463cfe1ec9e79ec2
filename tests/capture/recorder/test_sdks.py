"""The real client packages, recorded and then read back as any trace is."""

import asyncio
import inspect
from pathlib import Path

import pytest

from ctxdbg.capture.recorder import record, session
from ctxdbg.ingest.formats import read_calls
from ctxdbg.model import Api, Stop, Store
from tests.capture.recorder.provider import ANSWER, KEY, question, recorded


def openai_client(url, asynchronous):
    import openai

    return (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(base_url=f"{url}/v1", max_retries=0)


def openai_chat(url, asynchronous, stream):
    return openai_client(url, asynchronous).chat.completions.create(**question(), stream=stream)


def openai_responses(url, asynchronous, stream):
    return openai_client(url, asynchronous).responses.create(model="gpt-4o", input="Hi", stream=stream)


def anthropic_messages(url, asynchronous, stream):
    import anthropic

    client = (anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic)(base_url=url)
    return client.messages.create(**question("claude"), max_tokens=9, stream=stream)


def gemini(url, asynchronous, stream):
    from google import genai

    options = {"base_url": url}
    gemini.client = client = genai.Client(http_options=options)  # it closes its connections when collected
    models = client.aio.models if asynchronous else client.models
    call = models.generate_content_stream if stream else models.generate_content
    return call(model="gemini-2.5-flash", contents="Hi")


async def consume(result, stream):
    if inspect.isawaitable(result):
        result = await result
        return [event async for event in result] if stream else [result]
    return list(result) if stream else [result]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize(
    ("send", "api"),
    [
        (openai_chat, Api.CHAT),
        (openai_responses, Api.RESPONSES),
        (anthropic_messages, Api.ANTHROPIC),
        (gemini, Api.GEMINI),
    ],
)
def test_each_sdk_is_recorded(provider, send, api, asynchronous, stream):
    with record("trace.jsonl"), session("s1"):
        seen = asyncio.run(consume(send(provider.url, asynchronous, stream), stream))
    assert "Hello" in repr(seen)
    [line] = recorded()
    assert [line["request"]] == provider.requests
    assert "abandoned" not in line
    assert KEY not in Path("trace.jsonl").read_text()
    [call] = read_calls(["trace.jsonl"], Store()).calls
    assert (call.request.api, call.labels.session) == (api, "s1")
    assert [block.text for block in call.reply.blocks] == [ANSWER]
    assert (call.reply.usage.input, call.reply.stop) == (80, Stop.NORMAL)


def test_a_refusal_reaches_the_program_and_the_trace(provider):
    import openai

    with record("trace.jsonl"), pytest.raises(openai.AuthenticationError, match=KEY):
        openai_client(provider.url, False).chat.completions.create(**question("refuse"))
    [call] = read_calls(["trace.jsonl"], Store()).calls
    assert (call.reply.error.status, call.reply.error.message) == (
        401,
        "Incorrect API key: Bearer [redacted]",
    )


def test_leaving_an_sdk_stream_early_keeps_the_start_of_the_answer(provider):
    client = openai_client(provider.url, False)
    with record("trace.jsonl"), client.chat.completions.create(**question("slow"), stream=True) as stream:
        next(stream)
    [call] = read_calls(["trace.jsonl"], Store()).calls
    assert ([block.text for block in call.reply.blocks], call.reply.stop) == (["Hello"], Stop.UNKNOWN)


@pytest.fixture
def graph(provider):
    """plan → research (search → reader (skim)), where each plain node calls the model."""
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph

    model = ChatOpenAI(model="gpt-4o", base_url=f"{provider.url}/v1")

    def node(state):
        return {"messages": [model.invoke(state["messages"])]}

    def chain(**nodes):
        return StateGraph(MessagesState).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))

    research = chain(search=node, reader=chain(skim=node).compile()).compile()
    return chain(plan=node, research=research).compile(InMemorySaver())


def labels(*keys):
    return [tuple(map(call.get, keys)) for call in recorded()]


@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
def test_langgraph_labels_its_own_calls(graph, asynchronous):
    arguments = {"messages": ["Hi"]}, {"configurable": {"thread_id": 42, "user_id": "u7"}}
    with record("trace.jsonl"):
        asyncio.run(graph.ainvoke(*arguments)) if asynchronous else graph.invoke(*arguments)
    assert labels("session_id", "user_id", "agent", "parent_agent", "step") == [
        ("42", "u7", None, None, "plan"),
        ("42", "u7", "research", "main", "search"),
        ("42", "u7", "reader", "research", "skim"),
    ]


def test_given_labels_win_over_langgraphs(graph):
    with record("trace.jsonl"), session("mine"):
        list(
            graph.stream({"messages": ["Hi"]}, {"configurable": {"thread_id": "t1"}}, stream_mode="messages")
        )
    assert labels("session_id", "step") == [("mine", "plan"), ("mine", "search"), ("mine", "skim")]


def test_an_agent_that_is_called_as_a_tool_goes_by_its_own_name(ask):
    from langgraph.graph import START, MessagesState, StateGraph

    def graph_of(name, node):
        return StateGraph(MessagesState).add_node(name, node).add_edge(START, name).compile()

    # LangChain's `create_agent(name=...)` marks its graph in this way.
    agent = graph_of("model", lambda _: ask() and {}).with_config(metadata={"lc_agent_name": "researcher"})
    with record("trace.jsonl"):
        graph_of("tools", lambda state: agent.invoke(state) and agent.invoke(state)).invoke(
            {"messages": ["Hi"]}
        )
    assert labels("agent", "parent_agent", "step") == [("researcher", "main", "model")] * 2
