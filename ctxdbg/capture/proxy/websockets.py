"""Forwards a WebSocket, such as that of a realtime API. It is not recorded."""

import asyncio

import aiohttp
from aiohttp import web


async def relay_socket(
    request: web.BaseRequest, upstream: aiohttp.ClientWebSocketResponse
) -> web.WebSocketResponse:
    program = web.WebSocketResponse(
        protocols=[upstream.protocol] if upstream.protocol else [], max_msg_size=0
    )
    async with upstream:
        await program.prepare(request)
        await asyncio.gather(_forward_messages(program, upstream), _forward_messages(upstream, program))
    return program


async def _forward_messages(
    source: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
    target: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
) -> None:
    async for message in source:
        if message.type is aiohttp.WSMsgType.TEXT:
            await target.send_str(message.data)
        elif message.type is aiohttp.WSMsgType.BINARY:
            await target.send_bytes(message.data)
    await target.close(code=source.close_code or aiohttp.WSCloseCode.OK)
