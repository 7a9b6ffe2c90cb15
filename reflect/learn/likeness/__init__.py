"""Decides which statements teach the same lesson, which contradict, and which share a topic."""

from reflect.learn.likeness.choices import comparable_terms, other_choice
from reflect.learn.likeness.opposition import at_odds, opposed
from reflect.learn.likeness.repeats import Repeat, find_repeats
from reflect.learn.likeness.restating import adds_to, restates
from reflect.learn.likeness.statement import Statement, related, same_lesson, similarity

__all__ = [
    "Repeat",
    "Statement",
    "adds_to",
    "at_odds",
    "comparable_terms",
    "find_repeats",
    "opposed",
    "other_choice",
    "related",
    "restates",
    "same_lesson",
    "similarity",
]
