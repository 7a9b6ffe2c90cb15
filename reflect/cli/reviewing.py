"""`reflect review` at the terminal: one item at a time, one key each, and one commit at the end."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from reflect.cli.output import say, say_styled, styled
from reflect.model.text import one_line, shorten

if TYPE_CHECKING:
    from reflect.kb import KnowledgeBase
    from reflect.learn.proposals import Proposal

_KEYS = "[a]ccept  [e]dit  [m]erge  [r]eject  [s]kip  [q]uit"
Verdict = dict[str, Any]


def ask_verdicts(kb: "KnowledgeBase") -> list[Verdict]:
    """Quitting, with Ctrl-C too, keeps the verdicts given so far."""
    from reflect.learn.ranking import lesson_sentence, title_for

    items: list[Proposal | dict[str, Any]] = [*kb.proposals(), *kb.pending(None)]
    verdicts: list[Verdict] = []
    lessons = {note.id: (note.title, note.project) for note in kb.notes("patterns") if note.usable}
    try:
        for number, item in enumerate(items, start=1):
            say(f"\n── {number} of {len(items)} {'─' * 50}", dim=True)
            if isinstance(item, dict):
                key, wording, project = item["id"], title_for(lesson_sentence(item["text"])), item["project"]
                _show_turn(item, items)
            else:
                key, wording, project = item.note.id, item.note.title, item.note.project
                _show_proposal(kb, item)
            others = {
                name: title for name, (title, scope) in lessons.items() if name != key and scope in (project, None)
            }
            if (
                verdict := _ask(wording, others if isinstance(item, dict) or item.note.kind == "pattern" else {})
            ) is None:
                continue
            if verdict["lasting"] and not isinstance(item, dict):
                verdict |= _extras(item)
            verdicts.append({"id": key, **verdict})
            if verdict["lasting"] and "same_as" not in verdict and isinstance(item, dict):
                lessons[key] = (verdict.get("lesson", wording), project)
            elif not verdict["lasting"] or "same_as" in verdict:
                lessons.pop(key, None)
    except (KeyboardInterrupt, EOFError, click.Abort):
        say()
    return verdicts


def _show_turn(turn: dict[str, Any], items: Sequence[object]) -> None:
    say(" · ".join(filter(None, ((turn["at"] or "")[:10], turn["source"]["host"], turn["project"]))), dim=True)
    for line in (*[one_line(turn["previous"])[-160:]] * bool(turn["previous"]), *turn["calls"][-1:]):
        say(f"agent  {one_line(line, 160)}", dim=True)
    say_styled(styled("you    ", bold=True), styled(shorten(turn["text"], 700).replace("\n", "\n       ")))
    if turn["next"]:
        say(f"agent  {one_line(turn['next'], 160)}", dim=True)
    for other in items:
        if isinstance(other, dict) and other["id"] == turn["repeat_of"]:
            say(f"You said something like it in another session: “{one_line(other['text'], 160)}”", fg="yellow")


def _show_proposal(kb: "KnowledgeBase", proposal: "Proposal") -> None:
    note = proposal.note
    say(f"{note.type or note.kind} {note.id} · {note.project or 'every project'}", dim=True)
    say(note.text)
    for piece in kb.why(note.id)["evidence"][-3:] if note.kind == "pattern" else ():
        if piece["holds"]:
            say(f"  {piece.get('occurred_at', '')[:10]} “{one_line(piece['quote'], 120)}”", dim=True)
    for rival in proposal.rivals:
        say(f"Accepting it supersedes: {rival.title} ({rival.id})", fg="yellow")
    say(proposal.why, dim=True)


def _extras(proposal: "Proposal") -> Verdict:
    return {"replaces": proposal.rivals[0].id} if proposal.rivals else {}


def _ask(wording: str, others: dict[str, str]) -> Verdict | None:
    while True:
        say(_KEYS if others else _KEYS.replace("[m]erge  ", ""), fg="cyan")
        key = click.getchar().lower()
        if key in ("q", ""):
            raise click.Abort
        if key in ("a", "r", "s"):
            return None if key == "s" else {"lasting": key == "a"}
        if key == "e":
            return {
                "lasting": True,
                "lesson": one_line(click.prompt("The lesson, in one sentence", default=wording), 400),
            }
        if key == "m" and others and (into := _choose(wording, others)):
            return {"lasting": True, "same_as": into}


def _choose(wording: str, others: dict[str, str]) -> str | None:
    from reflect.learn.likeness import Statement, similarity

    nearest = sorted(others, key=lambda name: -similarity(Statement(wording), Statement(others[name])))[:9]
    for number, name in enumerate(nearest, start=1):
        say(f"  [{number}] {others[name]}")
    say("The same as which? Any other key goes back.", fg="cyan")
    return dict(zip("123456789", nearest, strict=False)).get(click.getchar())
