"""Tells when a sentence says a known lesson again, as a reminder, a complaint or a step of a task."""

import re
from collections.abc import Sequence
from functools import lru_cache

from reflect.learn.likeness.choices import other_choice
from reflect.learn.likeness.opposition import at_odds, demand_of
from reflect.learn.ranking.features import bucket_of
from reflect.learn.ranking.terms import terms
from reflect.learn.ranking.weights import current_weights
from reflect.model.stance import is_for_once, pushes_back, without_lead_in
from reflect.text.words import fold

_REMINDS = re.compile(
    r"\b(?:again|(?:i|we) (?:have |'ve )?(?:already )?(?:told|said|asked|agreed|talked)|remember|reminder|forg[oe]t\w*"
    r"|how many times|you keep|still|you (?:didn'?t|did not|haven'?t|never)|make sure|why (?:did|are|do|is|didn'?t))\b"
)
_COMPLAINS = re.compile(
    r"\byou(?:'ve|'re| have| are)? (?:just |still )?(?:\w+ed|\w+ing|ran|put|wrote|left|made|forgot|keep|didn'?t|did not"
    r"|haven'?t|never)\b|\bwhy (?:did|are|do|is|didn'?t)\b|\bagain[.!?]*$|\b(?:don'?t|do not) forget\b"
)
_ALLOWS = re.compile(
    r"\b(?:fine|ok(?:ay)? to|go ahead|you (?:can|may)|no need|skip|except|unless|no longer|any ?more)\b"
)
_CLAUSE_END = re.compile(r"[.;:,] | [–—-] | (?:because|so that|since|instead of|rather than|unless|except) ")
_JOINS = re.compile(r"(?i)\b(?:and|or|also|except|unless|but)\b")
_IDLE = frozenset(terms("times many agreed talked asked reminder time first next last every"))
_LONGEST = 400
# Shares of the lesson's terms, and of the sentence's, each weighted by its rarity.
_MOST, _HALF, _SOME = 0.75, 0.5, 0.3


def restates(sentence: str, lesson: str, quotes: Sequence[str] = (), *, is_rule: bool = False) -> bool:
    """`quotes` are the person's earlier words for it. A sentence that `is_rule` must add nothing that would be lost."""
    said, folded = _weighted(sentence), fold(sentence)
    if not said or len(sentence) > _LONGEST or _ALLOWS.search(folded) or is_for_once(sentence):
        return False
    pointed = bool(_REMINDS.search(folded)) or pushes_back(sentence)
    if folded.endswith("?") and not pointed:
        return False
    cores = (_weighted(_CLAUSE_END.split(lesson)[0]), _weighted(lesson))
    fits = any(_fits(said, known, pointed=pointed, is_rule=is_rule) for known in cores)
    if not fits and said.keys() & cores[-1].keys():
        fits = any(min(_shares(said, _weighted(quote))) >= _MOST for quote in quotes)
    if not fits and not (is_rule and _same_order(sentence, lesson)):
        return False
    if _COMPLAINS.search(folded) and not is_rule:  # "You pushed to main again" names the very thing that is ruled out.
        return True
    return not at_odds(lesson, sentence) and not other_choice(lesson, sentence, sentence) and _agrees(sentence, lesson)


def adds_to(lesson: str, known: str) -> bool:
    """Whether it is the known lesson and something more, which would be lost if the two were taken for one."""
    new, old = _weighted(lesson).keys(), _weighted(known).keys()
    return old <= new and len(new - old) > 1 and len(_JOINS.findall(lesson)) > len(_JOINS.findall(known))


def _same_order(rule: str, lesson: str) -> bool:
    """Both ask for and rule out the very same things, on occasions that are put in other words."""
    new, old = demand_of(rule), demand_of(lesson)
    both_ways = bool(new.wanted and new.shunned)
    return both_ways and (new.wanted, new.shunned) == (old.wanted, old.shunned) and len(new.scope & old.scope) > 1


def _fits(said: dict[str, float], known: dict[str, float], *, pointed: bool, is_rule: bool) -> bool:
    shared = len(said.keys() & known.keys())
    of_said, of_known = _shares(said, known)
    if is_rule:
        return of_said >= 0.9 and of_known >= _HALF
    if shared < min(2, len(known)) or (shared == 1 and not pointed):
        return pointed and of_said == 1 and of_known >= _SOME
    if pointed:
        return (
            (of_known >= _MOST and of_said >= 0.2)
            or min(of_said, of_known) >= _HALF
            or (of_said >= _MOST and of_known >= _SOME)
        )
    return (of_known >= _MOST and of_said >= _SOME) or (of_said >= _MOST and of_known >= _HALF and shared > 2)


def _agrees(sentence: str, lesson: str) -> bool:
    """An order to do the very thing that a lesson forbids is no repeat of it."""
    known = demand_of(lesson)
    return bool(known.wanted or demand_of(without_lead_in(sentence)).shunned)


def _shares(said: dict[str, float], known: dict[str, float]) -> tuple[float, float]:
    shared = sum(weight for term, weight in said.items() if term in known)
    return (shared / sum(said.values()), shared / sum(known.values())) if shared else (0.0, 0.0)


@lru_cache(maxsize=1 << 14)
def _weighted(text: str) -> dict[str, float]:
    rarity = current_weights().rarity
    return {term: float(rarity[bucket_of(term)]) for term in terms(text) if term not in _IDLE}
