"""Small pure operations on people's text."""

import difflib
import math
import re
import unicodedata

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_FILLERS = frozenset({"a", "an", "the"})
_POLAR = frozenset({"no", "not", "now", "never", "newer", "none", "dont", "cant", "wont", "with", "without"})


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey, or that UTF-8 cannot hold."""
    return _CONTROLS.sub("\ufffd", _COLOURS.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """Printable, with single spaces, and shortened to `limit` characters if one is given."""
    line = " ".join(printable(text).split())
    return shorten(line, limit) if limit else line


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words where there are any."""
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = max(cut.rfind(" "), cut.rfind("\n"))
    return (cut[:space] if space > limit // 2 else cut).rstrip(" ,;:\n") + "…"


def slug(text: str, limit: int = 40) -> str:
    """An ASCII name that is legal on every file system. Empty if the text has no Latin letters or digits."""
    plain = unicodedata.normalize("NFKD", text.lower().replace("ß", "ss"))
    words = re.findall(r"[a-z0-9]+", re.sub(r"['’\u0300-\u036f]", "", plain))
    name = "-".join(words)
    if len(name) > limit:
        name = name[: limit + 1].rpartition("-")[0] or name[:limit]
        name = re.sub(r"(-(a|an|and|as|at|for|in|of|on|or|the|this|to|with))+$", "", name)
    return f"{name}-note" if _WINDOWS_DEVICES.fullmatch(name) else name


def block_quote(text: str) -> str:
    """Every line quoted, so that none can pass for a heading, a header or a conflict marker."""
    return "\n".join(f"> {line}".rstrip() for line in printable(text).strip().splitlines())


def code_span(text: str, limit: int = 120) -> str:
    """One line of Markdown code, whatever backticks it holds."""
    line = one_line(text, limit)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 file`, `1,200 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def estimate_tokens(text: str) -> int:
    """Four bytes of UTF-8 to a token: close for English and code, and for Chinese and Japanese too."""
    return math.ceil(len(text.encode("utf-8", "replace")) / 4)


def sentences(text: str) -> list[str]:
    """Split at full stops, in Chinese and Japanese too, and at line breaks."""
    return [part.strip() for part in re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", text) if part.strip()]


def same_substance(old: str, new: str) -> bool:
    """Whether an edit only mended spelling, case, articles or punctuation."""
    before, after = _words(old), _words(new)
    for operation, a, b, c, d in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = before[a:b], after[c:d]
        if operation == "equal" or ("".join(gone) == "".join(come) and "".join(gone).isalpha()):
            continue
        if len(gone) != len(come) or not all(map(_is_typo, gone, come)):
            return False
    return True


def _words(text: str) -> list[str]:
    words = re.findall(r"(?<!\w)-+\w+|\w+[+#]*|[<>=!]=|(?<=\s)[<>](?=\s?\d)", re.sub("['’]", "", text.casefold()))
    return [word for word in words if word not in _FILLERS and word != "teh"]


def _is_typo(a: str, b: str) -> bool:
    if not (a + b).isalpha() or a[0] != b[0] or {a, b} <= _POLAR:
        return False
    if sorted(a) == sorted(b):
        return sum(x != y for x, y in zip(a, b, strict=True)) == 2
    if max(len(a), len(b)) < 5 or a + "s" == b == "https" or b + "s" == a == "https":
        return False  # Short words that differ by a letter are different tools: tox and nox, npm and npx.
    kept = sum(block.size for block in difflib.SequenceMatcher(None, a, b).get_matching_blocks())
    return max(len(a), len(b)) - kept == 1
