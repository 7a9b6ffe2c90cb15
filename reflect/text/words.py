"""The words of a text, in one spelling, and the script that they are in."""

import re
import unicodedata

_SAMPLE_CHARS = 2000
LETTER = re.compile(r"[^\W\d_]")
_QUOTES = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "\ufeff": None, "\u200b": None})
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:'[a-z]+)?|[?!]")
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")


def plain_quotes(text: str) -> str:
    """With straight quotes for curly ones, and no invisible spaces."""
    return text.translate(_QUOTES)


def fold(text: str) -> str:
    """One spelling for matching: lower case, plain quotes and spaces, no emphasis marks."""
    plain = plain_quotes(unicodedata.normalize("NFKC", text)).lower()
    return " ".join(plain.replace("**", "").replace("`", "").split())


def words(folded: str) -> list[str]:
    """Words, and single characters of the scripts that put no spaces between words."""
    return _WORD.findall(folded)


def unspaced_letters(text: str) -> int:
    """How many of its letters are Chinese, Japanese or Korean."""
    return len(_UNSPACED_LETTER.findall(text))


def is_latin(text: str) -> bool:
    """Most of its letters are Latin, counting a letter of the unspaced scripts as a short word."""
    letters = LETTER.findall(text[:_SAMPLE_CHARS])
    latin = sum(letter < "\u0250" for letter in letters)
    return latin >= len(letters) - latin + 3 * unspaced_letters(text[:_SAMPLE_CHARS])
