"""Keys of any provider, known by being long and random where nothing says that they are a hash or an id."""

import re
from collections.abc import Iterator

from reflect.store.redaction.secrets.looks import is_placeholder, is_random
from reflect.store.redaction.secrets.tokens import Span

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+/~"
_SILHOUETTE = bytes(ord("x") if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_SHORTEST_NEAR_A_CUE = 20
_SHORTEST_ALONE = 30
_LONGEST = 600
"""Anything longer is encoded data."""

_CUE = r"(?i)(?:key|token|secret|credential|password|schlüssel)s?(?![a-z])[^\n]{0,60}\s*(?:```\w*\s*)?$"
_NO_SECRET = r"""(?xi)
    (?: (?<![a-z])(?:ids?|uid|uuid|sha\d*|md5|h1|etag|nonce|cursor|rev|revision|commit|address|wallet|cid
                   |trace|session|request|doc|sheet|folder|build|branch|file|(?:public|pub|site|cache)[ _-]?key)
      | (?-i:[a-z]Id) | hash(?:es)? | digest | checksum | integrity | fingerprint | signature | base64 | publishable\w*
    ) (?:[ ]is|[ ]of[ ]\S+[ ]is)? \W{0,6} $
  | (?:ssh-\w+|nistp\d+)[ ]$ | \$(?:2[aby]|argon2\w*|scrypt|pbkdf2[\w-]*|[156])\$\S*$
  | sha\d+\$\S*$ | ://\S*$ | base64,\S*$
"""
_PUBLIC = r"""(?x)
    sha\d+- | pk_ | phc_ | Qm[1-9A-Za-z]{44}$ | baf[ky] | 0x | age1 | AAAA[BCE] | iVBOR | [~/]?(?:[\w-]*/)?[a-z]{3,}/
  | (?:toolu|srvtoolu|call|msg|req|resp|run|thread|asst|file|chatcmpl|session)[_-]
  | (?:cs|pi|price|prod|cus|sub|evt|user|org|dpl|prj)_ | [a-z]+_(?:01|[13][A-Z]\w{22}$) | [A-Z]+_kw
"""
_NAMES_NO_KEY = r"SHA(?!RE)|HASH|SUM|DIGEST|MD5|COMMIT|REV|REF|VERSION|TAG|PUB|CONTAINER|IMAGE|(?:^|_)IDS?(?:_|$)"
_PREFIX = r"(?:(?:[a-z][a-z\d]{1,11}|[A-Z]{2,8})[_-]){1,4}"
# After these, even hexadecimal digits are a key and no hash.
_KEY_PREFIX = r"""(?x)
    (?i:(?:[a-z]+[_-]){0,2}(?:api|apikey|key|sk|pat|tok|token|secret|live)[_-]) | dapi | shp(?:at|ca|pa|ss)_ | sq[apu]_
  | sntry[su]_ | rubygems_ | pul- | xkeysib- | xsmtpsib- | PMA[KT]- | NRAK- | sgp_ | waka_ | CLOJARS_ | fc- | bkua_
  | lsv2_(?:pt|sk)_ | RGAPI- | sbp_ | ATBB | nvapi- | SWMTKN- | glffct- | packagist_[a-z]{3}_ | A3-(?=[A-Z\d]{6}-)
"""


def find_random_keys(text: str, ascii_text: bytes) -> Iterator[Span]:
    """Where such keys stand. `ascii_text` is `text` with one byte for each character."""
    silhouette = ascii_text.translate(_SILHOUETTE) + b" "
    end = 0
    while (start := silhouette.find(b"x" * _SHORTEST_NEAR_A_CUE, end)) >= 0:
        end = silhouette.index(b" ", start)
        start += text[start - 1 : start + 1] in ("\\n", "\\t")
        if end - start <= _LONGEST and _is_key(text, start, end):
            rest = re.compile(r"(?:\.[\w-]{6,}+)*+={0,2}", re.ASCII).match(text, end)
            yield start, rest.end() if rest else end


def _is_key(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    if not re.search(r"\d|[a-z][A-Z]{2}", word) or re.match(_PUBLIC, word) or is_placeholder(word):
        return False
    if re.match(r"\.[a-z]{1,5}\b|\(", text[end : end + 7]):  # A file's name, or a function's.
        return False
    before = text[max(0, start - 200) : start]
    if re.search(_NO_SECRET, before) or _is_wrapped_data(text, start, end):
        return False
    if _is_hexadecimal_variable(word, before):
        return True
    if prefix := re.match(_KEY_PREFIX, word):
        return is_random(word[prefix.end() :], _SHORTEST_NEAR_A_CUE)
    prefix = re.match(_PREFIX, word)
    rest = word[prefix.end() :] if prefix else word
    # Hashes and most ids have letters of one case.
    if not re.search(r"[a-z][A-Z\d]+[a-z]\d*[A-Z]|[A-Z]\d*[a-z]+\d*[A-Z]", rest):
        return bool(prefix) and rest.isalnum() and bool(re.search(r"(?i)[g-z]", rest)) and is_random(rest, 36)
    hinted = (prefix and prefix[0].endswith("_")) or re.search(_CUE, before)
    return is_random(rest, _SHORTEST_NEAR_A_CUE if hinted else _SHORTEST_ALONE)


def _is_hexadecimal_variable(word: str, before: str) -> bool:
    """In a .env file, long hexadecimal digits are a key unless the name says otherwise. Forty of them are a commit."""
    if len(word) == 40 or not re.fullmatch(r"[0-9a-f]{32,}", word):
        return False
    variable = re.search(r"""(?m)^[ \t>]*(?:export )?([A-Z][A-Z\d_]*)=["']?\Z""", before)
    return variable is not None and not re.search(_NAMES_NO_KEY, variable[1]) and is_random(word, 32)


def _is_wrapped_data(text: str, start: int, end: int) -> bool:
    """Whether it is a line of a certificate or a public key."""
    opening = text.rfind("-----BEGIN ", max(0, start - 8000), start)
    return opening >= 0 and bool(re.fullmatch(r"-----BEGIN [A-Z ]+-----[\w+/=\s>\\]*", text[opening:end]))
