"""A judge's answer to one page, with its numbers turned into ids and its quotes checked. Pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from reflect.learn.candidates import Saying
from reflect.learn.lessons.corrections import whole_quote
from reflect.learn.user_turns import UserTurn
from reflect.text.sentences import own_sentences
from reflect.text.strings import one_line
from reflect.text.words import fold, words

_LONGEST_LESSON = 600
_SHORT_TURN_CHARS = 160
_LONGEST_QUOTE = 600
_NEARLY = 0.7
"""Of a quote's words. Models mend typos as they copy."""


@dataclass(frozen=True)
class NotebookChange:
    """One change that a judge made to the notebook."""

    do: str
    key: str
    into: str
    kind: str
    text: str
    said: Sequence[Saying]


@dataclass(frozen=True)
class FoundMemory:
    """A fact, event, entity or preference in the person's words."""

    type: str
    text: str
    said: Saying
    date: str
    cause: str
    entities: Sequence[str]


@dataclass(frozen=True)
class Reading:
    """All that came of one page. It names turns and entries by id, so it can be applied in a later run."""

    project: str | None
    turns: Sequence[str]
    shown: Sequence[str]
    """The notebook's entries that the judge saw."""
    changes: Sequence[NotebookChange]
    memories: Sequence[FoundMemory]
    ungrounded: int
    """How many quotes were in no turn."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Reading":
        changes = [
            NotebookChange(**{**change, "said": [Saying(*each) for each in change["said"]]})
            for change in stored["changes"]
        ]
        memories = [FoundMemory(**{**memory, "said": Saying(*memory["said"])}) for memory in stored["memories"]]
        return cls(**{**stored, "changes": changes, "memories": memories})


def resolve(answer: Mapping[str, Any], turns: Sequence[UserTurn], keys: Sequence[str]) -> Reading:
    """`answer` fits the schema. `turns` and `keys` are the page's turns and entries, in the order of their numbers."""
    by_number = {str(number): key for number, key in enumerate(keys, start=1)}
    ungrounded = 0

    def sayings(item: Mapping[str, Any]) -> list[Saying]:
        nonlocal ungrounded
        found = [_ground(each["turn"], each["quote"], turns) for each in item["said"]]
        ungrounded += found.count(None)
        return list({saying.turn: saying for saying in found if saying}.values())

    changes = []
    for change in answer["changes"]:
        key, into = (by_number.get(re.sub(r"\D", "", change[name]), "") for name in ("id", "into"))
        text = one_line(change["text"])
        if len(text) <= _LONGEST_LESSON:
            changes.append(
                NotebookChange(change["do"], key, into, one_line(change["kind"]).lower(), text, sayings(change))
            )
    memories = [
        FoundMemory(
            memory["type"],
            one_line(memory["text"]),
            said[0],
            one_line(memory["date"]),
            one_line(memory["cause"]),
            [one_line(name) for name in memory["entities"]],
        )
        for memory in answer["memories"]
        if (said := sayings(memory)) and memory["text"].strip()
    ]
    return Reading(turns[0].project, [turn.id for turn in turns], keys, changes, memories, ungrounded)


def _ground(number: int, quote: str, turns: Sequence[UserTurn]) -> Saying | None:
    """The person's own sentences behind a quote. A number that is one off is mended."""
    named = turns[number - 1 : number] if number > 0 else ()
    for turn in (*named, *turns[max(number - 2, 0) : number + 1]):
        if found := whole_quote(turn.text, quote) or (turn in named and _nearly_quoted(turn.text, quote)):
            if len(turn.text) <= _SHORT_TURN_CHARS:
                return Saying(turn.id, turn.text)
            return Saying(turn.id, found if len(found) <= _LONGEST_QUOTE else _around(found, quote))
    return None


def _nearly_quoted(text: str, quote: str) -> str:
    wanted = set(words(fold(quote)))
    best = max(own_sentences(text), key=lambda sentence: len(wanted & set(words(fold(sentence)))), default="")
    shared = len(wanted & set(words(fold(best))))
    return whole_quote(text, best) if shared >= max(3, _NEARLY * len(wanted)) else ""


def _around(text: str, quote: str) -> str:
    """A sentence can run on for pages."""
    start = max(text.casefold().find(quote[:20].casefold()) - _LONGEST_QUOTE // 3, 0)
    kept = text[start : start + _LONGEST_QUOTE].split(" ")
    return " ".join(kept[bool(start) : -1] or kept)
