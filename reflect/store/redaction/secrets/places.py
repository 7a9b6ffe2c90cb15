"""Secrets that are known by their place: in a URL, a header, a cookie, a command's arguments or a login."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from reflect.store.redaction.secrets.looks import is_placeholder, is_random, is_secret, looks_like_password
from reflect.store.redaction.secrets.tokens import Span
from reflect.store.redaction.secrets.values import VALUE, value_span

_GAP = r"(?:[ \t]|\\\r?\n(?:> )?|[\^`]\r?\n)++"
# The other arguments of the same command, which may go on over several lines.
_ARGUMENTS = rf"""{_GAP}(?:(?:"[^"]{{0,2000}}+"|'[^']{{0,2000}}+'|[^\s|;&]{{1,500}}+){_GAP}){{0,40}}?"""
_USER = r"""["'`]?[\w.@+\\-]{1,80}+["'`]?"""
_LOGIN = r"\b(?:log(?:ged)?[ -]?(?:in|on)|sign(?:ed)?[ -]?in|cred(?:ential)?s|account|zugang\w*)\b"
_LOGIN_CUES = "login|logon|log |log-|logged|sign|cred|account|zugang"
_WHERE = r"(?: (?:for|to|on|in|into|at|is|details|info)(?: [\w./-]{1,60}+(?::/?/?[\w./-]++){0,2}){0,4}?|/\w+)?"
_UP_TO_THE_USER = rf"{_WHERE}(?:,? (?:with|as|is|are|using|use|mit|als)\b:?|:)?\s{{1,4}}"
_QUOTED_LOGIN = r"""(?P<quote>["'])[^\s:]{0,100}+:(?P<quoted>[^\n]{1,200}?)(?P=quote)"""
_BARE_LOGIN = r"""[^\s:"']{0,100}+:(?P<bare>[^\s"'`]{1,300}+)"""
_WORDS = r"(?P<bare>[a-z]{3,}(?: [a-z]{3,}){2,7})(?=\.?[ \t]*(?:\r?\n|$))"
_SCHEME = r"(?:basic|token|bearer|bot|api-?key|key|ssws|splunk)"


def _anything(value: str) -> bool:
    return not is_placeholder(value)


def _argument(value: str) -> bool:
    return is_secret("password", value, "quoted")


def _token(value: str) -> bool:
    return is_secret("token", value, "last")


def _random(value: str) -> bool:
    return is_random(value, 16)


def _phrase(value: str) -> bool:
    """Words that make no sentence."""
    return all(is_secret("password", word, "last") for word in value.split())


def _login(value: str) -> bool:
    """Where a name and a number may as well be a ticket, a commit or a file, it has to be more than that."""
    other = r"[A-Za-z]+(?:[_-][a-z\d.]+)+|[A-Z]+-?\d+|[0-9a-f]{7,}|.*[/=:].*|.*\.[a-z]{1,4}"
    return looks_like_password(value) and not re.fullmatch(other, value)


class _Place(NamedTuple):
    cues: str
    """Lower case, with | between them. The pattern is compiled only where one stands in the text."""
    pattern: str
    is_secret: Callable[[str], bool] = _argument


_IN_ADDRESSES = (
    _Place(
        "://",
        r"://[^\s:/\"'\[]{0,200}+:(?!\d{1,5}[/?#])(?P<bare>[^\s\"'`]{1,300}?)@(?=[\w\[$][^\s@/\"']*+(?!@))",
        _anything,
    ),
    _Place("://", r"://(?P<bare>[\w.~-]{16,300}+):?@", _random),
    _Place("://", r"(?i)[?&;](?:sig|code|jwt|[\w-]{0,20}signature|appid)=(?P<bare>[\w%.~+/=-]{16,}+)", _random),
    _Place("/bot", r"/bot(?P<bare>\d{6,12}:[\w-]{30,})", _anything),
    _Place("@tcp(", r"\w:(?P<bare>[^\s\"':]{1,200})@tcp\(", _anything),
)
_IN_HEADERS = (
    _Place(
        "authorization",
        rf"(?i:authorization\W{{1,8}}{_SCHEME}) (?![A-Z]?[a-z]+(?![\w=+/-]|\.\w))(?P<bare>[\w.~+/=|:-]{{6,}}+)",
        _anything,
    ),
    _Place("_session=", r"_session=(?P<bare>[\w%.+/=-]{16,}+)", _random),
    _Place("bearer", r"(?i)bearer\s+(?P<bare>[\w.~+/=|-]{12,}+)", _token),
)
_IN_COMMANDS = (
    _Place("mysql|mariadb", rf"(?:mysql|mariadb)[a-z-]{{0,8}}{_ARGUMENTS}-p{VALUE}", _anything),
    _Place("sshpass", rf"sshpass -p ?{VALUE}", _anything),
    _Place("redis-cli", rf"redis-cli{_ARGUMENTS}-a {VALUE}"),
    _Place(" login|mongo", rf"(?:\w login|mongo(?:sh|dump|restore|export|import)){_ARGUMENTS}-p {VALUE}"),
    _Place("sqlcmd|mosquitto_|zip ", rf"(?:sqlcmd|mosquitto_\w+|zip){_ARGUMENTS}-P ?{VALUE}"),
    _Place("smb", rf"smb[a-z]+{_ARGUMENTS}-U ?{_USER}%{VALUE}"),
    _Place("vault login", rf"vault login {VALUE}", _random),
    _Place("ldap", rf"ldap[a-z]{{3,8}}{_ARGUMENTS}-w {VALUE}"),
    _Place("htpasswd", rf"htpasswd -\w*b\w*(?: \S+){{1,2}} {VALUE}"),
    _Place("pass:", rf"-pass(?:in|out)? pass:{VALUE}"),
    _Place("secret set", rf"secret set{_ARGUMENTS}(?:-b|--body)[ =]{VALUE}"),
    _Place("sudo -s|-stdin", rf"(?:echo|printf)(?: -n)? {VALUE} ?\|[^|\n]{{0,200}}?(?:sudo -S|-stdin)"),
    _Place(
        "curl",
        rf"curl(?:\.exe)?{_ARGUMENTS}(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])(?:{_QUOTED_LOGIN}|{_BARE_LOGIN})",
        _anything,
    ),
    _Place("curl", rf"""curl{_ARGUMENTS}(?:-u|--user) ["']?(?P<bare>[\w-]{{20,300}}+):(?!\S\S)""", _anything),
    _Place("-u |--user ", rf"(?<!\S)(?:-u|--user) (?:{_QUOTED_LOGIN}|{_BARE_LOGIN})", _login),
    _Place("http |https |--auth", rf"(?:\bhttps?{_ARGUMENTS}-a|--auth)[ =]{_USER}:{VALUE}"),
    _Place("securestring", rf"(?i)ConvertTo-SecureString (?:-String )?{VALUE}"),
)
_IN_FILES = (
    _Place("auth", rf"""(?i)auth ?=? ?\((?=["']){_USER}, ?(?=["']){VALUE}"""),
    _Place("identified", rf"""(?i)identified (?:with \w+ )?by (?=["']){VALUE}"""),
    _Place("machine ", rf"machine \S+\s+login \S+\s+password {VALUE}"),
    _Place(":5432:|:*:", r"(?m)^[ >]*[\w.*-]{1,200}+:(?:\d+|\*):[\w*-]+:[\w*-]+:(?P<bare>\S+)"),
)
_IN_PROSE = (
    _Place(
        " passwor",
        rf"(?i)(?<!\S){VALUE} (?:is|as|als) (?:(?:the|my|our|your|its) )?(?:\w+ )?"
        r"passwor[dt]\b(?! (?:manager|hash|field))",
        _login,
    ),
    _Place(
        f"{_LOGIN_CUES}|user",
        rf"(?i)(?:{_LOGIN}{_UP_TO_THE_USER}|\buser(?:name)?(?:/pass\w*)?(?::| is)? )(?!id:){_USER}"
        rf"(?: ?/ ?|:|(?<=\w) (?:with|mit) ){VALUE}",
        _login,
    ),
    _Place("admin|root", rf"(?<!\S)(?:admin|root)(?: / |:){VALUE}", _login),
    _Place("p:", rf"(?i)\bu: ?{_USER}[\s,/]+p: ?{VALUE}"),
    _Place("passphrase", rf"(?i)passphrase\b[^\n.:]{{0,40}}?(?: is|:) {_WORDS}", _phrase),
    _Place("password are|credentials are", rf"(?i)(?:password|credentials) are {_USER} and {VALUE}", _login),
    _Place("@", rf"(?<=\w)@[\w-]++(?:\.[\w-]++)++(?: / ?|:(?=\S{{0,40}}[A-Z!@#$])| and | with ){VALUE}", _login),
)
_PLACES = (*_IN_ADDRESSES, *_IN_HEADERS, *_IN_COMMANDS, *_IN_FILES, *_IN_PROSE)
_CUED = [(cue.encode(), place) for place in _PLACES for cue in place.cues.split("|")]

_COOKIES = r"""(?i)(?:cookies?\\?["']?[ ]?[:=]|--cookie[ =]|[ ]-b[ ])\s{0,4}\\?["']?(?P<pairs>[\w.\[\]-]++=[^\n']*+)"""
_STRONG_CUES = f"passw|pw|{_LOGIN_CUES}".encode().split(b"|")
_STRONG = (
    r"(?<=[ `])(?=\S*\d)(?=\S*[A-Z])(?=\S*[a-z])(?=\w+[!$%&*^]|\w+[@#]\w*[A-Z!])[\w!@#$%&*^]{7,40}+(?=[.,`]?(?:\s|$))"
)
_URL = r"(?:https?://|\b(?=hooks\.\w+\.|discord\w*\.com/))(?P<host>[\w.-]++)[^\s\"'`<>)\]\\]*+"
# Whoever has such an address may use it, so what is random in it is the secret.
_SECRET_URL = r"(?i)hook|/triggers?/|hc-ping\.|infura\.|alchemy|quiknode\.|/private-"


def find_in_places(text: str, ascii_text: bytes) -> Iterator[Span]:
    """Where such secrets stand. `ascii_text` is `text` with one byte for each character."""
    folded = ascii_text.lower()
    for place in {place for cue, place in _CUED if cue in folded}:
        for start, end in map(value_span, re.finditer(place.pattern, text)):
            if place.is_secret(text[start:end]):
                yield start, end
    if b"cookie" in folded or b" -b " in folded:
        yield from _cookies(text)
    if b"://" in folded or b"hooks" in folded:
        yield from _webhooks(text)
    if any(cue in folded for cue in _STRONG_CUES):
        yield from _strong_passwords(text)


def _cookies(text: str) -> Iterator[Span]:
    for header in re.finditer(_COOKIES, text):
        for pair in re.compile(r"""([\w.-]{1,80}+)="?([^\s;"`\\]++)""").finditer(text, *header.span("pairs")):
            name, value = pair.groups()
            signs_in = re.search(r"(?i)sess|sid|auth|token|jwt|remember|[cx]srf|login", name) and len(value) >= 6
            if not is_placeholder(value) and (signs_in or is_random(value, 16)):
                yield pair.span(2)


def _strong_passwords(text: str) -> Iterator[Span]:
    """Letters, digits and signs in one word are a password wherever it stands in a sentence about one."""
    for sentence in re.finditer(rf"(?i)(?:passwor[dt]|\bpwd?\b|{_LOGIN})(?P<rest>[^\n]{{1,100}})", text):
        for word in re.compile(_STRONG).finditer(text, sentence.start("rest"), sentence.end() + 40):
            if word.start() < sentence.end() and looks_like_password(word[0]):
                yield word.span()


def _webhooks(text: str) -> Iterator[Span]:
    for url in re.finditer(_URL, text):
        label = text[max(0, url.start() - 30) : url.start()]
        is_secret_url = re.search(_SECRET_URL, url[0]) or re.search(r"(?i)webhook(?:[_ ]?url)?\W{0,4}(?:is )?$", label)
        if is_secret_url and not re.search(r"/(?:blob|tree|commit|raw|pull)/|githubusercontent", url[0]):
            for part in re.compile(r"(?<=[/=@])[\w%-]++").finditer(text, url.end("host"), url.end()):
                if is_random(part[0], 16) or (url["host"].startswith("hooks.") and is_random(part[0], 6)):
                    yield part.span()
