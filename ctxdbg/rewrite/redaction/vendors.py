"""Finds the keys of known vendors, with the patterns of detect-secrets."""

import re
from collections.abc import Iterator
from functools import cache

from ctxdbg.support.text.regex import lazy_regex

# Its patterns are slow on long lines, so they get one word at a time.
_WORD = lazy_regex(r"(?<![\w.:-])(?=[\w.:-]{0,60}\d)[\w.:-]{20,300}+", re.ASCII)


def vendor_keys(text: str) -> Iterator[tuple[int, int]]:
    for word in _WORD.finditer(text):
        for match in filter(None, (rule.search(word[0]) for rule in _rules())):
            yield word.start() + match.start(), word.start() + match.end()


@cache
def _rules() -> list[re.Pattern[str]]:
    from detect_secrets.plugins import (
        aws,
        discord,
        gitlab_token,
        mailchimp,
        sendgrid,
        slack,
        square_oauth,
        telegram_token,
        twilio,
    )

    detectors = (
        aws.AWSKeyDetector,
        discord.DiscordBotTokenDetector,
        gitlab_token.GitLabTokenDetector,
        mailchimp.MailchimpDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        square_oauth.SquareOAuthDetector,
        telegram_token.TelegramBotTokenDetector,
        twilio.TwilioKeyDetector,
    )
    return [rule for detector in detectors for rule in detector().denylist]
