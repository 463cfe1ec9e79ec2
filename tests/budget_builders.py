"""Texts of a known size, and Anthropic records, for the tests of budgets, cache and cost."""

import random

from tests.builders import record, small_talk, system

_WORDS = "time year people way day man thing woman life child world school state family group country"
_CHINESE = "我们 今天 商品 订单 价格 服务 问题 可以 需要 用户 信息 时间 已经 没有 这个 如果"


def prose(tokens, seed=0, chinese=False):
    """Words that take one token each in o200k_base; neighbouring Chinese words merge now and then."""
    words = random.Random(seed).choices((_CHINESE if chinese else _WORDS).split(), k=tokens)
    return ("" if chinese else " ").join(words)


def chat(prompts, talk=None, **options):
    """A growing conversation, with a turn for each of these system prompts."""
    talk = talk or small_talk(len(prompts))
    return [
        record([system(prompt), *talk[: 2 * n + 1]], talk[2 * n + 1], **options)
        for n, prompt in enumerate(prompts)
    ]


def marked(text, ttl=None):
    control = {"type": "ephemeral"} | ({"ttl": ttl} if ttl else {})
    return [{"type": "text", "text": text, "cache_control": control}]


def claude(messages, content=None, *, usage=None, stop="end_turn", session="s1", timestamp=None, **request):
    """One line of a trace in Anthropic's dialect. `content` is the reply's text or its blocks."""
    body = {"model": "claude-sonnet-4-5", "max_tokens": 1024, "messages": list(messages), **request}
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    line = {"session_id": session, "timestamp": timestamp, "request": body}
    if blocks is not None:
        reply = {"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop}
        line["response"] = reply | ({"usage": usage} if usage else {})
    return line


def with_settings(line, **settings):
    return line | {"request": line["request"] | settings}
