"""The redaction that stored hashes and ids were taken after. It must never change, and it protects nothing.

Ledgers and trust records hold hashes of a person's own notes as these rules left them. `redaction.py` has the rules
that keep secrets out, which can therefore change without a stored hash changing with them.
"""

import re
from collections.abc import Iterator

from reflect.store.redaction.redactor import PRIVATE, Redactor
from reflect.store.redaction.secrets.tokens import Span, find_tokens

_CUES = (b"pass", b"pwd", b"kennwort", b"secret", b"token", b"key", b"schl?ssel", b"credential", b"_auth")
_PASSWORD = r"pass(?:word|wort|wd|phrase|code)|kennwort|(?<=[_.-])(?:pass|pwd)|(?<=;)pwd"
_KEY_KINDS = "api access secret private auth master signing encryption license app service role".split()  # noqa: SIM905
_KEY = "|".join(rf"(?<={kind})[_ -]?key" for kind in _KEY_KINDS)
# Matched where a cue stands, so the name's beginning (DB_, --, my) is not part of it.
_NAME = (
    rf"(?:(?P<password>{_PASSWORD})|secret|token|{_KEY}|(?<=api[ -])schlüssel|credentials?|_auth|(?<=_)key(?P<any>))"
)
_BARE = r"""[^\s"'`\\，。、]"""
_VALUE = (
    r"""(?:(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\r\\])){1,500}+)(?P=quote)"""
    r"""|[“„‘](?P<curly>[^\n“”’]{1,200}+)[“”’]|(?P<bare>(?![=>])""" + _BARE + "{1,200}+))"
)
_PAIR = r"""(?:\\?["'`]\]?|\*\*)?(?P<sign>[ \t]{0,40}(?::=|=>|[:=：])(?:\*\*)?[ \t]{0,40})"""
_PROSE = (
    r"(?:[ \t](?:for|of|on|to|für|von|zum|zur)(?:[ \t][\w@./-]{1,40}){1,4}?)?"
    r"[ \t](?P<verb>is|was|to|ist|war|lautet|auf)(?:[ \t](?:now|still|just|jetzt|nun))?:?[ \t]{1,4}"
)

_PLACEHOLDER = r"""(?x)
    \[(?:redacted|private)\] | \$(?:[{(]|[A-Z_][A-Z0-9_]*(?![a-z0-9])|[a-z_]+\b|\d$) | [<{\[(] | %[\w(]+[%)] | %s$
  | [*x•.…_-]+$ | .*(?:\.\.\.|…|\*\*\*|xxxx|XXXX) | (?i:your|my|dein)[_ -] | (?i:.*[_ -]here$)
  | (?:~|\.{0,2})/[\w.-]+(?:/[\w.-]*)+$ | \.{1,2}/ | ~/ | [A-Za-z]:[\\/] | \w+:// | --?[a-z-]+$
"""
_CODE = r"""(?x)
    [A-Za-z_][\w.?:]*(?:\(|\[|<[A-Za-z]) | [!&*@]?[A-Za-z_]+\d?(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$ | \.env
  | [A-Z]+(?:_[A-Z0-9]+)+$ | (?i:(?:sha|md|aes|rsa|base|utf|argon|pbkdf|oauth|[hre]s|uint|int|v)-?\d+[a-z]{0,2}$)
  | (?i:\d+-?(?:k|m|s|h|d|ms|bits?|bytes?|chars?|characters?|digits?|stellig)$) | [cpme]-\d{8}-[0-9a-f]{4}$
"""
_ORDINARY_WORDS = """
    true false none null nil undefined yes no on off str string int bool boolean bytes text any number varchar await new
    password token secret include omit same-origin wrong right correct incorrect valid invalid empty blank weak strong
    long short bad good fine ok okay safe unsafe secure insecure set unset reset sent lost gone known unknown hidden
    shown stolen forgotten written kept there here above below different same old public private mandatory necessary
    plaintext simple easy hard complex random unique default present absent important it that this not in out what
    mine yours ready enough too again now unclear read write temporary static dynamic broken given taken elsewhere
    falsch richtig leer geheim sicher unsicher schwach stark kurz lang alt neu weg da dort hier korrekt bekannt
    unbekannt abgelaufen vergessen egal gleich anders nicht
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_ADJECTIVE = r"(?i)[a-zäöüß-]+(?:ed|ing|ble|ly|al|ive|ous|less|ful|ete|ent|lich|ig|bar|iert|elt)$|(?:ge|ver)\w+t$"

_IN_CONTEXT = (
    (b"://", r"://[^\s:/@\"']{0,200}+:(?P<bare>[^\s/\"'`]{1,300})@(?=[\w\[$])"),
    (b"authorization", r"(?i)authorization\W{1,8}(?:basic|token|bearer) (?![a-z]+ )(?P<bare>[\w.~+/=-]{6,}+)"),
    (b"bearer ", r"(?i)bearer (?=[\w.~+/=-]{0,200}\d)(?P<bare>[\w.~+/=-]{12,}+)"),
    (b"mysql", rf"mysql[a-z]{{0,8}} (?:[^\s|;&]{{1,200}}+ ){{0,16}}?-p{_VALUE}"),
    (b"mariadb", rf"mariadb (?:[^\s|;&]{{1,200}}+ ){{0,16}}?-p{_VALUE}"),
    (b"sshpass", rf"sshpass -p ?{_VALUE}"),
    (b"redis-cli", rf"redis-cli (?:[^\s|;&]{{1,200}}+ ){{0,16}}?-a {_VALUE}"),
    (b"docker login", rf"docker login (?:[^\s|;&]{{1,200}}+ ){{0,16}}?-p {_VALUE}"),
    (b"curl ", rf"curl (?:[^\s|;&]{{1,200}}+ ){{0,16}}?(?:-u|--user) [\"']?[^\s:]{{1,100}}+:{_VALUE}"),
)  # fmt: skip


def hashed_text(text: str) -> str:
    """The text from which a hash is taken."""
    return _rules().text(text)


def _rules() -> Redactor:
    return Redactor(_without_private, _find_secrets, _is_secret_field)


def _without_private(text: str) -> str:
    pieces, position, depth = [], 0, 0
    for tag in re.finditer(r"(?i)<(/?)private\s{0,8}>", text):
        if not tag[1]:
            if depth == 0:
                pieces += [text[position : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(pieces) + (text[len(text.rstrip("\r\n")) :] if depth else text[position:])


def _find_secrets(text: str) -> Iterator[Span]:
    ascii_text = text.encode("ascii", "replace")
    yield from find_tokens(text, ascii_text)
    folded = ascii_text.lower()
    for cue, pattern in _IN_CONTEXT:
        if cue in folded:
            for match in re.finditer(pattern, text):
                start, end = _value_span(match)
                if (
                    start < end
                    and not re.match(_PLACEHOLDER, text[start:end])
                    and text[start:end].lower() not in _ORDINARY
                ):
                    yield start, end
    for cue in _CUES:
        position = folded.find(cue)
        while position >= 0:
            span = _value_after(
                text, position - (cue == b"key" and folded[position - 1 : position] in b"_ -"), position
            )
            if span:
                yield span
            position = folded.find(cue, span[1] if span else position + 1)


def _is_secret_field(name: str, value: str) -> bool:
    """Whether a mapping's key says that the whole of its value is a secret."""
    named = re.search(f"{_NAME}$", name[-40:], re.IGNORECASE)
    return bool(named and value and _is_secret(named, value, "quoted"))


def _value_after(text: str, *starts: int) -> Span | None:
    pattern = re.compile(rf"{_NAME}(?:{_PAIR}|{_PROSE}|[ \t]){_VALUE}", re.IGNORECASE)
    match = next(filter(None, (pattern.match(text, start) for start in starts)), None)
    if not match:
        return None
    start, end = _value_span(match)
    before = text[max(0, match.start() - 40) : match.start()]
    if match["sign"] == "=" and match["bare"] and (field := re.search(r"[&;][\w ]{1,40}=", text[start:end])):
        end = start + field.start()
    ends_clause = not match["bare"] or re.match(r"[.,;]?(?:$|\r?\n| +#)|[.,;] ", text[end : end + 8])
    flag = re.search(r"(?<![\w-])--(?!no-|ask-|with-)[\w-]*$", before)
    if match["sign"] == "=" and (flag or text[match.start() : match.start("sign")].isupper()):
        setting = "shell"
    elif match["sign"] and not match["bare"]:
        setting = "quoted"
    elif flag and not match["sign"] and not match["verb"]:
        setting = "flag"
    elif match["sign"] == "=" or ((match["sign"] or match["verb"]) and ends_clause):
        setting = "last"
    else:
        setting = "prose"
    if start == end or not _is_secret(match, text[start:end], setting):
        return None
    # Only the beginning of a long value was judged.
    rest = re.compile(f"{_BARE}+").match(text, match.end()) if match["bare"] and len(match["bare"]) == 200 else None
    return start, rest.end() if rest else end


def _value_span(match: re.Match[str]) -> Span:
    """The value without its quotes, or without the punctuation of the sentence or list around it."""
    if match["bare"] is None:
        return match.span("quoted" if match["quoted"] else "curly")
    value = match["bare"] if match["bare"].endswith("...") else match["bare"].rstrip(".,;:?)]}")
    if match["bare"].startswith(("[redacted]", "[private]")):
        value = ""
    return match.start("bare"), match.start("bare") + len(value)


def _is_secret(name: re.Match[str], value: str, setting: str) -> bool:
    """The surer the setting, the less a value has to look like a secret; a password may be any word.

    From sure to unsure: `shell` (NAME=value), `quoted`, `flag`, `last` (in its line or clause) and `prose`.
    """
    if re.match(_PLACEHOLDER, value) or value.lower().rstrip("!") in _ORDINARY:
        return False
    mixed = bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value)) and " " not in value
    if name["any"] is not None:
        return mixed and len(value) >= 20 and not re.search(r"[:/]|(?:[_-][a-z]+){2}", value)
    literal = setting in ("shell", "quoted")
    if re.match(_CODE, value) and not (literal and mixed and not re.search(r"[(\[]", value)):
        return False
    if not name["password"]:
        if setting == "shell":
            return len(value) >= 4 and not (value.isdigit() and len(value) < 9)
        scrambled = len(value) >= 16 and value.isalpha() and len(re.findall(r"[A-Z]", value[1:])) > len(value) / 4
        if setting == "prose":
            return scrambled or (
                mixed and len(value) >= 12 and value.isascii() and not re.search(r"[a-z][/-][a-z]+[/.-]", value)
            )
        return (
            scrambled
            or (mixed and len(value) >= 6)
            or (setting == "quoted" and bool(re.fullmatch(r"[\w-]{12,}", value, re.ASCII)))
        )
    if literal:
        return not re.search(r"(?i)passwor[dt]\b.* | .*passwor[dt]\b|^passwor[dt]$", value)
    if len(value) >= 4 and (mixed or value.isdigit() or re.search(r"[A-Za-z][!@#$%^&*+]+[A-Za-z]", value)):
        return True
    if setting == "prose" or len(value) < 4 or not value.isascii():
        return False
    return not re.match(_ADJECTIVE, value.rstrip("!")) and not re.search(r"(?i)pass|pwd|^\W", value)
