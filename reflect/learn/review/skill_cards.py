"""A skill's card, the card for those of release 0.1.0, and the candidates that only ask for a skill's job."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from reflect.index.terms import terms
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.review.candidate_cards import NOTED
from reflect.learn.review.card import Card, Said
from reflect.learn.review.verdict import Verdict
from reflect.learn.review.verdicts import expire
from reflect.learn.shortlist import Shortlist
from reflect.model.note import Note
from reflect.model.skill import skill_name, without_markers
from reflect.text.strings import count, one_line
from reflect.workspace import Workspace

RETIRE_ID = "retire-old-skills"
_OLD_DESCRIPTION = "Standing rules that the user gave in earlier sessions."


def skill_card(card: Card, skill: Note, shortlist: Shortlist | None) -> Card:
    """Its quotes are the requests for its job, where the reader may see the turns and this machine has them."""
    known = shortlist.at_lines([source["line"] for source in skill.sources]) if shortlist else []
    turns = {_place({"file": turn.file, "line": turn.line}): turn for turn in known}
    said = []
    for source in skill.sources:
        turn = turns.get(_place(source))
        session = {"session": PurePath(source["file"]).stem, **(turn.source if turn else {})}
        said.append(Said(turn.text if turn else "", {**source, **session}, turn.at if turn else None))
    # The rest of a description repeats the requests, which the quotes show.
    purpose = one_line(str(skill.extra.get("description") or skill.title)).partition(" Use when ")[0]
    text = f"/{skill_name(skill)}: {purpose}"
    return replace(card, text=text, body=without_markers(skill.body), said=said)


def retire_cards(workspace: Workspace) -> list[Card]:
    """One for all the skills that release 0.1.0 made and the person never accepted."""
    if not (old := list(filter(_is_old, workspace.index.usable_notes("skill")))):
        return []

    def retire(lessons: Lessons, verdict: Verdict) -> None:
        for skill in old:
            expire(lessons, lessons.notes[skill.id])

    text = f"{count(len(old), 'skill')} that an earlier release made, and that you never accepted"
    why = "They only repeat lessons, which stay in force. The files stay too."
    body = "\n".join(f"- {one_line(skill.title)}" for skill in old)
    return [Card(RETIRE_ID, "skill", text, None, why, body=body, accept_label="Retire", accept=retire)]


def without_old_skills(cards: Sequence[Card]) -> list[Card]:
    """They get cards of their own only if the person declines to retire them all."""
    if all(card.id != RETIRE_ID for card in cards):
        return list(cards)
    return [card for card in cards if not (card.note and _is_old(card.note))]


def _is_old(note: Note) -> bool:
    return (
        note.kind == "skill" and not note.accepted and str(note.extra.get("description")).startswith(_OLD_DESCRIPTION)
    )


def without_skills_jobs(candidates: Sequence[Card], skills: Sequence[Note]) -> list[Card]:
    """A skill that the person has rejected counts too: its job has been decided."""
    jobs = [(set(map(_place, skill.sources)), _job_terms(skill)) for skill in skills]

    def asks_for(card: Card, places: set[tuple[str, int]], words: set[str]) -> bool:
        shared = sum(_place(said.source) in places for said in card.said)
        own = set(terms(card.text))  # A rule that is given along with the request has other words.
        is_the_job = card.id.startswith(NOTED) or 2 * len(own & words) >= len(own)
        return 4 * shared >= len(card.said) > 1 and is_the_job

    return [card for card in candidates if not any(asks_for(card, *job) for job in jobs)]


def _job_terms(skill: Note) -> set[str]:
    steps = " ".join(line for line in skill.body.split("\n") if line[:1].isdigit())
    return set(terms(f"{skill_name(skill)} {skill.extra.get('description', '')} {steps}"))


def _place(source: Mapping[str, object]) -> tuple[str, int]:
    """A skill has its transcripts' paths under `~`, and a turn has them in full."""
    return PurePath(str(source["file"])).name, int(str(source["line"]))
