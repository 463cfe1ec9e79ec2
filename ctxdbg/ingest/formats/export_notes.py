"""Writes chat messages with notes, so that they read back as exactly the same blocks.

If the chat format cannot express a message, the message gets a note under the key `ctxdbg`. In the note,
`blocks` lists the original blocks. Each gives the position of the chat block that it comes `from`, if any,
and the fields that differ. `continues` joins the message to the previous one, and `role` is the role of the
original message. `empty_parts` lists the positions of empty text parts.
"""

from collections import defaultdict, deque
from enum import StrEnum
from typing import Any, TypeVar

from ctxdbg.ingest.dialects.histories import read_once
from ctxdbg.ingest.dialects.messages import read_message, read_role
from ctxdbg.ingest.dialects.writers.chat import chat_message, split_for_chat
from ctxdbg.ingest.records import ResentMessages
from ctxdbg.model import (
    EMPTY_HISTORY,
    Block,
    History,
    Kind,
    Media,
    Message,
    Origin,
    Partition,
    Role,
    SourceKind,
    Store,
    TextSource,
)
from ctxdbg.support.text.json import Json, as_count, as_dict, as_list, as_text, dicts, dig

E = TypeVar("E", bound=StrEnum)

_NOTE = "ctxdbg"
_BLANK = Block(Kind.OTHER, Role.ASSISTANT, "")


def noted_messages(message: Message) -> list[Json]:
    entries = []
    for position, piece in enumerate(split_for_chat(message)):
        entry = chat_message(piece)
        plain = read_message(entry).blocks
        note: Json = {} if plain == piece.blocks else {"blocks": _differences(piece.blocks, plain)}
        if position:
            note["continues"] = True
        elif piece.role is not message.role:
            note["role"] = message.role
        if message.empty_parts and not position:
            note["empty_parts"] = message.empty_parts
        entries.append(entry | {_NOTE: note} if note else entry)
    return entries


def read_noted_history(entries: list[Any], store: Store) -> History:
    done, history = entries.progress if isinstance(entries, ResentMessages) else (0, EMPTY_HISTORY)
    for entry in entries[done:]:
        blocks, fields = read_once(entry, read_noted_blocks, store), as_dict(entry)
        if dig(entry, _NOTE, "continues") and history:
            history, message = history.before, history.last._replace(blocks=history.last.blocks + blocks)
        else:
            role = read_role(dig(entry, _NOTE, "role") or fields.get("role"))
            empty = tuple(at for at in as_list(dig(entry, _NOTE, "empty_parts")) if type(at) is int)
            message = Message(role, blocks, as_text(fields.get("name")), empty)
        history = store.extend(history, [message])
    if isinstance(entries, ResentMessages):
        entries.progress = (len(entries), history)
    return history


def read_noted_blocks(entry: Any) -> list[Block]:
    plain = dict(enumerate(read_message(entry).blocks))
    if (notes := dig(entry, _NOTE, "blocks")) is None:
        return list(plain.values())
    sources = ((as_count(note.get("from")), note) for note in dicts(notes))
    return [_amended(_BLANK if at is None else plain.get(at, _BLANK), note) for at, note in sources]


def _stored(block: Block) -> Json:
    """Return a block's fields. These keys are part of the trace format, so never rename them."""
    return {
        "kind": block.kind,
        "role": block.role,
        "text": block.text,
        "name": block.name,
        "call_id": block.call_id,
        "failed": block.failed,
        "succeeded": block.succeeded,
        "server_side": block.server_side,
        "signature": block.signature,
        "injected": block.injected,
        # `injected` already implies PROGRAM.
        "origin": None if block.origin is Origin.PROGRAM else block.origin,
        "source": block.source and block.source._asdict(),
        "partition": block.partition,
        "media": block.media,
    }


def _stored_media(media: Media) -> Json:
    size = {"width": media.width, "height": media.height}
    return {"type": media.type, "digest": media.digest, **size, "detail": media.detail}


def _differences(wanted: tuple[Block, ...], plain: tuple[Block, ...]) -> list[Json]:
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, block in enumerate(plain):
        places[block.text].append(position)
    notes = []
    for block in wanted:
        note: Json = {"from": places[block.text].popleft()} if places[block.text] else {}
        source = plain[note["from"]] if note else _BLANK
        note |= {name: value for name, value in _stored(block).items() if value != _stored(source)[name]}
        notes.append(note | {"media": _stored_media(block.media)} if block.media else note)
    return notes


def _amended(block: Block, note: Json) -> Block:
    fields = _stored(block) | note
    return Block(
        kind=enum_member(Kind, fields["kind"]) or Kind.OTHER,
        role=read_role(fields["role"]),
        text=as_text(fields["text"]),
        name=as_text(fields["name"]),
        call_id=as_text(fields["call_id"]),
        failed=fields["failed"] is True,
        succeeded=fields["succeeded"] is True,
        server_side=fields["server_side"] is True,
        signature=as_text(fields["signature"]),
        origin=enum_member(Origin, fields["origin"])
        or (Origin.PROGRAM if fields["injected"] is True else None),
        source=_source(as_dict(fields["source"])),
        partition=enum_member(Partition, fields["partition"]),
        media=_media(note["media"]) if isinstance(note.get("media"), dict) else block.media,
    )


def _source(raw: Json) -> TextSource | None:
    kind = enum_member(SourceKind, raw.get("kind"))
    return TextSource(kind, as_text(raw.get("name"))) if kind else None


def _media(raw: Json) -> Media:
    kind, digest, detail = (as_text(raw.get(key)) for key in ("type", "digest", "detail"))
    return Media(kind, digest, as_count(raw.get("width")), as_count(raw.get("height")), detail)


def enum_member(choices: type[E], value: Any) -> E | None:
    return next((choice for choice in choices if choice == value), None)
