import pytest

from tests.builders import assistant, conversation, findings, record, tool_use, user, verdict

RULE = "dropped-reasoning"
ASK = user("杭州天气？")
THINKING = {"type": "thinking", "thinking": "I need the forecast.", "signature": "c2lnbmVk"}
USE = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}}
RESULT = user([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "rain"}])


def exchanges(*pairs):
    return [{"session_id": "s1", "request": request, "response": response} for request, response in pairs]


def claude(*histories):
    reply = {"type": "message", "role": "assistant", "content": [THINKING, USE], "stop_reason": "tool_use"}
    requests = [
        {"model": "claude-sonnet-4-5", "max_tokens": 99, "messages": [ASK, *h]} for h in ([], *histories)
    ]
    return exchanges((requests[0], reply), *((request, None) for request in requests[1:]))


@pytest.mark.parametrize("blocks", [[USE], [THINKING | {"signature": ""}, USE]])
def test_claude_needs_its_signed_thinking_within_a_tool_loop(blocks):
    (found,) = findings(RULE, claude([assistant(blocks), RESULT]))
    assert (found.turn.number, found.severity, found.subject) == (2, "warning", "thinking block")


def test_thinking_may_go_once_the_turn_is_over_but_not_before():
    whole, bare = [assistant([THINKING, USE]), RESULT], [assistant([USE]), RESULT]
    assert not findings(RULE, claude(whole, [*bare, assistant("Rain."), user("thanks")]))
    second = [assistant([USE | {"id": "toolu_2"}]), user([RESULT["content"][0] | {"tool_use_id": "toolu_2"}])]
    (found,) = findings(RULE, claude(whole, [*bare, *second]))
    assert found.turn.number == 3


def test_a_refusal_is_an_error():
    records = claude([assistant([USE]), RESULT])
    records[1]["error"] = {"message": "Expected `thinking` or `redacted_thinking`, but found `tool_use`."}
    (found,) = findings(RULE, records)
    assert found.severity == "error"


ITEM = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAA"}


@pytest.mark.parametrize(
    ("sent", "count"),
    [
        ([], 1),
        ([ITEM], 0),
        ([{"type": "reasoning", "summary": [], "encrypted_content": "gBBB"}], 0),
        ([{"type": "item_reference", "id": "rs_1"}], 0),
    ],
)
def test_responses_needs_its_reasoning_item(sent, count):
    call = {"type": "function_call", "call_id": "call_1", "name": "weather", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "call_1", "output": "rain"}
    first = {"model": "gpt-5", "input": [ASK]}, {"object": "response", "output": [ITEM, call]}
    second = {"model": "gpt-5", "input": [ASK, *sent, call, output]}, None
    assert len(findings(RULE, exchanges(first, second))) == count


@pytest.mark.parametrize(
    ("model", "signature", "count"),
    [
        ("gemini-3-pro", "c2lnbmVk", 0),
        ("gemini-3-pro", "", 1),
        ("gemini-3-pro", "skip_thought_signature_validator", 1),
        ("gemini-2.5-pro", "", 0),
    ],
)
def test_gemini_3_needs_its_signature(model, signature, count):
    def called(signature):
        part = {"functionCall": {"name": "weather", "args": {}}, "thoughtSignature": signature}
        return {"role": "model", "parts": [part]}

    ask = {"role": "user", "parts": [{"text": "weather?"}]}
    result = {"role": "user", "parts": [{"functionResponse": {"name": "weather", "response": {}}}]}
    first = {"model": model, "contents": [ask]}, {"candidates": [{"content": called("c2lnbmVk")}]}
    second = {"model": model, "contents": [ask, called(signature), result]}, None
    assert len(findings(RULE, exchanges(first, second))) == count


@pytest.mark.parametrize(("model", "count"), [("deepseek-v4", 1), ("qwen3-32b", 0)])
def test_deepseek_needs_the_reasoning_of_tool_calls_in_later_turns_too(model, count):
    call, result = tool_use("weather", {}, "rain")
    records = conversation(
        [ASK, call | {"reasoning_content": "需要查天气"}, result, assistant("下雨")], model=model
    )
    assert not findings(RULE, records)
    later = record([ASK, call, result, assistant("下雨"), user("明天呢？")], model=model)
    assert len(findings(RULE, [*records, later])) == count


def test_not_for_the_reasoning_of_a_plain_answer():
    first = record([ASK], assistant("下雨") | {"reasoning_content": "想一想"}, model="deepseek-v4")
    assert not findings(RULE, [first, record([ASK, assistant("下雨"), user("好")], model="deepseek-v4")])


def test_without_replies_it_does_not_run():
    assert verdict(RULE, [record([ASK])]).not_run[RULE].reason == "no replies recorded"


def test_a_reasoning_item_that_nothing_follows():
    request = {
        "model": "gpt-5",
        "input": [user("Go on."), {"type": "reasoning", "id": "rs_1", "summary": []}],
    }
    refusal = {"message": "Item 'rs_1' of type 'reasoning' was provided without its required following item."}
    (found,) = findings(RULE, [{"request": request, "error": refusal, "status": 400}])
    assert "without the message or call that followed it" in found.message


@pytest.mark.parametrize(
    ("prompt", "question", "changed"),
    [("Step 2.", "Go.", "the system prompt"), ("Step 1.", "Run.", "messages[0]")],
)
def test_a_thinking_block_behind_a_changed_prefix(prompt, question, changed):
    reply = [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}, {"type": "text", "text": "Done."}]
    refusal = {
        "message": "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    }
    history = [user(question), {"role": "assistant", "content": reply}, user("More.")]
    request = {"model": "claude-opus-5-5", "max_tokens": 99, "system": "Step 1.", "messages": [user("Go.")]}
    lines = exchanges(
        (request, {"type": "message", "role": "assistant", "content": reply}),
        (request | {"system": prompt, "messages": history}, None),
    )
    lines[1]["error"] = refusal
    (found,) = findings(RULE, lines)
    assert found.message.startswith(f"{changed} changed")
    assert "drop_block" in found.fix
