"""One project's known lessons, candidates, routines and memories, and the part of them that goes with a page."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from reflect.learn.candidates import Candidate, Candidates
from reflect.learn.judge.pages import NotebookEntry
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.likeness import comparable_terms, same_lesson
from reflect.learn.likeness.nearest import WordIndex
from reflect.learn.user_turns import UserTurn
from reflect.model.note import Note
from reflect.text.sentences import own_sentences
from reflect.text.strings import estimate_tokens

_MEMORIES = 500
_QUOTES = 5
_NEAR_A_SENTENCE = 3
_FILLERS = 100


class Notebook:
    """Patterns and memories are files, and candidates are local state. This is a view of both."""

    def __init__(self, lessons: Lessons, project: str | None) -> None:
        self.project = project
        self.candidates = {each.id: each for each in Candidates(lessons.log).of(project) if _is_open(lessons, each)}
        self._lessons = lessons
        self._entries: dict[str, NotebookEntry] = {}
        self._times_said: dict[str, int] = {}
        self._words = WordIndex()
        self._new: list[str] = []
        for memory in lessons.index.memories_of_project(project)[-_MEMORIES:]:
            self.put_memory(memory)
        for candidate in self.candidates.values():
            self._put_candidate(candidate)
        for pattern in lessons.of_kind("pattern"):
            if pattern.project in (project, None) and not pattern.context:
                self.put_pattern(pattern)
        self._new.clear()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def put_pattern(self, pattern: Note) -> None:
        """Enters a pattern as it now stands. One that nobody has confirmed is no known lesson."""
        said = self._lessons.supporters(pattern)
        if pattern.current and not (said and all(correction.held_back for correction in said)):
            self._put(NotebookEntry(pattern.id, "sure", pattern.lesson), [each.quote for each in said])
        else:
            self.drop(pattern.id)

    def put_memory(self, memory: Note) -> None:
        self._put(NotebookEntry(memory.id, "memory", memory.text.partition("\n\n>")[0]), ())

    def keep(self, candidate: Candidate) -> None:
        """Adds a candidate, or replaces it."""
        Candidates(self._lessons.log).put(candidate)
        self.candidates[candidate.id] = candidate
        self._put_candidate(candidate)

    def drop(self, key: str) -> None:
        if self.candidates.pop(key, None):
            Candidates(self._lessons.log).remove(key)
        self._entries.pop(key, None)
        self._times_said.pop(key, None)
        self._words.put(key, ())

    def twin_of(self, text: str, kinds: Collection[str], judged_apart: Collection[str] = ()) -> str | None:
        """An entry of these kinds that says the same, other than those that a judge has seen beside it."""
        statement = self._lessons.meaning.statement
        for key in self._words.nearest(comparable_terms(text), 5):
            entry = self._entries[key]
            if entry.kind in kinds and key not in judged_apart and same_lesson(statement(text), statement(entry.text)):
                return key
        return None

    def entries_for(self, turns: Sequence[UserTurn], tokens: int) -> list[NotebookEntry]:
        """As many as fit: those that the turns resemble, the newest with their possible twins, and the most said."""
        votes: Counter[str] = Counter()
        for sentence in (sentence for turn in turns for sentence in own_sentences(turn.text)):
            near = self._words.nearest(comparable_terms(sentence), _NEAR_A_SENTENCE)
            votes.update({key: _NEAR_A_SENTENCE - place for place, key in enumerate(near)})
        for key in filter(self._entries.__contains__, self._new):
            votes.update(dict.fromkeys(self._words.nearest(comparable_terms(self._entries[key].text), 2), 2))
        self._new.clear()
        for key in heapq.nlargest(_FILLERS, reversed(self._times_said), key=self._times_said.__getitem__):
            votes[key] += 2 * self._times_said[key]
        chosen = []
        for key in sorted(votes, key=lambda key: (self._entries[key].kind == "memory", -votes[key], key)):
            if votes[key] and (size := estimate_tokens(self._entries[key].line(10)) + 1) <= tokens:
                tokens -= size
                chosen.append(self._entries[key])
        return chosen

    def _put_candidate(self, candidate: Candidate) -> None:
        self._put(NotebookEntry(candidate.id, candidate.kind, candidate.text), [each.quote for each in candidate.said])

    def _put(self, entry: NotebookEntry, quotes: Iterable[str]) -> None:
        said = list(quotes)
        if entry.key not in self._entries:
            self._new.append(entry.key)
        self._entries[entry.key] = entry
        self._times_said[entry.key] = 0 if entry.kind == "memory" else max(len(said), 1)
        self._words.put(entry.key, comparable_terms(" ".join([entry.text, *(each[:150] for each in said[-_QUOTES:])])))


def _is_open(lessons: Lessons, candidate: Candidate) -> bool:
    """A `maybe` is settled once its card, or each of its turns, has had a verdict."""
    return candidate.kind == "routine" or not lessons.settled.covers(candidate.said)
