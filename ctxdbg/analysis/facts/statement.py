"""One thing that was said and should be remembered."""

from enum import Enum, IntEnum, auto

from msgspec import Struct

from ctxdbg.analysis.facts.values.amounts import dimension
from ctxdbg.analysis.facts.values.value import FactKind


class Force(IntEnum):
    """How firmly a thing was said."""

    PASSING = 0
    WISH = 1
    """It applies to the current task: "I need two bedrooms"."""
    RULE = 2
    """It is meant to last: "never push to main"."""


class Mood(Enum):
    """What the user does with a value. Only an asserted value can replace another."""

    ASSERTED = auto()
    ADDED = auto()
    """It is set beside the earlier values: "also send $900 to Ben"."""
    SUGGESTED = auto()
    """It is the next thing to try, as in "How about Friday?". That replaces a choice, but never a limit."""
    TENTATIVE = auto()
    """It appears in a question, a refusal or a condition."""


class Statement(Struct, frozen=True):
    kind: FactKind
    value: str
    """The short value, as written."""
    text: str
    """Its clause, as written."""
    forms: frozenset[str]
    """The normalised spellings of a value; a copy needs any of them. A name or phrase has its concepts."""
    force: Force = Force.PASSING
    unit: str = ""
    subject: frozenset[str] = frozenset()
    """The concepts that the value describes, such as hotel and budget."""
    topic: str = ""
    """The thing that is requested, such as laptop in "I need a laptop; my budget is 5000"."""
    nearby: frozenset[str] = frozenset()
    """All the things that its message names. `topic` is only the best guess among them."""
    role: str = ""
    """What it is for, such as `start` or `place`. An amount may be an item's `price` or an `increase`."""
    identifiers: frozenset[str] = frozenset()
    """The identifiers in its sentence, as written. A limit for one order is not a limit for another."""
    bound: str = ""
    """`max` or `min`, for an amount that is a limit."""
    negated: bool = False
    corrects: bool = False
    """It was worded as a change: "instead", "make it", 改成."""
    mood: Mood = Mood.ASSERTED
    third_person: bool = False
    """Its clause is about someone else: "my friend takes 50 mg"."""
    terse: bool = False
    """Its message says little else, and answers no question: "8 pm then", 八点吧."""
    old_forms: frozenset[str] = frozenset()
    """The forms of a value that it names as the old one: "6000, not 5000"."""

    @property
    def tentative(self) -> bool:
        return self.mood is Mood.TENTATIVE

    @property
    def measured(self) -> frozenset[str]:
        """Its subject, and what its unit measures: "hotel under $200" is about a hotel and a budget."""
        return (self.subject | {dimension(self.unit)}) - {""}
