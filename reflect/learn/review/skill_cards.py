"""A skill's card, and the candidates that only ask for its job."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from reflect.index.terms import terms
from reflect.learn.review.card import Card, Said
from reflect.learn.shortlist import Shortlist
from reflect.model.note import Note
from reflect.model.skill import skill_name
from reflect.text.strings import one_line


def skill_card(card: Card, skill: Note, shortlist: Shortlist | None) -> Card:
    """Its quotes are the requests for its job, where the reader may see the turns and this machine has them."""
    known = shortlist.at_lines([source["line"] for source in skill.sources]) if shortlist else []
    turns = {_place({"file": turn.file, "line": turn.line}): turn for turn in known}
    said = []
    for source in skill.sources:
        turn = turns.get(_place(source))
        session = {"session": PurePath(source["file"]).stem, **(turn.source if turn else {})}
        said.append(Said(turn.text if turn else "", {**source, **session}, turn.at if turn else None))
    text = f"/{skill_name(skill)}: {one_line(str(skill.extra.get('description') or skill.title))}"
    return replace(card, text=text, body=skill.body, said=said)


def without_skills_jobs(candidates: Sequence[Card], skills: Sequence[Note]) -> list[Card]:
    """A skill that the person has rejected counts too: its job has been decided."""
    jobs = [(set(map(_place, skill.sources)), set(terms(str(skill.extra.get("description"))))) for skill in skills]

    def asks_for(card: Card, places: set[tuple[str, int]], words: set[str]) -> bool:
        shared = sum(_place(said.source) in places for said in card.said)
        return 2 * shared >= len(card.said) > 1 and len(words.intersection(terms(card.text))) > 1

    return [card for card in candidates if not any(asks_for(card, *job) for job in jobs)]


def _place(source: Mapping[str, object]) -> tuple[str, int]:
    """A skill has its transcripts' paths under `~`, and a turn has them in full."""
    return PurePath(str(source["file"])).name, int(str(source["line"]))
