"""Replays each card's guard over past sessions. A candidate has none yet, and is offered a draft."""

from collections.abc import Sequence

from reflect.guard.correction.drafting import draft_guard, forbids_what_is_asked
from reflect.guard.draft.from_wording import guard_from_wording
from reflect.guard.draft.inventory import Inventory
from reflect.guard.replay.results import Replay
from reflect.guard.replay.running import run
from reflect.guard.replay.timeline import logged_sessions
from reflect.index.index import Index
from reflect.learn.review.card import Card
from reflect.model.guard import Guard
from reflect.state.turn_log import open_turn_log


def replay_cards(index: Index, cards: Sequence[Card]) -> dict[str, Replay]:
    """By card, in one pass. A draft that its replay refutes is left out. The others are kept if a verdict has them.

    A broken rule's card has the audit's counts instead.
    """
    own = [_trial(card, card.guard) for card in cards if card.guard and card.kind != "rule"]
    drafts = [_trial(card, guard) for card in cards if not card.note and not card.accept and (guard := _draft(card))]
    if own or drafts:
        with open_turn_log(str(index.store.root)) as log:
            run([*own, *drafts], logged_sessions(log))
    return {trial.id: trial for trial in (*own, *(draft for draft in drafts if not draft.refutation))}


def _draft(card: Card) -> Guard | None:
    turns = [(said.quote, said.turn) for said in reversed(card.said) if said.turn]
    drafts = (draft_guard(quote, turn.before, turn.after, turn.root) for quote, turn in turns)
    from_calls = next((guard for guard in drafts if guard and not forbids_what_is_asked(guard, card.text)), None)
    return from_calls or guard_from_wording(card.text, Inventory())


def _trial(card: Card, guard: Guard) -> Replay:
    places = [(said.session, said.source["line"]) for said in card.said if "line" in said.source]
    taught = None
    if card.said:
        taught = card.said[0].at
    elif card.note:
        taught = card.note.when
    return Replay(card.id, guard, card.project, taught, places, next(iter(places), None))
