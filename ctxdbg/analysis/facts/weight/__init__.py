"""How likely a user's sentence is to be a lasting instruction. `scripts/weight` trains the model."""

from functools import cache, lru_cache
from pathlib import Path

from ctxdbg.analysis.facts.weight.model import Model, Weight
from ctxdbg.support.text.output_lines import is_sentence

LIKELY = 0.53
"""At this weight or more, a sentence counts as an instruction, and its loss is worth a warning."""
SURE = 0.9
"""At this weight or more, its loss can be an error."""
MODEL_FILE = Path(__file__).with_name("model.json")


def weigh(sentence: str) -> float:
    """Return a weight between 0, for a question or a one-off task, and 1, for a standing instruction."""
    return _weight(sentence).binding


def is_firm(sentence: str) -> bool:
    """True if the sentence clearly sets a limit or a prohibition."""
    return min(_weight(sentence)) >= SURE


@lru_cache(maxsize=1 << 14)
def _weight(sentence: str) -> Weight:
    return _model().weigh(sentence) if is_sentence(sentence) else Weight(0.0, 0.0)


@cache
def _model() -> Model:
    return Model.loads(MODEL_FILE.read_bytes())
