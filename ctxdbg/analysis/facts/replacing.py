"""Decides whether a new statement repeats an earlier one, replaces it, or stands beside it."""

from enum import IntEnum

from ctxdbg.analysis.facts.amounts import dimension, is_measure
from ctxdbg.analysis.facts.statement import Statement
from ctxdbg.analysis.facts.value import FactKind

_NEAR = 2
_ROLES = frozenset({"start", "end"})


class Rivalry(IntEnum):
    """How sure it is that a statement replaces another."""

    NONE = 0
    NEARBY = 1
    """The same sort of value, a message or two later."""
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
    return new.kind is not FactKind.AMOUNT or (_same_unit(new, old) and not _about_others(new, old))


def rivalry(new: Statement, old: Statement, messages_apart: int) -> Rivalry:
    if new.kind is not old.kind:
        return Rivalry.NONE
    if not new.given_up.isdisjoint(old.forms):
        return Rivalry.NAMED
    if new.kind is FactKind.PHRASE:
        reverses = new.negated != old.negated and (new.forms <= old.forms or old.forms <= new.forms)
        return Rivalry.SAME_SUBJECT if reverses else Rivalry.NONE
    if new.given_up or _about_others(new, old):
        return Rivalry.NONE
    if new.kind is FactKind.AMOUNT:
        return _between_amounts(new, old, messages_apart)
    ours, theirs = new.subject & _ROLES, old.subject & _ROLES
    if ours != theirs and ((ours and theirs) or ("end" in ours | theirs and not new.corrects)):
        return Rivalry.NONE
    if new.kind in (FactKind.DATE, FactKind.TIME):
        if new.corrects:
            return Rivalry.SAME_SUBJECT if new.subject & old.subject else Rivalry.CORRECTED
        return Rivalry.NEARBY if messages_apart <= _NEAR else Rivalry.NONE
    if new.corrects and new.subject & old.subject:
        return Rivalry.SAME_SUBJECT
    return Rivalry.NEARBY if new.corrects and messages_apart <= _NEAR else Rivalry.NONE


def _between_amounts(new: Statement, old: Statement, messages_apart: int) -> Rivalry:
    if not _same_unit(new, old) or {new.bound, old.bound} == {"min", "max"}:
        return Rivalry.NONE
    ours, theirs = _topic(new), _topic(old)
    if (
        ours - theirs
        and theirs - ours
        and not (new.corrects and not (ours & theirs) - {dimension(new.unit)} and not new.subject)
    ):
        if not (new.corrects and ours & theirs and messages_apart <= _NEAR):
            return Rivalry.NONE
    if ours and ours == theirs and (new.subject or new.corrects):
        return Rivalry.SAME_SUBJECT
    if new.corrects:
        return Rivalry.SAME_SUBJECT if ours & theirs else Rivalry.CORRECTED
    return Rivalry.NEARBY if ours & theirs and messages_apart <= _NEAR else Rivalry.NONE


def _topic(amount: Statement) -> frozenset[str]:
    return amount.subject | {dimension(amount.unit)} - {""}


def _same_unit(new: Statement, old: Statement) -> bool:
    if new.unit and old.unit:
        return dimension(new.unit) == dimension(old.unit)
    bare, other = (old, new) if new.unit else (new, old)
    return not (is_measure(other.unit) and bare.subject) or new.corrects or bool(_topic(bare) & _topic(other))


def _about_others(new: Statement, old: Statement) -> bool:
    return bool(new.about and old.about) and new.about.isdisjoint(old.about)
