"""Finds the jobs that a person keeps asking for: like requests that were followed by like commands. Pure."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reflect.index.models.embedder import Matrix
from reflect.index.terms import terms
from reflect.learn.likeness.groups import Weights
from reflect.learn.skills.activities import ACTIVITIES, Activity
from reflect.learn.skills.runs import Run
from reflect.learn.skills.steps import usual_actions
from reflect.learn.user_turns import UserTurn
from reflect.text.sentences import own_sentences

SESSIONS = 3
_MOST_COMPARED = 800
_REQUEST_CHARS = 400
_ALIKE = 0.14
"""Between two groups of runs, the average of how alike their words and their actions are."""
_NOTED_ALIKE = 0.5
"""Two runs that a judge took for one routine count as this alike at least."""
_SAME_TURNS = 0.55
_OWN_SIGNS = 0.75
_MENTIONED_AGENT = re.compile(r'@"([\w:-]+) \(agent\)"')
_PATH = re.compile(r"\W{0,2}(?:/|~/|[A-Z]:\\)[^/\\]+[/\\]")
_FILLERS = frozenset(
    terms("yes ok okay yeah lets let go ahead sure now good take think want need like also make thing one get use")
)


class Noted(NamedTuple):
    """A pattern, or a routine of a judge's notebook, with the turns that say it."""

    text: str
    turns: Collection[str]
    is_routine: bool
    activity: Activity | None
    """The one that it governs."""


@dataclass(frozen=True)
class Routine:
    """One job, with each time that it was asked for."""

    runs: Sequence[Run]
    """Oldest first. Each has a request."""
    typical: Sequence[Run]
    """The same, those most like the others first."""
    likeness: float
    """The average, from 0 to 1, of how alike two of its runs are."""
    cue: float
    """The share of its requests that have the word, or the judge's note, which best tells them from all others."""
    mark: float
    """The same for what the agent did. It is low where that is only what it does for any task, such as testing."""
    activity: Activity | None
    noted: Noted | None
    """What a judge has made of these very turns."""

    @cached_property
    def requests(self) -> list[UserTurn]:
        return [run.request for run in self.runs if run.request]

    @cached_property
    def turns(self) -> frozenset[str]:
        return frozenset(request.id for request in self.requests)

    @property
    def sessions(self) -> int:
        return len({request.session for request in self.requests})

    @property
    def stands_out(self) -> bool:
        """Whether both its words and its actions are its own, so that it is a job and not just a day's work."""
        return (self.cue + self.mark) / 2 >= _OWN_SIGNS

    @property
    def is_trivial(self) -> bool:
        """Any agent can stage, commit and push."""
        usual = (each.action for each in usual_actions(self.runs, 0.5) if each.action.kind != "edit")
        keys = {action.key for action in usual if not action.only_looks}
        return "git commit" in keys and keys <= {"git add", "git commit", "git push"}

    @property
    def weight(self) -> float:
        """How much a skill for it would be worth."""
        if self.activity or (self.noted and self.noted.is_routine):
            return math.sqrt(self.sessions * max(self.likeness, _ALIKE))
        return math.sqrt(self.sessions * self.likeness) * self.cue * (0.5 + self.mark) / 1.5

    def is_among(self, turns: Collection[str]) -> bool:
        """Whether these turns asked for this job."""
        return 2 * len(self.turns.intersection(turns)) >= max(min(len(turns), len(self.turns)), 1)


def find_routines(runs: Sequence[Run], notes: Sequence[Noted]) -> list[Routine]:
    """Among one project's runs, oldest first. The weightiest comes first."""
    history = _History(runs, notes)
    known, others = history.by_activity(), []
    for group in history.by_likeness():
        if activity := next((each for each, own in known.items() if 2 * len(own & group) > len(group)), None):
            known[activity] |= history.doing(activity, group.difference(*known.values()))
        else:
            others.append(group)
    found = list(filter(None, (history.routine(group, None) for group in others)))
    # A job of the person's own may have a well-known one as a step, as "the full ceremony" ends in a review.
    taken = {turn for routine in found if routine.stands_out for turn in routine.turns}
    found += filter(None, (history.routine(history.without(taken, own), each) for each, own in known.items()))
    routines: list[Routine] = []
    for routine in sorted(found, key=lambda routine: -round(routine.weight, 3)):
        if not any(other.is_among(routine.turns) for other in routines):
            routines.append(routine)
    return routines


class _History:
    """The runs in which the agent did something, known by their places, and how alike each two are."""

    def __init__(self, runs: Sequence[Run], notes: Sequence[Noted]) -> None:
        asked = [(run, run.request) for run in runs if run.request and run.done][-_MOST_COMPARED:]
        self._runs, self._requests = [run for run, _ in asked], [request for _, request in asked]
        self._asked = [f"/{run.via or ''} {own_words(request)}" for run, request in asked]
        self._words = [request_terms(words) for words in self._asked]
        self._deeds = [_deeds(run) for run in self._runs]
        place_of = {request.id: place for place, request in enumerate(self._requests)}
        self._notes = [(note, {place_of[turn] for turn in note.turns if turn in place_of}) for note in notes]
        for number, (_, places) in enumerate(self._notes):
            for place in places:
                self._words[place].add(f"note {number}")
        self._alike = np.sqrt(_cosines(self._words) * _cosines(self._deeds))
        for note, places in self._notes:
            if note.is_routine:
                block = np.ix_(sorted(places), sorted(places))
                self._alike[block] = np.maximum(self._alike[block], _NOTED_ALIKE)
        np.fill_diagonal(self._alike, 0)

    def by_activity(self) -> dict[Activity, set[int]]:
        """The runs that asked for a well-known job, or said again how to do it, and then did it."""
        said = {(note.activity, place) for note, places in self._notes if len(places) >= SESSIONS for place in places}
        groups: dict[Activity, set[int]] = defaultdict(set)
        for place, (run, words) in enumerate(zip(self._runs, self._asked, strict=True)):
            asked = (each for each in ACTIVITIES if each.is_asked_in(words) or (each, place) in said)
            if activity := next((each for each in asked if each.is_done_by(run.keys)), None):
                groups[activity].add(place)
        return groups

    def doing(self, activity: Activity, places: Iterable[int]) -> set[int]:
        return {place for place in places if activity.is_done_by(self._runs[place].keys)}

    def without(self, turns: Collection[str], places: Iterable[int]) -> set[int]:
        return {place for place in places if self._requests[place].id not in turns}

    def by_likeness(self) -> list[set[int]]:
        """Joins the two groups that are most alike on average, for as long as any are alike enough."""
        between, groups = self._alike.copy(), {place: {place} for place in range(len(self._runs))}
        while len(groups) > 1:
            kept, gone = divmod(int(between.argmax()), len(between))
            if between[kept, gone] < _ALIKE:
                break
            sizes = [len(groups[kept]), len(groups[gone])]
            between[kept, :] = between[:, kept] = np.average(between[[kept, gone]], axis=0, weights=sizes)
            between[gone, :] = between[:, gone] = between[kept, kept] = 0
            groups[kept] |= groups.pop(gone)
        return [group for group in groups.values() if len(group) > 1]

    def routine(self, places: set[int], activity: Activity | None) -> Routine | None:
        """None if too few sessions have asked for it. Where a judge has listed the turns that did, its list counts."""
        note, noted = max(self._notes, key=lambda each: _overlap(each[1], places), default=(None, set[int]()))
        listed = self.doing(activity, noted) if activity else noted
        if _overlap(noted, places) >= _SAME_TURNS and self._sessions(listed) >= SESSIONS:
            group = sorted(listed | {place for place in places if self._runs[place].via})
        elif self._sessions(places) >= SESSIONS:
            group, note = sorted(places), None
        else:
            return None
        to_others = {place: float(self._alike[place, group].sum()) / (len(group) - 1) for place in group}
        return Routine(
            runs=[self._runs[place] for place in group],
            typical=[self._runs[place] for place in sorted(group, key=lambda place: -round(to_others[place], 3))],
            likeness=sum(to_others.values()) / len(group),
            cue=_best_sign(self._words, group),
            mark=_best_sign(self._deeds, group),
            activity=activity,
            noted=note,
        )

    def _sessions(self, places: Iterable[int]) -> int:
        return len({self._requests[place].session for place in places if not self._requests[place].resends})


def _overlap(one: set[int], other: set[int]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def own_words(turn: UserTurn) -> str:
    """The start of what the person typed, without what they pasted and without this machine's paths."""
    words = _MENTIONED_AGENT.sub(r"\1", " ".join(own_sentences(turn.text))).split()
    return " ".join(word for word in words if not _PATH.match(word))[:_REQUEST_CHARS]


def request_terms(words: str) -> set[str]:
    """Without those that any request may have."""
    return {term for term in terms(words) if term not in _FILLERS and not term[0].isdigit()}


def _deeds(run: Run) -> set[str]:
    return {action.key for action, _ in run.done if action.kind != "edit" and not action.only_looks}


def _cosines(texts: Sequence[Collection[str]]) -> Matrix:
    weights = Weights(texts)
    holders = Counter(term for text in texts for term in text)
    columns = {term: column for column, term in enumerate(sorted(term for term in holders if holders[term] > 1))}
    rows = np.zeros((len(texts), len(columns)), np.float32)
    for row, text in enumerate(texts):
        for term, weight in weights.vector(text).items():
            if term in columns:
                rows[row, columns[term]] = weight
    return rows @ rows.T


def _best_sign(texts: Sequence[Collection[str]], group: Sequence[int]) -> float:
    """How well one term tells the group from the rest: the mean of its share of the group and the group's of it."""
    inside = Counter(term for place in group for term in texts[place])
    everywhere = Counter(term for text in texts for term in text if term in inside)
    return max((times / math.sqrt(len(group) * everywhere[term]) for term, times in inside.items()), default=0.0)
