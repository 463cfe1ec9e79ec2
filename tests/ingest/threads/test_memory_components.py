"""Real memory components run against a mock. The mock says which calls were helpers, and what was lost."""

import asyncio
from functools import partial
from itertools import product

import pytest

from ctxdbg.model import CallRole, Event, Severity
from ctxdbg.pipeline.verdicts import run_rules
from tests.builders import analyse, turns_of
from tests.ingest.threads.scripted_model import HELPER_MODEL, LIMIT, PROMPT, QUESTIONS, ScriptedModel, stock
from tests.integrations.conftest import no_telemetry, provider  # noqa: F401 - no SDK can reach a real host

pytestmark = pytest.mark.slow


def _langchain_talk(url, middleware, prompt):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    tools = [stock] if prompt else []
    model = ChatOpenAI(model="gpt-4o", base_url=url)
    agent = create_agent(model, tools, system_prompt=prompt, middleware=[middleware])
    history = []
    for question in QUESTIONS:
        history = agent.invoke({"messages": [*history, ("user", question)]})["messages"]


def langchain_summary(url, trigger, keep, prompt):
    from langchain.agents.middleware import SummarizationMiddleware
    from langchain_openai import ChatOpenAI

    helper = ChatOpenAI(model=HELPER_MODEL, base_url=url)
    middleware = SummarizationMiddleware(helper, trigger=("messages", trigger), keep=("messages", keep))
    _langchain_talk(url, middleware, prompt)


def langchain_trim(url, keep, prompt):
    from langchain.agents.middleware import wrap_model_call
    from langchain_core.messages import trim_messages

    @wrap_model_call
    def trim(request, handler):
        kept = trim_messages(request.messages, max_tokens=keep, token_counter=len, start_on="human")
        return handler(request.override(messages=kept))

    _langchain_talk(url, trim, prompt)


def agents_session(url, limit):
    from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, SessionSettings, SQLiteSession
    from openai import AsyncOpenAI

    async def talk():
        session = SQLiteSession("visit", session_settings=SessionSettings(limit=limit))
        async with AsyncOpenAI(base_url=url) as client:
            agent = Agent("dealer", instructions=PROMPT, model=OpenAIChatCompletionsModel("gpt-4o", client))
            for question in QUESTIONS:
                await Runner.run(
                    agent, question, session=session, run_config=RunConfig(tracing_disabled=True)
                )
        session.close()

    asyncio.run(talk())


def pydantic_summary(url, keep, request):
    """The summariser is sent the old messages themselves, and its own messages take their place."""
    from openai import AsyncOpenAI
    from pydantic_ai import Agent
    from pydantic_ai.capabilities import ProcessHistory
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(base_url=url)
    model = partial(OpenAIChatModel, provider=OpenAIProvider(openai_client=client))
    helper = Agent(model(HELPER_MODEL), instructions="Boil things down for a colleague.")

    async def shorten(messages):
        if len(messages) < 11:
            return messages
        old = messages[:-keep] if request else messages[: -keep - 1]
        result = await helper.run(request, message_history=old)
        return [*result.new_messages(), *messages[-keep:]]

    async def talk():
        agent = Agent(model("gpt-4o"), instructions=PROMPT, capabilities=[ProcessHistory(shorten)])
        history = []
        async with client:
            for question in QUESTIONS:
                history = (await agent.run(question, message_history=history)).all_messages()

    asyncio.run(talk())


def _grid(component, **choices):
    for values in product(*choices.values()):
        settings = dict(zip(choices, values, strict=True))
        name = "-".join([component.__name__, *(str(value)[:3] for value in values)])
        yield pytest.param(partial(component, **settings), id=name)


SUMMARISERS = [
    *_grid(langchain_summary, trigger=[9, 13], keep=[1, 2, 5], prompt=[PROMPT, None]),
    *_grid(pydantic_summary, keep=[1, 3], request=["Go ahead.", None]),
]
TRIMMERS = [
    *_grid(langchain_trim, keep=[5, 8, 99], prompt=[PROMPT, None]),
    *_grid(agents_session, limit=[2, 6]),
]


def assert_truth(model):
    for ids in ({}, {"session_id": "visit"}):
        analysis = analyse([record | ids for record in model.records])
        turns = sorted(turns_of(analysis), key=lambda turn: turn.order)
        steps = [turn for turn in turns if turn.role is CallRole.CONVERSATION]
        assert len(analysis.trace.sessions) == 1
        assert {turn.call.line for turn in turns if turn.summariser} == model.helper_lines
        assert len(steps) + len(model.helper_lines) == len(turns)
        assert [turn.previous for turn in steps] == [None, *steps[:-1]]
        compacted = {turn.call.line for turn in steps if Event.COMPACTED in analysis.events(turn)}
        assert compacted == {line + 1 for line in model.helper_lines}
        loud = [f for f in run_rules(analysis).findings if f.severity is not Severity.NOTE]
        reported = [(f.rule, f.turn.line, LIMIT in f.message) for f in loud if f.rule != "compaction-thrash"]
        assert reported == ([("lost-fact", model.lost_line, True)] if model.lost_line else [])


@pytest.mark.parametrize("keeps_limit", [False, True])
@pytest.mark.parametrize("talk", SUMMARISERS)
def test_a_summariser_is_known_and_only_a_real_loss_is_reported(talk, keeps_limit):
    with ScriptedModel(keeps_limit=keeps_limit) as model:
        talk(model.url)
    assert model.helper_lines
    assert (model.lost_line is None) is keeps_limit
    assert_truth(model)


@pytest.mark.parametrize("talk", TRIMMERS)
def test_a_trim_is_no_compaction_and_its_loss_is_reported(talk):
    with ScriptedModel(keeps_limit=False) as model:
        talk(model.url)
    assert_truth(model)
