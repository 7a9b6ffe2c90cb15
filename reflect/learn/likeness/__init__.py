"""Decides which statements teach the same lesson, which contradict, and which share a topic."""

from reflect.learn.likeness.opposition import opposed
from reflect.learn.likeness.repeats import Repeat, find_repeats
from reflect.learn.likeness.statement import Statement, related, same_lesson, similarity

__all__ = ["Repeat", "Statement", "find_repeats", "opposed", "related", "same_lesson", "similarity"]
