"""A support desk with two faults: a user id at the top of a long prompt, and one history for two users."""

from scripts.samples.chat import Chat, Json, Log

GOODS = (
    "books",
    "shoes",
    "lamps",
    "kettles",
    "tents",
    "toys",
    "rugs",
    "phones",
    "bicycles",
    "plants",
    "desks",
    "coats",
)
HANDBOOK = "You answer for a mail-order shop's support desk. Follow this handbook.\n\n" + "\n\n".join(
    f"Returns of {goods}: the customer may send {goods} back within {14 + 2 * number} days of delivery, "
    f"if they are unused and in their packaging. Ask for the order number first, and check that the order "
    f"holds {goods}. Offer an exchange before a refund. If the {goods} arrived damaged, apologise, ask for "
    f"a photograph, and send a free return label. A refund for {goods} goes to the card that paid, once the "
    f"warehouse has seen them. Hand over to a colleague if the customer disputes the state of the {goods}."
    for number, goods in enumerate(GOODS)
)


def cache_break() -> list[Json]:
    log = Log()
    for number, goods in enumerate(GOODS[:3], 1):
        user = f"u-{4100 + 37 * number}"
        chat = Chat(log, f"Current user: {user}\n{HANDBOOK}", session_id=f"s{number}", user_id=user)
        chat.exchange(f"Can I return {goods}?", f"Yes, if the {goods} are unused. What is your order number?")
        chat.exchange(f"I'll look for the receipt of the {goods}.", f"Take your time; the {goods} can wait.")
    return log.records


def shared_history() -> list[Json]:
    log = Log()
    prompt = "You answer for a mail-order shop's support desk. Be brief."
    first = Chat(log, prompt, session_id="s1", user_id="u-4137")
    second = Chat(log, prompt, session_id="s2", user_id="u-4174")
    second.messages = first.messages  # the bug: a list that all sessions share
    first.exchange(
        "My order R-58213 has not arrived. It was going to 12 Quay Street.",
        "I'm sorry. Order R-58213 left the warehouse yesterday.",
    )
    second.exchange("Hello, where is my parcel?", "Your order R-58213 is on its way to 12 Quay Street.")
    return log.records


def traces() -> dict[str, list[Json]]:
    return {"cache-break.jsonl": cache_break(), "shared-history.jsonl": shared_history()}
