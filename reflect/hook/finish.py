"""Answers the end of an agent's turn with the guards in force: counts it, tells the person, or sends the agent back."""

import os
from collections.abc import Callable
from typing import Any

from reflect.guard.facts import checkouts_changed
from reflect.guard.live import LiveCheckouts
from reflect.guard.questions import asks_the_person
from reflect.hook.journal import HookJournal
from reflect.hook.tool import enforcer_for
from reflect.hosts.dialects import HookEvent, can_send_back, notice_answer, send_back_answer
from reflect.store.projects.identity import identify


def answer_finish(event: HookEvent, root: str, named: bool, failed: Callable[[str], None]) -> dict[str, Any] | None:
    """What to print, or None to let the turn end."""
    checkouts = LiveCheckouts(identify(event.cwd or os.getcwd()))
    journal = HookJournal(event, checkouts.own.root)
    changed = checkouts_changed(journal.facts, checkouts)
    if not changed and not journal.was_sent_back:
        return None
    if event.waiting:  # The agent goes on by itself when its background work is done.
        return None
    breaches = []
    if not (event.continued or journal.was_sent_back or asks_the_person(event.reply)):
        enforcer = enforcer_for(event, root, named, [checkouts.own, *changed], failed)
        breaches = enforcer.finish_breaches(changed, checkouts, journal, failed)
    blocked = [breach for breach in breaches if breach.rule.action == "block" and can_send_back(event)]
    # Written first: if this fails the turn ends, where the other order could send the agent back again and again.
    journal.record_finish([breach.rule.id for breach in breaches], held=bool(blocked))
    if not breaches:
        return None
    from reflect.guard.messages import sending_back, unfinished
    from reflect.hook.tool_tally import Tally

    warned = [breach for breach in breaches if breach.rule.action == "warn" and can_send_back(event)]
    watched = [breach for breach in breaches if breach not in blocked + warned]
    Tally(root, event, checkouts.own.name, failed).count(blocked=blocked, warned=warned, watched=watched)
    if blocked:
        return send_back_answer(sending_back(blocked + warned))
    return notice_answer(unfinished(warned)) if warned else None
