"""Whether a regular expression finds something in a command's text or in what a write adds, within a time limit."""

import re
from functools import cache

from reflect.errors import InvalidInput, ReflectError
from reflect.text.accents import composed

TIME_LIMIT = 0.1
"""Seconds for one pattern over one text."""
_SHORT_TEXT = 8000


class PatternTimeout(ReflectError):
    """A content pattern ran out of time. The call should go through, and the person should hear of it."""


def adds(pattern: str, added: str, removed: str) -> bool:
    """Whether `added` holds a match that `removed` does not account for."""
    if not added or required_text(pattern) not in added:
        return False
    found = _find_all(pattern, added)
    if not found:
        return False
    from collections import Counter

    return bool(Counter(found) - Counter(_find_all(pattern, removed)))


def finds(pattern: str, text: str) -> bool:
    """Whether the text holds a match."""
    return required_text(pattern) in text and bool(_find_all(pattern, text))


def first_added_line(pattern: str, added: str, removed: str) -> int | None:
    """The number of the first line of `added` that matches and is not in `removed`."""
    old = set(removed.splitlines())
    lines = enumerate(added.replace("\r\n", "\n").split("\n"), start=1)
    return next((number for number, line in lines if line not in old and adds(pattern, line, "")), None)


def check_pattern(pattern: str, field: str) -> None:
    """Raises `InvalidInput` for a pattern that does not compile, or that matches everything."""
    if _find_all(pattern, ""):
        raise InvalidInput(f"guard {field} {pattern!r} matches empty text, so it would match everything")


@cache
def required_text(pattern: str) -> str:
    """ASCII that every match starts with. Most writes lack it, which saves importing `regex` and compiling."""
    start = re.match(r"(?:\^|\\b|\\s[*+])*((?:[\w @#:=<>/'\"!,;-]|\\[^\w\s])*)(.?)", composed(pattern), re.ASCII)
    if not start or "|" in pattern or "(?" in pattern:
        return ""
    text = re.sub(r"\\(.)", r"\1", start[1])
    return text[:-1] if start[2] in ("?", "*", "{") else text


@cache
def _without_a_time_limit(pattern: str) -> re.Pattern[str] | None:
    """A pattern with at most one repeat, and not of a group, cannot run away. It saves importing `regex`."""
    bare = re.sub(r"\\\W", "_", pattern)
    repeats = sum(map(bare.count, "*+{"))
    if repeats > 1 or any(sign in bare for sign in (")*", ")+", "{", "[[", "[:", "--", "&&", "||", "~~")):
        return None
    try:
        return re.compile(pattern, re.MULTILINE)
    except re.error:
        return None


def _find_all(pattern: str, text: str) -> list[str]:
    pattern, text = composed(pattern), composed(text).replace("\r\n", "\n")
    if len(text) <= _SHORT_TEXT and (simple := _without_a_time_limit(pattern)):
        return [match[0] for match in simple.finditer(text)]
    import regex

    try:
        found = regex.finditer(pattern, text, regex.MULTILINE, timeout=TIME_LIMIT)
        return [match[0] for match in found]
    except TimeoutError:
        message = f"guard pattern {pattern!r} took more than {TIME_LIMIT} s"
        raise PatternTimeout(message, "Simplify the pattern: a repeat inside a repeat is the usual cause.") from None
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        message = f"guard pattern {pattern!r} is not a regular expression: {error}"
        raise InvalidInput(
            message, "Put a backslash before a bracket or other sign that is meant literally."
        ) from error
