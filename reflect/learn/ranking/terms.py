"""The words that say what a statement is about, without those that only make it a rule."""

import re
from functools import lru_cache
from itertools import pairwise

from whoosh.lang.porter2 import stem

from reflect.text.words import fold

_EMPTY_WORDS = """
a about actually add adding after again ago all already also always am an and another any anymore anything are aren't
as at avoid be because been before being both btw but by can can't cannot cant codebase could did didn't do does
doesn't doing don't dont each else etc even ever every everything everywhere for forget forgot forward from future get
going got had has hate have here hey hmm how i i'd i'll i'm i've if in instead into is isn't it it's its just keep
know let let's lets like may maybe me more must mustn't my need needs never no nope not now of oh ok okay on one only
or other our over own please pls possible prefer project put putting quit rather really remember repo repository said
same see shall should shouldn't so some still stop sure than thank thanks that that's the their them then there
there's these they thing things think this those time to told too try up us use used uses using very via wait want was
way we we're we've well were what when whenever where which while who why will with without won't would yeah yes yet
you you're you've your
anstatt bitte das den der die hier immer kein keine nein nicht nie niemals statt und verwende benutze nutze wir
de el en jamais la le les los lieu non nunca pas siempre toujours usa uses utilise vez всегда вместо используй не нет
"""
_EMPTY = frozenset(_EMPTY_WORDS.split())
_EMPTY_PHRASE = re.compile(r"https?://\S+|\bmake (?:sure|it|them|the|an?)\b|\bgo (?:ahead|with|for|to|in|into)\b")
_EMPTY_UNSPACED = re.compile("以后|以後|一律|不要|而不是|使用|[别別用请請的了吧都]|[\u3040-\u309f]")
_UNSPACED = "\u3400-\u9fff\uac00-\ud7af"
_KATAKANA = "\u30a0-\u30ff"
_TOKEN = re.compile(
    rf"([{_UNSPACED}]+)|(\d+(?:\.\d+)*|[{_KATAKANA}]+|[^\W_{_UNSPACED}{_KATAKANA}]+(?:'[a-z]+|\+\+|#)?)"
)


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    return str(stem(word.removesuffix("'s"))) if word.isascii() and len(word) > 3 else word


def terms(text: str) -> list[str]:
    """Stems in their order, and pairs of letters for the scripts that put no spaces between words."""
    found: list[str] = []
    for run, word in _TOKEN.findall(_EMPTY_UNSPACED.sub(" ", _EMPTY_PHRASE.sub(" ", fold(text)))):
        if run:
            found += map("".join, pairwise(run)) if len(run) > 1 else [run]
        elif word not in _EMPTY:
            found.append(_stem(word))
    return found
