"""Separates a person's own sentences from the code, logs and markup that they pasted."""

import re
import unicodedata
from functools import lru_cache

# People put their own words before or after a paste, so the middle of a very long turn is not read.
_HEAD, _TAIL = 2400, 600
_BLOCK = re.compile(r"```.*?(?:```|\Z)|<([a-zA-Z][\w-]{2,40})(?:\s[^<>\n]{0,200})?>\s*\n.*?</\1>", re.DOTALL)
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
    return len(_UNSPACED_LETTER.findall(text))


def _is_prose(line: str) -> bool:
    marks = len("".join(line.split()))
    return not _PASTED.match(line) and len(_LETTER.findall(line)) > 0.5 * marks


@lru_cache(maxsize=256)
def sentence_spans(text: str) -> tuple[Span, ...]:
    """Where the person's own sentences are in `text`."""
    masked = _BLOCK.sub(lambda block: "\n" * len(block[0]), text)
    spans = []
    for line in _LINE.finditer(masked):
        if (line.start() > _HEAD and line.end() < len(text) - _TAIL) or not _is_prose(line[0][:_HEAD]):
            continue
        bullet = _BULLET.match(line[0])
        start = line.start() + (bullet.end() if bullet else 0)
        end = min(line.start() + len(line[0].rstrip()), start + _HEAD)
        for gap in _BREAK.finditer(masked, start, end):
            spans.append((start, gap.start()))
            start = gap.end()
        spans.append((start, end))
    return tuple((start, end) for start, end in spans if _LETTER.search(masked, start, end))


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def is_latin(text: str) -> bool:
    """Most of its letters are Latin, counting a letter of the unspaced scripts as a short word."""
    letters = _LETTER.findall(text[:_HEAD])
    latin = sum(letter < "\u0250" for letter in letters)
    return latin >= len(letters) - latin + 3 * unspaced_letters(text[:_HEAD])
