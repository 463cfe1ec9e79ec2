"""A line to type in, which takes the footer's place."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input, Label

_LONGEST = 500


class Prompt(Horizontal):
    class Closed(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self._label = Label(markup=False)
        self._input = Input(compact=True, max_length=_LONGEST)
        self._answer: Callable[[str], None] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._label, self._input)

    def ask(self, question: str, hint: str, answer: Callable[[str], None]) -> None:
        self._answer = answer
        self._label.update(f"{question} ")
        self._input.value, self._input.placeholder = "", hint
        self.display = True
        self.screen.set_focus(self._input)

    def close(self) -> None:
        if self.display:
            self.display = False
            self.post_message(self.Closed())

    def on_input_blurred(self) -> None:
        if self.app.app_focus:  # the user may have left the terminal to copy something
            self.close()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.close()
        if self._answer:
            self._answer(event.value.strip())
