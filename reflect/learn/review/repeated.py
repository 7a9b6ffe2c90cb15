"""With no judge: the instructions that a person has typed, in like words, in several sessions. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from reflect.index.terms import terms
from reflect.learn.likeness import at_odds
from reflect.learn.likeness.groups import Sentence, Vector, Weights, cosine, like_sentences
from reflect.learn.ranking.wording import salience
from reflect.learn.user_turns import typed_words
from reflect.model.outright import as_lesson, with_exceptions
from reflect.model.stance import is_for_once, why_no_lesson
from reflect.text.sentences import own_sentences
from reflect.text.strings import one_line
from reflect.text.words import fold, is_latin

_FILLER = frozenset(
    terms(
        """yes yeah yep ok okay sure great good fine thanks let lets now also just well right maybe really still go
        ahead continue proceed agree think like want need make sense take look see get try one two first next thing way
        come back left off everything all fix change implement work start done use new something"""
    )
)
_HOW_TO_WORK = frozenset(
    terms(
        """commit push merge rebase squash amend branch pr pull git worktree master main test lint linter format ci
        typecheck coverage review reviewer comment deploy release version bump changelog readme docs documentation
        docstring dependency migration secret mock agent subagent parallel plan spec ask confirm verify explain"""
    )
)
_PARTICULAR = re.compile(r"https?://\S+|[~/]\S*/\S+|#?\d[\w.]*")
_PULL_REQUEST = re.compile(r"(?i)\b(?:(?:pull|merge) requests?|prs)\b")
_NO_ORDER = re.compile(
    r"(?:i|it|the|this|that|there|here|they|he|she|what|where|why|how|which|who|is|are|was|were|does|did|has"
    r"|do(?:n'?t)? (?:you|we|i))\b(?! (?:want|prefer|need|would like|always|never))"
    r"|(?:\S+ ){1,3}(?:is|are|was|were|has|failed|fails)\b|[^\w@`/]|[^:]{1,30}: \S+$"
)
_LONGEST_SENTENCE, _LONGEST_LESSON = 400, 400
_OPENING_SENTENCES, _CLOSING_SENTENCES = 4, 3
_LONGEST_NAME = 2
_OPENING_CHARS = 200
_LEAST_WEIGHT = 0.05
_SAME_JOB = 0.5
_SAME_TURNS = 0.8


class Typed(NamedTuple):
    """A turn, with no more than grouping needs."""

    id: str
    session: str
    text: str


class Repeated(NamedTuple):
    """One instruction."""

    lesson: str
    """In the person's own words."""
    sentences: Sequence[Sentence]
    """One for each turn."""
    weight: float
    """From 0 to 1: how much it sounds like a way of working, and not like a word about one task."""

    @property
    def turns(self) -> set[str]:
        return {sentence.turn for sentence in self.sentences}


@lru_cache(maxsize=64)
def repeated_instructions(turns: tuple[Typed, ...]) -> list[Repeated]:
    """Those of two sessions or more, among one project's turns. Give the turns in the order spoken."""
    typed = {
        Sentence(_gist(text), turn.id, turn.session): text for turn in turns for text in _possible_orders(turn.text)
    }
    weights = Weights(terms(sentence.text) for sentence in typed)
    groups = _join_twins([group.sentences for group in like_sentences(list(typed), sessions=2)], typed, weights)
    texts = {turn.id: turn.text for turn in turns}
    return _join_templates([_worded(group, typed, texts, weights) for group in groups], texts)


def _possible_orders(text: str) -> Iterator[str]:
    """People put their own words before or after a paste, so of a long turn's middle only plain rules count."""
    sentences = own_sentences(typed_words(text, len(text)))
    for place, sentence in enumerate(sentences):
        at_an_end = place < _OPENING_SENTENCES or place >= len(sentences) - _CLOSING_SENTENCES
        is_possible = len(sentence) <= _LONGEST_SENTENCE and not why_no_lesson(sentence) and not is_for_once(sentence)
        if is_possible and (at_an_end or salience(sentence) > 1):
            yield sentence


def _gist(sentence: str) -> str:
    """Without the assent and the numbers, links and paths, in which two tellings of one instruction differ."""
    words = _PULL_REQUEST.sub("PR", _PARTICULAR.sub(" ", sentence)).split()
    return " ".join(word for word in words if not _FILLER.issuperset(terms(word)))


def _centre(group: Iterable[Sentence], weights: Weights) -> Vector:
    total = Counter[str]()
    for sentence in group:
        total.update(weights.vector(terms(sentence.text)))
    length = sum(weight**2 for weight in total.values()) ** 0.5
    return {term: weight / length for term, weight in total.items()}


def _join_twins(
    groups: Sequence[Sequence[Sentence]], typed: Mapping[Sentence, str], weights: Weights
) -> list[list[Sentence]]:
    """A smaller group that says what a larger one does joins it. Opposites have the same words, and stay apart."""
    kept: list[tuple[Vector, list[Sentence]]] = []
    for group in (part for whole in groups for part in _sides(whole, typed)):
        centre = _centre(group, weights)
        alike = (each for each in kept if cosine(centre, each[0]) > _SAME_JOB)
        if twin := next((each[1] for each in alike if not at_odds(typed[group[-1]], typed[each[1][-1]])), None):
            known = {sentence.turn for sentence in twin}
            twin += [sentence for sentence in group if sentence.turn not in known]
        else:
            kept.append((centre, group))
    return [group for _, group in kept if len({sentence.session for sentence in group}) > 1]


def _sides(group: Sequence[Sentence], typed: Mapping[Sentence, str]) -> list[list[Sentence]]:
    """Those that agree with the latest, and those that say the opposite."""
    against = [sentence for sentence in group if at_odds(typed[sentence], typed[group[-1]])]
    return list(filter(None, ([sentence for sentence in group if sentence not in against], against)))


def _worded(
    group: Sequence[Sentence], typed: Mapping[Sentence, str], texts: Mapping[str, str], weights: Weights
) -> Repeated:
    centre = _centre(group, weights)

    def fitness(sentence: Sentence) -> float:
        """A typical order that names nothing of one task makes the best lesson."""
        text = typed[sentence]
        faults = text.endswith("?") + bool(_PARTICULAR.search(text)) + (not _is_order(text))
        return cosine(weights.vector(terms(sentence.text)), centre) + 0.05 * min(salience(text), 4) - 0.2 * faults

    best = max(group, key=fitness)
    turn, words = texts[best.turn], typed[best]
    whole = with_exceptions(turn, start, start + len(words)) if (start := turn.find(words)) >= 0 else words
    sentences = [sentence._replace(text=typed[sentence]) for sentence in group]
    shared = {term for term, weight in centre.items() if weight >= max(centre.values()) / 2}
    is_one_prompt = len({texts[sentence.turn][:_OPENING_CHARS] for sentence in group}) == 1
    is_a_second_try = is_one_prompt and len({sentence.session for sentence in group}) == 2
    weight = _LEAST_WEIGHT if is_a_second_try else _weight([sentence.text for sentence in sentences], shared)
    return Repeated(one_line(as_lesson(whole.rstrip("\\"))), sentences, weight)


def _is_order(sentence: str) -> bool:
    """Not a statement or a question about the state of things, a line of a program's output or a bare name."""
    bare = fold(as_lesson(sentence))
    if not is_latin(bare):  # The wordings above are English.
        return not bare.endswith("?")
    return len(bare.split()) > _LONGEST_NAME and not _NO_ORDER.match(bare)


def _weight(texts: Sequence[str], shared: set[str]) -> float:
    def mostly(marks: Iterable[bool]) -> bool:
        return 2 * sum(marks) >= len(texts)

    if not mostly(map(_is_order, texts)):
        return _LEAST_WEIGHT
    is_about_work = shared & _HOW_TO_WORK or mostly(salience(text) > 0 or not is_latin(text) for text in texts)
    if is_about_work:
        return 1.0
    return _LEAST_WEIGHT if mostly(bool(_PARTICULAR.search(text)) for text in texts) else 0.5


def _join_templates(found: Sequence[Repeated], texts: Mapping[str, str]) -> list[Repeated]:
    """Sentences that always come together, as in a prompt that is pasted each time, are one card while they fit."""
    kept: list[Repeated] = []
    for each in found:
        for place, other in enumerate(kept):
            shared = each.turns & other.turns
            together = len(shared) >= _SAME_TURNS * len(each.turns | other.turns)
            if together and len(each.lesson) + len(other.lesson) <= _LONGEST_LESSON:
                text = fold(texts[min(shared)])
                lessons = sorted((other.lesson, each.lesson), key=lambda lesson: text.find(fold(lesson)[:20]))
                stop = " " if lessons[0].endswith(tuple(":?：？")) else ". "
                kept[place] = Repeated(stop.join(lessons), other.sentences, max(other.weight, each.weight))
                break
        else:
            kept.append(each)
    return kept
