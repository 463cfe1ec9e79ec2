"""A travel desk: FastAPI in front of a LangGraph chat with a checkpointer. Recording needs no change to it.

It has two faults that such apps often have. Trimming drops whatever the user said first, and with
SHARE_THREAD=1 all users are given the same thread. USE_POLICY=1 mends the first with a ctxdbg policy.
"""

import os

from fastapi import FastAPI
from langchain_core.messages import SystemMessage, convert_to_openai_messages, trim_messages
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

import ctxdbg

SYSTEM = SystemMessage("You are a travel agent. Answer in one short sentence.")
SHARE_THREAD = os.environ.get("SHARE_THREAD") == "1"
USE_POLICY = os.environ.get("USE_POLICY") == "1"

model = ChatOpenAI(model="gpt-4o-mini")
policy = ctxdbg.Policy.from_config(keep_turns=1, batch=2)


def fit(messages):
    """Choose what the model sees: the system prompt and the last five messages, or what the policy keeps."""
    if USE_POLICY:
        request = {"model": model.model_name, "messages": convert_to_openai_messages(messages)}
        return policy.apply(request)["messages"]
    return trim_messages(messages, max_tokens=6, token_counter=len, include_system=True, start_on="human")


async def answer(state: MessagesState):
    return {"messages": [await model.ainvoke(fit([SYSTEM, *state["messages"]]))]}


graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(InMemorySaver())
app = FastAPI()


class Question(BaseModel):
    user: str
    text: str


@app.post("/chat")
async def chat(question: Question):
    thread = "lobby" if SHARE_THREAD else f"chat-{question.user}"
    config = {"configurable": {"thread_id": thread, "user_id": question.user}}
    state = await graph.ainvoke({"messages": [("user", question.text)]}, config)
    return {"answer": state["messages"][-1].text}
