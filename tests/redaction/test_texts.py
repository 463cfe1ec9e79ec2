import json
import re

import pytest

from ctxdbg.redaction.texts import TextRedactor

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Zx81mQp0Lw7Rt5Yb3Nc9Vd2Hk"


def redacted(*texts, patterns=()):
    redactor = TextRedactor([re.compile(pattern) for pattern in patterns])
    for text in texts:
        redactor.study(text)
    return [redactor.redact(text) for text in texts]


def shape(text):
    return re.sub("[A-Z]", "A", re.sub("[a-z]", "a", re.sub(r"\d", "0", text)))


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("my key is {}.", KEY),
        ("AWS_ACCESS_KEY_ID={}", "AKIA" + "Q3ZP7XW2M5KD8RTY"),
        ("token {}", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"),
        ("Authorization: Bearer {}", "9f8e7d6c5b4a39281706"),
        ("jwt {}", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.dBjftJeZ4CVPmB92K27uhb"),
        ("postgres://app:{}@db/main", "opensesame"),
        ('{{"password": "{}"}}', "correct horse"),
        ("my password is {}", "Hunter2!x"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
            "MIIEow4b7Qk2Zp\nXy9Lm3Nq8Rs1Tu",
        ),
        ("密码是{}，别告诉别人", "Zhang2024"),
        ("ring {} today", "(415) 555-0132"),
        ("ring {} today", "415.555.0132"),
        ("ring {} today", "+44 20 7946 0958"),
        ("ring {} today", "+14155550132"),
        ("my phone number is {}", "4155550132"),
        ("请打{}找我", "13812345678"),
        ("请打{}找我", "138-1234-5678"),
        ("座机{}", "010-62345678"),
        ("身份证{}。", "11010519491231002X"),
        ("SSN {}", "078-05-1120"),
        ("pay with {} 12/27", "4111 1111 1111 1111"),
        ("pay with {}.", "378282246310005"),
        ("银行卡{}", "6222021234567890123"),
        ('{{"user_id": "{}"}}', "mia_li_3668"),
        ("My user ID is {}.", "u-48213"),
    ],
)
def test_a_secret_gives_way_to_one_of_its_shape(frame, secret):
    text = frame.format(secret)
    (result,) = redacted(text)
    before, after = frame.format("\0").split("\0")
    assert secret[-7:] not in result
    assert result.startswith(before)
    assert result.endswith(after)
    assert shape(result) == shape(text)


@pytest.mark.parametrize(
    "text",
    [
        "My budget is 5,000 and order A1234567 is due 2026-03-01 10:30:00.",
        '{"created": 1757015025, "ms": 1757015025972, "ratio": 0.13812345678, "max_tokens": 100000}',
        "token = get_token(request); password = os.environ['PASSWORD']; user_id = request.user.id",
        "550e8400-e29b-41d4-a716-446655440000 at 192.168.100.200 needs sk-learn-compatible-model",
        "if api_key is None: cost_per_token = 0.000003; createdByUserId: userId2; migrations/20230128042107",
        "Please give me your user ID and password.",
    ],
)
def test_other_text_stays(text):
    assert redacted(text) == [text]


def test_a_value_has_one_stand_in_however_it_is_spelled():
    first, second = redacted("Ann@Corp.io, +86 138 1234 5678", "ann@corp.io, 13812345678, bo@corp.io")
    address, phone = first.split(", ")
    same_address, same_phone, other = second.split(", ")
    assert address == same_address != other
    assert phone.replace(" ", "") == f"+86{same_phone}"


def test_a_value_that_is_labelled_later_goes_from_earlier_text_too():
    earlier, later = redacted("I am mia_3668, not mia_36680.", '{"user_id": "mia_3668"}')
    assert earlier == f"I am {json.loads(later)['user_id']}, not mia_36680."
    assert "mia_3668" not in later


def test_secrets_go_from_json_that_was_escaped_twice():
    inner = {"note": f'电话13812345678\n{KEY}\t"张三" ann@corp.io', "phone": 13812345678}
    (result,) = redacted(json.dumps({"body": json.dumps(inner)}), patterns=["张三"])
    read = json.loads(json.loads(result)["body"])
    assert result.isascii()
    assert re.fullmatch(rf'电话{read["phone"]}\nsk-proj-\w+\t"\w\w" \w+@redacted.example', read["note"])
    assert not any(secret in read["note"] for secret in ("12345678", KEY, "张三"))


def test_more_values_than_their_shape_has_stay_apart():
    results = redacted(*(f"<{letter}>" for letter in "0123456789"), patterns=[r"\d"])
    assert len(set(results)) == 10
