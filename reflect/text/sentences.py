"""Cuts text into sentences, and tells a person's own from the code, logs and markup that they pasted."""

import re
from functools import lru_cache

from reflect.text.words import LETTER

# People put their own words before or after a paste, so the middle of a very long turn is not read.
_FIRST_SENTENCES, _LAST_SENTENCES = 30, 10
_SAMPLE_CHARS = 2000
_FENCED = re.compile(r"```.*?```|^[ \t]*```.*", re.DOTALL | re.MULTILINE)
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]{2,40})(?:\s[^<>\n]{0,200})?>[ \t\r]*\n")
_PASTED = re.compile(
    r"\s*(?:[>|$+│⎿●❯]\s|\[?\d{2,4}[-:/]\d\d[-:/]\d\d|\[[A-Z]{4,}\]|at \S+ \(|File \"|Traceback|\w*(?:Error|Exception):"
    r"|[\w./-]+:\d+\b|\[Image|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED)\b)"
)
_STOP = r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)"
_WIDE_STOP = r"(?<=[。！？])"
_BREAK = re.compile(rf"{_STOP}\s+|{_WIDE_STOP}|\n+")
# In a typed line, one digit before a stop numbers a step: "1. Build it 2. Test it".
_TYPED_BREAK = re.compile(rf"{_STOP}(?<!\d\.)\s+|(?<=\d\d\.)\s+|{_WIDE_STOP}\s*")
_LINE = re.compile(r"[^\r\n]+")
_BULLET = re.compile(r"\s*(?:[-*•]\s+|\d{1,2}[.)]\s+)?")

Span = tuple[int, int]


def split_sentences(text: str) -> list[str]:
    """Every sentence: split at full stops, in Chinese and Japanese too, and at line breaks."""
    return [part.strip() for part in _BREAK.split(text) if part.strip()]


def _is_prose(line: str) -> bool:
    marks = len("".join(line.split()))
    return not _PASTED.match(line) and len(LETTER.findall(line)) > 0.5 * marks


def _without_blocks(text: str) -> str:
    """Fenced code and tagged blocks become line breaks, so that every other character keeps its place.

    A chat message is not Markdown: people open a fence in the middle of a line.
    """
    masked = _FENCED.sub(lambda block: "\n" * len(block[0]), text)
    parts, done, unclosed = [], 0, set()
    for tag in _OPENING_TAG.finditer(masked):
        if tag.start() < done or tag[1] in unclosed:
            continue
        closing = f"</{tag[1]}>"
        if (place := masked.find(closing, tag.end())) < 0:
            unclosed.add(tag[1])
            continue
        parts += [masked[done : tag.start()], "\n" * (place + len(closing) - tag.start())]
        done = place + len(closing)
    return "".join([*parts, masked[done:]])


@lru_cache(maxsize=256)
def sentence_spans(text: str) -> tuple[Span, ...]:
    """Where the person's own sentences are in `text`."""
    masked = _without_blocks(text)
    spans = []
    for line in _LINE.finditer(masked):
        if not _is_prose(line[0][:_SAMPLE_CHARS]):
            continue
        bullet = _BULLET.match(line[0])
        start, end = line.start() + (bullet.end() if bullet else 0), line.start() + len(line[0].rstrip())
        for gap in _TYPED_BREAK.finditer(masked, start, end):
            spans.append((start, gap.start()))
            start = gap.end()
        spans.append((start, end))
    spans = [(start, min(end, start + _SAMPLE_CHARS)) for start, end in spans if LETTER.search(masked, start, end)]
    return (*spans[:_FIRST_SENTENCES], *spans[_FIRST_SENTENCES:][-_LAST_SENTENCES:])


def own_sentences(text: str) -> list[str]:
    """The person's own sentences, as typed."""
    return [text[start:end] for start, end in sentence_spans(text)]
