"""Decides which human turns are lasting rules. Pure, apart from loading its weights."""

from reflect.learn.ranking.candidate import Candidate, Feedback, Rating
from reflect.learn.ranking.rating import rank
from reflect.learn.ranking.weights import WEIGHTS_MODEL
from reflect.learn.ranking.wording import embedding_text, lesson_sentence, title_for

__all__ = [
    "WEIGHTS_MODEL",
    "Candidate",
    "Feedback",
    "Rating",
    "embedding_text",
    "lesson_sentence",
    "rank",
    "title_for",
]
