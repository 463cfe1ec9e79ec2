"""Sessions with several agents, logged call by call."""

import json
import random

from tests.builders import assistant, record, system, tool_call, tool_result, user

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aeiou"]


def prose(sentences, seed=0):
    """Made-up sentences of about 20 tokens each, which no other seed repeats."""
    chance = random.Random(seed)
    words = lambda: ("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(8))  # noqa: E731
    return " ".join(" ".join(words()).capitalize() + "." for _ in range(sentences))


def chinese_prose(sentences, seed=0):
    chance = random.Random(seed)
    return "".join(
        "".join(chr(chance.randrange(0x4E00, 0x5E00)) for _ in range(20)) + "。" for _ in range(sentences)
    )


class Crew:
    """The records of one session, in the order in which its agents make their calls."""

    def __init__(self, session="s1"):
        self.records = []
        self.session = session

    def agent(self, name, task="Do your part.", *, prompt=None, parent=None, history=()):
        messages = [system(prompt or f"You are {name}."), *history, user(task)]
        return Agent(self, messages, {"agent": name, "parent_agent": parent, "session": self.session})

    def without_replies(self):
        return [{key: value for key, value in line.items() if key != "response"} for line in self.records]


class Agent:
    def __init__(self, crew, messages, labels):
        self.crew, self.messages, self.labels = crew, messages, labels

    def reply(self, message, **envelope):
        self.crew.records.append(record(self.messages, message, **self.labels, **envelope))
        self.messages.append(message)
        return self

    def say(self, text="Done.", **envelope):
        return self.reply(assistant(text), **envelope)

    def hear(self, text):
        self.messages.append(user(text))
        return self

    def call(self, name, arguments, result=None, **envelope):
        """The result is in the trace only once the agent takes another turn."""
        call = tool_call(name, arguments)
        self.reply(call, **envelope)
        self.messages.append(tool_result(call, result if isinstance(result, str) else json.dumps(result)))
        return self

    def read(self, key, value, version):
        return self.call("get_state", {"key": key}, {"value": value, "version": version})

    def write(self, key, value, expected, result=True, **envelope):
        arguments = {"key": key, "value": value, "expected_version": expected}
        return self.call("write_state", arguments, result, **envelope)

    def claim(self, task, result=True):
        return self.call("claim_subtask", {"subtask_id": task}, result)
