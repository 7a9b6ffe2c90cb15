"""Chooses the words that say what a session did. Pure."""

import re
from collections.abc import Sequence

from reflect.index.terms import terms
from reflect.model.episode import Outcome
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line

_TITLE_CHARS = 80
_LEAD_IN = re.compile(r"(?i)^(?:[#>*\-\s]|(?:ok|okay|so|now|hey|please|can you|could you|can we|let['’]s)[ ,]+)+")
_ADDRESS = re.compile(r"\S*://\S+|(?<!\S)\W?[~/]\S+/\S+|\[…\]|\[Image[^\]]*\]")
_ANY_SESSION = frozenset(
    terms("""address agent all branch build change check clean comment commit complete continue current done error
    everything failure file fix go good implemented let like local look made make need now ok pass please pr
    recent review run see succeeded summary take test thing think try want warning work yes 0""")
)
"""Words that would fit most sessions, and so say nothing of this one."""


def choose_title(asked: Sequence[str], outcomes: Sequence[Outcome]) -> str:
    """Its first pull request or commit. Else what was asked or, where that names nothing, what the agent reported."""
    for wanted in ("Pull request", "Commit"):
        if done := next((text for label, text in outcomes if label == wanted), None):
            return one_line(re.sub(r"^#\d+ ", "", done), _TITLE_CHARS)
    requests = [_tidied(line) for words in asked for line in split_sentences(words)[:2]]
    reports = [_tidied(line) for label, text in outcomes if label == "Agent" for line in split_sentences(text)[:3]]
    telling = (
        *(line for line in requests[:2] if _substance(line) >= 2),
        *(line for line in (*requests[2:6], *reports[:12]) if _substance(line) >= 4),
    )
    return one_line(next(iter(telling), next(filter(terms, [*requests, *reports]), "Session")), _TITLE_CHARS)


def _tidied(sentence: str) -> str:
    bare = _LEAD_IN.sub("", sentence).rstrip(".:")
    was_a_request = bare != sentence and re.search(r"(?i)^(?:\w+,? )?(?:can|could) ", sentence)
    return bare[:1].upper() + bare[1:].rstrip("?") if was_a_request else bare


def _substance(sentence: str) -> int:
    """How many of the words that a title would show name its subject. One that shows an address has none."""
    shown = sentence[:_TITLE_CHARS]
    return 0 if _ADDRESS.search(shown) else len(set(terms(shown)) - _ANY_SESSION)
