"""A shopping assistant whose summary forgets the budget, and a version without that fault."""

import random

from scripts.samples.chat import Chat, Json, Log, message, tool

TOOLS = [
    tool("search_inventory", "Search the shop's laptops.", query="What to look for."),
    tool("get_specs", "Get the full specification of some models.", models="Names, separated by commas."),
    tool("check_stock", "Say how many units of a model are in stock.", model="The model's name."),
]
SHORTLIST = [
    {"model": "Aster 14", "price": 4699, "screen": "2.8K IPS", "battery_hours": 14},
    {"model": "Birch Air", "price": 4899, "screen": "2.5K IPS", "battery_hours": 17},
    {"model": "Aster 14 Pro", "price": 5799, "screen": "3K OLED", "battery_hours": 16},
    {"model": "Cedar Studio", "price": 8499, "screen": "4K OLED", "battery_hours": 18},
]
SPECS = [
    {"model": "Aster 14", "memory_gb": 16, "brightness_nits": 400, "weight_kg": 1.35},
    {"model": "Birch Air", "memory_gb": 16, "brightness_nits": 350, "weight_kg": 1.19},
]
ENGLISH = {
    "prompt": "You are the assistant of an online laptop shop. Recommend only models that the tools return, "
    "give prices in yuan, and keep your answers short.",
    "opening": (
        "I need a laptop for work. My budget is 5000 at most.",
        "Happy to help. What matters most to you?",
    ),
    "wishes": "It must have a good screen and long battery life.",
    "found": "Two fit well: the Aster 14 at 4,699 and the Birch Air at 4,899.",
    "compare": "How do those two compare?",
    "compared": "The Aster 14 is brighter. The Birch Air is lighter and runs three hours longer.",
    "raise": ("Actually, raise my budget to 6000.", "Then the Aster 14 Pro, at 5,799, is worth a look too."),
    "stock": "Is it in stock?",
    "no_stock": "Sorry, I can't reach the stock system right now.",
    "in_stock": "Yes, the main warehouse has it.",
    "warranty": ("What about the warranty?", "All our laptops have a two-year warranty."),
    "weight": ("Is it heavy?", "No, it is light enough to carry every day."),
    "summary": "Summary: The user is comparing laptops for work, and wants a good screen and long "
    "battery life. They looked at the Aster 14, the Birch Air and the Aster 14 Pro, "
    "and asked about stock and warranty.",
    "key_facts": "Key facts:\n- budget: 6000 at most (changed from 5000)\n"
    "- a good screen\n- long battery life",
    "choose": "So which one do you recommend?",
    "wrong": "The Cedar Studio, at 8,499: it has the best screen and battery that we sell.",
    "protest": ("That is far too expensive.", "I'm sorry. How much would you like to spend?"),
    "right": "The Aster 14 Pro, at 5,799: it has the best screen within your budget.",
    "thanks": ("Thanks, that settles it.", "You're welcome."),
}
CHINESE = {
    "prompt": "你是一家笔记本电脑网店的导购助手。只推荐工具返回的型号，价格以元为单位，回答要简短。",
    "opening": ("我想买一台办公用的笔记本，预算最多5000元。", "好的，您最看重哪些方面？"),
    "wishes": "屏幕好一点，续航要长。",
    "found": "有两款比较合适：Aster 14 售价4699元，Birch Air 售价4899元。",
    "compare": "这两款有什么区别？",
    "compared": "Aster 14 屏幕更亮；Birch Air 更轻，续航多三个小时。",
    "raise": ("预算改成6000元吧。", "那还可以看看 Aster 14 Pro，售价5799元。"),
    "stock": "这款有现货吗？",
    "no_stock": "抱歉，库存系统暂时连不上。",
    "warranty": ("保修怎么样？", "本店的笔记本都有两年保修。"),
    "weight": ("它重不重？", "不重，每天带着也很轻松。"),
    "summary": "对话摘要：用户在挑选办公用的笔记本，希望屏幕好、续航长。"
    "已经看过 Aster 14、Birch Air 和 Aster 14 Pro，并询问了库存和保修。",
    "choose": "那你推荐哪一款？",
    "wrong": "推荐 Cedar Studio，售价8499元，屏幕和续航都是本店最好的。",
    "protest": ("这也太贵了。", "抱歉，请问您打算花多少钱？"),
}


def inventory() -> list[Json]:
    """The whole stock table, as a careless tool returns it."""
    chance = random.Random(7)
    others = [
        {
            "model": f"{family} {size}{edition}",
            "price": chance.randrange(32, 96) * 100 - 1,
            "screen": chance.choice(["FHD TN", "FHD IPS", "2.2K IPS"]),
            "battery_hours": chance.randrange(6, 12),
        }
        for family in ("Alder", "Elm", "Hazel", "Larch", "Maple", "Rowan")
        for size in (13, 15, 16)
        for edition in ("", " SE", " Plus")
    ]
    return [
        row
        | {
            "sku": f"LT-{chance.randrange(10**5):05}",
            "colour": chance.choice(["silver", "grey", "black"]),
            "warehouse": chance.choice(["north", "east", "south"]),
            "shelf": f"{chance.choice('ABCD')}{chance.randrange(1, 40)}",
            "box_cm": [chance.randrange(38, 48), chance.randrange(26, 32), 8],
        }
        for row in SHORTLIST + others
    ]


def story(words: dict, *, healthy: bool = False) -> list[Json]:
    log = Log()
    chat = Chat(log, words["prompt"], {"tools": TOOLS}, session_id="s1")
    chat.exchange(*words["opening"])
    chat.user(words["wishes"])
    found = {"total": len(inventory()), "best": SHORTLIST} if healthy else inventory()
    chat.call("search_inventory", {"query": "laptop"}, found)
    chat.answer(words["found"])
    chat.user(words["compare"])
    chat.call("get_specs", {"models": "Aster 14, Birch Air"}, SPECS)
    chat.answer(words["compared"])
    chat.exchange(*words["raise"])
    chat.user(words["stock"])
    timeouts = [
        f"Error: the stock service timed out (request {request})" for request in ("7f31", "7f58", "7f8c")
    ]
    for result in [{"units": 12, "warehouse": "main"}] if healthy else timeouts:
        chat.call("check_stock", {"model": "Aster 14 Pro"}, result)
    chat.answer(words["in_stock" if healthy else "no_stock"])
    chat.exchange(*words["warranty"])
    chat.exchange(*words["weight"])
    memory = [words["key_facts"], words["summary"]] if healthy else [words["summary"]]
    chat.messages[1:] = [message("system", text) for text in memory]
    chat.exchange(words["choose"], words["right" if healthy else "wrong"])
    chat.exchange(*words["thanks" if healthy else "protest"])
    return log.records


def traces() -> dict[str, list[Json]]:
    return {
        "shopping-en.jsonl": story(ENGLISH),
        "shopping-zh.jsonl": story(CHINESE),
        "shopping-healthy.jsonl": story(ENGLISH, healthy=True),
    }
