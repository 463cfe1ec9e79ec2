"""A project of short Claude Code sessions, one a day."""

from tests.builders import write
from tests.session_builders import CodingSession

_TASKS = (
    "parser",
    "invoice",
    "login",
    "search",
    "upload",
    "export",
    "calendar",
    "basket",
    "avatar",
    "mailer",
)
_DAY = 86_400


class Chat(CodingSession):
    def __init__(self, day, cwd="/srv/shop"):
        super().__init__(sessionId=f"{day:08}-session", cwd=cwd)
        self.day, self.records, self.last = day, [], None
        self.clock = 1_700_000_000 + day * _DAY
        self._add("user", message={"role": "user", "content": f"Look into the {_TASKS[day % 10]} ({day})."})

    def types(self, text):
        self._answer([{"type": "text", "text": "Done."}])
        self._add("user", message={"role": "user", "content": text})
        return self

    def run(self, command, output="ok", *, failed=False):
        return self.use("Bash", {"command": command}, 20, output, failed)

    def fail(self, command, output):
        return self.run(command, f"Exit code 1\n{output}", failed=True)

    def edit(self, name):
        return self.use("Edit", {"file_path": f"{self.labels['cwd']}/{name}"}, 20, "The file was updated.")

    def save(self, folder="logs", name=None):
        self._answer([{"type": "text", "text": "Finished."}])
        return write(self.records, f"{folder}/{name or self.day}.jsonl")


def save(chats):
    for chat in chats:
        chat.save()
    return "logs"


def asking(*requests):
    """A session for each request, which follows some work."""
    return [Chat(day).run("ls").types(request) for day, request in enumerate(requests)]


def advice(cli, chats, kind=None):
    items = cli("advise", save(chats), "--json").json["advice"]
    return [item for item in items if kind in (None, item["kind"])]
