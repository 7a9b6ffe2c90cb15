"""Secrets that are known by the name before them: a variable, a field, a flag or a few words of prose."""

import re
from collections.abc import Iterator

from reflect.store.redaction.secrets.looks import Setting, is_random, is_secret, looks_like_password
from reflect.store.redaction.secrets.names import Kind, ends_in_doubt, is_property, kind_named
from reflect.store.redaction.secrets.tokens import Span

# As `ascii_text` spells them, with ? for a letter outside ASCII.
_CUES = (
    *(b"pass", b"pw", b"pswd", b"kennwort", b"wachtwoord", b"contrase?a", b"senha", b"has?o", b"pin", b"secret"),
    *(b"token", b"key", b"schl?ssel", b"cred", b"zugangsdaten", b"auth", b"psk", b"salt", b"pepper", b"totp", b"_pat"),
    *(b"mnemonic", b"sid", b"sessionid", b"cookie", b"signing"),
)
_OTHER_SCRIPTS = "[Пп]ароль|密[码碼]|パスワード|비밀번호"
_NAME_CHARACTER = r"[A-Za-z0-9_.À-ſ-]"
_LONGEST_NAME = 60

_BARE = r"""(?:[^\s"'`\\，。、\u3040-\u30ff]|(?<=\w)['"](?=\w))"""
VALUE = (
    r"""(?:(?P<quote>\\?["'`]|\*\*)(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n\r\\])){1,4000}+)(?P=quote)"""
    rf"""|[“„‘](?P<curly>[^\n“”’]{{1,200}}+)[“”’]|["']?(?P<bare>(?![=>]){_BARE}{{1,8000}}+))"""
)
"""A value in any quotes or none. `value_span` says where it stands."""

_CLOSING = r"""(?:\\?["'`]\]?|\*\*)?"""
_NEXT_LINE = r"(?P<below>(?:[|>]-?|\\)?(?:[ \t]*+\r?\n[ \t>]*+(?:```\w*+|~~~)?){1,4}+(?:[-*] )?)"
_TYPE = r"(?::[ ]?(?:str|string|String|SecretStr|&str)(?=[ ]?=))?"
_SIGN = rf"{_CLOSING}{_TYPE}(?P<sign>[ \t]{{0,40}}(?::=|=>|->|\?=|[:=：→])(?:\*\*)?[ \t]{{0,40}})"
_VERB = (
    r"(?:['’]s|[ \t](?:is|are|was|will[ ]be|should[ ]be|ist|war|lautet|es|est|é|è|-|–|—"
    r"|(?:(?:is|was|has[ ]been)[ ])?(?:set|changed|reset)[ ]to|(?P<to>to|auf))"
    r"(?:[ \t](?:now|still|just|actually|jetzt|nun|below|as[ ]follows))?)[ ]?:?(?![^\s])|[ ]?[是为は는]:?"
)
_ASIDE = r"(?:[ \t](?:\([^()\n]{1,40}\)|[\w@'/-]++(?:\.\w++)*+)){1,8}?"
_ASIDE_START = r"(?=[ \t](?:\(|(?:for|of|on|to|in|from|at|I|you|we|that|again|here|below|für|von|zum|zur|de|du|для)\b))"
# What may stand between a name and its value, in the order in which they are tried.
_LINKS = (
    _SIGN,
    rf"{_CLOSING}(?:{_ASIDE_START}{_ASIDE})??(?P<verb>{_VERB})[ \t]{{0,4}}",
    rf"{_ASIDE_START}{_ASIDE}(?P<colon>:)[ \t]{{0,4}}",
    # XML, a name with its `value` field, a call's next argument, and a table's next cell.
    r"""(?P<field>>(?=[^<\n]{1,200}</)|["']?,?\s{1,40}(?:> +)?["']?value["']?[ ]?[:=][ ]?|["'],[ ]?(?=["']))""",
    rf"{_CLOSING}(?P<cell>[ ]{{1,40}}\|[ ]{{1,40}})",
    r"(?:[ \t]{1,20}|(?=\r?\n))",
)
_AFTER_A_USER = r"""(?xi)
    (?: \b(?:user(?:name)?|login|e?mail|uid)(?:[ ]?[:=]|[ ]is)\W{0,3}[\w.@+-]+
      | \buser(?:name)?[ ](?:admin|root) | \w@\w+\.[\w.]+ )
    [\s,;/"'>]{1,12} (?:and[ ])? \w+$
"""
_CHANGING = (
    r"(?i)(?<!the )(?<!a )\b(?:(?:re)?set|chang(?:e|ed|ing)|updated?|rotated?|setze?|ändere)\b(?: [\w'-]+){0,4} $"
)
_SUPPOSING = r"(?i)\b(?:if|when|whether|unless|ensure|sure|check|verify|assume|wenn|ob)\b(?: [\w'-]+){0,4} $"
_ENV_LINE = r"[ \t>]*(?:export )?[A-Z][A-Z0-9_]*="
_APP_PASSWORD = r"[a-z]{4}(?: [a-z]{4}){3}(?=[.,;]?[ \t]*(?:\r?\n|$))"


def find_values(text: str, ascii_text: bytes) -> Iterator[Span]:
    """Where such secrets stand. `ascii_text` is `text` with one byte for each character."""
    done = 0
    for start, end in _names(text, ascii_text.lower()):
        if start >= done and (kind := _kind_at(text, start, end)) and (span := _value_after(text, start, end, kind)):
            done = span[1]
            yield span


def is_secret_field(name: str, value: str) -> bool:
    """Whether a mapping's key says that the whole of its value is a secret."""
    kind = kind_named(name[-_LONGEST_NAME:])
    return kind is not None and is_secret(kind, value, "quoted")


def value_span(match: re.Match[str]) -> Span:
    """The `VALUE` without its quotes, or without the punctuation of the sentence or list around it."""
    if match["bare"] is None:
        return match.span("quoted" if match["quoted"] else "curly")
    value = match["bare"] if match["bare"].endswith("...") else match["bare"].rstrip(".,;:?)]}")
    return match.start("bare"), match.start("bare") + len(value)


def _names(text: str, folded: bytes) -> list[Span]:
    """Each whole name that has a cue in it."""
    names = set() if text.isascii() else {match.span() for match in re.finditer(_OTHER_SCRIPTS, text)}
    rest_of_name = re.compile(f"{_NAME_CHARACTER}{{0,{_LONGEST_NAME}}}")
    for cue in _CUES:
        position = folded.find(cue)
        while position >= 0:
            before = rest_of_name.match(text[max(0, position - _LONGEST_NAME) : position][::-1])
            after = rest_of_name.match(text, position)
            assert before and after
            end = position + len(after[0].rstrip(".-"))
            names.add((position - len(before[0]), end))
            position = folded.find(cue, max(end, position + 1))
    return sorted(names)


def _kind_at(text: str, start: int, end: int) -> Kind | None:
    """In prose the word before belongs to the name: "API key", "design token", "tests pass"."""
    name = text[start:end]
    if name in ("PWD", "OLDPWD", "PASS") and not re.match(r"=[^/]", text[end : end + 2]):
        return None
    if name.lower() == "pin" and (name != "PIN" or text[end : end + 1] == "="):
        return None
    if "." in name and is_property(name.rpartition(".")[2]):
        return None
    previous = re.search(r"\w+ $", text[max(0, start - 20) : start]) if name.isalpha() else None
    kind = kind_named(name)
    return kind_named(previous[0] + name) if kind and previous and not name.isupper() else kind


def _value_after(text: str, start: int, end: int, kind: Kind) -> Span | None:
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    for link in _LINKS:
        match = re.compile(f"(?i:{link}){_NEXT_LINE}?{VALUE}").match(text, end)
        if match and (span := _judge(match, text[start:end], before, kind)):
            return span
        if match and link is _SIGN:
            break
    return None


def _judge(match: re.Match[str], name: str, before: str, kind: Kind) -> Span | None:
    text, parts = match.string, match.groupdict()
    start, end = value_span(match)
    setting = _setting(match, name, before, end)
    if setting is None:
        return None
    if setting == "shell" and parts["bare"] and re.fullmatch(_ENV_LINE, f"{before}{name}="):
        end = _end_of_env_value(text, start)
    elif parts["bare"] and (rest := re.search(r"[&;,][\w ]{1,40}=|</", text[start : end + 12])):
        end = min(end, start + rest.start())
    if kind == "password" and setting != "prose" and (spaced := re.compile(_APP_PASSWORD).match(text, start)):
        return spaced.span() if "app" in f"{before}{name}".lower() or setting == "shell" else None
    value = text[start:end]
    if name.lower() in ("pass", "pwd") and setting != "shell" and not _is_part_of_a_login(match, value):
        return None
    if setting == "prose" and not (parts.get("verb") or parts.get("sign") or parts.get("colon")):
        # With nothing but a space between them, most neighbours are the next word of a sentence.
        unlike_a_word = looks_like_password(value) and "-" not in value.strip("-") if kind == "password" else False
        if not (unlike_a_word or is_random(value, 12) or kind == "pin" or (kind == "password" and value.isdigit())):
            return None
    return (start, end) if is_secret(kind, value, setting) else None


def _is_part_of_a_login(match: re.Match[str], value: str) -> bool:
    """`pass` is more often a verb, and `pwd` a command."""
    before = match.string[max(0, match.start() - 80) : match.start()]
    if re.search(_AFTER_A_USER, before):
        return True
    introduced = match.groupdict().get("sign") or (match.groupdict().get("verb") or "").strip() == "is"
    return bool(introduced) and looks_like_password(value) and not re.search(r"[/:]|\.[a-z]{1,4}$", value)


def _setting(match: re.Match[str], name: str, before: str, end: int) -> Setting | None:
    """How sure it is that the value belongs to the name, or None if it does not."""
    parts, after = match.groupdict(), match.string[end : end + 40]
    sign, quoted = parts.get("sign") or "", parts["bare"] is None
    ends_line = bool(re.match(r"""["'`]?[.,;]?[ \t]*(?:$|\r?\n|\\n|#|\|)""", after))
    ends_clause = ends_line or bool(re.match(r"[.,;)] ", after))
    flag = name.startswith("--") and not name.startswith(("--no-", "--ask-", "--with-"))
    if parts["below"]:
        return _setting_below(match, after, ends_line)
    if name.startswith("--") and ":" in sign:  # A CSS variable.
        return None
    if sign == "=" and (flag or name.isupper()):
        return "flag" if ends_in_doubt(name) and kind_named(name) != "password" else "shell"
    if sign and name.isupper() and "_" in name and ends_line:
        return "quoted"
    if parts.get("field"):
        return "quoted" if name.isupper() or not parts["field"].endswith((",", ", ")) else "prose"
    if sign and quoted:
        return "last" if parts["quote"] == "`" or before.endswith(("? '", '? "')) else "quoted"
    if sign:
        if "=" in sign and re.match(r"[,;)]", after):  # An argument or a statement: a word there is a variable.
            return "last" if re.match(r";\w", after) else "prose"
        return "last" if ends_clause or sign == "=" else "prose"
    if parts.get("verb"):
        if parts["to"] and not re.search(_CHANGING, before):
            return None
        if quoted and parts["quote"] != "`":
            return "quoted"
        plain_word_counts = parts["verb"].strip() not in ("-", "–", "—", "are") and not re.search(_SUPPOSING, before)
        return "last" if (ends_clause or quoted) and plain_word_counts else "prose"
    if parts.get("colon") or parts.get("cell"):
        return "prose"
    if flag:
        return "flag"
    if re.fullmatch(r"\s*(?:ENV|setx?|set -g?x|setenv) ", before) and name.isupper():
        return "shell"
    if ends_clause and re.search(_AFTER_A_USER, before + name):
        return "last"
    return "quoted" if quoted and re.search(r"(?i)\b(?:with|encrypted|login|user \S+) $", before) else "prose"


def _setting_below(match: re.Match[str], after: str, ends_line: bool) -> Setting | None:
    """The next line may just as well be the next setting, or the next sentence."""
    parts = match.groupdict()
    if after.startswith(":") or re.match(r"[\w.-]+=[^=]|\w+_\w+=", parts["bare"] or "") or parts.get("to"):
        return None
    if "=" in (parts.get("sign") or ""):
        return "quoted" if parts["quoted"] else "prose"
    introduced = parts.get("sign") or parts.get("verb")
    listed = parts["below"].endswith(("- ", "* "))
    return "last" if introduced and ends_line and not listed and not after.startswith(".") else "prose"


def _end_of_env_value(text: str, start: int) -> int:
    """In a .env file a value runs to the end of its line. Before a command, it ends at the first space."""
    line = re.compile(r"(?P<word>(?:(?!\\n[A-Z_]+=)\S)+)(?P<more>(?:[ ][a-z]+)*)(?P<rest>[^\r\n]*)").match(text, start)
    assert line
    line_start = text.rfind("\n", 0, start)
    neighbours = text[text.rfind("\n", 0, max(line_start, 0)) + 1 : line_start + 1], text[line.end() :][:200].lstrip()
    if not line["rest"].strip() and any(re.match(_ENV_LINE, neighbour) for neighbour in neighbours):
        return line.end("more")
    return start + len(line["word"].removesuffix(";"))
