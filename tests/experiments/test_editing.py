import json
from random import Random

import pytest

from ctxdbg.experiments.editing import Edit, RequestEditor
from ctxdbg.experiments.passages import SplitRequest
from ctxdbg.experiments.rebuilding import rebuilt_body
from ctxdbg.experiments.recorded import recorded_call
from ctxdbg.ingest.dialects.writers.choice import writer_for
from ctxdbg.model import Api
from tests.builders import analyse, assistant, record, system, tool_call, tool_result, turns_of, user
from tests.experiments.shop import APIS, QUESTION, STALE, STORY, body_in
from tests.provider_rules import assert_valid, history

IN_A_TOOL_LOOP = [
    *STORY,
    ("call", "search", {"city": "Bari"}),
    ("result", "search", {"text": "None. Sorry."}),
]


def context_of(body):
    analysis = analyse([{"request": body}])
    call = recorded_call(analysis, turns_of(analysis)[0], approximate=False)
    return SplitRequest(analysis, call.turn, writer_for(call.body, call.api))


def assert_taken(api, body):
    """The rules ask for two fields that the APIs do not."""
    if api == "openai-responses":
        body = body | {"tools": [{"strict": False} | tool for tool in body["tools"]]}
    assert_valid(api.removeprefix("openai-"), {"systemInstruction": {"parts": [{"text": "-"}]}} | body)


@pytest.mark.parametrize("story", [STORY, IN_A_TOOL_LOOP])
@pytest.mark.parametrize("api", APIS)
def test_any_cut_gives_a_valid_body_with_exactly_the_rest(api, story):
    context, random = context_of(body_in(api, story)), Random(0)
    passages = context.passages
    cuts = [passages[start:] for start in range(len(passages))]
    cuts += [random.sample(passages, random.randrange(len(passages))) for _ in range(25)]
    for cut in cuts:
        body = RequestEditor(context).body(Edit(cut, restored=random.choice([[], ["No vouchers."]])))
        assert_taken(api, body)
        sent = json.dumps(body)
        assert QUESTION in sent
        for passage in passages:
            words = (
                passage.text.replace('"text"', "")
                .replace('"city"', "")
                .strip('{}:" )')
                .removeprefix("search({")
            )
            assert (words.strip(':" ') in sent) == (passage not in cut), passage.text


@pytest.mark.parametrize("api", APIS)
def test_the_question_alone_is_one_message(api):
    context = context_of(body_in(api))
    assert len(history(RequestEditor(context).body(Edit(context.passages)))) == 1


@pytest.mark.parametrize("api", APIS)
def test_no_edit_changes_nothing(api):
    context = context_of(body_in(api))
    assert RequestEditor(context).body(Edit()) == context.writer.body


def test_only_the_question_of_a_long_message_stays():
    pasted = f"Here are the terms. {STALE} We close at six. {QUESTION} Thanks."
    context = context_of({"model": "gpt-4o", "messages": [user(pasted)]})
    assert RequestEditor(context).body(Edit(context.passages))["messages"] == [user(QUESTION)]


def test_images_documents_and_old_thoughts_are_cut_whole():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Aa. Bb."}}
    thought = {"type": "thinking", "thinking": "Hmm. Well.", "signature": "sig"}
    answer, question = {"type": "text", "text": "Seen."}, {"type": "text", "text": QUESTION}
    messages = [user([image]), assistant([thought, answer]), user([document, question])]
    context = context_of(body_in("anthropic") | {"messages": messages})
    cut = [passage for passage in context.passages if passage.span is None]
    assert [passage.text for passage in cut] == ["[image]", "Hmm. Well.", "Aa. Bb."]
    body = RequestEditor(context).body(Edit(cut))
    assert body["messages"][1:] == [assistant([answer]), user([question])]
    assert_taken("anthropic", body)


@pytest.mark.parametrize("api", APIS)
def test_a_rebuilt_body_is_valid_although_the_log_is_not(api):
    answered, unanswered = tool_call("read", {"path": "a"}, "1"), tool_call("patch", {"path": "b"}, "2")
    orphan = {"role": "tool", "tool_call_id": "0", "content": "Left over."}
    messages = [system(), assistant("Hi."), orphan, answered, tool_result(answered, STALE), unanswered]
    call = turns_of(analyse([record([*messages, user(QUESTION)])]))[0].call
    body = {"max_tokens": 9} | rebuilt_body(call, Api(api))
    assert_taken(api, body)
    assert all(text in json.dumps(body) for text in ("Hi.", "Left over.", STALE, QUESTION))
    assert json.dumps(body["tools"]).count('"name"') == 2
