"""What a name says about its value: `DB_PASSWORD_PROD` holds a secret, `token_ttl` does not."""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["password", "secret", "token", "key", "pin"]
"""A password may be any word. A `key` with nothing to say what it opens has to look random."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORD = r"""(?x)
    .*(?:passw(?:or[dt]|d)|passphrase|passcode|kennwort|wachtwoord)
  | (?:db|admin|root|user|smtp|ssh|store|key|require)?pass | (?:db|admin|root|user)?pwd? | pswd
  | passe | contraseña | senha | hasło | пароль | 密码 | 密碼 | パスワード | 비밀번호
"""
_KEY_KINDS = word_set("""
    api access secret private auth master signing encryption license licence app service role account client consumer
    subscription storage deploy admin session hmac jwt crypto shared ssh webhook write sdk recovery
""")
_SECRETS = word_set("credential credentials creds auth authorization psk pepper mnemonic totp zugangsdaten")
_KEYS = word_set("key keys schlüssel salt pat sid sessionid cookie bearer signature signing")
# After the cue, these name something about the secret.
_PROPERTIES = word_set("""
    file files path dir url uri endpoint host domain port name names id ids arn ref type kind policy policies rule rules
    field fields label header param hash hashes hashed hashing digest algorithm alg algo encoder regex pattern format
    length len size min max count limit budget usage ttl expiry expires expiration lifetime timeout age days seconds
    interval rotation enabled required reset prompt hint input form page error message strength manager provider backend
    store storage prefix suffix version mode method command cmd helper env var location address issuer audience scope
    scopes user username email rate stdin validator validation template text placeholder class color icon set at
    fingerprint checksum symbol code index list flow strategy service client changed updated visible button screen link
    column table branch commit fix test tests through check
""")
# Before `token` or `key`, these name one that opens nothing.
_HARMLESS = word_set("""
    public pub publishable site design color colour theme spacing font style css ui size radius shadow semantic brand
    cache sort partition foreign idempotency object s3 row map index lookup dedup dedupe routing translation i18n query
    max min num total input output next page continuation cancellation cancel eos bos pad unk stop start end lexer
    unexpected invalid gpg hash unique issue project first second
""")
_VARIANTS = word_set("prod production live staging stage dev development local qa old new base value v ro rw backup")
_NOT_A_LOGIN = word_set("tests test first second third render shadow next last final single multi one two no ask")


def words_of(name: str) -> list[str]:
    """`myDBPassword2` is my, db, password and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"s3|i18n|\d+|[^\W\d_]+", spaced.lower())


@lru_cache(maxsize=2048)
def kind_named(name: str) -> Kind | None:
    """The kind of secret that stands under this name, if any does."""
    words = words_of(re.sub(r"(?i)\b1password", "", name))
    for place in reversed(range(len(words))):
        if kind := _kind_of_word(words[place], words[:place]):
            # `SECRET_KEY_BASE` is as sure as `SECRET`.
            return "secret" if kind == "token" and "secret" in words else kind
        if is_property(words[place]):
            return None
    return None


def ends_in_doubt(name: str) -> bool:
    """Whether the words after the cue do more than tell one secret from another: `AUTH_REDIRECT`, not `TOKEN_PROD`."""
    words = [word for word in words_of(name) if not word.isdigit() and word not in _VARIANTS]
    return not words or _kind_of_word(words[-1], words[:-1]) is None


def is_property(word: str) -> bool:
    """Whether a word after the cue turns to something about the secret, as in "password policy"."""
    return word.lower() in _PROPERTIES


def _kind_of_word(word: str, before: list[str]) -> Kind | None:
    previous = before[-1] if before else ""
    if re.fullmatch(_PASSWORD, word):
        return None if word == "pass" and previous in _NOT_A_LOGIN else "password"
    if word == "pin":
        return "pin"
    if word.endswith("secret"):
        return "secret"
    if word.endswith("key") and (word.removesuffix("key") or previous) in _KEY_KINDS:
        return None if "public" in before[-2:-1] and "api" not in before else "token"
    if previous in _HARMLESS and word != "salt":
        return None
    if word.endswith("token") or word in _SECRETS:
        return "token"
    return "key" if word in _KEYS else None
