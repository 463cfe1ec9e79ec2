import pytest

from tests.builders import conversation, findings, record, system, tool_use, user

RULE = "garbled-content"
CHINESE = "我们的退货政策是七天之内可以退货，运费由买家承担。"


def in_prompt(text):
    return findings(RULE, [record([system(f"You run a shop.\n{text}"), user("Hi")], "Hello")])


def in_result(text, tool="lookup", arguments=None):
    return findings(RULE, conversation([user("Hi"), *tool_use(tool, arguments or {"id": 1}, text)]))


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Basket: [object Object],[object Object]", "unserialised value"),
        ("If you are asked about stock, use this: [object Object]", "unserialised value"),
        ("Profile: <app.models.User object at 0x7f3a2c1d9e50>", "unserialised value"),
        ("Notes: <coroutine object load_notes at 0x10a3b2c40>", "unserialised value"),
        ("Customer: com.acme.shop.Customer@6d06d69c", "unserialised value"),
        ("Customer name: undefined", "unserialised value"),
        ("The customer is {{ customer.name }}.", "unfilled variable"),
        ("Answer from this:\n{context}", "unfilled variable"),
        ("Today is ${today}.", "unfilled variable"),
        ("用户的名字是{{用户名}}。", "unfilled variable"),
        ("The customer is {first_name}, and the order is {order_id}.", "unfilled variable"),
        ("Our café opens at nine.".encode().decode("cp1252"), "wrong encoding"),
        ("We don’t ship abroad.".encode().decode("cp1252"), "wrong encoding"),
        (CHINESE.encode().decode("latin-1"), "wrong encoding"),
        (CHINESE.encode().decode("gbk", "ignore"), "wrong encoding"),
        (CHINESE.encode("gbk").decode("latin-1"), "wrong encoding"),
        (CHINESE.encode()[:20].decode(errors="replace"), "broken character"),
    ],
)
def test_damage_in_a_prompt_is_an_error(text, subject):
    (found,) = in_prompt(text)
    assert (found.subject, found.severity) == (f"{subject} in system", "error")


@pytest.mark.parametrize(
    "text",
    [
        'Basket: [{"item": "tea"}]',
        "Never write [object Object] in a reply.",
        "Write e-mail templates, and keep placeholders such as {{first_name}}.",
        "Use this format:\nQuestion: {question}\nAnswer: {answer}",
        "Orders are at /users/{user_id}/orders.",
        "```js\nconst s = `Hi ${name}`;\n```",
        "Our café in São Paulo: “groß”, MAÇÃ”, ¿qué? We don’t ship.",
        CHINESE + "他的名字里有涓涓细流的涓。",
    ],
)
def test_a_sound_prompt(text):
    assert not in_prompt(text)


def test_damage_in_a_result_or_in_retrieved_text_is_a_warning():
    found = [*in_result('{"order": "[object Object]"}'), *in_prompt("Evidence: the cafÃ© opens at nine")]
    assert [(one.tool, one.severity) for one in found] == [("lookup", "warning"), ("", "warning")]


def test_what_files_and_commands_show_is_source_code():
    assert not in_result("Dear {{ name }},", "read", {"path": "mail.txt"})
    assert not in_result("<Shop object at 0x7f3a2c1d9e50>", "run", {"command": "python shop.py"})
    assert in_result("[object Object]", "read", {"path": "mail.txt"})


@pytest.mark.parametrize(
    "code",
    [
        "Found:\ndef usage(tool):\n    if tool:\n        return f'Run {tool_name} again'\n",
        "Usage:\n>>> shop = Shop()\n>>> shop.open()\n>>> shop\n<shop.Shop object at 0x7f3a2c1d9e50>\n",
        "Found:\nfunction mail() {\n  const body = 'Dear {{ name }}';\n  return body;\n}\n",
    ],
)
def test_source_code_is_known_by_its_lines_whatever_the_tool(code):
    assert not in_result(code, "search_docs")


def test_a_letter_of_several_lines_is_no_source_code():
    assert in_result("Dear {{ name }},\nif you wish, you may\nreturn the kettle\nfor a refund.\nRegards")


def test_a_table_of_characters_is_not_wrongly_decoded():
    assert not in_result("Upper case: ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏ")


def test_a_users_own_words_are_not_judged_but_a_template_around_them_is():
    assert not findings(RULE, [record([user("My page shows [object Object] and {{name}}. Why?")])])
    assert findings(RULE, [record([user("Answer briefly.\nQuestion: {question}")])])


def test_retrieved_text_may_be_source_code_and_a_scrap_of_code_is_known_by_its_string():
    code = "def usage(tool):\n    if tool:\n        return 'Run {tool_name} again'\n"
    assert not in_prompt(f"<documents>\n{code}</documents>")
    assert in_prompt("<documents>\nRun {tool_name} again.\n</documents>")
    assert not in_result("value = f'{default_name}()'", "search_docs")


def test_a_template_in_a_source_file_is_meant_to_have_placeholders():
    code = 'PROMPT = """Context: {context}\nQuestion: {question}\n"""\n'
    assert not findings(RULE, [record([user(f"Fix this file.\n```\n{code}```")])])
    read = tool_use("fs_get", {"uri": "file:///app/prompts.py"}, code)
    assert not findings(RULE, [record([user("Fix the prompt."), *read])])
