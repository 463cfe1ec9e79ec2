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
        """The model and where it runs. It holds no secret, so it is safe to print."""

    @property
    def identity(self) -> str:
        """Everything besides the question that an answer depends on. It is part of the cache key."""

    def judge(self, sentences: Sequence[str], summary: str) -> list[Judgement]:
        """Return what became of each sentence in the summary that replaced it, or raise `JudgeError`."""
