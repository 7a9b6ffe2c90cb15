"""Gives a note at the moment of need: when a tool call touches its files or runs its commands. Needs no index."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reflect.guard.cache import GuardCache
from reflect.guard.enforcing import Enforcer
from reflect.inject.trigger import Trigger
from reflect.inject.trigger_cache import triggers_of
from reflect.inject.window import Window
from reflect.store.settings.sections import Injecting

if TYPE_CHECKING:
    from reflect.inject.block import Block


class Called(NamedTuple):
    """A note that a tool call has called for."""

    trigger: Trigger
    why: str
    origin: str
    cache: GuardCache


def called_for(
    enforcer: Enforcer, is_wanted: Callable[[Trigger], bool], why: Callable[[Trigger, str | None], str | None]
) -> list[Called]:
    """In the trusted knowledge bases. `why` is told which project a trigger is for, and says what calls for it."""
    found = []
    for mount in enforcer.mounts:
        cache = enforcer.cache_of[mount.root]
        for trigger in filter(is_wanted, triggers_of(cache, mount.origin)):
            is_meant = enforcer.applies(trigger) and mount.approves(trigger.fingerprint)
            if is_meant and (reason := why(trigger, enforcer.project_of(trigger, cache))):
                found.append(Called(trigger, reason, mount.origin, cache))
    return found


def is_news(window: Window, note_id: str) -> bool:
    return note_id not in window.shown and note_id not in window.too_big


def put_off(window: Window, called: Sequence[Called], warned: Collection[str]) -> None:
    """Until the host's next chance to take text."""
    with window.changing():
        window.shown += warned
        window.due |= {each.trigger.id: each.why for each in called if is_news(window, each.trigger.id)}


def give(window: Window, called: Sequence[Called], limits: Injecting, warned: Collection[str]) -> "Block":
    """The notes whose lessons still hold, the most often said first. `warned` are those that a guard gives now."""
    from reflect.inject.block import OVER_BUDGET, Item

    ranked = sorted(_in_force(called), key=lambda pair: -pair[1])
    with window.changing():
        block = window.block(limits.tool_chars, limits.window_tokens)
        block.covered.update(warned)
        for (trigger, why, origin, _), _ in ranked:
            reasons, sentences = {why: 1.0}, tuple(trigger.sentences)
            item = Item(trigger.id, trigger.line, trigger.is_rule, 0.0, origin, reasons, sentences=sentences)
            if not block.items and block.has_tokens_for(item) and not block.has_given(item):
                block.force(item)  # A long note comes alone, and whole.
            elif not block.add(item) and block.dropped.get(item.id) != OVER_BUDGET:
                block.covered.add(item.id)
        window.enter(block)
        for each in called:
            if each.trigger.id not in block.dropped or not block.items:
                window.due.pop(each.trigger.id, None)
        if not block.items:  # Else they come with the next call that calls for them.
            window.too_big += [note_id for note_id, why in block.dropped.items() if why == OVER_BUDGET]
    return block


def _in_force(called: Sequence[Called]) -> Iterator[tuple[Called, int]]:
    """Each with the size of its evidence."""
    for cache in dict.fromkeys(each.cache for each in called):
        own = [each for each in called if each.cache is cache]
        grounds = cache.grounds([each.trigger for each in own])
        for each in own:
            status, evidence = grounds[each.trigger.id].status, grounds[each.trigger.id].evidence
            if status == "active" or (status == "stale" and evidence):
                yield each, len(evidence)
