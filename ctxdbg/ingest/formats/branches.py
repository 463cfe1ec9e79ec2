"""Follows a log in which each entry names its parent, so that the conversation can rewind and branch."""

from typing import Any, NamedTuple

from ctxdbg.ingest.formats.transcript import Transcript
from ctxdbg.model import Event, History, Role
from ctxdbg.support.text.json import as_text


class _State(NamedTuple):
    history: History
    events: frozenset[Event]
    answers: int
    """The number of the last answer on the path to this entry."""


class Branches:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._states = {"": _State(transcript.history, frozenset(), 0)}
        self._current = self._states[""]
        self._answers = 0

    def go_to(self, entry: dict[str, Any], key: str) -> None:
        """Restore the conversation to its state after the entry's parent, if the parent is in the log."""
        state = self._states.get(as_text(entry.get(key))) if key in entry else None
        if state is not None and state is not self._current:
            went_back = {Event.BRANCHED} if state.answers != self._answers else set()
            self.transcript.history, self.transcript.events = state.history, state.events | went_back
            self._current = state

    def mark(self, entry_id: Any) -> None:
        """Remember the state of the conversation after an entry."""
        history, answers = self.transcript.history, self._current.answers
        if history is not self._current.history and history.last.role is Role.ASSISTANT:
            answers = self._answers = self._answers + 1
        self._current = _State(history, self.transcript.events, answers)
        if entry_id:
            self._states[as_text(entry_id)] = self._current
