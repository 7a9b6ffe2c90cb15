"""Cuts a short excerpt from what the person said, and marks the words that the lesson shares with it. Pure."""

import re
from collections.abc import Sequence

from reflect.index.terms import terms
from reflect.text.sentences import Span
from reflect.text.strings import one_line

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


def marked_excerpt(text: str, lesson: str, limit: int) -> list[str]:
    """About `limit` characters of `text`, in pieces. The second is marked, and so is every other one after it."""
    text, wanted = one_line(text), set(terms(lesson))
    words = [word.span() for word in _WORD.finditer(text)]
    marked = [(start, end) for start, end in words if not wanted.isdisjoint(terms(text[start:end]))]
    first, last = _densest(words, marked, limit) if len(text) > limit else (0, len(text))
    pieces, done = [], first
    for start, end in _joined([span for span in marked if first <= span[0] and span[1] <= last]):
        pieces += [text[done:start], text[start:end]]
        done = end
    pieces.append(text[done:last] + "…" * (last < len(text)))
    pieces[0] = "…" * (first > 0) + pieces[0]
    return pieces


def _densest(words: Sequence[Span], marked: Sequence[Span], limit: int) -> Span:
    """The stretch of whole words that holds the most marked ones, with those in its middle."""

    def within_reach(start: int) -> list[Span]:
        return [span for span in marked if start <= span[0] and span[1] <= start + limit]

    held = max((within_reach(start) for start, _ in marked), key=len, default=[]) or [(0, 0)]
    spare = limit - (held[-1][1] - held[0][0])
    earliest = min(held[0][0] - spare // 2, words[-1][1] - limit)
    first = next((start for start, _ in words if start >= earliest), 0)
    return first, max((end for _, end in words if first < end <= first + limit), default=first + limit)


def _joined(spans: Sequence[Span]) -> list[Span]:
    """Neighbouring words become one mark."""
    joined: list[Span] = []
    for start, end in spans:
        if joined and start - joined[-1][1] <= 1:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
