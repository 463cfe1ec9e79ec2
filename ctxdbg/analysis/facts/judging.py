"""Sends questions to the configured judge, and remembers whether it failed."""

from collections.abc import Sequence

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.judges import Judge, JudgeError, Judgement, open_judge


@memoized
def _judge_of(analysis: Analysis) -> Judge | None:
    return open_judge(analysis.config.judge, cache=analysis.config.cache)


class JudgeClient:
    def __init__(self, analysis: Analysis) -> None:
        self._judge = _judge_of(analysis)
        self.is_configured = self._judge is not None
        self.failure = ""

    def verdicts(self, sentences: Sequence[str], summary: str) -> Sequence[Judgement | None]:
        """Return a verdict for each sentence. If the judge fails, each verdict is None."""
        try:
            return self._judge.judge(sentences, summary) if self._judge and sentences else []
        except JudgeError as error:
            self.failure = self.failure or f"the judge failed: {error.message}"
            return [None] * len(sentences)
