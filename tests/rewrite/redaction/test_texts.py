import json
import re

import pytest

from ctxdbg.rewrite.redaction import Redactor

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Zx81mQp0Lw7Rt5Yb3Nc9Vd2Hk"


def redacted(*texts, patterns=()):
    return Redactor.for_secrets([re.compile(pattern) for pattern in patterns]).redact(list(texts))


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
        ("AZURE_OPENAI_KEY={}", "0a1b2c3d4e5f" * 2),
        ('OPENAI_KEY="{}"', "fake1234fake5678"),
        ("Ocp-Apim-Subscription-Key: {}", "0a1b2c3d4e5f" * 2),
        ('{{"signingKey": "{}"}}', "fake1234fake5678"),
        ('{{"pwd":"{}"}}', "fake words"),
        ("Server=db;Uid=;Pwd={};", "Fake1pass"),
        ("DB_PASS={}", "fakeword"),
        ("smtp.pass: {}", "Fake1pass"),
        ("The password for my account is {}.", "Fake1pass"),
        ("I changed the password to {}", "Fake1pass"),
        ("我的密码就是 {}", "Fake1pass!"),
        ("密码改成了{}。", "Fake1pass"),
        ("密码 {}", "Fake1pass"),
        ("cvv {}, thanks", "123"),
        ("my PIN is {}", "1234"),
        ("postgres://app:{}@db.internal:5432/x", "Fake1pass"),
        ("redis://:{}@cache.internal", "fa!ke@pass"),
        ("https://{}@git.example.com/x.git", "fake1234fake5678"),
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
        '{"key": "budget", "pwd": "/home/x", "pass": true} sort_key=name SORT_KEY=customerName2024',
        "PWD=/home/x OLDPWD=/home/y pwd: ~/work2 FIRST_PASS=lexer ALL_PASS=true bypass=route66",
        "--- PASS: TestLogin2 prompt_cache_key=0a1b2c3d4e5f0a1b monkey=0a1b2c3d4e5f0a1b GPIO pin 13",
        "The password for my account is wrong! 密码长度为12-20位。 One token 12345678 times.",
        "ssh://git@git.example.com/x.git",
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


@pytest.mark.parametrize(
    "frame",
    [
        "http://shop.example:80?to={}",
        "smtp://{}:fakeword@mail.example",
        "send the password to {}",
        "见https://shop.example，联系{}",
        "['http://shop.example','{}']",
    ],
)
def test_an_address_in_a_secrets_place_is_still_one(frame):
    assert "person1@redacted.example" in redacted(frame.format("ann2@corp.io"))[0]


def test_a_user_id_has_one_stand_in_however_it_is_spelled():
    first, second = redacted("user_id: cu-48213", "CU48213")
    assert second == first.removeprefix("user_id: ").replace("-", "").upper() != "CU48213"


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
