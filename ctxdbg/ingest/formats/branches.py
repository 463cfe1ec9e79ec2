"""Follows a log in which each entry names its parent, so that a conversation can go back and branch."""

from typing import Any, NamedTuple

from ctxdbg.ingest.formats.transcript import Transcript
from ctxdbg.model import Event, History, Role
from ctxdbg.support.text.json import as_text


class _Place(NamedTuple):
    history: History
    events: frozenset[Event]
    answers: int
    """Which call was the last on the way here."""


class Branches:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._places = {"": _Place(transcript.history, frozenset(), 0)}
        self._here = self._places[""]
        self._answers = 0

    def go_to(self, entry: dict[str, Any], key: str) -> None:
        """Put the conversation as it was after an entry's parent. If that is not in the log, it goes on."""
        place = self._places.get(as_text(entry.get(key))) if key in entry else None
        if place is not None and place is not self._here:
            went_back = {Event.BRANCHED} if place.answers != self._answers else set()
            self.transcript.history, self.transcript.events = place.history, place.events | went_back
            self._here = place

    def mark(self, identity: Any) -> None:
        """Remember the conversation as it is after an entry."""
        history, answers = self.transcript.history, self._here.answers
        if history is not self._here.history and history.last.role is Role.ASSISTANT:
            answers = self._answers = self._answers + 1
        self._here = _Place(history, self.transcript.events, answers)
        if identity:
            self._places[as_text(identity)] = self._here
