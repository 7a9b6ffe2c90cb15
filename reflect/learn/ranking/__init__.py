"""Scores how likely each human turn is to be a lasting rule. Pure, apart from loading its weights."""

from reflect.learn.ranking.candidate import Feedback, Rating, TurnToRank
from reflect.learn.ranking.rating import rank
from reflect.learn.ranking.weights import WEIGHTS_MODEL
from reflect.learn.ranking.wording import embedding_text, lesson_in, lesson_sentence, title_for

__all__ = [
    "WEIGHTS_MODEL",
    "Feedback",
    "Rating",
    "TurnToRank",
    "embedding_text",
    "lesson_in",
    "lesson_sentence",
    "rank",
    "title_for",
]
