"""Decides whether a new statement repeats an earlier one, replaces it, or stands beside it."""

from enum import IntEnum

from ctxdbg.analysis.facts.amounts import MONEY, are_comparable, dimension, is_measure
from ctxdbg.analysis.facts.statement import Force, Statement
from ctxdbg.analysis.facts.value import FactKind

_NEAR = 3


class Rivalry(IntEnum):
    """How sure it is that a statement replaces another."""

    NONE = 0
    NEARBY = 1
    """The same sort of value, a few messages later."""
    CORRECTED = 2
    SAME_SUBJECT = 3
    NAMED = 4
    """The new statement names the old value."""


def repeats(new: Statement, old: Statement) -> bool:
    if new.kind is not old.kind or new.negated != old.negated:
        return False
    if new.kind in (FactKind.NAME, FactKind.PHRASE):
        return new.forms == old.forms
    if new.forms.isdisjoint(old.forms):
        return False
    return new.kind is not FactKind.AMOUNT or (_measure_alike(new, old) and not _are_about_others(new, old))


def rivalry(new: Statement, old: Statement, messages_apart: int) -> Rivalry:
    if new.kind is not old.kind:
        return Rivalry.NONE
    if not new.given_up.isdisjoint(old.forms):
        return Rivalry.NAMED
    if new.kind is FactKind.PHRASE:
        reverses = new.negated != old.negated and len(new.forms & old.forms) > len(new.forms | old.forms) / 2
        return Rivalry.SAME_SUBJECT if reverses else Rivalry.NONE
    if new.given_up or _are_about_others(new, old):
        return Rivalry.NONE
    near = messages_apart <= _NEAR
    if new.kind is FactKind.AMOUNT:
        strength = _between_amounts(new, old, near)
    elif new.kind in (FactKind.DATE, FactKind.TIME):
        strength = _between_moments(new, old, near)
    else:
        strength = _between_labels(new, old, near)
    return Rivalry.NONE if strength is Rivalry.NEARBY and old.force is Force.RULE else strength


def _between_amounts(new: Statement, old: Statement, near: bool) -> Rivalry:
    if not _measure_alike(new, old) or {new.bound, old.bound} == {"min", "max"}:
        return Rivalry.NONE
    ours, theirs = _measured(new), _measured(old)
    if not _topical(new).issuperset(theirs) and not _topical(old).issuperset(ours):
        # Each has a word of its own: "hotel budget", "flight budget".
        same_topic = bool(new.topic) and new.topic == old.topic
        if new.corrects and same_topic:
            return Rivalry.CORRECTED
        return Rivalry.NEARBY if near and new.unit == old.unit == "people" else Rivalry.NONE
    if new.corrects:
        return Rivalry.SAME_SUBJECT if ours & theirs and _topical(new) <= _topical(old) else Rivalry.CORRECTED
    if new.topic and not old.topic == new.topic:
        return Rivalry.NONE
    if (
        ours == theirs
        and (new.subject or (new.bound and MONEY in ours and Force.RULE is new.force))
        and not new.topic
    ):
        return Rivalry.SAME_SUBJECT
    return Rivalry.NEARBY if near and (ours & theirs or ours == theirs) else Rivalry.NONE


def _between_moments(new: Statement, old: Statement, near: bool) -> Rivalry:
    if new.role != old.role and ((new.role and old.role) or "end" in (new.role, old.role)):
        return Rivalry.NEARBY if new.corrects and not new.role else Rivalry.NONE
    shared = new.subject & old.subject
    if new.corrects:
        return Rivalry.SAME_SUBJECT if shared or new.role else Rivalry.CORRECTED
    return Rivalry.NEARBY if near and (not new.topic or new.topic == old.topic) else Rivalry.NONE


def _between_labels(new: Statement, old: Statement, near: bool) -> Rivalry:
    """Names and identifiers are seldom rivals: most of the time a second one is a second thing."""
    same_role = bool(new.role) and new.role == old.role
    if new.corrects and (same_role or (new.subject and new.subject == old.subject)):
        return Rivalry.CORRECTED
    if new.kind is FactKind.NAME and near and same_role and new.value.isascii():
        return Rivalry.NEARBY
    return Rivalry.NONE


def _measured(amount: Statement) -> frozenset[str]:
    return (amount.subject | {dimension(amount.unit)}) - {""}


def _topical(amount: Statement) -> frozenset[str]:
    return (_measured(amount) | {amount.topic}) - {""}


def _measure_alike(new: Statement, old: Statement) -> bool:
    if new.unit and old.unit:
        return are_comparable(new.unit, old.unit)
    bare, other = (old, new) if new.unit else (new, old)
    if not is_measure(other.unit) or _measured(bare) & _measured(other):
        return True
    return (not bare.subject and _magnitude(bare) == _magnitude(other)) or (
        new.corrects and abs(_magnitude(bare) - _magnitude(other)) < 2
    )


def _magnitude(amount: Statement) -> int:
    return len(next(iter(amount.forms)).partition("~")[0].partition(".")[0])


def _are_about_others(new: Statement, old: Statement) -> bool:
    if new.about and old.about and new.about.isdisjoint(old.about):
        return True
    return (
        bool(new.topic and old.topic)
        and new.topic != old.topic
        and new.kind is FactKind.AMOUNT
        and is_measure(new.unit or old.unit or "%")
    )
