import json

import pytest

from tests.rewrite.redaction.test_texts import KEY, redacted

MIXED, WORD = "Tr0ub4dor-x9", "sunflower"
HEX = "0a1b2c3d4e5f" * 2

PLACES = [
    "\x1b[1mDB_PASSWORD\x1b[0m=\x1b[32m{}\x1b[0m",
    'os.environ["DB_PASSWORD"] = "{}"',
    "os.getenv('SMTP_PASSWORD', '{}')",
    'os.environ.get("APP_SECRET", default="{}")',
    'process.env.DB_PASSWORD || "{}"',
    "${{DB_PASSWORD:-{}}}",
    '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "- name: DB_PASSWORD\n  value: {}\n",
    "<password>{}</password>",
    '<add key="ApiKey" value="{}" />',
    '<property name="password">{}</property>',
    "<name>db.password</name>\n<value>{}</value>",
    "| DB_PASSWORD | {} |",
    "| user | password |\n|---|---|\n| app | other-one1 |\n| web | {} |",
    " id | password | role\n----+----------+-----\n  1 | {} | admin",
    "name,password,role\napp,{},admin",
    "name\tapi_key\napp\t{}",
    "INSERT INTO users (id, name, password) VALUES (1, 'a, b', 'other-one1'), (2, 'web', '{}');",
    "CREATE USER app WITH PASSWORD '{}';",
    "ALTER USER app IDENTIFIED BY '{}';",
    "deploy --password {} --verbose",
    "deploy --db-password={}",
    "curl -s -u admin:{} https://a.example",
    "mysql -h db -u root -p{} shop",
    "docker login -u me -p {}",
    "redis-cli -h db -a {} ping",
    "machine a.example login me password {}",
    "my password is {}",
    "My wifi password is {}, by the way.",
]


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("secret", [MIXED, WORD])
@pytest.mark.parametrize("place", PLACES)
def test_where_a_password_belongs_even_a_plain_word_is_one(place, secret, escaped):
    text = json.dumps({"output": place.format(secret)}) if escaped else place.format(secret)
    (result,) = redacted(text)
    assert secret not in result
    assert len(result) == len(text)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("\x1b[32m{}\x1b[0m", KEY),
        ("Authorization: Token {}", HEX),
        ('os.getenv("STRIPE_KEY", "{}")', HEX),
        ("https://hooks.slack.com/services/T0AAAA111/B0BBBB222/{}", "aB3dE6gH9jK2mN5pQ8sT1vW4"),
        ("https://discord.com/api/webhooks/123456789012345678/{}", "aB3dE6gH9jK2mN5pQ8sT1vW4-x_Y"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", "0a1b2c3d-1111-2222-3333-0a1b2c3d4e5f"),
        ("https://api.telegram.org/bot1234567890:{}/sendMessage", "AAH" + "x1Y2" * 8),
        ("https://a.example/f?X-Goog-Signature={}&b=1", HEX),
        ("https://a.example/f?Expires=1&Signature={}", "aB3dE6gH9jK2~mN5pQ8s__"),
        ("key for the newsletter {}-us12", "0a1b2c3d" * 4),
        ("pay to {} by Friday", "DE89 3704 0044 0532 0130 00"),
        ("{} EUR", "BE68 5390 0754 7034"),
        ("账户{}", "GB29NWBK60161331926819"),
    ],
)
def test_keys_and_accounts_in_their_usual_places(place, secret):
    assert secret not in redacted(place.format(secret))[0]


@pytest.mark.parametrize(
    "text",
    [
        "my password is wrong",
        "The password is expired, and my password is not working.",
        "pass the --password flag",
        "mysql -u root -p shop",
        "deploy --password $DB_PASSWORD --token ${TOKEN}",
        'fields = ["password", "email"]',
        "<password>${env.PASSWORD}</password>",
        "| max_tokens | 20000 |",
        "AB12 3456 7890 1234",
        "POST /api/webhooks/stripe_events",
    ],
)
def test_what_only_speaks_of_a_secret_stays(text):
    assert redacted(text) == [text]
