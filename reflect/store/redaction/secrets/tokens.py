"""Secrets that are known by their own shape: providers' tokens and private keys.

Stored hashes depend on what is found here (see `hashed_text.py`), so a further shape belongs in `secret_random.py`.
"""

import importlib
import re
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

_TOKEN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+/=:"
_SILHOUETTE = bytes(ord("x") if byte in _TOKEN_BYTES else ord(" ") for byte in range(256))
_SHORTEST = b"x" * 20
_LONGEST = 4096
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"

_RECENT_TOKENS = r"""(?:
    sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{16,} | sk-[A-Za-z0-9]{32,} | github_pat_\w{22,} | gh[pousr]_\w{20,}
  | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,} | hf_[A-Za-z0-9]{30,} | (?:xox[a-z]|xapp)-\d[\w-]{10,}
  | (?:gsk|npm|r8|lin_api|sbp|shpat|whsec|[sr]k_test|do[opr]_v1|ntn)_[A-Za-z0-9]{24,} | sb_secret_[\w-]{20,}
  | (?:xai|pplx|tvly)-[A-Za-z0-9]{30,} | hvs\.[\w-]{24,} | dckr_pat_[\w-]{20,} | AGE-SECRET-KEY-1[A-Z0-9]{50,}
)"""

# Importing detect-secrets costs several times a hook's whole budget, so a detector is loaded only where its cue stands.
_DETECTORS = {
    "artifactory.ArtifactoryDetector": r"AKCp[A-Za-z0-9]{16}",
    "aws.AWSKeyDetector": r"(?:A3T[A-Z0-9]|ABIA|ACCA|AKIA|ASIA)[A-Z0-9]{16}",
    "azure_storage_key.AzureStorageKeyDetector": r"AccountKey=[\w+/]{80}",
    "discord.DiscordBotTokenDetector": r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27}",
    "gitlab_token.GitLabTokenDetector": r"gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941",
    "jwt.JwtTokenDetector": r"eyJ[\w=-]{8,512}\.",
    "mailchimp.MailchimpDetector": r"[0-9a-f]{32}-us\d",
    "pypi_token.PypiTokenDetector": r"pypi-AgE",
    "sendgrid.SendGridDetector": r"SG\.[\w-]{22}\.",
    "slack.SlackDetector": r"https://hooks\.slack\.com/services/",
    "square_oauth.SquareOAuthDetector": r"sq0csp-",
    "stripe.StripeDetector": r"[rs]k_live_",
    "telegram_token.TelegramBotTokenDetector": r"\d{8,10}:AA",
    "twilio.TwilioKeyDetector": r"SK[0-9a-f]{32}",
}

_KEY_EDGE = r"-{4,5} ?%s [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_GAP = r"(?:\s|\\[nr]|>)"
_KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\\"]{0,200}"
# A key that was cut off has no last line, so the body is known by its looks.
_PRIVATE_KEY = (
    rf"{_KEY_EDGE % 'BEGIN'}(?:(?:(?!-----)[\s\S]){{0,16000}}?{_KEY_EDGE % 'END'}"
    rf"|(?:{_GAP}*+(?:{_KEY_HEADER}|[A-Za-z0-9+/=]{{16,}}+))++)"
)


def find_tokens(text: str, ascii_text: bytes) -> Iterator[Span]:
    """Where tokens and keys stand. `ascii_text` is `text` with one byte for each character."""
    if b"PRIVATE KEY" in ascii_text:
        yield from (match.span() for match in re.finditer(_PRIVATE_KEY, text))
    silhouette = ascii_text.translate(_SILHOUETTE) + b" "
    end = 0
    while (start := silhouette.find(_SHORTEST, end)) >= 0:
        end = silhouette.index(b" ", start)
        yield from _tokens_in_word(text, start, end)


def _tokens_in_word(text: str, position: int, end: int) -> Iterator[Span]:
    while cue := _cues().search(text, position, end):
        position = cue.end()
        if cue.lastindex is None:
            # Words joined by hyphens, such as a branch called sk-proj-rename-the-settings, have no digit or capital.
            if re.search(r"[A-Z0-9]", cue[0]):
                yield cue.span()
        elif found := _confirm(
            list(_DETECTORS)[cue.lastindex - 1], text[cue.start() : min(end, cue.start() + _LONGEST)]
        ):
            # Providers lengthen their tokens faster than detectors follow.
            rest = re.compile(r"(?:\.?[\w-]++)*+", re.ASCII).match(text, cue.start() + found, end)
            position = max(position, rest.end() if rest else end)
            yield cue.start(), position


def _confirm(detector: str, word: str) -> int:
    """The length of the token that `word` starts with, or 0. Only patterns are used: nothing is verified online."""
    module, name = detector.split(".")
    word = word.rstrip(".:")
    patterns = getattr(importlib.import_module(f"detect_secrets.plugins.{module}"), name).denylist
    return max((len(match[0]) for pattern in patterns if (match := pattern.match(word))), default=0)


@cache
def _cues() -> re.Pattern[str]:
    detectors = "|".join(f"({cue})" for cue in _DETECTORS.values())
    return re.compile(f"{_START}(?:{_RECENT_TOKENS}|{detectors})", re.VERBOSE | re.ASCII)
