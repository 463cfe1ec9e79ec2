"""What a judge is asked, and what it may answer."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Protocol

from ctxdbg.errors import CtxdbgError


class Judgement(StrEnum):
    KEPT = "kept"
    LOST = "lost"
    CONTRADICTED = "contradicted"


class JudgeError(CtxdbgError):
    """The judge gave no answer. That says nothing about the sentences."""


class Judge(Protocol):
    @property
    def name(self) -> str:
        """The model, and where it runs. Safe to print."""

    @property
    def identity(self) -> str:
        """All that an answer depends on, but for the question."""

    def judge(self, sentences: Sequence[str], summary: str) -> list[Judgement]:
        """Say of each sentence what became of it in the text that replaced it, or raise `JudgeError`."""
