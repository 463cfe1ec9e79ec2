"""What the model sees of a sentence."""

import re
from itertools import pairwise

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|[?？,，:]")


def features(sentence: str) -> dict[str, float]:
    words = ["^", *_TOKEN.findall(re.sub(r"\d+", "0", re.sub("['’]", "", sentence.lower()))), "$"]
    found = {*words, *map(" ".join, pairwise(words))}
    return dict.fromkeys(found, len(found) ** -0.5)
