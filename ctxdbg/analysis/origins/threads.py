"""The origins of the texts in a recorded thread."""

from collections.abc import Iterator

from ctxdbg.analysis.core import Analysis, memoized
from ctxdbg.analysis.origins.conversation import Origins
from ctxdbg.analysis.origins.templates import share_templates
from ctxdbg.analysis.steps import Step
from ctxdbg.model import CallRole, Missing, Op, Origin, Part, Partition, Role, Thread

_MOST_MESSAGES = 2
"""A prompt has at most a context and a task. More user messages are a history, even without replies."""


@memoized
def origins_in(analysis: Analysis, thread: Thread) -> Origins:
    origins = Origins(has_user=not fills_template(analysis, thread))
    for turn in thread.turns:
        if turn.role is not CallRole.HELPER:
            step = analysis.step(turn)
            origins.add_program_text(_inserted(step) if step.dropped else ())
            origins.add(step.arrived)
    return origins


def _inserted(step: Step) -> Iterator[Part]:
    """Yield what a program left where it cut the history: a marker, or its request to the summariser."""
    summariser = step.after.summarised_by
    request = {block.text for block in summariser.snapshot.history.last.blocks} if summariser else set()
    newest = len(step.after.snapshot.history) - 1
    for change in step.changes:
        new = change.new if change.op is Op.ADDED else None
        if new and new.message < newest and (not change.appended or new.part.text in request):
            yield new.part


@memoized
def fills_template(analysis: Analysis, thread: Thread) -> bool:
    """True if a program writes each prompt afresh from a template. It then has no history to lose."""
    prompts = []
    for turn in thread.turns:
        parts = analysis.step(turn).arrived
        remembers = any(
            part.origin is Origin.MODEL
            or part.block.role is Role.TOOL
            or part.partition is Partition.KEY_FACTS
            for part in parts
        )
        if remembers or turn.summarised_by or Missing.HISTORY in turn.call.request.missing:
            return False
        messages = [message for message in turn.snapshot.history if message.role is Role.USER]
        if len(messages) > _MOST_MESSAGES:
            return False
        prompts.append("\n".join(block.text for message in messages for block in message.blocks))
    return share_templates(prompts)
