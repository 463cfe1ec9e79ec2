"""The secret of each text stands between « and »."""

import json
import re

import pytest

from ctxdbg.rewrite.redaction import Redactor


def without_secrets(text):
    return Redactor.for_secrets([]).redact(text)


LABELLED = [
    "db:\n  password: «lanternfish»\n  host: db",
    "smtp_password = «Gl@cier;Run#8»",
    "DB_PASSWORD=«Or4nge&peel(x)Q9»",
    "DB_PASSWORD=«$9k!quartzLm»",
    "passwd=«Süßwasser-pass»",
    "Admin password: «river stone maple»",
    "password = «green heron 17 desk»",
    "LOGIN_PASSWORD_PROD=«peppermint»",
    "password: |\n  «BlockValue77»\nhost: db",
    "api_token: >-\n  «Fold3dT0kenValue9»",
    "jdbc:mysql://db/shop?user=app&password=«pelicanbay»&ssl=true",
    "Host=db;Password=«Snowberry»;Pooling=true",
    "Host=db;Password=«Snowberry»;",
    "PGPASSWORD=«walrus_tusk» psql -h db",
    "attempt user=amy password=«c0ff33,please» ip=local",
    'connect(user="app", password="«elephant walk»")',
    "SECRET_KEY = '«django-#k2!v$9@q(z)w^8&m»'",
    "**Password:** «Mark#down9»",
    "| Password | «table cell words» |",
    "Cookie: theme=dark; sid=«Zk39dLq0Pw8XmN2b»; lang=en",
    "recovery phrase: «abandon ability able about above absent»",
    "The root password is «hedgehog».",
    "temporary password «Kite-7391-Blue» expires tomorrow",
    "sign in as root / «W4lnut!tree»",
    'HTTPBasicAuth("ops", "«B4sic#Auth»")',
    "postgres://app:«sl/ash9Word»@db.internal/app",
    "数据库密码：«春眠不觉晓2029»，别外传",
    "wifi密码是«haoyun888»，别外传",
    "账号 zhangsan 密码 «abcxyzqwe»",
    "密码我设成了«Lanhua@520»",
    "您的验证码为«508316»，5分钟内有效",
    "social security number: «219 09 9999»",
    '{"ssn": "«219099999»"}',
    "DOB «04/17/1982»",
    "出生日期：«1990年3月5日»",
    "bank account: «00123456789»",
    "the pw for the router: «quinceJelly»",
    "passphrase → «copper kettle rain»",
    "Password\n«Birch7Canoe»\nSign in",
    '(setq mail-password "«larkspur»")',
    "my passcode's «771204»",
    "user bo, password «rockpool», port 22",
    "access code: «KT4-90Z-AB1»",
    "security answer: «Biscuit»",
    "smbclient //nas/home -U bo%«Fern4Gully»",
    "zip -P «Acorn55» a.zip a.txt",
    "管理員密碼：«alishan2029»",
    "授权码：«wnxkqpzmrtlvbcda»",
    "私钥：«7c2e91b0d4a6f3581e»",
    "write to «bo.lind [at] inbox [dot] test» today",
    "config: «cGFzc3dvcmQ6IGxhbnRlcm5maXNo»",  # "password: lanternfish" in base64
]


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("marked", LABELLED)
def test_the_whole_value_goes_and_the_rest_stays(marked, escaped):
    before, secret, after = re.split("[«»]", marked)
    text = before + secret + after
    result = json.loads(without_secrets(json.dumps({"t": text})))["t"] if escaped else without_secrets(text)
    assert result.startswith(before)
    assert result.endswith(after)
    stand_in = result[len(before) : len(result) - len(after)]
    assert [word for word in re.findall(r"\w{3,}", secret) if word in stand_in] == []


@pytest.mark.parametrize(
    "address", ["zoë.muñoz@correo.example", "kate.o'neill@post.example", "ольга@почта.рф"]
)
def test_an_address_goes_whole_in_any_alphabet(address):
    assert without_secrets(f"write to {address} now") == "write to person1@redacted.example now"


@pytest.mark.parametrize(
    "text",
    [
        "interface Login {\n  password: string;\n  token: Token;\n}",
        "password: z.string().min(8),",
        "password = request.form['password']",
        "user = User(name=name, password=hashedPassword)",
        "password: ${DB_PASSWORD}\nsecret: {{ vault_secret }}\napi_key: <your key>",
        "postgres://${DB_USER}:${DB_PASS}@localhost/app",
        "Password: must be at least 8 characters",
        "The password is hashed with sha256 or argon2id.",
        "密码：至少八位。你的密码是什么？",
        "def refresh(\n    token,\n    expiry,\n    method,\n):",
        "note: VGhlIHdlYXRoZXIgaXMgZmluZSB0b2RheQ==",
        "password:\n  type: string\ntoken\nexpiry",
        "Pass `batchDurationMs`, with Authorization: `Basic ${auth}`, to toolu_01pW6eaoYdF2ueM2",
        "FIELDS = ['token', 'account_id']",
    ],
)
def test_code_and_talk_about_secrets_stay(text):
    assert without_secrets(text) == text


def test_a_password_is_followed_even_if_other_words_came_after_it():
    result = without_secrets("password: Hunter2!x thank you\nI typed Hunter2!x again")
    assert result.split()[1] == result.split()[-2] != "Hunter2!x"
