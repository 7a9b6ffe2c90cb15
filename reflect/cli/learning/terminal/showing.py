"""Prints cards."""

import re
import shutil
import textwrap
from collections.abc import Sequence

from reflect.api.review import Review
from reflect.cli.output import say, say_styled, styled, tell, warn
from reflect.guard.replay.results import Replay
from reflect.guard.sentence import sentence
from reflect.learn.review.card import Card
from reflect.learn.review.order import SITTING
from reflect.learn.review.proposals import IN_FORCE
from reflect.model.guard import Guard
from reflect.model.note import Note
from reflect.text.strings import count, one_line
from reflect.workspace import Workspace

_WIDEST = 100
_STEPS, _STEP_CHARS = 6, 50


def list_cards(workspace: Workspace, *, everything: bool) -> None:
    """For `review --list`."""
    review = Review(workspace)
    queue = review.queue()
    waiting = queue.cards()
    shown = [queue.complete(card) for card in (waiting if everything else waiting[:SITTING])]
    replays = review.replays(shown)
    for number, card in enumerate(shown, start=1):
        show_card(card, f"{number}.", replays.get(card.id), brief=True)
        say(f"  {card.id}\n", dim=True)
    if rest := len(waiting) - len(shown):
        tell(f"{count(rest, 'more card')} can wait. --all lists them.")
    elif not shown:
        tell("Nothing is waiting.")


def show_card(card: Card, place: str, replay: Replay | None, *, brief: bool = False) -> None:
    """`brief` leaves out a skill's steps."""
    say(" · ".join(filter(None, (f"{place} {card.label}", card.how_often, card.project or "every project"))), dim=True)
    say(_wrapped(card.text), bold=True)
    for _, pieces in card.quotes():
        marked = (styled(piece, fg="green") if number % 2 else styled(piece) for number, piece in enumerate(pieces))
        say_styled("  “", *marked, "”")
    if card.body and not brief:
        say(textwrap.indent(outline(card.body), "  "))
    if guard := replay.guard if replay else card.guard:
        _show_guard(guard, replay)
    for note in card.replaces:
        say(_wrapped(f"It takes the place of: {named(note)}", "  "), dim=True)
    show_opposites(card.opposes)
    if card.why != IN_FORCE and not (brief and card.kind == "candidate"):
        say(_wrapped(card.why, "  "), dim=True)


def outline(body: str) -> str:
    """The start of each numbered step. A text with none, such as a diff, is shown whole."""
    steps = [one_line(step, _STEP_CHARS) for step in re.findall(r"(?m)^\d+\. .*", body)]
    more = [f"… and {len(steps) - _STEPS} more"] if len(steps) > _STEPS else []
    return "\n".join([*steps[:_STEPS], *more]) or body


def show_opposites(opposites: Sequence[Note]) -> None:
    for note in opposites:
        say(_wrapped(f"It contradicts: {named(note)}", "  "), fg="yellow")


def named(note: Note) -> str:
    return f"{note.lesson} ({note.project or 'every project'})"


def _show_guard(guard: Guard, replay: Replay | None) -> None:
    told = [f"Guard: {sentence(guard)}", f"Instead: {guard.instead}." if guard.instead else ""]
    if replay:
        tally = f"Applied {replay.applied}×, fired {len(replay.matches)}×, you objected {replay.objected}×."
        told.append(tally if replay.applied else "It never applied.")
        told.append(f"That speaks against it: {replay.refutation}." if replay.refutation else "")
        warn(replay.problems)
    say(_wrapped(" ".join(filter(None, told)), "  "), fg="magenta")


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST)
    return textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
