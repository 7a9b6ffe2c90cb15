"""Words an episode: its title and its sections, within a size. Pure."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from reflect.learn.episodes.exchanges import Exchange
from reflect.learn.episodes.outcomes import CONCLUSION_CHARS, outcomes_of, shortened
from reflect.learn.episodes.titles import choose_title
from reflect.learn.user_turns import typed_words
from reflect.model.episode import Outcome, Section, heading_for, render_outcomes, split_episode
from reflect.model.note import digest
from reflect.text.markdown import block_quote

TURN_CHARS = 600
EPISODE_BYTES = 64_000
_ROOM = EPISODE_BYTES - 1000
"""What the header leaves."""
_SHORTER_CONCLUSIONS = (CONCLUSION_CHARS, 600, 300)
_CALLS_LINE = re.compile(r"(?m)^The agent (?:ran|edited|wrote about) `.*(?:`| and \d+ more)\.$\n*")
"""What release 0.1.0 wrote in the place of outcomes."""


class Draft:
    """An exchange as it would be written now."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.id = exchange.id
        self.heading = heading_for(exchange.at, exchange.line)
        self.words = typed_words(exchange.said.text, TURN_CHARS) if exchange.said else ""
        self.quote = block_quote(self.words)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return outcomes_of(self.exchange)

    @property
    def outcomes_hash(self) -> str:
        """Tells later whether the file still has them as they were written."""
        return _hash(self.outcomes)

    def section(self, outcomes: Sequence[Outcome] | None = None) -> str:
        """With its own outcomes, unless others are given."""
        listed = render_outcomes(self.outcomes if outcomes is None else outcomes)
        return "\n\n".join(filter(None, (self.heading, self.quote, listed)))


def title_of(drafts: Sequence[Draft]) -> str:
    outcomes = [outcome for draft in drafts for outcome in draft.outcomes]
    return choose_title([draft.words for draft in drafts], outcomes)


def is_start_of(text: str, drafts: Sequence[Draft]) -> bool:
    """Whether it holds just the session's first turns, as they would be written now, so that nobody has edited it."""
    written = drafts[: len(split_episode(text)) - 1]
    return text == "\n\n".join([f"# {title_of(written)}", *(draft.section() for draft in written)])


def fitting(drafts: Sequence[Draft], scores: Mapping[str, float], above: str = "") -> list[str]:
    """The sections that have room below this text, in the order spoken.

    The agent's words give way first. After that the opening, the ending and the highest-ranked turns stay.
    """
    room, sections = _ROOM - len(above.encode()), [draft.section() for draft in drafts]
    for limit in _SHORTER_CONCLUSIONS:
        if _size(sections) > room:
            sections[:-1] = [draft.section(shortened(draft.outcomes, limit)) for draft in drafts[:-1]]
    if _size(sections) > room:
        sections[:-1] = [draft.section(()) for draft in drafts[:-1]]
    ends, kept = (0, len(drafts) - 1), set()
    for place in sorted(range(len(drafts)), key=lambda place: (place not in ends, -scores.get(drafts[place].id, 0))):
        if (size := _size([sections[place]])) <= room:
            room -= size
            kept.add(place)
    return [section for place, section in enumerate(sections) if place in kept]


def with_outcomes(text: str, drafts: Sequence[Draft], written_ending: str | None) -> str:
    """An episode's text with the outcomes that it lacks, and every edit of the person's kept.

    Without `written_ending` it has never had outcomes, and each section gains them. Else only the last one can have
    more by now. A turn that the person has reworded gains nothing: the agent may repeat what they took out.
    """
    sections, waiting, room = split_episode(text), list(drafts), _ROOM - len(text.encode())
    for place, section in reversed(list(enumerate(sections))):
        draft = next((each for each in reversed(waiting) if _is_section_of(section, each)), None)
        if draft is None:
            continue
        waiting.remove(draft)
        lacks_them = written_ending is None and not section.outcomes
        is_ending = place == len(sections) - 1 and _hash(section.outcomes) == written_ending
        if (lacks_them or is_ending) and draft.outcomes != section.outcomes:
            room -= _size([render_outcomes(draft.outcomes)])
            if room >= 0:
                sections[place] = section._replace(body=_with_own_outcomes(section, draft))
    return "".join(section.heading + section.body for section in sections).strip()


def _with_own_outcomes(section: Section, draft: Draft) -> str:
    """They go straight after the quote, and what the person wrote around that stays where it is."""
    words = _CALLS_LINE.sub("", section.words)
    above, _, below = words.partition(draft.quote) if draft.quote else ("", "", words)
    parts = (above.strip(), draft.quote, render_outcomes(draft.outcomes), below.strip())
    return "".join(f"\n\n{part}" for part in parts if part) + "\n\n"


def _is_section_of(section: Section, draft: Draft) -> bool:
    return section.heading.strip() == draft.heading and (not draft.quote or f"\n{draft.quote}\n" in f"{section.body}\n")


def _hash(outcomes: Sequence[Outcome]) -> str:
    return digest(render_outcomes(outcomes))


def _size(sections: Sequence[str]) -> int:
    return sum(len(section.encode()) + 2 for section in sections)
