"""Separates a person's own sentences from the code, logs and markup that they pasted."""

import re
import unicodedata
from functools import lru_cache

# People put their own words before or after a paste, so the middle of a very long turn is not read.
_FIRST_SENTENCES, _LAST_SENTENCES = 30, 10
_SAMPLE_CHARS = 2000
_FENCED = re.compile(r"```.*?```|^[ \t]*```.*", re.DOTALL | re.MULTILINE)
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]{2,40})(?:\s[^<>\n]{0,200})?>[ \t\r]*\n")
_PASTED = re.compile(
    r"\s*(?:[>|$+│⎿●❯]\s|\[?\d{2,4}[-:/]\d\d[-:/]\d\d|\[[A-Z]{4,}\]|at \S+ \(|File \"|Traceback|\w*(?:Error|Exception):"
    r"|[\w./-]+:\d+\b|\[Image|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED)\b)"
)
_BREAK = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\d\.)\s+|(?<=\d\d\.)\s+|(?<=[。！？])\s*")
_LINE = re.compile(r"[^\r\n]+")
_BULLET = re.compile(r"\s*(?:[-*•]\s+|\d{1,2}[.)]\s+)?")
_LETTER = re.compile(r"[^\W\d_]")
_QUOTES = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "\ufeff": None, "\u200b": None})
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:'[a-z]+)?|[?!]")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")

Span = tuple[int, int]


def fold(text: str) -> str:
    """One spelling for matching: lower case, plain quotes and spaces, no emphasis marks."""
    plain = unicodedata.normalize("NFKC", text).translate(_QUOTES).lower()
    return " ".join(plain.replace("**", "").replace("`", "").split())


def words(folded: str) -> list[str]:
    """Words, and single characters of the scripts that put no spaces between words."""
    return _WORD.findall(folded)


def unspaced_letters(text: str) -> int:
    """How many of its letters are Chinese, Japanese or Korean."""
    return len(_UNSPACED_LETTER.findall(text))


def _is_prose(line: str) -> bool:
    marks = len("".join(line.split()))
    return not _PASTED.match(line) and len(_LETTER.findall(line)) > 0.5 * marks


def _without_blocks(text: str) -> str:
    """Fenced code and tagged blocks become line breaks, so that every other character keeps its place."""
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
        for gap in _BREAK.finditer(masked, start, end):
            spans.append((start, gap.start()))
            start = gap.end()
        spans.append((start, end))
    spans = [(start, min(end, start + _SAMPLE_CHARS)) for start, end in spans if _LETTER.search(masked, start, end)]
    return (*spans[:_FIRST_SENTENCES], *spans[_FIRST_SENTENCES:][-_LAST_SENTENCES:])


def sentences(text: str) -> list[str]:
    """The person's own sentences, as typed."""
    return [text[start:end] for start, end in sentence_spans(text)]


def is_latin(text: str) -> bool:
    """Most of its letters are Latin, counting a letter of the unspaced scripts as a short word."""
    letters = _LETTER.findall(text[:_SAMPLE_CHARS])
    latin = sum(letter < "\u0250" for letter in letters)
    return latin >= len(letters) - latin + 3 * unspaced_letters(text[:_SAMPLE_CHARS])


def quoted_words(passage: str) -> str:
    """Only what the person typed: the rest of an episode is ours, or about the agent."""
    return " ".join(line[1:].strip() for line in passage.splitlines() if line.startswith(">")).strip()
