"""A travel desk: FastAPI in front of a LangGraph chat with a checkpointer. It knows nothing of ctxdbg.

It has two faults that such apps often have. Trimming drops whatever the user said first, and with
SHARE_THREAD=1 all users are given the same thread.
"""

import os

from fastapi import FastAPI
from langchain_core.messages import SystemMessage, trim_messages
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

SYSTEM = SystemMessage("You are a travel agent. Answer in one short sentence.")
SHARE_THREAD = os.environ.get("SHARE_THREAD") == "1"

model = ChatOpenAI(model="gpt-4o-mini")


def fit(messages):
    """Choose what the model sees: the system prompt and the last five messages."""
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
