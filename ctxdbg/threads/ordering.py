"""Puts calls in the order in which they were made, with the history that the server held for them."""

from dataclasses import replace

from ctxdbg.model import Api, Block, Call, Message, Missing, Role, Store


def in_time_order(calls: list[Call]) -> list[Call]:
    """Sort by timestamp, then by line. A call without a time stays behind the one before it."""
    times = []
    latest = next((call.timestamp for call in calls if call.timestamp is not None), 0.0)
    for call in calls:
        latest = latest if call.timestamp is None else call.timestamp
        times.append(latest)
    return [call for _, call in sorted(zip(times, calls, strict=True), key=lambda pair: pair[0])]


def with_server_history(calls: list[Call], store: Store) -> list[Call]:
    """Put the context of each `previous_response_id` in front of the request that names it."""
    answered: dict[str, Call] = {}
    restored = []
    for call in calls:
        if call.request.continues:
            call = _continued(call, answered.get(call.request.continues), store)
        if call.reply.id:
            answered[call.reply.id] = call
        restored.append(call)
    return restored


def _continued(call: Call, earlier: Call | None, store: Store) -> Call:
    request = call.request
    if earlier is None:
        return replace(call, request=replace(request, missing=request.missing | Missing.HISTORY))
    answer = _as_messages(earlier.reply.blocks or (), request.api)
    history = store.extend(earlier.request.snapshot.history, [*answer, *request.snapshot.history])
    missing = request.missing | (earlier.request.missing & Missing.HISTORY)
    snapshot = request.snapshot._replace(history=history)
    return replace(call, request=replace(request, snapshot=snapshot, missing=missing))


def _as_messages(blocks: tuple[Block, ...], api: Api) -> list[Message]:
    if api is Api.RESPONSES:
        return [Message(Role.ASSISTANT, (block,)) for block in blocks]
    return [Message(Role.ASSISTANT, blocks)] if blocks else []
