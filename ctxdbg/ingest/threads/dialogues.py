"""Reads a dialogue that is sent as one string, with a speaker's label before each line.

The labels are learned from the flow of data: the model's label is the one that its earlier reply stands
behind. So a transcript that a user pastes, or that a summariser is shown, is not taken for the dialogue.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from ctxdbg.ingest.threads.evidence import (
    Setup,
    first_text,
    opening_blocks,
    reply_text,
    same_template,
    texts_of,
)
from ctxdbg.model import Block, Call, Message, Role, Snapshot, Store, replace
from ctxdbg.support.text.regex import lazy_regex

_LABEL_FORMS = (
    r"[-\[*# ]{0,4}\w[\w .-]{0,23}[\]*]{0,2}[:：]\*{0,2}",  # Human:  or  - **Human**:
    r"<\|\w{1,20}\|>\w{0,12}",  # <|im_start|>user
    r"[\[【<]\w[\w =\"'-]{0,29}[\]】>]",  # [user]  or  <message role="user">
    r"#{1,4} \w[\w ]{0,23}$",  # a heading
)
# The speaker's words may start on the next line.
_LABELLED = lazy_regex(
    rf"^[ \t]{{0,8}}(?P<label>{'|'.join(_LABEL_FORMS)})(?=\s{{0,16}}(?P<line>.*))", re.MULTILINE
)
_CLOSING_TAG = lazy_regex(r"(?:</\w{1,20}>|<\|\w{1,20}\|>)[ \t]{0,8}$", re.MULTILINE)
_CUE = lazy_regex(r"\n(AI|Assistant|助手)([:：]) ?\Z")
"""A prompt that ends with the model's label asks it to write the next line."""
_USER_LABEL = lazy_regex(r"^(?:Human|User|用户)[:：]", re.MULTILINE)
_OPENING = 80
_MOST_MESSAGES = 4
"""Such a prompt is a request's first user message, or its system prompt."""
_MOST_TEMPLATES = 8


class _Template(NamedTuple):
    example: Snapshot
    preamble: str
    """The program's text before the first line of the dialogue."""
    user_label: str
    model_label: str

    def fits(self, snapshot: Snapshot) -> bool:
        setup = Setup(snapshot)
        if not setup.matches(Setup(self.example)):
            return False
        # Without a system prompt, only its opening words tell this prompt from a helper's.
        openings = (self.preamble + self.user_label, self.preamble + self.model_label)
        opens_alike = first_text(snapshot).startswith(openings) or same_template(self.example, snapshot)
        return opens_alike or not setup.is_bare


class _Answer(NamedTuple):
    call: Call
    text: str


def read_dialogues(calls: Sequence[Call], store: Store) -> list[tuple[Call, Call]]:
    """Take the calls of one session key in time order. Return each as it was sent, and as messages.

    In the first, a block that holds a dialogue has its `speakers` set. In the second, each line of it is a
    message, so that the call can be linked as any other.
    """
    marked = _dialogue_blocks(calls)
    if not marked:
        return [(call, call) for call in calls]
    return [(sent, _as_messages(sent, store)) for sent in (_with_blocks(c, marked, store) for c in calls)]


def _dialogue_blocks(calls: Sequence[Call]) -> dict[Block, Block]:
    prompts = [call for call in calls if _is_one_prompt(call)]
    answers: dict[str, _Answer] = {}
    templates: list[_Template] = []
    seen: set[Block] = set()
    for call in prompts:
        snapshot = call.request.snapshot
        unseen = [block for block in texts_of(snapshot) if block not in seen]
        seen.update(unseen)
        learned = next((t for block in unseen if (t := _template_of(block.text, snapshot, answers))), None)
        if learned and len(templates) < _MOST_TEMPLATES and not any(t.fits(snapshot) for t in templates):
            templates.append(learned)
        answers.update(_answers_of(call) if len(prompts) > 1 else ())
    marked: dict[Block, Block] = {}
    for call in prompts if templates else ():
        snapshot = call.request.snapshot
        if template := next((template for template in templates if template.fits(snapshot)), None):
            for block in texts_of(snapshot):
                if block not in marked and (speakers := _speakers(block, template, answers)):
                    marked[block] = block._replace(speakers=speakers)
    return marked


def _as_messages(call: Call, store: Store) -> Call:
    snapshot = call.request.snapshot
    if not any(block.speakers for block in opening_blocks(snapshot)):
        return call
    sent = [Message(Role.SYSTEM, snapshot.instructions), *snapshot.history]
    messages = []
    for message in sent:
        lines = (line for block in message.blocks for line in block.lines() if not line.injected)
        messages += [Message(role, tuple(same)) for role, same in groupby(lines, key=lambda line: line.role)]
    unfolded = Snapshot(snapshot.tools, (), store.history(messages))
    return replace(call, request=replace(call.request, snapshot=unfolded))


def _is_one_prompt(call: Call) -> bool:
    history = call.request.snapshot.history
    if call.request.rebuilt or len(history) >= _MOST_MESSAGES:
        return False
    return all(message.role in (Role.SYSTEM, Role.USER) for message in history)


def _answers_of(call: Call) -> Iterator[tuple[str, _Answer]]:
    """Yield a reply by its opening. A program may keep only what follows a label such as `Final answer:`."""
    reply = reply_text(call.reply)
    for start in (0, *(match.start("line") for match in islice(_LABELLED.finditer(reply), _MOST_MESSAGES))):
        if text := reply[start:].strip():
            yield _opening(text), _Answer(call, text)


def _labels_in(call: Call) -> Iterator[str]:
    return (match["label"] for match in _LABELLED.finditer(reply_text(call.reply)))


def _opening(text: str) -> str:
    """Return the start of a speaker's first line, without a closing tag."""
    first_line = text.lstrip()[: 2 * _OPENING].partition("\n")[0]
    return _CLOSING_TAG.sub("", first_line)[:_OPENING].rstrip()


def _template_of(text: str, snapshot: Snapshot, answers: dict[str, _Answer]) -> _Template | None:
    """Learn the labels from an earlier call's question and reply, or else from a closing cue."""
    for asked, answered in pairwise(_LABELLED.finditer(text)) if answers else ():
        answer, question = answers.get(_opening(answered["line"])), _opening(asked["line"])
        # The headings of a quoted reply look like labels too, but the model wrote them.
        if answer and question and asked["label"] not in (answered["label"], *_labels_in(answer.call)):
            template = _Template(snapshot, text[: asked.start()], asked["label"], answered["label"])
            earlier = answer.call.request.snapshot
            if template.fits(earlier) and _awaits_answer(earlier, question, template.model_label):
                return template
    cue = _CUE.search(text, max(len(text) - _OPENING, 0))
    if cue and (user := _USER_LABEL.search(text)):
        return _Template(snapshot, text[: user.start()], user[0], cue[1] + cue[2])
    return None


def _awaits_answer(snapshot: Snapshot, question: str, model_label: str) -> bool:
    """Say whether a request holds a question, and no line of the model's after it."""
    _, asked, rest = "\n".join(block.text for block in texts_of(snapshot)).rpartition(question)
    return bool(asked) and not rest.partition(f"\n{model_label}")[2].strip()


def _speakers(
    block: Block, template: _Template, answers: dict[str, _Answer]
) -> tuple[tuple[int, Role | None], ...]:
    text, roles = block.text, {template.user_label: Role.USER, template.model_label: Role.ASSISTANT}
    either = "|".join(map(re.escape, roles))
    labels = list(re.finditer(rf"^[ \t]{{0,8}}({either})", text, re.MULTILINE))
    if not labels:  # the first call has no history yet, so its question may follow the preamble directly
        preamble = template.preamble.rstrip()
        has_question = preamble and block.role is Role.USER and text.strip().startswith(preamble + "\n")
        return ((0, Role.SYSTEM), (text.index(preamble) + len(preamble), Role.USER)) if has_question else ()
    cuts: list[tuple[int, Role | None]] = [(0, Role.SYSTEM)]
    for label, end in zip(labels, [*(label.start() for label in labels[1:]), len(text)], strict=True):
        cuts += [(label.start(), None), (label.end(), roles[label[1]])]
        if label[1].startswith("<") and (closing := _CLOSING_TAG.search(text, label.end(), end)):
            cuts += [(closing.start(), None), (closing.end(), block.role)]
    # The template, or the new question, may go on after the model's last line.
    last = text[labels[-1].end() :]
    if cuts[-1][1] is Role.ASSISTANT and (answer := answers.get(_opening(last))) and answer.text in last:
        cuts.append((labels[-1].end() + last.index(answer.text) + len(answer.text), block.role))
    stretches = zip(cuts, [*(start for start, _ in cuts[1:]), len(text)], strict=True)
    return tuple(cut for cut, end in stretches if text[cut[0] : end].strip())


def _with_blocks(call: Call, marked: dict[Block, Block], store: Store) -> Call:
    def swapped(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        return tuple(marked.get(block, block) for block in blocks)

    snapshot = call.request.snapshot
    if call.request.rebuilt:
        return call
    history = store.history(message._replace(blocks=swapped(message.blocks)) for message in snapshot.history)
    snapshot = Snapshot(snapshot.tools, store.blocks(swapped(snapshot.instructions)), history)
    return replace(call, request=replace(call.request, snapshot=snapshot))
