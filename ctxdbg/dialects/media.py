"""Images and files: their identity and size in pixels, without keeping their bytes."""

import base64
import struct

import xxhash

from ctxdbg.model import Block, Kind, Media, Role

_HEADER_CHARACTERS = 400_000  # a JPEG's size can stand behind large metadata
_URL_SAFE = str.maketrans("-_", "+/")
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def media_block(role: Role, media_type: str, source: str, detail: str = "") -> Block:
    """Describe media that is given as base64, a data URL, a link or a file id."""
    if source.startswith("data:"):
        source = source.partition(",")[2]
    source = standard_base64(source)
    width, height = (_pixels(source) if media_type == "image" else None) or (None, None)
    media = Media(media_type, xxhash.xxh3_64_hexdigest(source.encode()), width, height, detail)
    label = f"[{media_type} {width}×{height}]" if width else f"[{media_type}]"
    return Block(Kind.MEDIA, role, label, media=media)


def standard_base64(data: str) -> str:
    """Google's SDK writes the URL-safe alphabet where the wire has the standard one."""
    return data.translate(_URL_SAFE) if "-" in data or "_" in data else data


def _pixels(encoded: str) -> tuple[int, int] | None:
    try:
        data = base64.b64decode(encoded[:_HEADER_CHARACTERS] + "==")
        if data.startswith(b"\x89PNG"):
            return struct.unpack_from(">II", data, 16)
        if data.startswith(b"GIF8"):
            return struct.unpack_from("<HH", data, 6)
        if data.startswith(b"\xff\xd8"):
            return _jpeg_pixels(data)
        return _webp_pixels(data) if data[8:12] == b"WEBP" else None
    except (ValueError, struct.error):
        return None


def _jpeg_pixels(data: bytes) -> tuple[int, int]:
    at = 2
    while True:
        marker, length = struct.unpack_from(">xBH", data, at)
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        at += 2 + length


def _webp_pixels(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF
