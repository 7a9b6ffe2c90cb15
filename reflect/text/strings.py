"""Small pure operations on people's text."""

import math
import re
import unicodedata

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey, or that UTF-8 cannot hold."""
    return _CONTROLS.sub("\ufffd", _COLOURS.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def valid_utf8(text: str) -> str:
    """With `?` for each lone surrogate, such as Python makes of a file name that is not UTF-8."""
    return text.encode("utf-8", "replace").decode()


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


def pieces(text: str, limit: int) -> list[str]:
    """The text in order, in pieces of at most `limit` characters, cut at the largest break that there is."""
    found, start = [], 0
    while len(text) - start > limit:
        window = text[start : start + limit]
        breaks = (window.rfind(mark) + len(mark) for mark in ("\n\n", "\n", ". ", "。", " "))
        cut = next((place for place in breaks if place > limit // 3), limit)
        found.append(window[:cut])
        start += cut
    return [piece.strip("\n ") for piece in (*found, text[start:]) if piece.strip()]


def slug(text: str, limit: int = 40) -> str:
    """An ASCII name that is legal on every file system. Empty if the text has no Latin letters or digits."""
    plain = unicodedata.normalize("NFKD", text.lower().replace("ß", "ss"))
    words = re.findall(r"[a-z0-9]+", re.sub(r"['’\u0300-\u036f]", "", plain))
    name = "-".join(words)
    if len(name) > limit:
        name = name[: limit + 1].rpartition("-")[0] or name[:limit]
        name = re.sub(r"(-(a|an|and|as|at|for|in|of|on|or|the|this|to|with))+$", "", name)
    return f"{name}-note" if _WINDOWS_DEVICES.fullmatch(name) else name


def path_slug(text: str) -> str:
    """As Cursor spells a path: letters and digits in lower case, with a hyphen for whatever stands between them."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 file`, `1,200 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def estimate_tokens(text: str) -> int:
    """Four bytes of UTF-8 to a token: close for English and code, and for Chinese and Japanese too."""
    return math.ceil(len(text.encode("utf-8", "replace")) / 4)
