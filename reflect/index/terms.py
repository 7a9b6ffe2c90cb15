"""Text to search terms. Notes and queries both pass through here, so no engine ever sees query syntax."""

import re
import unicodedata
from functools import lru_cache

from whoosh.lang.porter2 import stem

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|((?:(?![{_UNSPACED}])\w)+(?:(?<=\d)(?:\.\d+)+|(?:\+\+|#)(?!\w))?)")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_CONTRACTION = re.compile(r"(?i)(?<=\w)(?:n['’]t|['’](?:s|d|ll|m|re|ve))\b")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST = 60

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by
    ca can could did do does doing during each for from had has have having he her here hers
    herself him himself his how i if in into is it its itself just me more most my myself of on
    once or other our ours own please same she should so some such than that the their theirs
    them then there these they this those through to too until us very was we were what when
    where which while who whom whose why will with wo would you your yours no not nor""".split()  # noqa: SIM905
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin bought:buy broke:break broken:break brought:bring built:build
    came:come caught:catch children:child chose:choose chosen:choose drew:draw drawn:draw
    drove:drive fell:fall felt:feel flew:fly forgot:forget found:find froze:freeze
    frozen:freeze gave:give given:give gone:go got:get grew:grow heard:hear held:hold hid:hide
    hidden:hide hung:hang indices:index kept:keep knew:know known:know led:lead lost:lose
    made:make meant:mean met:meet paid:pay people:person ran:run said:say sang:sing saw:see
    seen:see sent:send shown:show slept:sleep sold:sell spent:spend spoke:speak stood:stand
    taken:take taught:teach thought:think threw:throw thrown:throw told:tell took:take went:go
    won:win wore:wear written:write wrote:write""".split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    """Stemmed words. An identifier gives itself and its parts; text without spaces gives characters and pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for unspaced, word in _TOKEN.findall(_CONTRACTION.sub("", text)):
        if unspaced:
            found += [*unspaced, *(unspaced[i : i + 2] for i in range(len(unspaced) - 1))]
        else:
            found += _word_terms(word[:_LONGEST])
    return found


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    whole = word.strip("_").casefold()
    is_compound = "_" in whole or (word[1:] != word[1:].lower() and not word.isupper())
    parts = [part.lower() for part in _PARTS.findall(word)] if is_compound and word.isascii() else whole.split("_")
    kept = (part for part in dict.fromkeys([whole, *parts]) if part and part not in STOP_WORDS)
    return tuple(str(stem(_IRREGULAR.get(part, part))) if part.isascii() and part.isalpha() else part for part in kept)
