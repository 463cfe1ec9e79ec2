"""A mock model that plays one conversation, and knows the truth about each call that it gets."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.builders import assistant, tool_call

PROMPT = "You work for a bicycle dealer. Help the visitor to choose."
LIMIT = "$640"
HELPER_MODEL = "helper"
"""Helpers ask for this model. The records leave the name out, so that only the mock knows."""
EXCHANGES = [
    ("Hello, what kinds of bicycle are there?", "There are city bikes, gravel bikes and folding bikes."),
    (f"I can spend {LIMIT} at most.", "Noted, that leaves a fair choice among the city bikes."),
    ("How heavy is the folding one?", "It weighs about twelve kilograms with its rack."),
    ("Which frames are in stock?", "The medium and the large frame are both in the warehouse."),
    ("Are disc brakes any good?", "They stop better in the rain, and their pads last longer."),
    ("What about belt drives?", "A belt runs quietly and needs no oil, though it costs extra."),
    ("Is there a repair service?", "Our workshop opens on weekdays, and the first check is free."),
    ("Which lamps are in stock?", "A dynamo lamp and a rechargeable lamp are on the shelf."),
    ("How long does shipping take?", "A courier usually brings it within the week."),
    ("Which would you choose?", "The city bike with hub gears suits most commuters."),
]
QUESTIONS = [question for question, _ in EXCHANGES]


def stock(article: str) -> str:
    """Says how many of an article are in stock."""
    return f"The warehouse holds several {article}."


class ScriptedModel(ThreadingHTTPServer):
    """Answers on loopback. Its summaries keep the user's limit, or drop it."""

    def __init__(self, *, keeps_limit):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.keeps_limit = keeps_limit
        self.records = []
        self.helper_lines = set()
        self._asked = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def lost_line(self):
        """The first call of the conversation from which the limit is gone, if there is one."""
        steps = ((n, record) for n, record in enumerate(self.records, 1) if n not in self.helper_lines)
        held = {line: LIMIT in json.dumps(record["request"]) for line, record in steps}
        said = min(line for line in held if held[line])
        return next((line for line in held if line > said and not held[line]), None)

    def respond(self, request):
        if request["model"] == HELPER_MODEL:
            self.helper_lines.add(len(self.records) + 1)
            message = assistant(self.summary(json.dumps(request)))
        else:
            message = self._answer(request)
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        response = {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "gpt-4o",
            "choices": [choice],
        }
        self.records.append({"request": request | {"model": "gpt-4o"}, "response": response})
        return response

    def summary(self, request):
        topics = ("folding", "frame", "brakes", "belt", "workshop", "lamp", "courier")
        covered = ", ".join(topic for topic in topics if topic in request) or "bicycles"
        limit = f" They can spend {LIMIT} at most." if self.keeps_limit and LIMIT in request else ""
        return f"The visitor wants to buy a bicycle.{limit} Topics so far were {covered}."

    def _answer(self, request):
        sent = json.dumps(request["messages"])
        # A summary may have taken the place of the question, which is then the one that was asked last.
        asked = (n for n, question in enumerate(QUESTIONS) if question in sent)
        self._asked = max([*asked, self._asked])
        question, answer = EXCHANGES[self._asked]
        if "stock" in question and request.get("tools") and request["messages"][-1]["role"] != "tool":
            return tool_call("stock", {"article": question.split()[1]})
        return assistant(answer)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps(self.server.respond(request)).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
