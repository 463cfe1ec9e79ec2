"""Decides which session each call belongs to, as far as the ids in the log tell, and names the sessions.

Every command comes through here, whether it reads all files at once or a batch of sessions at a time. So
these functions look only at calls that have the same `group_key`, or that share one of their `link_keys`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ctxdbg.ingest.threads.evidence import has_answers
from ctxdbg.model import Api, Call, Identity, Session
from ctxdbg.support.text.regex import lazy_regex

_UUID = lazy_regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_TOKEN = lazy_regex(r"[0-9A-Za-z]{16,}")
_LETTER_NEXT_TO_DIGIT = lazy_regex(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z])")
_LEAST_ALTERNATIONS = 5


class SessionKey(NamedTuple):
    identity: Identity
    label: str
    run: str
    scope: str = ""
    """What else keeps calls with one label apart: a file, or for inferred sessions a user."""


class SessionStart(NamedTuple):
    """What a session's name is made of."""

    identity: Identity
    label: str
    """The id that the log gives it. Two sessions may have the same."""
    path: str


@lru_cache(maxsize=1024)
def is_unique_id(name: str) -> bool:
    """Say whether an id was generated at random, as a UUID is, so that no other session can have it."""
    if _UUID.search(name):
        return True
    tokens = _LONG_TOKEN.findall(name)
    return any(len(_LETTER_NEXT_TO_DIGIT.findall(token)) >= _LEAST_ALTERNATIONS for token in tokens)


def session_label(call: Call) -> str:
    return call.labels.session or call.request.conversation


def group_key(call: Call) -> str:
    """Calls with different keys are never in one session. Without session ids, a user's calls share a key."""
    labels = call.labels
    scope = (call.path, labels.group) if labels.group else ("", labels.run, labels.user)
    return session_label(call) or "\0".join(scope)


def link_keys(call: Call) -> Iterator[str]:
    """Yield the names by which a call may repeat, or continue, a call that has another `group_key`."""
    if call.request.api is Api.RESPONSES or call.request.continues:
        yield from filter(None, (call.reply.id, call.request.continues, call.request.conversation))
    if call.labels.group and not call.labels.session and (call.timestamp or is_unique_id(call.reply.id)):
        yield f"{call.timestamp} {call.reply.id} {call.labels.group}"


def session_keys(calls: Sequence[Call], single_call_files: Collection[str]) -> Iterator[SessionKey]:
    """Yield a key for each call, in time order.

    A unique id is one session in any file. A plain id such as `s1` goes on in another file
    too, unless its history starts afresh there. A program that writes one file per call is not a restart.
    A new run starts a new session, unless it resumes the history of one that has a unique id.
    """
    keys: dict[tuple[str, str, str], SessionKey] = {}
    latest: dict[str, SessionKey] = {}
    started: set[tuple[SessionKey, str]] = set()
    for call in calls:
        labels = call.labels
        if not labels.session:
            by_layout = SessionKey(Identity.LAYOUT, labels.group, labels.run, call.path)
            yield by_layout if labels.group else SessionKey(Identity.INFERRED, "", labels.run, labels.user)
            continue
        if (key := keys.get((labels.session, labels.run, call.path))) is None:
            key = SessionKey(Identity.RECORDED, labels.session, labels.run)
            if is_unique_id(labels.session) and has_answers(call.request.snapshot.history):
                key = latest.get(labels.session, key)
            restarts = (key, labels.agent) in started and not has_answers(call.request.snapshot.history)
            if restarts and call.path not in single_call_files and not is_unique_id(labels.session):
                key = key._replace(scope=call.path)
            keys[labels.session, labels.run, call.path] = latest[labels.session] = key
        started.add((key, labels.agent))
        yield key


def start_of(session: Session) -> SessionStart:
    call = min((thread.turns[0] for thread in session.threads), key=lambda turn: turn.order).call
    return SessionStart(session.identity, call.labels.session or call.labels.group, call.path)


def session_names(starts: Sequence[SessionStart]) -> Iterator[str]:
    """Name each session by its id, with the file in which it starts where that tells two apart."""
    files = defaultdict(set)
    for start in starts:
        files[start.label].add(start.path)
    taken: Counter[str] = Counter()
    inferred = 0
    for identity, name, path in starts:
        if identity is Identity.INFERRED:
            inferred += 1
            name = f"inferred-{inferred}"
        elif len(files[name]) > 1:
            name = f"{Path(path).stem}/{name}"
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name}#{taken[name]}"
