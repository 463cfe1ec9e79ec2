import json

import pytest

from ctxdbg.analysis.tools.errors import error_in
from ctxdbg.model import Block, Kind, Role


def error(text):
    return error_in(Block(Kind.TOOL_RESULT, Role.TOOL, text))


@pytest.mark.parametrize(
    "text",
    [
        "Error: no such flight",
        "OBSERVATION:\nTraceback (most recent call last):",
        "requests.ConnectionError: refused",
        "503 Service Unavailable",
        "Payment failed: card declined",
        "查询失败：库存服务超时",
        json.dumps({"error": {"code": 7}}),
        json.dumps({"success": False, "message": "库存不足"}),
        json.dumps({"result": "Error: down"}),
        "{'status': 500}",
        "bash: foo: command not found",
        "TimeoutError",
        "服务暂时不可用，请稍后重试",
        "❌ Could not find the order",
        json.dumps({"errcode": 40001, "errmsg": "invalid credential"}),
        json.dumps({"exit_code": 1, "stderr": "No such file"}),
        json.dumps({"statusCode": 429, "body": "Slow down"}),
        json.dumps({"status": 500, "error": "Internal Server Error", "order_id": "A1", "path": "/orders"}),
        json.dumps({"data": None, "errors": [{"message": "Not allowed"}]}),
        json.dumps({"data": {"room": None}, "errors": [{"message": "Not allowed"}]}),
        json.dumps({"Error": {"Code": "Throttling"}}),
        json.dumps({"error": "no such order", "order_id": "A7"}),
        json.dumps({"status": "failed", "reason": "the card was declined"}),
        json.dumps({"result": "fail", "msg": "库存不足"}),
        json.dumps({"code": -1, "msg": "库存不足", "data": None}),
        json.dumps({"detail": "Not Found"}),
        json.dumps({"detail": [{"loc": ["body", "date"], "msg": "Field required"}]}),
        json.dumps({"message": "Internal server error"}),
        json.dumps({"result": {"error": "busy"}}),
        json.dumps({"content": [{"type": "text", "text": "Permission denied"}]}),
        json.dumps([{"errorCode": "INVALID_SESSION_ID", "message": "Session expired"}]),
        json.dumps("Error: down"),
        "抱歉，无法连接到订房系统，请稍后重试",
        "请求过于频繁",
        "超时 30 秒",
        "Sorry, I couldn't retrieve the forecast.",
        "An unexpected error occurred.",
        "Too Many Requests",
        "connect ECONNREFUSED 127.0.0.1:5432",
        "<html>\n<head><title>502 Bad Gateway</title>",
        "KeyError: 0",
    ],
)
def test_errors(text):
    assert error(text)


@pytest.mark.parametrize(
    "text",
    [
        "Found 3 articles on error handling",
        "Error handling in Go: an overview",
        "No tests failed.",
        json.dumps({"errcode": 0, "errmsg": "ok"}),
        "检查完成，没有错误。",
        "未发现异常。",
        "发现0个错误",
        json.dumps({"error": None, "rows": 3}),
        json.dumps({"success": True, "status": "failed", "job": 7}),
        json.dumps({"status": "partial", "found": 3, "error": "1 of 9 suppliers timed out"}),
        json.dumps({"hotels": [{"name": "Sol"}], "error": "1 of 9 suppliers timed out"}),
        json.dumps({"data": {"room": 7}, "errors": [{"message": "No price"}]}),
        json.dumps({"id": 1, "amount": 120, "status": "failed"}),
        json.dumps({"payment_id": 1, "amount": 120, "status": "failed", "error": "card declined"}),
        json.dumps([{"id": 1, "error": "card declined"}]),
        json.dumps({"file": "a.py", "errors": ["line 3 is too long"]}),
        json.dumps({"errors": 2}),
        json.dumps({"code": 415, "city": "San Francisco"}),
        json.dumps({"code": 10000, "msg": "Success"}),
        "失败 0 条，成功 120 条",
        "导入完成 失败：2，成功：118",
        "Failed: 0, passed: 12",
        "Error: none",
        "Sorry, we are closed on Sundays.",
        "Forbidden City: open until five",
        '{"error":' + "[" * 3_000 + "]" * 3_000 + "}",
    ],
    ids=lambda text: text[:24],
)
def test_good_results(text):
    assert error(text) is None
