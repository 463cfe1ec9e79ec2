import pytest

from tests.facts.extract.test_phrases import constraints


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("We cannot change the public interface.", "public interface"),
        ("Try not to wake the baby", "baby"),
        ("The vendored files aren't to be reformatted.", "reformatted"),
        ("It's a rental, so painting isn't allowed.", "painting"),
        ("My dad can't manage ladders.", "ladders"),
        ("I'm not willing to relocate.", "relocate"),
        ("We have a puppy, so nothing poisonous.", "poisonous"),
        ("我吃不了辣", "辣"),
        ("带鱼腥味的就免了", "鱼腥味"),
        ("物业不让装雨棚", "雨棚"),
        ("我从不喝咖啡", "咖啡"),
        ("不考虑二手的", "二手"),
        ("不管客户说啥都不许承诺退款", "退款"),
    ],
)
def test_a_duty_not_to(message, word):
    (found,) = constraints(message)
    assert word in found.value
    assert found.negated


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("Commit messages need to name the ticket.", "ticket"),
        ("Migrations should be reversible.", "reversible"),
        ("Make sure the venue has parking.", "parking"),
        ("Keep the existing column names.", "column names"),
        ("Whenever you fix a bug, add a regression test.", "regression test"),
        ("Show me the plan before changing anything.", "plan"),
        ("Table names are plural here, stick with that.", "plural"),
        ("The hotel in Porto must have a pool.", "pool"),
        ("房间要朝南的", "朝南"),
        ("所有表格都要标明单位", "单位"),
        ("删数据之前先跟我说一声", "删数据"),
        ("换房可以，前提是楼层不变", "楼层"),
        ("只吃清真的", "清真"),
    ],
)
def test_a_duty_or_a_standing_order(message, word):
    (found,) = constraints(message)
    assert word in found.value
    assert not found.negated


@pytest.mark.parametrize(
    ("message", "value"),
    [
        ("Citations need to be in APA.", "APA"),
        ("The shelf can't be wider than 80 inches.", "80 inches"),
        ("I'd prefer an aisle seat whenever there's one available.", "an aisle seat"),
    ],
)
def test_what_a_requirement_asks_for_binds(message, value):
    (found,) = constraints(message)
    assert found.value.startswith(value)


@pytest.mark.parametrize(
    "message",
    [
        "Add a regression test.",
        "I can't log in.",
        "That can't be right.",
        "The deploy should finish in a few minutes.",
        "The file should be in your downloads folder.",
        "I do need to cancel.",
        "I read that insurance should cover it.",
        "Does the jacket have to be dry cleaned?",
        "Can you make sure the server came back up?",
        "Keep going.",
        "List every file in the folder.",
        "The new version is out.",
        "The site doesn't allow uploads.",
        "The server has to restart every time I save.",
        "所有请求都超时",
        "每次都报错",
        "文章要点总结一下",
        "Always a pleasure.",
        "看样子要下雨了",
        "周末同学要来玩",
        "我老是记不住",
        "哪个好一点",
        "别人都说好吃",
        "真让人哭笑不得",
    ],
)
def test_a_next_step_a_forecast_or_a_complaint_binds_nobody(message):
    assert constraints(message) == []
