"""Judges of meaning: is a sentence kept in other words, lost, or contradicted?"""

from ctxdbg.analysis.judges.base import Judge, JudgeError, Judgement
from ctxdbg.analysis.judges.cached import CachedJudge
from ctxdbg.config.judge import LOCAL, OFF, JudgeSettings
from ctxdbg.support.disk_cache import DiskCache

__all__ = ["Judge", "JudgeError", "Judgement", "open_judge"]


def open_judge(settings: JudgeSettings, *, cache: bool = True) -> Judge | None:
    """Return the judge that the settings ask for. Nothing is loaded or sent before its first question."""
    if settings.use == OFF:
        return None
    return CachedJudge(_uncached(settings), DiskCache("verdicts", cache, most_bytes=1 << 20))


def _uncached(settings: JudgeSettings) -> Judge:
    if settings.use == LOCAL:
        from ctxdbg.analysis.judges.local import LocalJudge

        return LocalJudge(settings.model, may_download=settings.may_connect)
    from ctxdbg.analysis.judges.endpoint import EndpointJudge

    return EndpointJudge(settings.use, settings.model or "a model", may_send=settings.may_connect)
