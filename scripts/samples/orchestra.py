"""An orchestrator pastes its whole briefing into eight workers' tasks, and a mistyped price spreads."""

from scripts.samples.chat import Chat, Json, Log, tool

BRIEFING = """\
Product. The Tern is a 1.2-litre gooseneck kettle with a double steel wall and a walnut handle. It heats to \
any temperature from 40 to 100 degrees in steps of one, holds it for an hour, and boils a full load in four \
minutes. The base has one dial and a small display. It comes in graphite, chalk and moss. Box contents are \
the kettle, the base, a descaling sachet and a folded guide. The warranty runs for three years.

Audience. Most buyers brew filter coffee at home and already own a grinder and scales. A second group drinks \
green and white tea and cares about low temperatures. Interviews showed that both distrust apps, dislike \
beeping, and keep a kettle on the counter where guests see it. About a third of last year's orders were \
gifts, nearly all placed in the six weeks before the holidays. Students rarely buy at this level.

Positioning. We sell quiet precision, not technology. The closest rival is cheaper but has a plastic lid, \
and reviewers complain that its spout drips. The premium rival adds wireless control that few owners use. \
Our story is the pour: a counterweighted handle and a spout that was redrawn eleven times. Comparisons name \
no competitor. The words smart, revolutionary and barista-grade are banned from all material.

Pricing. The landed cost is 31.40 EUR a unit. Finance wants a gross margin of at least 55 percent after tax \
in our own shop, and retailers expect 35 percent off the list price. List prices end in .90. There is no \
launch discount, because the spring sale of the grinder taught customers to wait. Bundles with filters or a \
carafe may follow in the autumn. Staff and press samples are booked to the marketing budget.

Markets. We open in Germany, Austria and the Netherlands on 14 April, and in France a month later. \
Switzerland needs a different plug and is left for next year. German copy uses the informal address, as the \
rest of the shop does. Dutch customers mostly pay by bank transfer and expect delivery on the next day. \
French packaging has to carry the sorting logo and a repair score, which are still with the printer.

Supply. The first batch of 4,200 units reaches the Venlo warehouse on 30 March: half graphite, the rest \
split evenly. A second batch needs ten weeks from the order. The walnut supplier closes for most of August. \
Each carton holds six kettles and a pallet holds forty cartons. Returns go to the workshop in Kassel, where \
usable units are cleaned and sold as seconds. We keep 150 units back for warranty exchanges.

Channels. Our own shop takes about two thirds of sales, and forty speciality roasters take the rest. We do \
not sell on marketplaces. The newsletter has 61,000 readers, of whom a fifth open it within a day; Tuesday \
mornings work best. Paid search pays for itself only on terms about pouring and temperature. Short videos of \
the pour did well in the teaser, while photographs of the display did poorly. Roasters get a counter card.

Legal. Energy claims need a test report, and we have one only for standby use. The handle is certified wood, \
but the certificate's logo may appear only on the box. Prices shown to consumers include tax and link to the \
delivery charges. The old-appliance take-back notice belongs on every product page. Testimonials from the \
trial may be quoted with first names only. The guide's safety section has been approved and is frozen.

Support. Trial users asked most often how to descale, how to switch off the chime, and whether the base \
works with other kettles, which it does not. Two of sixty reported a loose lid, since fixed with a thicker \
seal. Spare lids, seals and handles will be in stock from the first day. The help desk has four people and \
answers within one working day. Calls are not offered, but a repair can be booked online.

Schedule. Photography is finished and the video is in its last edit. Press samples leave on 23 March under \
an embargo that ends at nine on launch morning. Roasters receive stock three days early. The product page \
goes to review a week before launch, and translations are due two days after that. A review is planned \
for the middle of May, when the first month's returns are known. Any slip goes to the launch lead at once.

Lessons. The grinder's launch went out with two different prices, because the page and the newsletter were \
written from separate spreadsheets. Its Dutch guide arrived a fortnight late, and the moss colour sold out \
while graphite sat on the shelf. Roasters said that they heard about the date from their customers. This \
time every figure lives in one shared place, and partners are told before the public.

Brand. Sentences are short and concrete, with no exclamation marks. Measurements are metric. Photographs \
show real kitchens in daylight, with hands but no faces. The name is written Tern, never in capitals, and \
takes no article in headlines. Colours keep their English names in every language. Humour is welcome in the \
newsletter and out of place on the box. Every piece ends with one clear thing for the reader to do."""

DELEGATE = tool("delegate", "Give a worker a task.", worker="Its name.", task="What to do.")
STATE_TOOLS = [
    tool("get_state", "Read a shared value.", key="Its name."),
    tool(
        "write_state",
        "Write a shared value.",
        key="Its name.",
        value="The value.",
        expected_version="As read.",
    ),
]
KEY = "list_price"
WRONG, RIGHT = "8.90 EUR", "89.90 EUR"


class Launch:
    def __init__(self) -> None:
        self.log = Log()
        prompt = "You run a product launch. Delegate each piece of work, then report."
        self.lead = Chat(self.log, prompt, {"tools": [DELEGATE]}, session_id="launch", agent="orchestrator")

    def start(self, worker: str, task: str) -> Chat:
        """The worker's answer takes the place of the empty result when it reports back."""
        self.lead.call("delegate", {"worker": worker, "task": task}, "")
        labels = {"session_id": "launch", "agent": worker, "parent_agent": "orchestrator"}
        request = {"model": "gpt-4o-mini", "tools": STATE_TOOLS}
        chat = Chat(self.log, f"You are the launch team's {worker} worker.", request, **labels)
        chat.user(f"{task}\n\nBackground:\n{BRIEFING}")
        return chat

    def report(self, worker: Chat, answer: str) -> None:
        worker.answer(answer)
        self.lead.messages[-1]["content"] = answer


def read_price(worker: Chat) -> None:
    worker.call("get_state", {"key": KEY}, {"value": WRONG, "version": 1})


def write_price(worker: Chat, price: str, expected: int) -> None:
    arguments = {"key": KEY, "value": price, "expected_version": expected}
    worker.call("write_state", arguments, {"success": True, "version": expected + 1})


def traces() -> dict[str, list[Json]]:
    launch = Launch()
    launch.lead.user("Prepare the launch of the Tern kettle.")

    pricing = launch.start("pricing", "Set the list price and store it.")
    write_price(pricing, WRONG, 0)
    launch.report(pricing, "The list price is stored. It clears the margin that finance wants.")

    copy = launch.start("copy", "Write the headline of the product page.")
    read_price(copy)
    launch.report(copy, f"Tern. Quiet precision for every pour, at {WRONG}.")

    german = launch.start("german", f"Translate: Tern. Quiet precision for every pour, at {WRONG}.")
    launch.report(german, f"Tern. Leise Präzision für jeden Aufguss, für {WRONG}.")

    supply = launch.start("supply", "Say how many units we can sell at launch.")
    launch.report(supply, "4,050: the first batch of 4,200, less 150 for warranty exchanges.")

    support = launch.start("support", "List the questions for the help page.")
    launch.report(
        support, "How do I descale it? How do I switch off the chime? Does the base fit other kettles?"
    )

    legal = launch.start("legal", "Say what the product page has to carry.")
    launch.report(legal, "The take-back notice, prices with tax, and a link to the delivery charges.")

    # The newsletter runs in the background, so the audit corrects the price while it is being written.
    newsletter = launch.start("newsletter", "Draft the launch newsletter in the background.")
    launch.lead.messages[-1]["content"] = "Started."
    read_price(newsletter)

    audit = launch.start("audit", "Check the stored price against the landed cost.")
    read_price(audit)
    write_price(audit, RIGHT, 1)
    launch.report(audit, f"The stored price was below cost: a digit was missing. It is now {RIGHT}.")

    newsletter.answer(f"Meet Tern, our gooseneck kettle. Yours from 14 April for {WRONG}.")
    launch.lead.answer(f"The launch material is ready, and the list price is {RIGHT}.")
    return {"orchestrator.jsonl": launch.log.records}
