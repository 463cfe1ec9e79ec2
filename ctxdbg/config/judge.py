"""Settings for the judge: a model that compares texts by meaning."""

from dataclasses import dataclass
from typing import ClassVar, Self
from urllib.parse import urlsplit

from ctxdbg.errors import UsageError

LOCAL = "local"
OFF = "off"


@dataclass(frozen=True)
class JudgeSettings:
    """`[judge]`: who decides whether a summary keeps a sentence in other words."""

    use: str = OFF
    """`off`, `local`, or the URL of an OpenAI-compatible endpoint."""
    model: str | None = None
    """The endpoint's model. For `local`, an entailment model's name on the hub, or its folder."""

    may_connect: ClassVar[bool] = False
    """Only a flag or an argument sets this. The configuration of a cloned repository must not send data."""

    def __post_init__(self) -> None:
        if self.use in (OFF, LOCAL):
            return
        address = urlsplit(self.use)
        if "@" in address.netloc:
            raise ValueError("the judge's URL cannot hold a password: put the key in CTXDBG_JUDGE_API_KEY")
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError(f"the judge must be local, off or an http(s) URL, not {self.use!r}")

    @classmethod
    def from_scalar(cls, use: object) -> Self:
        return cls(str(use))

    def chosen(self, use: str | None, model: str | None = None) -> "JudgeSettings":
        """Apply `--judge` and `--judge-model`, or the Python arguments of those names."""
        if use is None:
            if model and self.use == OFF:
                raise UsageError("--judge-model needs a judge", "Add --judge local, or --judge URL.")
            return type(self)(self.use, model or self.model)
        # A local judge cannot use an endpoint's model, and an endpoint cannot use a local one.
        if not model and (self.use == OFF or (self.use == LOCAL) == (use == LOCAL)):
            model = self.model
        try:
            settings = _ChosenByUser(use, model)
        except ValueError as error:
            raise UsageError(f"--judge: {error}") from None
        if use not in (OFF, LOCAL) and not model:
            raise UsageError("a judge at a URL needs the name of a model", "Add --judge-model NAME.")
        return settings


class _ChosenByUser(JudgeSettings):
    may_connect = True
