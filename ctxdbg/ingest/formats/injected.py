"""Separates what the user typed from the text that an agent program (a harness) added to the message."""

from collections.abc import Iterable, Iterator

from ctxdbg.ingest.dialects.blocks import change_blocks
from ctxdbg.model import Block, Kind, Message, Origin, Partition, Role, TextSource
from ctxdbg.support.text.regex import lazy_regex


class Harness:
    """The tags and opening phrases that identify the text that one harness adds."""

    def __init__(self, tags: str, openings: Iterable[str] = (), typed_tags: Iterable[str] = ()) -> None:
        """`tags` is a regex for its tag names. A text that starts with one of `openings` is all injected.

        The text inside one of `typed_tags` is the user's, but the tags themselves are not.
        """
        self._typed_tags = frozenset(typed_tags)
        self._opening_tag = lazy_regex(rf"<({'|'.join((tags, *self._typed_tags))})(?: [^<>\n]{{0,200}})?>")
        self._openings = tuple(openings)

    def mark(self, message: Message) -> Message:
        """Return the message with the harness's text split into separate blocks, marked as injected."""
        return message._replace(blocks=tuple(part for block in message.blocks for part in self._split(block)))

    def _split(self, block: Block) -> list[Block]:
        if not is_user_text(block) or block.injected:
            return [block]
        if block.text.lstrip().startswith(self._openings):
            return [block._replace(origin=Origin.PROGRAM)]
        runs: list[tuple[bool, list[str]]] = []
        for piece, injected in self._pieces(block.text):
            if runs and (runs[-1][0] == injected or not piece.strip()):
                runs[-1][1].append(piece)
            elif len(runs) == 1 and not "".join(runs[0][1]).strip():
                runs[0] = (injected, [*runs[0][1], piece])
            else:
                runs.append((injected, [piece]))
        return [
            block._replace(text="".join(pieces), origin=Origin.PROGRAM if injected else None)
            for injected, pieces in runs
        ]

    def _pieces(self, text: str) -> Iterator[tuple[str, bool]]:
        done = 0
        unclosed: set[str] = set()  # This avoids a second search for a missing closing tag.
        for opening in self._opening_tag.finditer(text):
            tag = opening[1]
            if opening.start() < done or tag in unclosed:
                continue
            closing = f"</{tag}>"
            if (end := text.find(closing, opening.end())) < 0:
                unclosed.add(tag)
                continue
            yield text[done : opening.start()], False
            yield opening[0], True
            yield text[opening.end() : end], tag not in self._typed_tags
            yield closing, True
            done = end + len(closing)
        yield text[done:], False


def as_injected(
    message: Message, origin: Origin = Origin.PROGRAM, source: TextSource | None = None
) -> Message:
    """Mark a message's text as not typed by the user. By default, the harness wrote it."""
    return change_blocks(message, is_user_text, origin=origin, source=source)


def as_user_answer(message: Message) -> Message:
    """Mark a message's tool results as the user's answers to a question."""
    return change_blocks(message, lambda block: block.kind is Kind.TOOL_RESULT, origin=Origin.TYPED)


def as_summary(message: Message) -> Message:
    """Mark a message's text as the summary that replaces a compacted history."""
    message = as_injected(message)
    return change_blocks(message, lambda block: block.kind is Kind.TEXT, partition=Partition.SUMMARY)


def is_user_text(block: Block) -> bool:
    return block.kind is Kind.TEXT and block.role is Role.USER
