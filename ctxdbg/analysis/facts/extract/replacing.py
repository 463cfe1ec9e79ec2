"""Decides whether a new statement repeats an earlier one, replaces it, or stands beside it."""

from enum import IntEnum

from ctxdbg.analysis.facts.extract.cues import bound_in
from ctxdbg.analysis.facts.statement import Force, Mood, Statement
from ctxdbg.analysis.facts.values.amounts import MONEY, are_comparable, dimension, is_measure
from ctxdbg.analysis.facts.values.value import FactKind
from ctxdbg.support.text.similarity import has_chinese

_NEAR = 4
_WITHIN_REACH = 8
_PLACES = {"place", "start", "end"}


class Rivalry(IntEnum):
    """How sure it is that a statement replaces another."""

    NONE = 0
    NEARBY = 1
    """The same sort of value, a few messages later."""
    CORRECTED = 2
    """The same sort of value, worded as a change."""
    SAME_SUBJECT = 3
    NAMED = 4
    """The new statement names the old value."""


def may_concern(new: Statement, old: Statement) -> bool:
    """The other functions here take only pairs that pass this test."""
    return new.kind is old.kind


def repeats(new: Statement, old: Statement) -> bool:
    if new.negated != old.negated or new.forms.isdisjoint(old.forms):
        return False
    if new.kind is FactKind.AMOUNT:
        other_span = (
            is_measure(new.unit) and is_measure(old.unit) and dimension(new.unit) != dimension(old.unit)
        )
        return _measure_alike(new, old) and not other_span and not _are_about_others(new, old)
    return new.forms == old.forms or new.kind not in (FactKind.NAME, FactKind.PHRASE)


def rivalry(new: Statement, old: Statement, messages_apart: int) -> Rivalry:
    if new.tentative or (new.mood is Mood.ADDED and new.role != "increase"):
        return Rivalry.NONE
    if new.mood is Mood.SUGGESTED and (old.force is Force.RULE or old.bound or bound_in(old.text)):
        return Rivalry.NONE
    if new.kind is FactKind.PHRASE:
        return Rivalry.SAME_SUBJECT if _overrules(new, old) else Rivalry.NONE
    if not new.given_up.isdisjoint(old.forms):
        return Rivalry.NAMED
    if new.given_up or _are_about_others(new, old):
        return Rivalry.NONE
    if new.kind is FactKind.AMOUNT:
        strength = _between_amounts(new, old)
    elif new.kind in (FactKind.DATE, FactKind.TIME):
        strength = _between_moments(new, old, messages_apart)
    else:
        strength = _between_labels(new, old)
    if strength is Rivalry.NEARBY and (messages_apart > _NEAR or old.force is Force.RULE):
        return Rivalry.NONE
    if strength is Rivalry.CORRECTED and messages_apart > _WITHIN_REACH and not old.force:
        return Rivalry.NONE
    return strength


def _overrules(new: Statement, old: Statement) -> bool:
    """Of two entries of the key facts."""
    return new.negated != old.negated and 2 * len(new.forms & old.forms) > len(new.forms | old.forms)


def _between_amounts(new: Statement, old: Statement) -> Rivalry:
    if new.role == "increase":
        adds_to_it = old.bound and "~" not in "".join(old.forms | new.forms) and new.measured <= old.measured
        return (
            Rivalry.CORRECTED if adds_to_it and _magnitude(old) - _magnitude(new) in (0, 1) else Rivalry.NONE
        )
    if new.role != old.role or not _measure_alike(new, old) or {new.bound, old.bound} == {"min", "max"}:
        return Rivalry.NONE
    ours, theirs = new.measured, old.measured
    if not theirs <= ours | {new.topic} and not ours <= theirs | {old.topic}:
        return _between_rival_subjects(new, old)
    if new.corrects and (theirs or old.bound or not new.subject):
        narrower = (ours | {new.topic}) - theirs - {old.topic, ""}
        return Rivalry.SAME_SUBJECT if ours & theirs and not narrower else Rivalry.CORRECTED
    if new.topic and new.topic != old.topic and MONEY in ours:
        return Rivalry.NONE
    if ours == theirs and (new.force is Force.RULE or (new.subject and not new.topic)):
        return Rivalry.SAME_SUBJECT
    if (
        has_chinese(new.text + old.text)
        and not (new.terse and ours == theirs)
        and (new.topic or old.topic or not ours & theirs)
    ):
        return Rivalry.NONE
    return Rivalry.NEARBY if ours & theirs or not (ours and theirs) else Rivalry.NONE


def _between_rival_subjects(new: Statement, old: Statement) -> Rivalry:
    """Each has a word of its own, as "hotel budget" and "flight budget" do."""
    same_topic = new.topic in old.nearby
    if new.corrects and (same_topic or (new.subject & old.subject and MONEY not in new.measured)):
        return Rivalry.CORRECTED
    counts_alike = new.unit and new.unit == old.unit and dimension(new.unit) != MONEY and new.value.isascii()
    return Rivalry.NEARBY if counts_alike else Rivalry.NONE


def _between_moments(new: Statement, old: Statement, messages_apart: int) -> Rivalry:
    if new.role != old.role and ((new.role and old.role) or {new.role, old.role} & {"end", "birth"}):
        return Rivalry.NEARBY if new.corrects and not new.role else Rivalry.NONE
    if new.corrects:
        return Rivalry.SAME_SUBJECT if new.role or new.subject & old.subject else Rivalry.CORRECTED
    if old.force and new.subject and new.subject == old.subject:
        return Rivalry.SAME_SUBJECT
    other_topic = new.topic and old.topic and new.topic != old.topic
    other_step = new.role and not old.role and messages_apart > 1
    return Rivalry.NONE if other_topic or other_step else Rivalry.NEARBY


def _between_labels(new: Statement, old: Statement) -> Rivalry:
    """Names and identifiers are seldom rivals: most of the time a second one is a second thing."""
    if new.aside:
        return Rivalry.NONE
    # Chinese names are found too loosely for a role to count in a long message.
    same_role = new.role not in ("", "kind") and new.role == old.role
    same_role &= new.value.isascii() or (new.corrects and (new.terse or new.role != "end"))
    if new.corrects and (same_role or (new.subject and new.subject == old.subject)):
        return Rivalry.CORRECTED
    another_choice = same_role or (new.corrects and _are_of_a_sort(new, old))
    return Rivalry.NEARBY if new.kind is FactKind.NAME and another_choice else Rivalry.NONE


def _are_of_a_sort(new: Statement, old: Statement) -> bool:
    """Say whether one name could stand in for another, though their roles do not show it."""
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


def _are_about_others(new: Statement, old: Statement) -> bool:
    if new.about and old.about and new.about.isdisjoint(old.about):
        return True
    other_topic = bool(new.topic and old.topic) and new.topic != old.topic
    if new.corrects and new.topic in old.nearby:
        return False
    unit = new.unit or old.unit
    return other_topic and new.kind is FactKind.AMOUNT and (not unit or is_measure(unit))
