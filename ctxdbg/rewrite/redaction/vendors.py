"""Keys that a vendor's own shape gives away, by the rules of detect-secrets."""

import re
from collections.abc import Iterator
from functools import cache

from ctxdbg.support.text.regex import lazy_regex

# Its rules are written for short lines, so they are shown one word at a time.
_WORD = lazy_regex(r"(?<![\w.:-])(?=[\w.:-]{0,60}\d)[\w.:-]{20,300}+", re.ASCII)


def vendor_keys(text: str) -> Iterator[tuple[int, int]]:
    for word in _WORD.finditer(text):
        for found in filter(None, (rule.search(word[0]) for rule in _rules())):
            yield word.start() + found.start(), word.start() + found.end()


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
