"""Finds the lines of rule files that say what a text says, or its opposite. In doubt, a line does neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from heapq import nsmallest
from itertools import chain
from typing import NamedTuple

from reflect.hosts.rule_files.meaning import gives_an_order, has_a_condition_above, is_order, meaning_of
from reflect.hosts.rule_files.reading import RuleFile
from reflect.hosts.rule_files.rules import Rule
from reflect.learn.likeness import comparable_terms, opposed, other_choice, restates
from reflect.learn.likeness.opposition import at_odds
from reflect.learn.likeness.terms import is_number
from reflect.learn.ranking.features import bucket_of
from reflect.learn.ranking.terms import terms
from reflect.learn.ranking.weights import current_weights
from reflect.model.stance import pushes_back
from reflect.text.sentences import split_sentences
from reflect.text.words import fold

# Shares of the terms, each weighted by its rarity.
_OF_THE_LESSON, _OF_THE_LINE, _OF_AN_ORDER = 0.75, 0.35, 0.5
_NEAREST = 8
_LONGEST_WHOLE = 700
_REASON = re.compile(r"(?i)\s*(?:[,;(]|[-–—]+)?\s*\b(?:because|since|so that|otherwise)\b.*")
_NEGATION = re.compile(
    r"\b(?:not|no|never|\w+n't|avoid|without|instead of|rather than|forbidden)\b|不要|不用|禁止|ないで"
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|except|after|before|while|during|until)\b((?:[^,.;:(]|\.\w)*)")
_PULL_REQUEST = re.compile(r"(?i)pull[ _-]requests?|\bprs\b")
_GENERAL_HEADINGS = """
    rules conventions guidelines instructions standards practices principles preferences notes important critical
    general key core project repository code coding style formatting development workflow process git commits
    branches tools tooling stack tech commands setup dependencies package management manager testing tests build
    linting communication
"""
_LIMITS_NOTHING = frozenset(terms(_GENERAL_HEADINGS))
_ASIDE = re.compile(r" \([^()]*\)")
_EXCEPTION = re.compile(r"\b(?:unless|except)\b")


class Said(NamedTuple):
    """A rule, in its file."""

    file: RuleFile
    rule: Rule

    @property
    def id(self) -> str:
        return f"{self.file.shown}:{self.rule.line}"


class _Passage(NamedTuple):
    """A sentence of a rule, or all of a short one."""

    place: int
    text: str
    is_order: bool
    is_one_sentence: bool


class RuleIndex:
    """The rules of some files, by their terms."""

    def __init__(self, files: Iterable[RuleFile]) -> None:
        self._said = [Said(file, statement) for file in files for statement in file.statements]
        self._passages = [each for place, said in enumerate(self._said) for each in _passages(place, said.rule)]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, passage in enumerate(self._passages):
            for term in set(comparable_terms(passage.text)):
                self._holders[term].append(number)

    def saying(self, lesson: str) -> list[Said]:
        """The rules that say all that the lesson does, for every case that it is meant for."""
        near = self._near(lesson, min(2, len(set(terms(lesson)))))
        found = self._rules(passage for passage in near if says(passage.text, lesson, is_order=passage.is_order))
        return [said for said in found if not has_a_condition_above(said.rule)]

    def resembling(self, lesson: str) -> list[Said]:
        """The orders that hold half of the lesson or more, and so may well mean it."""
        wanted = _weighted(lesson)
        near = (passage for passage in self._near(lesson, 2) if passage.is_order)
        return self._rules(each for each in near if 2 * _shared(wanted, each.text) >= sum(wanted.values()))

    def contradicting(self, lesson: str) -> list[Said]:
        """The orders that cannot be followed together with it."""
        near = (passage for passage in self._near(lesson, 1) if passage.is_order and passage.is_one_sentence)
        found = self._rules(passage for passage in near if _contradicts(passage.text, lesson))
        return [said for said in found if holds_throughout(said, lesson)]

    def restated_by(self, sentence: str) -> list[Said]:
        """The orders that the person gives again in this sentence, as a reminder, a complaint or a step of a task."""
        if not (gives_an_order(sentence) or pushes_back(sentence) or "?" in sentence):
            return []
        near = (passage for passage in self._near(sentence, 2) if passage.is_order and passage.is_one_sentence)
        return self._rules(passage for passage in near if _gives_again(sentence, passage.text))

    def _near(self, text: str, fewest: int) -> list[_Passage]:
        """The few that share the most terms with it, the shortest first among equals. Comparing two takes long."""
        shared = Counter(chain.from_iterable(self._holders.get(term, ()) for term in set(comparable_terms(text))))
        enough = (number for number, terms_shared in shared.items() if terms_shared >= fewest)
        best = nsmallest(
            _NEAREST, enough, key=lambda number: (-shared[number], len(self._passages[number].text), number)
        )
        return [self._passages[number] for number in sorted(best)]

    def _rules(self, passages: Iterable[_Passage]) -> list[Said]:
        return [self._said[place] for place in dict.fromkeys(passage.place for passage in passages)]


def says(line: str, lesson: str, *, is_order: bool = True) -> bool:
    """Whether an agent that has read the line needs no telling of the lesson."""
    core = " ".join(_REASON.sub("", sentence) for sentence in split_sentences(lesson))
    wanted, given = _weighted(core), _weighted(line)
    shared = _shared(wanted, line)
    if not shared or shared < _OF_THE_LESSON * sum(wanted.values()) or shared < _OF_THE_LINE * sum(given.values()):
        return False
    if not is_order and shared < _OF_THE_LESSON * sum(given.values()):
        return False
    named = [*filter(is_number, wanted), *(term for span in re.findall("`[^`]+`", core) for term in terms(span))]
    if not given.keys() >= set(named) or _is_narrower(fold(line), fold(core), wanted):
        return False
    return bool(_NEGATION.search(fold(line))) >= bool(_NEGATION.search(fold(core))) and not at_odds(line, core)


def holds_throughout(said: Said, other: str) -> bool:
    """Nothing above it may limit it to other work than the text is about, as "Mobile" does for "Use yarn"."""
    rule, title, meaning = said.rule, said.file.title, meaning_of(said.rule)
    above = " ".join(each for each in (*rule.headings, *rule.labels) if each not in (meaning.governor, title))
    return _LIMITS_NOTHING.union(terms(meaning.text), terms(other)).issuperset(terms(above))


def _shared(wanted: Mapping[str, float], line: str) -> float:
    return sum(weight for term, weight in wanted.items() if term in _weighted(line))


def _is_narrower(line: str, lesson: str, known: Iterable[str]) -> bool:
    """One has an exception that the other lacks, or the line is only for an occasion that the lesson does not name."""
    if bool(_EXCEPTION.search(line)) != bool(_EXCEPTION.search(lesson)):
        return True
    occasions = [set(terms(words)) for words in _CONDITION.findall(line)]
    return any(2 * len(occasion.intersection(known)) < len(occasion) for occasion in occasions)


def _gives_again(sentence: str, order: str) -> bool:
    """It must name what the order asks for. "Open a PR" names only the occasion of an order about pull requests."""
    demand = _demand_of(order)
    wanted, said = _weighted(demand), _weighted(sentence)
    shared = _shared(wanted, sentence)
    names_it = len(wanted.keys() & said.keys()) > 1 and shared >= _OF_AN_ORDER * sum(wanted.values())
    return names_it and restates(sentence, demand)


@lru_cache(maxsize=1 << 12)
def _demand_of(order: str) -> str:
    return " ".join(_CONDITION.sub("", _ASIDE.sub("", fold(_REASON.sub("", order)))).split()).strip(" ,")


def _contradicts(order: str, lesson: str) -> bool:
    return opposed(order, lesson) or other_choice(lesson, order, "") == "replaces"


def _passages(place: int, rule: Rule) -> Iterator[_Passage]:
    meaning, orders = meaning_of(rule).text, is_order(rule)
    sentences = split_sentences(meaning)
    yield from (_Passage(place, sentence, orders and gives_an_order(sentence), True) for sentence in sentences)
    whole = " ".join([meaning, *(step.words for step in rule.steps)])
    if (len(sentences) > 1 or rule.steps) and len(whole) <= _LONGEST_WHOLE:
        yield _Passage(place, whole, orders, False)


@lru_cache(maxsize=1 << 14)
def _weighted(text: str) -> dict[str, float]:
    rarity = current_weights().rarity
    return {term: float(rarity[bucket_of(term)]) for term in terms(_PULL_REQUEST.sub("PR", text))}
