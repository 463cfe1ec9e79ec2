"""pydantic-ai, whose messages are lists of typed parts."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai import messages as wire
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from ctxdbg.ingest.dialects import read_tools
from ctxdbg.ingest.dialects.blocks import call_block, reasoning_block
from ctxdbg.ingest.dialects.writers.base import Outgoing, Rewrite
from ctxdbg.ingest.dialects.writers.protection import find_protections
from ctxdbg.model import Block, Kind, Message, Origin, Request, Role, Snapshot, replace
from ctxdbg.rewrite.policies.policy import Policy
from ctxdbg.support.text.json import Json


@dataclass
class PolicyCapability(AbstractCapability[Any]):
    """Not `ProcessHistory`: its result replaces the run's history, and a policy needs the full history."""

    policy: Policy

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        return await self.policy.rewrite_async(PydanticWriter(request_context))

    @classmethod
    def get_serialization_name(cls) -> str | None:
        return None


class PydanticWriter:
    """A request may hold system prompts, results and the user's text. Each run of one role is a message."""

    def __init__(self, context: ModelRequestContext) -> None:
        self._context = context
        parameters = context.model_request_parameters
        self._tools = {
            read_tools(
                {"name": t.name, "description": t.description, "parameters": t.parameters_json_schema}
            )[0]: t
            for t in parameters.function_tools
        }
        self.request = Request(Snapshot(tuple(self._tools)), model=context.model.model_name)
        instructions = "\n\n".join(part.content for part in parameters.instruction_parts or ())
        # The instructions are counted, and stay as they are: pydantic-ai orders them for the cache itself.
        self.messages = [Message(Role.SYSTEM, (Block(Kind.OTHER, Role.SYSTEM, instructions),))]
        self._runs: list[tuple[wire.ModelMessage, list[Any]] | None] = [None]
        for message in context.messages:
            read = [(part, _block(part, message)) for part in message.parts]
            for role, run in groupby(read, lambda pair: pair[1].role):
                parts, blocks = zip(*run, strict=True)
                self.messages.append(Message(role, blocks))
                self._runs.append((message, list(parts)))
        entries = (
            {"role": "any", "content": [*map(_as_part, run[1], read.blocks)] if run else []}
            for run, read in zip(self._runs, self.messages, strict=True)
        )
        self.protections = find_protections(list(entries))
        settings = context.model_settings or {}
        self.may_be_stored = any(map(settings.get, ("openai_previous_response_id", "openai_conversation_id")))

    def write(self, rewrite: Rewrite) -> ModelRequestContext:
        sent: list[wire.ModelMessage] = []
        before = None
        for outgoing in rewrite.messages:
            if outgoing.origin is None:
                sent.append(_written(outgoing.message))
                before = None
            elif run := self._runs[outgoing.origin]:
                parts = self._parts(run[1], outgoing, self.messages[outgoing.origin])
                whole: Any = [*sent.pop().parts, *parts] if run[0] is before else parts
                sent.append(replace(run[0], parts=whole))
                before = run[0]
        if self._context.messages and not self._context.messages[-1].parts:
            sent.append(self._context.messages[-1])  # a run without a prompt ends in an empty request
        tools = [self._tools[block] for block in rewrite.tools]
        parameters = replace(self._context.model_request_parameters, function_tools=tools)
        return replace(self._context, messages=sent, model_request_parameters=parameters)

    def _parts(self, parts: list[Any], outgoing: Outgoing, given: Message) -> list[Any]:
        edits = zip(parts, given.blocks, outgoing.edits(given), strict=True)
        return [part if new == old else _with_text(part, new.text) for part, old, new in edits if new]


def _block(part: Any, message: wire.ModelMessage) -> Block:
    match part:
        case wire.SystemPromptPart():
            return Block(Kind.TEXT, Role.SYSTEM, part.content)
        case wire.UserPromptPart():
            items = [part.content] if isinstance(part.content, str) else part.content
            texts = (item.content if isinstance(item, wire.TextContent) else item for item in items)
            text = "\n".join(text for text in texts if isinstance(text, str))
            # The files are named, so that two users who sent different ones never share a summary.
            files = " ".join(getattr(item, "identifier", "") for item in items)
            return Block(Kind.TEXT, Role.USER, text, files.strip())
        case wire.TextPart():
            return Block(Kind.TEXT, Role.ASSISTANT, part.content)
        case wire.ThinkingPart():
            return _reasoning(part)
        case wire.BaseToolCallPart():
            native = not isinstance(part, wire.ToolCallPart)
            return call_block(part.tool_name, part.args_as_json_str(), part.tool_call_id, server_side=native)
        case wire.ToolReturnPart():
            failed = part.outcome == "failed"
            return Block(
                Kind.TOOL_RESULT,
                Role.TOOL,
                part.model_response_str(),
                part.tool_name,
                part.tool_call_id,
                failed,
            )
        case wire.BaseToolReturnPart():
            text, call_id = part.model_response_str(), part.tool_call_id
            return Block(Kind.TOOL_RESULT, Role.ASSISTANT, text, part.tool_name, call_id, server_side=True)
        case wire.RetryPromptPart() if part.tool_name:
            return Block(
                Kind.TOOL_RESULT, Role.TOOL, part.model_response(), part.tool_name, part.tool_call_id, True
            )
        case wire.RetryPromptPart() | wire.RetryFeedbackPart():
            return Block(Kind.TEXT, Role.USER, str(part.content), origin=Origin.PROGRAM)
    # Other parts belong to the framework. As system messages, they survive a compaction.
    role = Role.ASSISTANT if isinstance(message, wire.ModelResponse) else Role.SYSTEM
    return Block(Kind.OTHER, role, "", f"{part.part_kind} {getattr(part, 'record_id', '')}")


def _as_part(part: Any, block: Block) -> Json:
    """Describe a part in the form that `find_protections` reads."""
    details = getattr(part, "provider_details", None) or {}
    caller = next((value for key, value in details.items() if key.endswith("caller")), None)
    is_known = block.kind is not Kind.OTHER and not getattr(part, "tool_kind", None)
    return {"type": "text" if is_known else "unknown", "call_id": block.call_id, "caller": caller}


def _reasoning(part: wire.ThinkingPart) -> Block:
    """Its id is that of a Responses item, or else the chat field that it came in."""
    identity = part.id or ""
    if identity.startswith("rs_"):
        return reasoning_block("reasoning", part.content, part.signature)._replace(call_id=identity)
    return reasoning_block(identity or "thinking", part.content, part.signature)


def _with_text(part: Any, text: str) -> Any:
    """A part that holds files, or data that the framework reads back, stays as it is."""
    if type(part) is wire.ToolReturnPart:
        return part if part.files or part.tool_kind else replace(part, content=text)
    is_prose = isinstance(part, wire.SystemPromptPart | wire.UserPromptPart | wire.TextPart)
    return replace(part, content=text) if is_prose and isinstance(part.content, str) else part


def _written(message: Message) -> wire.ModelMessage:
    if message.role is Role.ASSISTANT:
        return wire.ModelResponse([wire.TextPart(message.blocks[0].text)])
    return wire.ModelRequest([wire.UserPromptPart(message.blocks[0].text)])
