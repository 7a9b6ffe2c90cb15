"""Cuts Markdown into pieces along its own headings and paragraphs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADING = re.compile(r"(#{1,6})[ \t]+(.+?)(?:[ \t]+#+)?[ \t]*$")
_FENCE = re.compile(r" {0,3}(```|~~~)")


class Section(NamedTuple):
    """The text under one heading."""

    headings: tuple[str, ...]
    """Its own heading last, after those that it stands under. Empty for text above the first."""
    line: int
    text: str
    """Without the heading."""


def sections(markdown: str) -> Iterator[Section]:
    """In order. A heading inside a code fence is only text."""
    trail: list[tuple[int, str]] = []
    start, lines, fence = 1, list[str](), ""
    for number, line in enumerate(markdown.split("\n"), start=1):
        if marker := _FENCE.match(line):
            fence = "" if fence == marker[1] else fence or marker[1]
        if fence or len(line) > 500 or not (heading := _HEADING.match(line)):
            lines.append(line)
            continue
        if trail or "".join(lines).strip():
            yield Section(tuple(title for _, title in trail), start, "\n".join(lines).strip("\n"))
        level = len(heading[1])
        trail = [*(above for above in trail if above[0] < level), (level, heading[2])]
        start, lines = number, []
    if trail or "".join(lines).strip():
        yield Section(tuple(title for _, title in trail), start, "\n".join(lines).strip("\n"))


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
