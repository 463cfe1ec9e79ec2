import pytest

from ctxdbg.facts import CurrentFacts


def constraints(message):
    return [one for _, one in CurrentFacts().hear_user(message) if one.force]


@pytest.mark.parametrize(
    ("message", "word", "forbids"),
    [
        ("I need a laptop, anything but Dell", "Dell", True),
        ("Steer clear of toll roads", "toll roads", True),
        ("Can you avoid passive voice?", "passive voice", True),
        ("Layovers are a dealbreaker", "Layovers", True),
        ("I never fly economy", "economy", True),
        ("Remove refunds from the totals", "refunds", True),
        ("I'm vegetarian, where should we eat?", "vegetarian", False),
        ("Run the linter before every commit", "linter", False),
        ("Make sure the API stays compatible", "compatible", False),
        ("Stick to index funds", "index funds", False),
        ('Rule: "the header must be blue"', "blue", False),
        ("除了戴尔都行", "戴尔", True),
        ("红眼航班就算了", "红眼航班", True),
        ("股票我是不碰的", "股票", True),
        ("别用红色了", "红色", True),
        ("语气正式一些", "正式", False),
        ("酒店得能带狗", "带狗", False),
        ("我怀孕了", "怀孕", False),
    ],
)
def test_a_requirement_without_a_value(message, word, forbids):
    (found,) = constraints(message)
    assert word in found.value
    assert found.negated is forbids


@pytest.mark.parametrize(
    "message",
    [
        'The form shows "passwords must contain a digit".',
        "The error says the name must be unique",
        "The bug must be in the parser",
        "That shouldn't take long",
        "I hate Mondays lol",
        "I don't want to bother you",
        "The script exits with no output",
        "I tried everything but nothing helps",
        "页面提示“密码必须包含数字”，啥意思",
        "晚上是不是不能吃主食",
        "怪不得这么慢",
        "今天心情好一点了",
        "只要有空我就看看",
        "除了登录都可以正常用",
    ],
)
def test_quotations_guesses_and_chat_bind_nobody(message):
    assert constraints(message) == []


@pytest.mark.parametrize(
    ("message", "own"),
    [
        ("Proofread this notice:\nStaff must not park here. Always wear a badge.", []),
        ("Here's the email:\n\nDo not reply after 5 pm.\n\nNever mention prices.", ["Never mention prices"]),
        ("Here's the log:\n```\nboom\n```\nNever use sudo.", ["Never use sudo"]),
        ("Here are my rules:\nNever use sudo.", ["Never use sudo"]),
        ("帮我翻译这段话：禁止吸烟，必须佩戴工牌。", []),
        ("总结一下：就这些。不要戴尔", ["不要戴尔"]),
        ("Observation: passengers must not carry liquids", []),
    ],
)
def test_a_text_that_is_handed_over_is_not_the_users(message, own):
    assert [one.value for one in constraints(message)] == own
