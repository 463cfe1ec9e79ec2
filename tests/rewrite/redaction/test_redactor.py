import json
from pathlib import Path

from tests.builders import record, system, tool_call, tool_definition, tool_result, user, write

SECRETS = ("ann@corp.io", "13812345678", "cust-90210", "Zx81mQp0Lw7Rt5Yb3Nc9", "plainword", "E" * 80)


def test_no_field_keeps_a_secret(cli):
    address, phone, person, key, word, signature = SECRETS
    call = tool_call("mail", {"to": address}, call_id=f"call-{phone}")
    call["reasoning_details"] = [{"text": f"Write to {address}.", "signature": signature}]
    messages = [system(f"You serve {person}."), user("Hi") | {"name": person}, call, tool_result(call, phone)]
    line = record(
        messages,
        f"Sent to {address}.",
        session=f"chat-{person}",
        tools=[tool_definition("mail", f"Sends as {address}.")],
        user_id=person,
        run_id=address,
        agent=f"for {phone}",
        step=address,
        url=f"https://example.com/{person}/chat/completions",
        error={"message": f"Incorrect API key: sk-{key}"},
    )
    line["request"] |= {"user": person, "metadata": {address: int(phone), "client_secret": word}}
    cli("export", write([line]), "--redact", "-o", "out.jsonl")
    text = Path("out.jsonl").read_text()
    assert [secret for secret in SECRETS if secret in text] == []
    written = json.loads(text)
    assert written["session_id"] == f"chat-{written['user_id']}"
    assert (
        written["request"]["messages"][2]["tool_calls"][0]["id"]
        == written["request"]["messages"][3]["tool_call_id"]
    )


def test_a_user_id_that_is_an_everyday_word_leaves_the_text_alone(cli):
    cli("export", write([record([user("The user is away.")], user_id="user")]), "--redact", "-o", "out.jsonl")
    written = json.loads(Path("out.jsonl").read_text())
    assert written["user_id"] != "user"
    assert written["request"]["messages"] == [user("The user is away.")]


def test_a_short_user_id_is_replaced_only_after_a_label(cli):
    asked = record([user("I am user 4821, and I want 4821 lamps.")], user_id="4821")
    cli("export", write([asked]), "--redact", "-o", "out.jsonl")
    written = json.loads(Path("out.jsonl").read_text())
    assert written["user_id"] != "4821"
    assert (
        written["request"]["messages"][0]["content"]
        == f"I am user {written['user_id']}, and I want 4821 lamps."
    )


def test_the_name_of_a_setting_is_a_label(cli):
    line = record([user("Hi")])
    line["request"]["metadata"] = {"stripe_key": "fake1234fake5678", "cvv": 100, "sort_key": "name", "n": 100}
    cli("export", write([line]), "--redact", "-o", "out.jsonl")
    text = Path("out.jsonl").read_text().replace(" ", "")
    assert [secret for secret in ("fake1234", '"cvv":100') if secret in text] == []
    assert '"sort_key":"name","n":100' in text
