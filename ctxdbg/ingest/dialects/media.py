"""Makes blocks for images and files. A block keeps a hash and the size in pixels, but not the data."""

import base64
import io
import re

import xxhash

from ctxdbg.model import Block, Kind, Media, Role
from ctxdbg.support.text.regex import lazy_regex

_HEADER_CHARACTERS = 400_000  # In a JPEG, the size can come after large metadata.
_URL_SAFE = str.maketrans("-_", "+/")
# Don't add formats here. The size is part of a fingerprint, so stored fingerprints would change.
_MEASURED = lazy_regex(rb"\x89PNG|GIF8|\xff\xd8|RIFF....WEBP", re.DOTALL)


def media_block(role: Role, media_type: str, source: str, detail: str = "") -> Block:
    """Make a block for media that is given as base64, a data URL, a link or a file id."""
    if source.startswith("data:"):
        source = source.partition(",")[2]
    source = standard_base64(source)
    width, height = (_pixels(source) if media_type == "image" else None) or (None, None)
    media = Media(media_type, xxhash.xxh3_64_hexdigest(source.encode()), width, height, detail)
    label = f"[{media_type} {width}×{height}]" if width else f"[{media_type}]"
    return Block(Kind.MEDIA, role, label, media=media)


def standard_base64(data: str) -> str:
    """Convert URL-safe base64, which Google's SDK writes, to the standard base64 that is sent over HTTP."""
    return data.translate(_URL_SAFE) if "-" in data or "_" in data else data


def _pixels(encoded: str) -> tuple[int, int] | None:
    import imagesize

    try:
        data = base64.b64decode(encoded[:_HEADER_CHARACTERS] + "==")
    except ValueError:
        return None
    if not _MEASURED.match(data):
        return None
    width, height = imagesize.get(io.BytesIO(data), exif_rotation=False)
    return None if width < 0 else (width, height)
