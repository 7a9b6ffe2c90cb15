"""Tells when one lesson says nothing that another does not. Pure."""

import re
from functools import lru_cache
from typing import NamedTuple

from reflect.index.terms import terms

_RULES_OUT = re.compile(
    r"(?i)\b(?:no|not|never|avoid|stop|instead of|rather than|(?:do|does|must|should|ca)n['’]?t)\b|不要|不可|不能|禁止"
)
_IDLE = """always never avoid stop instead rather use prefer make sure ensure must every need remember repo repository
    project codebase code file branch directly straight ever here time onto"""
_LEAST_SHARE = 0.8
"""Of the fuller lesson's terms. In a short lesson one more word narrows it: "run the integration tests"."""


class _Said(NamedTuple):
    terms: frozenset[str]
    ruled_out: frozenset[str]
    """The first term after each "not"."""


def says_no_more(lesson: str, other: str) -> bool:
    """Dropping a lesson that differs is worse than giving a twin, so every word that matters must be in `other`."""
    said, known = _read(lesson), _read(other)
    if not said.terms or not said.terms <= known.terms:
        return False
    return len(said.terms) >= _LEAST_SHARE * len(known.terms) and said.ruled_out == known.ruled_out


@lru_cache(maxsize=4096)
def _read(lesson: str) -> _Said:
    first, *negated = ([term for term in terms(part) if term not in _idle()] for part in _RULES_OUT.split(lesson))
    return _Said(frozenset(first).union(*negated), frozenset(term for part in negated for term in part[:1]))


@lru_cache
def _idle() -> frozenset[str]:
    return frozenset(terms(_IDLE))
