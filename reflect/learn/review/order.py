"""Orders the cards by what is at stake. Pure."""

from collections.abc import Sequence
from typing import get_args

from reflect.learn.review.card import Card, Kind

SITTING = 15
"""The cards that are shown at a time."""
_KINDS = {kind: place for place, kind in enumerate(get_args(Kind))}
_ROOM_FOR_OTHERS = 7
_OFTEN = 3


def in_order(cards: Sequence[Card], candidates: Sequence[Card]) -> list[Card]:
    """By kind, and within one the most repeated first. `candidates` come last, and are in order already."""
    by_kind = sorted(cards, key=lambda card: (_KINDS[card.kind], -card.occasions, -len(card.said)))
    ordered = [*by_kind, *candidates]
    # Of the broken rules, only the worst takes a place in a full sitting: `reflect audit` is about the others.
    further_rules = {card.id for card in [card for card in by_kind if card.kind == "rule"][1:]}
    in_turn = sorted(ordered, key=lambda card: card.id in further_rules)
    first = _first_sitting(in_turn, len(by_kind) - len(further_rules) + _ROOM_FOR_OTHERS)
    return sorted(ordered, key=lambda card: card.id not in first)


def _first_sitting(ordered: Sequence[Card], contenders: int) -> set[str]:
    """A long history has more lessons in force than a sitting holds, and most were said once or twice.

    The last few give way to what came up more often, such as a job that was asked for in twenty sessions.
    Only the first `contenders` cards can take a place.
    """
    first = list(ordered[:SITTING])
    left_out = (card for card in ordered[SITTING:contenders] if card.kind != "lesson" and card.occasions >= _OFTEN)
    for card in sorted(left_out, key=lambda card: -card.occasions):
        lessons = [each for each in first if each.kind == "lesson"]
        if len(lessons) <= SITTING - _ROOM_FOR_OTHERS or lessons[-1].occasions >= card.occasions:
            break
        if not any(_share_their_turns(card, other) for other in first):
            first[first.index(lessons[-1])] = card
    return {card.id for card in first}


def _share_their_turns(card: Card, other: Card) -> bool:
    """Then the sitting has that subject already."""
    own, theirs = ({(said.session, said.source.get("line")) for said in each.said} for each in (card, other))
    return bool(own) and 2 * len(own & theirs) >= len(own)
