import pytest

from tests.builders import assistant, findings, record, system, user
from tests.exchange_builders import APIS, exchange

RULE = "garbled-content"
QUESTION = "How long is the warranty?"


def seen(*messages):
    return [finding.severity for finding in findings(RULE, [record(messages, "I do not know.")])]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "prompt",
    [
        "Answer from the documents.\n<documents>\n{}\n</documents>\nBe brief.",
        "You sell kettles.\n\n## Relevant documents\n{}\n\n## Rules\nBe brief.",
        "Answer only from this context:\n\n{}",
        "Context information is below.\n---------------------\n{}\n---------------------\nAnswer from it.",
        "你是售后助手。\n参考资料：\n```\n{}\n```\n请根据资料回答。",
        "你是售后助手。\n【已知信息】\n{}\n【问题】见用户消息",
        "=== CONTEXT START ===\n{}\n=== CONTEXT END ===",
        "【资料开始】\n{}\n【资料结束】",
        "Use the entries below.\n<faq>\n{}\n</faq>",
        "可售商品列表：\n{}\n\n只能推荐列表中的商品。",
    ],
)
def test_a_section_that_the_system_prompt_announces_has_content(api, prompt):
    def severities(content):
        line = exchange(api, [("system", prompt.format(content)), ("user", QUESTION)], "I do not know.")
        return [finding.severity for finding in findings(RULE, [line])]

    assert severities("") == ["warning"]
    assert severities("Kettles have a warranty of two years.") == []


@pytest.mark.parametrize(
    "text",
    [
        f"Context: \nQuestion: {QUESTION}\nAnswer:",
        "Use the following context to answer the question.\n\n\n\nQuestion: Why?\nHelpful Answer:",
        "已知信息：\n\n问题：保修多久？",
        "Review the following draft:\n\n",
        "Write the post.\n\nThis is the context you're working with:\n\n\nBegin! Give your best answer.",
        "Search results: null\n\nQuestion: Why?",
        "Context: []\nQuestion: Why?",
        "检索结果：\nNone\n\n请注明出处。",
    ],
)
def test_a_blank_slot_in_a_template_round_the_question(text):
    assert seen(user(text)) == ["warning"]


@pytest.mark.parametrize(
    "prompt",
    [
        "The documents stand inside <documents></documents> tags.",
        "Chat history:\n\nQuestion: none yet",
        "<memory>\n</memory>\nBe brief.",
        "Reply in this format:\n\n## Findings\n\n## Sources\n\n## Next steps",
        "# Context\n## Products\nKettles and toasters.",
        "Context:\nNo documents matched.\n\nQuestion: see below",
        "Summarise the following text:",
        "Write your answer in:\n<findings>\n</findings>",
        "Knowledge base:\nQuestion: Is it steel?\nAnswer: Yes.",
        "Context:\nUser: hello\nAssistant: Hello.",
        "## Documents\n# Kettle manual\nDescale it monthly.",
        "请按以下格式输出：\n## 结果\n## 资料来源",
        "Fix this file.\n```xml\n<feed>\n<content></content>\n</feed>\n```",
        "The build settings are:\ncontext: null\nsources: []\ntarget: web",
        "Knowledge base:\n\nKettles have a warranty of two years.",
    ],
)
def test_a_sound_prompt(prompt):
    assert seen(system(prompt), user(QUESTION)) == []


def test_a_label_may_introduce_the_next_message_or_cue_the_answer():
    assert seen(system("Use these documents:\n"), system("Kettles last two years."), user(QUESTION)) == []
    assert seen(user("Kettles last two years, and toasters one.\n\nFindings:")) == []
    assert seen(user("I will now paste the following text:")) == []


def test_a_search_that_finds_nothing_once_is_a_note():
    lines, history = [], []
    for n, found in enumerate(["Two years.", "", "Steel.", "Blue."]):
        history += [user(f"Question {n}?")]
        lines.append(record([system(f"Help.\n<context>\n{found}\n</context>"), *history], f"Answer {n}."))
        history += [assistant(f"Answer {n}.")]
    assert [(finding.severity, finding.turn.number) for finding in findings(RULE, lines)] == [("note", 2)]


@pytest.mark.parametrize("text", ["Last output from code snippet:\nNone", "Execution result: None"])
def test_code_that_an_agent_ran_may_return_none(text):
    assert seen(user("Add the numbers."), assistant("print(1 + 2)"), user(text)) == []
