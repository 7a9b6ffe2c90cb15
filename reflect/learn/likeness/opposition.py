"""Finds contradictions by reading what each statement asks for and what it rules out."""

import re
from dataclasses import dataclass
from functools import lru_cache

from reflect.learn.likeness.terms import is_number
from reflect.learn.ranking import lesson_sentence
from reflect.learn.ranking.terms import terms
from reflect.model.stance import without_lead_in
from reflect.text.sentences import own_sentences
from reflect.text.words import fold

_CLAUSE_BREAK = re.compile(
    r"[,;:、()]\s*|\s[–—-]+\s|\b(?:but|because|since)\b|\band (?=not|never|do|always|use|instead|just)"
)
_CONTRAST = re.compile(
    r"\b(?:instead of|rather than|in place of|(?:an)?statt|au lieu de|en vez de|en lugar de|вместо)\b|而不是"
)
_PREFERS = re.compile(r"\b(prefer\b.+?) (?:over|to) ")
_SWITCHES = re.compile(r"\b(?:switch|mov|migrat)\w* from (\S+) to (\S+)|\breplac\w+ (\S+) (?:with|by) (\S+)")
_NEGATION = re.compile(
    r"\b(?:not|no|never|\w+n't|dont|cannot|avoid|stop(?= \w+ing)|quit|skip|disable|forget|nicht|nie|niemals|keine?"
    r"|jamais|pas|nunca|не)\b|不要|不用|[别別]|禁止|ないで"
)
_AFFIRMATION = re.compile(r"\benable\b")
_NEUTRAL = re.compile(r"\b(?:why (?:\w+n't|not)|not only|no (?:worries|problem|longer(?= than)))\b")
_CHOICE = re.compile(r"\b(?:use[sd]?|using|prefer)\b|用")
_SCOPE = re.compile(r"\b(?:for|in|on|inside|under|when|whenever|while|if|unless|until|without|before|after|during)\b")
_ORDER = re.compile(r"\b(?:before|after)\b")


@dataclass(frozen=True)
class Demand:
    """What a statement asks for and what it rules out, each thing as the terms of one clause."""

    wanted: frozenset[frozenset[str]]
    shunned: frozenset[frozenset[str]]
    chosen: frozenset[str]
    """What follows "use"."""
    scope: frozenset[str]
    """Where or when it holds."""
    terms: tuple[str, ...]
    order: tuple[str, ...]
    """Each "before" and "after"."""


@lru_cache(maxsize=1 << 14)
def demand_of(text: str) -> Demand:
    """Reads the sentences of `text` that hold its lesson."""
    lesson = lesson_sentence(text)
    wanted: set[frozenset[str]] = set()
    shunned: set[frozenset[str]] = set()
    chosen: set[str] = set()
    scope: set[str] = set()
    for clause in _clauses(lesson):
        action, *where = _SCOPE.split(clause, maxsplit=1)
        scope.update(*map(terms, where))
        about = frozenset(terms(_AFFIRMATION.sub(" ", _NEGATION.sub(" ", action))))
        if not about:
            continue
        if len(_NEGATION.findall(action)) % 2:
            shunned.add(about)
        else:
            wanted.add(about)
            if _CHOICE.search(action):
                chosen.update(terms(_CHOICE.split(action)[-1]))
    order = tuple(_ORDER.findall(fold(lesson)))
    return Demand(
        frozenset(wanted), frozenset(shunned), frozenset(chosen), frozenset(scope), tuple(terms(lesson)), order
    )


def _clauses(lesson: str) -> list[str]:
    """Every way of saying "this, not that" becomes two clauses, the second of them negated."""
    clauses = []
    for sentence in own_sentences(lesson):
        plain = _NEUTRAL.sub(" ", without_lead_in(sentence)).replace("from now on", " ")
        plain = _SWITCHES.sub(lambda swap: f"use {swap[2] or swap[4]}, not {swap[1] or swap[3]}", plain)
        plain = _CONTRAST.sub(", not ", _PREFERS.sub(r"\1, not ", plain))
        plain = re.sub(r"(\buses? (?:\S+ ){1,3}?)not\b", r"\1, not", plain)
        clauses += _CLAUSE_BREAK.split(plain)
    return clauses


def opposed(a: str, b: str) -> bool:
    """Both cannot be followed. In doubt they are not opposed, since the later one would supersede the earlier."""
    one, other = demand_of(a), demand_of(b)
    if _differ_in_number(one, other) or _differ_in_order(one, other):
        return True
    if not (one.scope <= other.scope or other.scope <= one.scope):
        return False
    if _rules_out(one, other) and _rules_out(other, one):
        return True
    # A narrower prohibition is an exception to the wider rule, not its opposite.
    if any(_rules_out(x, y) and x.scope <= y.scope for x, y in ((one, other), (other, one))):
        return True
    rivals = len(one.chosen) == len(other.chosen) == 1 and one.chosen != other.chosen
    return rivals and one.scope == other.scope and bool(one.shunned & other.shunned)


def at_odds(a: str, b: str) -> bool:
    """Opposed, or one rules out something that the other asks for: reason enough not to merge them."""
    one, other = demand_of(a), demand_of(b)
    if opposed(a, b) or _rules_out(one, other) or _rules_out(other, one):
        return True
    return any(x.shunned and not x.wanted and _only_asks_for(y, x.shunned) for x, y in ((one, other), (other, one)))


def _only_asks_for(demand: Demand, things: frozenset[frozenset[str]]) -> bool:
    return not demand.shunned and any(thing <= wanted for thing in things for wanted in demand.wanted)


def _rules_out(one: Demand, other: Demand) -> bool:
    asked = other.wanted | {other.chosen}
    return bool((one.shunned - one.wanted - other.shunned) & asked)


def _differ_in_number(one: Demand, other: Demand) -> bool:
    first, second = ({term for term in demand.terms if is_number(term)} for demand in (one, other))
    subject = set(one.terms) - first
    if not subject or subject != set(other.terms) - second or one.shunned or other.shunned:
        return False
    return bool(first - second and second - first)


def _differ_in_order(one: Demand, other: Demand) -> bool:
    both_ask = not one.shunned and not other.shunned
    return both_ask and one.terms == other.terms and {one.order, other.order} == {("before",), ("after",)}
