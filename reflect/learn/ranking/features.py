"""Turns a candidate into numbers: named cues, and hashed word stems that keep no text."""

import math
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reflect.learn.ranking.candidate import TurnToRank
from reflect.learn.ranking.cues import AGAINST, ANSWERED, SAID, found
from reflect.learn.ranking.terms import terms
from reflect.learn.ranking.wording import lesson_sentence
from reflect.model.stance import pushes_back, states_rule
from reflect.text.sentences import own_sentences
from reflect.text.words import fold, is_latin, words

BUCKETS = 1 << 14
# The training turns were cut to these lengths.
_SAID_CHARS, _ANSWER_CHARS = 700, 160
# The public data records neither signal, so these are judgement: each raises the odds by about a half.
_REFUSAL_PRIOR, _CHANGED_CALL_PRIOR = 0.5, 0.4
SHAPES = ("length", "very short", "long", "pasted", "many lines", "interrupted", "opening", "agent asked", "latin")
TALLIES = ("no cue", "several cues", "cue count")
CUES = (*SAID, *ANSWERED, *SHAPES, *TALLIES, "states a rule", "pushes back")


@dataclass(frozen=True)
class Features:
    """What the ranking reads in a turn, apart from its embedding."""

    cues: NDArray[np.float32]
    """One value for each of `CUES`."""
    buckets: NDArray[np.intp]
    """The distinct hashed terms of the sentences that hold the lesson."""
    prior: float
    """Log-odds for the signals that could not be trained."""

    @property
    def bucket_value(self) -> float:
        """What each bucket counts for, so that a turn gains nothing by being long."""
        return 1 / math.sqrt(len(self.buckets) + 4)


def bucket_of(term: str) -> int:
    """The term's place in a table of weights, the same in every process."""
    return zlib.crc32(term.encode(errors="replace")) % BUCKETS


def features_of(candidate: TurnToRank) -> Features:
    """Reads the turn and the agent's words around it. Pasted text counts only by its share."""
    own = " ".join(own_sentences(candidate.text))
    said = fold(own)[:_SAID_CHARS]
    lesson = fold(lesson_sentence(candidate.text))
    tokens = words(said)
    anywhere = found(SAID, said)
    # Cues count in full only where they come together: a long request holds many of them, scattered.
    values = dict.fromkeys(anywhere, 0.5) | dict.fromkeys(found(SAID, lesson), 1.0)
    values |= dict.fromkeys(found(ANSWERED, fold(candidate.next[:_ANSWER_CHARS])), 1.0)
    in_favour = len(set(anywhere) - AGAINST)
    values |= {
        "no cue": in_favour == 0,
        "several cues": in_favour > 1,
        "cue count": math.sqrt(in_favour),
        "length": math.log1p(len(tokens)) / 2,
        "very short": len(tokens) < 4,
        "long": len(candidate.text) > 600,
        "pasted": 1 - len(own) / max(len(" ".join(candidate.text.split())), len(own), 1),
        "many lines": len([line for line in candidate.text[:_SAID_CHARS].splitlines() if line.strip()]) > 4,
        "interrupted": candidate.interrupted,
        "opening": candidate.opening,
        "agent asked": "?" in candidate.previous[-80:],
        "latin": is_latin(said),
        "states a rule": states_rule(candidate.text),
        "pushes back": pushes_back(candidate.text),
    }
    return Features(
        np.array([values.get(name, 0.0) for name in CUES], dtype=np.float32),
        np.array(sorted(set(map(bucket_of, terms(lesson)))), dtype=np.intp),
        _REFUSAL_PRIOR * candidate.refusal + _CHANGED_CALL_PRIOR * candidate.changed_call,
    )
