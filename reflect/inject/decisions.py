"""What the person decided in earlier sessions, cut to a budget by whole sentences. Pure.

The opening turn shares its words with a later task, but the decision tends to come after it, in answer to what the
agent proposed. So a session is matched as a whole, and then its sentences compete by how much they settle.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from reflect.index.terms import terms
from reflect.inject.block import Item, line_for
from reflect.inject.settling import SETTLES, statements
from reflect.inject.wording import said, sentence_key
from reflect.text.sentences import own_sentences

_SPECIFIC = re.compile(r"\d|`|\w_\w|[a-z][A-Z]|\b[A-Z]{2,}\b|(?<!\w)['\"“]\S+['\"”]|[=\\]")
_ANSWERS = re.compile(r"(?i)\W*(?:no|nope|yes|right|exactly|correct|actually|not|don['’]t|neither|both|wrong)\b")
_RECOUNTS = re.compile(
    r"(?i)\b(?:was|were|had|did|got|happened|caused|incident|ago|last (?:week|month|quarter|year))\b"
)
_AMENDS = re.compile(
    r"(?i)\b(?:amend\w*|revis\w+|revers\w+|revisit\w*|supersed\w+|overrul\w+|updates? (?:to|on)|changes? (?:to|of)"
    r"|chang(?:ed|ing)|no longer|any ?more|from now on|going forward|scrap|scratch that|new (?:rule|policy|decision)"
    r"|follow.up|we (?:had )?(?:settled|decided|agreed|said))\b"
)
_ASIDE = re.compile(r"(?i)\b(?:by the way|btw|unrelated|speaking of|aside|separately|fyi|heads.up|side note|thanks?)\b")


@dataclass(frozen=True)
class QuotedTurn:
    """What the person typed in one turn."""

    key: str
    words: str
    at: float


@dataclass(frozen=True)
class MatchedSession:
    """An earlier session that matches the prompt."""

    id: str
    label: str
    at: datetime
    origin: str
    turns: Sequence[QuotedTurn]
    strength: float
    """How well it bears on the prompt."""
    weight: float = 1.0
    """Its claim on the budget."""


@dataclass(frozen=True)
class _Sentence:
    session: int
    turn: int
    place: int
    text: str
    terms: frozenset[str]
    worth: float


def amends(session: MatchedSession) -> bool:
    """Whether it opens like a change to something that had been decided."""
    return any(_AMENDS.search(turn.words) for turn in session.turns[:2])


def excerpts(
    sessions: Sequence[MatchedSession], prompt: Collection[str], shown: Collection[str], fits: Callable[[str], bool]
) -> list[Item]:
    """The sentences that are worth most and fit, in the order in which they were said."""
    every = [each for number, session in enumerate(sessions) for each in _sentences(number, session, prompt)]
    new = {sentence_key(each.text): each for each in reversed(every) if sentence_key(each.text) not in shown}
    waiting = [each for each in reversed(new.values()) if sessions[each.session].turns[each.turn].key not in shown]
    chosen: list[_Sentence] = []
    known: set[str] = set()
    taken: Counter[tuple[int, int]] = Counter()
    while waiting:
        best = max(waiting, key=lambda each: _gain(each, known, taken[each.session, each.turn]))
        waiting.remove(best)
        if fits("".join(item.line for item in _items(sessions, [*chosen, best]))):
            chosen.append(best)
            known |= best.terms
            taken[best.session, best.turn] += 1
    return _items(sessions, chosen)


def _gain(sentence: _Sentence, known: Collection[str], from_its_turn: int) -> float:
    """Each turn tends to settle another point, so a repeat and a turn's third sentence add less."""
    news = (len(sentence.terms.difference(known)) + 1) / (len(sentence.terms) + 1)
    return sentence.worth * (0.4 + 0.6 * news) * 0.92**from_its_turn


def _sentences(number: int, session: MatchedSession, prompt: Collection[str]) -> list[_Sentence]:
    split = [own_sentences(turn.words) for turn in session.turns]
    words = [[frozenset(terms(text)) for text in texts] for texts in split]
    turns_with = Counter(term for turn in words for term in frozenset[str]().union(*turn))
    found = []
    for turn, texts in enumerate(split):
        whole = frozenset[str]().union(*words[turn])
        turn_on_topic = sum(term in prompt or turns_with[term] > 1 for term in whole) / (len(whole) + 1)
        for place, text in statements(session.turns[turn].words):
            own, aside = words[turn][place], any(map(_ASIDE.search, texts[:place]))
            on_topic = sum(term in prompt or turns_with[term] > 1 for term in own) / (len(own) + 1)
            worth = 0.5 + on_topic + 2 * turn_on_topic + 0.3 * bool(_ANSWERS.match(texts[0]))
            worth += 0.4 * math.sqrt(len(SETTLES.findall(text))) + 0.4 * bool(_SPECIFIC.search(text))
            worth *= (0.6 if turn == 0 else 1) * (0.4 if aside else 1)
            worth *= 0.75 if _RECOUNTS.search(text) else 1
            found.append(_Sentence(number, turn, place, text, own, worth * session.weight))
    return sorted(found, key=lambda each: -each.worth)[:80]


def _items(sessions: Sequence[MatchedSession], chosen: Sequence[_Sentence]) -> list[Item]:
    items = []
    for number, session in enumerate(sessions):
        own = [each for each in chosen if each.session == number]
        turns = sorted({each.turn for each in own})
        quotes = [_quote(session.turns[turn], {each.place for each in own if each.turn == turn}) for turn in turns]
        if quotes:
            line = line_for(session.id, f"({session.label}) {said(quotes)}")
            item = Item(session.id, line, False, session.at.timestamp(), session.origin, {"decision": session.strength})
            covers = tuple(session.turns[turn].key for turn in turns)
            items.append(item._replace(covers=covers, sentences=tuple(sentence_key(each.text) for each in own)))
    return items


def _quote(turn: QuotedTurn, places: Collection[int]) -> str:
    """These sentences of it, with `…` for each gap."""
    parts: list[str] = []
    for place, sentence in enumerate(own_sentences(turn.words)):
        if place in places:
            parts.append(sentence)
        elif parts[-1:] != ["…"]:
            parts.append("…")
    return " ".join(parts)
