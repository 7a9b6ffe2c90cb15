"""Whether a value looks like a secret, or like a placeholder, a piece of code or an ordinary word."""

import re
from typing import Literal

from reflect.store.redaction.secrets.names import Kind, word_set

Setting = Literal["shell", "quoted", "flag", "last", "prose"]
"""From sure to unsure: `NAME=value`, `name: "value"`, `--name value`, last in its line or clause, and mid-sentence."""

_PLACEHOLDER = r"""(?x)
    \[(?:redacted|private) | .*(?:PURGED|purged) | \$(?:[{(]|[A-Z_][A-Z0-9_]*(?![a-z0-9])|\d$)
  | \$[a-z_]+(?:[A-Z][a-z]+)*(?:$|[.:/\[-])
  | <[\w /.'-]+(?:>|$) | \#?\{(?:\{|%|[\w.\[\]'"()]*(?:\}|$)) | [\[(](?:[A-Za-z_ -]*(?:[\])]|$)) | %[\w(]+[%)] | %s$
  | [*xX•.…_-]+$ | .*(?:\.\.\.|…|\*\*\*|xxxx|XXXX) | (?i:your|dein|insert|replace)[_ -] | (?i:.*[_ -]here$)
  | /[A-Z]?[a-z._-]{2,}(?:/[\w.-]*)+$ | \.{1,2}/ | ~/ | [A-Za-z]:[\\/] | \w+:// | --?[a-z-]+$ | \W{1,3}$
"""
_CODE = r"""(?x)
    [A-Za-z_][\w.?:]*(?:\(|\[|<[A-Za-z]) | [!&*@]?[A-Za-z_]+\d?(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$ | \.env
  | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$ | [cpme]-\d{8}-[0-9a-f]{4,8}$ | .*(?:\\[sSwdb]|\.[*+]|\[\^)
"""
# Products, algorithms, sizes, colours, versions and dates: words that have digits in them and are no password.
_TERM = r"""(?xi)
    (?: (?:sha|md|aes|bcrypt|rsa|base|utf|argon|pbkdf|oauth
          |[hreps]s|uint|int|v|tls|x|ed|blake|rfc|iso|nist|pep|ipv|fido|pkcs)
        -?\d+[a-z]{0,2}(?:-\w{1,8}){0,2}
      | 1password | auth0 | [12m]fa | k8s | ec2 | s3 | log4j2? | i18n | e2e
      | [\d.]+[+-]?(?:k|m|s|h|d|ms|px|r?em|bits?|bytes?|chars?|characters?|digits?|stellig)
      | \d+[+%] | \d+m\d+s | \d+/\d+ | \d{1,3}-\d{1,3}
      | \#(?:[0-9a-f]{3}){1,2} | \#[0-9a-f]{8} | v?\d+(?:\.\d+)+ | \d{4}-\d\d-\d\d
    )$
"""
_KEYWORDS = word_set("""
    true false none null nil undefined yes no on off str string int bool boolean bytes text any number varchar await new
    password token secret pass key include omit same-origin required optional enabled disabled
""")
_ORDINARY = word_set("""
    wrong right correct incorrect valid invalid empty blank weak strong long short bad good fine ok okay safe unsafe
    secure insecure set unset reset sent lost gone known unknown hidden shown stolen forgotten written kept there here
    above below different same old public private mandatory necessary plaintext cleartext plain clear simple easy hard
    complex random unique default present absent important it that this not in out what mine yours ready enough too
    again now unclear read write temporary static dynamic broken given taken elsewhere never always only also none
    something anything nothing whatever lowercase uppercase numeric alphanumeric ascii unicode bcrypt scrypt vault
    keychain keyring bitwarden stdin stdout stderr env data input output stale fake real dummy common chosen seen held
    left put built found done next last first later unless when then with from field manager login user username
    falsch richtig leer geheim sicher unsicher schwach stark kurz lang alt neu weg da dort hier korrekt bekannt
    unbekannt abgelaufen vergessen egal gleich anders nicht pflicht
""")
_ADJECTIVE = r"(?i)[a-zäöüß-]+(?:ed|ing|ble|ly|al|ive|ous|less|ful|ete|ent|lich|ig|bar|iert|elt)$|(?:ge|ver)\w+t$"
_UNPRONOUNCEABLE = (
    r"q[^ul]|[jvz][^aeiouysz]|[^aeiouy]x|[^aeiouybdn]j|[^aeiouy]{5}|[aeiou]{4}|[bfgkp][cdfkmvwz]|uu|y[yj]"
)
_DESIGN_TOKEN = r"""(?x)
    [$@-]*[A-Za-z]+\d?(?:[./_-](?:[A-Za-z]+\d?|\d{1,4}[a-z]{0,3}))+ | [a-z]+(?:[A-Z][a-z]+)+\d* | [A-Za-z]+[1-9][05]?0
"""
_COMPOSITE = r"[A-Za-z]{2}:\w{4}|^[a-z]{3,}/|\.[a-z]{2,4}$|^[\w.-]+=[^=]"
"""A row's key, a path or a cookie, of which only a part is random."""
_PIECES = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"


def is_placeholder(value: str) -> bool:
    """Whether it only stands for a secret: `$TOKEN`, `<your key>`, `***`, a path, or a keyword such as `null`."""
    return not value or bool(re.match(_PLACEHOLDER, value)) or value.lower() in _KEYWORDS


def is_random(value: str, shortest: int) -> bool:
    """Whether at least `shortest` of its letters and digits, and most of them, spell no words."""
    pieces = re.findall(_PIECES, value)
    length = sum(map(len, pieces))
    if length < shortest or " " in value or value.isdigit():
        return False
    if re.fullmatch(r"[0-9a-fA-F-]+", value):
        return bool(re.search(r"[a-fA-F]", value))
    spelled = sum(len(piece) for piece in pieces if _is_word(piece))
    switches = len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])", value))
    return spelled < length * 0.55 and switches >= max(2, length / 12)


def _is_word(piece: str) -> bool:
    vowels = len(re.findall(r"(?i)[aeiouy]", piece))
    if len(piece) < (4 if piece.isupper() else 3) or vowels < len(piece) / 5:
        return False
    return not re.search(_UNPRONOUNCEABLE, piece.lower())


def is_secret(kind: Kind, value: str, setting: Setting) -> bool:
    """The surer the name and the setting, the less a value has to look like a secret."""
    if is_placeholder(value) or re.match(_TERM, value):
        return False
    literal = setting in ("shell", "quoted")
    if re.match(_CODE, value) and not _only_resembles_code(value, setting):
        return False
    if kind == "pin":
        return value.isdigit() and 4 <= len(value) <= 8
    if kind == "key":
        return is_random(value, 10 if setting == "shell" else 16) and not re.search(_COMPOSITE, value)
    if value.lower().rstrip("!") in _ORDINARY:
        return False
    if kind == "password":
        return (setting == "shell" or not _is_message(value)) if literal else _is_password(value, setting)
    return _is_token(kind, value, setting)


def _only_resembles_code(value: str, setting: Setting) -> bool:
    """A generated password may have a dot or a bracket after its first letters."""
    if setting == "shell":
        return not re.fullmatch(r"[A-Z_]+|.*[(\[].*[)\]][,;]?|.*\\[sSwdb].*|(?:process|os|settings|config)\..*", value)
    if re.search(r"[(\[]", value):
        return False
    return is_random(value, 16) or (setting == "quoted" and _is_mixed(value) and not value.isupper())


def _is_message(value: str) -> bool:
    if " " not in value:
        return bool(re.fullmatch(r"(?i)(?:passwor[dt]|kennwort)\W*", value))
    return bool(re.search(r"(?i)\b(?:passwor[dt]s?|must|should|please|required|invalid|characters)\b|^\s|\s$", value))


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[^\W\d_]", value)) and " " not in value


def looks_like_password(value: str) -> bool:
    """Whether it would be taken for one with no more than a hint: it has digits or signs among its letters."""
    if len(value) < 5 or is_placeholder(value) or re.match(_TERM, value) or re.match(_CODE, value):
        return False
    if re.fullmatch(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|[\w.-]*/[\w./-]*[./][\w./:-]+|#\d+", value):
        return False
    return _is_mixed(value) or bool(re.search(r"[A-Za-z][!@#$%^&*+]+[A-Za-z]", value)) or is_random(value, 12)


def _is_password(value: str, setting: Setting) -> bool:
    if len(value) < 4:
        return False
    if looks_like_password(value) or (value.isalnum() and not value.isalpha()):
        return True
    if setting == "prose" or not value.isascii() or re.search(r"(?i)pass|pwd|^\W|[/@]", value):
        return False
    if value.count("-") >= 2:  # A passphrase.
        return True
    return not re.match(_ADJECTIVE, value.rstrip("!")) and (setting == "flag" or not re.search(r"[_-]", value))


def _is_token(kind: Kind, value: str, setting: Setting) -> bool:
    if setting == "shell":
        return len(value) >= 4 and not (value.isdigit() and len(value) < 9) and not value.startswith("--")
    if is_random(value, 12 if setting == "prose" else 8):
        return True
    if setting == "prose":
        return False
    if kind == "secret" and setting == "quoted":
        return len(value) >= 6 and " " not in value
    if re.fullmatch(r"[0-9a-f]{7}", value):  # A commit.
        return False
    if re.fullmatch(_DESIGN_TOKEN, value):
        return kind == "secret" and _is_mixed(value)
    return len(value) >= 6 and _is_mixed(value) and value.isascii()
