"""Decides whether a new statement repeats or replaces an earlier statement of the same kind."""

from enum import IntEnum

from ctxdbg.analysis.facts.extract.cues import bound_in
from ctxdbg.analysis.facts.statement import Force, Mood, Statement
from ctxdbg.analysis.facts.values.amounts import MONEY, are_comparable, dimension, is_measure
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.support.text.similarity import has_chinese

_MOST_APART_IF_NEARBY = 4
_MOST_APART_IF_CORRECTED = 8
_PLACES = {"place", "start", "end"}


class ChangeSign(IntEnum):
    """The evidence that a statement replaces another, from the weakest to the strongest."""

    NONE = 0
    NEARBY = 1
    """It gives the same sort of value a few messages later."""
    CORRECTED = 2
    """It gives the same sort of value, and is worded as a change."""
    SAME_SUBJECT = 3
    NAMED = 4
    """The new statement names the old value."""


def repeats(new: Statement, old: Statement) -> bool:
    if new.negated != old.negated or new.forms.isdisjoint(old.forms):
        return False
    if new.kind is FactKind.AMOUNT:
        other_span = (
            is_measure(new.unit) and is_measure(old.unit) and dimension(new.unit) != dimension(old.unit)
        )
        return _measure_alike(new, old) and not other_span and not _are_about_different_things(new, old)
    return new.forms == old.forms or new.kind not in (FactKind.NAME, FactKind.PHRASE)


def replacement_evidence(new: Statement, old: Statement, messages_apart: int) -> ChangeSign:
    if new.tentative or (new.mood is Mood.ADDED and new.role != "increase"):
        return ChangeSign.NONE
    if new.mood is Mood.SUGGESTED and (old.force is Force.RULE or old.bound or bound_in(old.text)):
        return ChangeSign.NONE
    if new.kind is FactKind.PHRASE:
        return ChangeSign.SAME_SUBJECT if _overrules(new, old) else ChangeSign.NONE
    if not new.old_forms.isdisjoint(old.forms):
        return ChangeSign.NAMED
    if new.third_person and not (old.third_person or new.corrects):
        return ChangeSign.NONE
    if new.old_forms or _are_about_different_things(new, old):
        return ChangeSign.NONE
    if new.kind is FactKind.AMOUNT:
        evidence = _between_amounts(new, old)
    elif new.kind in (FactKind.DATE, FactKind.TIME):
        evidence = _between_dates_or_times(new, old, messages_apart)
    else:
        evidence = _between_names(new, old)
    if evidence is ChangeSign.NEARBY and (messages_apart > _MOST_APART_IF_NEARBY or old.force is Force.RULE):
        return ChangeSign.NONE
    if evidence is ChangeSign.CORRECTED and messages_apart > _MOST_APART_IF_CORRECTED and not old.force:
        return ChangeSign.NONE
    return evidence


def _overrules(new: Statement, old: Statement) -> bool:
    """True if one entry of the key facts says the opposite of another."""
    return new.negated != old.negated and 2 * len(new.forms & old.forms) > len(new.forms | old.forms)


def _between_amounts(new: Statement, old: Statement) -> ChangeSign:
    if new.role == "increase":
        adds_to_it = old.bound and "~" not in "".join(old.forms | new.forms) and new.measured <= old.measured
        return (
            ChangeSign.CORRECTED
            if adds_to_it and _magnitude(old) - _magnitude(new) in (0, 1)
            else ChangeSign.NONE
        )
    if new.role != old.role or not _measure_alike(new, old) or {new.bound, old.bound} == {"min", "max"}:
        return ChangeSign.NONE
    new_concepts, old_concepts = new.measured, old.measured
    if not old_concepts <= new_concepts | {new.topic} and not new_concepts <= old_concepts | {old.topic}:
        return _between_other_subjects(new, old)
    if new.corrects and (old_concepts or old.bound or not new.subject):
        narrower = (new_concepts | {new.topic}) - old_concepts - {old.topic, ""}
        return (
            ChangeSign.SAME_SUBJECT if new_concepts & old_concepts and not narrower else ChangeSign.CORRECTED
        )
    if new.topic and new.topic != old.topic and MONEY in new_concepts:
        return ChangeSign.NONE
    if new_concepts == old_concepts and (new.force is Force.RULE or (new.subject and not new.topic)):
        return ChangeSign.SAME_SUBJECT
    if (
        has_chinese(new.text + old.text)
        and not (new.terse and new_concepts == old_concepts)
        and (new.topic or old.topic or not new_concepts & old_concepts)
    ):
        return ChangeSign.NONE
    return (
        ChangeSign.NEARBY
        if new_concepts & old_concepts or not (new_concepts and old_concepts)
        else ChangeSign.NONE
    )


def _between_other_subjects(new: Statement, old: Statement) -> ChangeSign:
    """Compare amounts whose subjects differ in a word, such as "hotel budget" and "flight budget"."""
    same_topic = new.topic in old.nearby
    if new.corrects and (same_topic or (new.subject & old.subject and MONEY not in new.measured)):
        return ChangeSign.CORRECTED
    counts_alike = new.unit and new.unit == old.unit and dimension(new.unit) != MONEY and new.value.isascii()
    return ChangeSign.NEARBY if counts_alike else ChangeSign.NONE


def _between_dates_or_times(new: Statement, old: Statement, messages_apart: int) -> ChangeSign:
    if new.role != old.role and ((new.role and old.role) or {new.role, old.role} & {"end", "birth"}):
        return ChangeSign.NEARBY if new.corrects and not new.role else ChangeSign.NONE
    other_subject = new.subject and old.subject and new.subject.isdisjoint(old.subject)
    if new.corrects and old.force is Force.RULE and other_subject:
        return ChangeSign.NEARBY  # "move the dentist to March 9" leaves a deadline alone
    if new.corrects:
        return ChangeSign.SAME_SUBJECT if new.role or new.subject & old.subject else ChangeSign.CORRECTED
    if old.force and new.subject and new.subject == old.subject:
        return ChangeSign.SAME_SUBJECT
    other_topic = new.topic and old.topic and new.topic != old.topic
    other_step = new.role and not old.role and messages_apart > 1
    return ChangeSign.NONE if other_topic or other_step else ChangeSign.NEARBY


def _between_names(new: Statement, old: Statement) -> ChangeSign:
    """A second name or identifier seldom replaces the first. It usually names a second thing."""
    # Chinese names are found too loosely for a role to count in a long message.
    same_role = new.role not in ("", "kind") and new.role == old.role
    same_role &= new.value.isascii() or (new.corrects and (new.terse or new.role != "end"))
    if new.corrects and (same_role or (new.subject and new.subject == old.subject)):
        return ChangeSign.CORRECTED
    another_choice = same_role or (new.corrects and _are_interchangeable(new, old))
    return ChangeSign.NEARBY if new.kind is FactKind.NAME and another_choice else ChangeSign.NONE


def _are_interchangeable(new: Statement, old: Statement) -> bool:
    """True if one name could stand in for another, though their roles do not show it."""
    roles = {new.role, old.role}
    if not new.value.isascii():
        return new.terse and roles <= {"", "end"}
    if roles & _PLACES:
        return not new.role and not new.value.islower() and len(new.subject) <= 2
    if roles <= {"", "venue", "kind"}:
        return new.value.islower() == old.value.islower()
    return new.terse and not roles.isdisjoint({"", "kind"})


def _measure_alike(new: Statement, old: Statement) -> bool:
    if new.unit and old.unit:
        return are_comparable(new.unit, old.unit)
    bare, gap = old if new.unit else new, abs(_magnitude(new) - _magnitude(old))
    if shared := new.measured & old.measured:  # a hotel's 4 stars and its 400 share only the hotel
        unit = dimension(new.unit or old.unit)
        return gap < 2 or not unit or unit in shared
    return gap < 2 if new.corrects or not is_measure(new.unit or old.unit) else gap == 0 and not bare.subject


def _magnitude(amount: Statement) -> int:
    return len(min(amount.forms).partition("~")[0].partition(".")[0])


def _are_about_different_things(new: Statement, old: Statement) -> bool:
    if new.identifiers and old.identifiers and new.identifiers.isdisjoint(old.identifiers):
        return True
    other_topic = bool(new.topic and old.topic) and new.topic != old.topic
    if new.corrects and new.topic in old.nearby:
        return False
    unit = new.unit or old.unit
    return other_topic and new.kind is FactKind.AMOUNT and (not unit or is_measure(unit))
