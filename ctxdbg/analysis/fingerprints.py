"""Hashes that are equal for equal content, regardless of JSON formatting, ids or API."""

from collections.abc import Iterable

import orjson
import xxhash

from ctxdbg.model import EMPTY_HISTORY, Block, History, Kind, Message, Part, Snapshot
from ctxdbg.support.text.regex import lazy_regex

_JSON_START = lazy_regex(r"[^\[{]{0,80}+(?=[\[{])")
_MODULUS = (1 << 127) - 1
_BASE = 0x9E3779B97F4A7C15F39CC0605CEDC835 % _MODULUS

_Run = tuple[int, int]
"""A polynomial hash of a sequence of blocks, and the factor needed to append it to another.

Because hashes can be joined, a snapshot needs to hash only its new blocks, and the result does not depend on
where the API puts the system prompt.
"""
_EMPTY: _Run = (0, 1)


def canonical(text: str) -> bytes:
    """Normalise the formatting of JSON, also if a short label comes before it."""
    if text.rstrip()[-1:] in ("]", "}") and (label := _JSON_START.match(text)):
        try:
            value = orjson.loads(text[label.end() :])
            return label[0].strip().encode() + orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
    return text.encode()


class Fingerprinter:
    def __init__(self) -> None:
        self._texts: dict[str, int] = {}
        self._blocks: dict[Block, int] = {}
        self._heads: dict[tuple[Block, ...], _Run] = {}
        self._histories: dict[History, _Run] = {EMPTY_HISTORY: _EMPTY}

    def block(self, block: Block) -> int:
        if (fingerprint := self._blocks.get(block)) is None:
            fingerprint = self._blocks[block] = self._hash(block, block.text)
        return fingerprint

    def part(self, part: Part) -> int:
        whole = len(part.text) == len(part.block.text)
        return self.block(part.block) if whole else self._hash(part.block, part.text.strip())

    def parts(self, parts: Iterable[Part]) -> str:
        return _as_hex(_run(map(self.part, parts)))

    def snapshot(self, snapshot: Snapshot) -> str:
        head = _join(self._head(snapshot.tools), self._head(snapshot.instructions))
        return _as_hex(_join(head, snapshot.history.fold(self._histories, self._extended)))

    def _hash(self, block: Block, text: str) -> int:
        if (content := self._texts.get(text)) is None:
            content = self._texts[text] = xxhash.xxh3_64_intdigest(canonical(text))
        # Only some APIs name the tool on its result, so that name is left out.
        name = block.name if block.kind is Kind.TOOL_CALL else ""
        media = block.media.digest if block.media else ""
        return xxhash.xxh3_64_intdigest(f"{block.kind}\0{block.role}\0{name}\0{media}".encode(), content)

    def _head(self, blocks: tuple[Block, ...]) -> _Run:
        if (run := self._heads.get(blocks)) is None:
            run = self._heads[blocks] = _run(map(self.block, blocks))
        return run

    def _extended(self, run: _Run, _start: History, added: list[Message]) -> _Run:
        return _join(run, _run(self.block(block) for message in added for block in message.blocks))


def _run(fingerprints: Iterable[int]) -> _Run:
    value, shift = _EMPTY
    for fingerprint in fingerprints:
        value, shift = (value * _BASE + fingerprint) % _MODULUS, shift * _BASE % _MODULUS
    return value, shift


def _join(first: _Run, second: _Run) -> _Run:
    return (first[0] * second[1] + second[0]) % _MODULUS, first[1] * second[1] % _MODULUS


def _as_hex(run: _Run) -> str:
    return xxhash.xxh3_64_hexdigest(run[0].to_bytes(16))
