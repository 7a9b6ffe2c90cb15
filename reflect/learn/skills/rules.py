"""The lines that patterns have in a skill: where each stands, and what becomes of it when its pattern changes."""

import re
from collections import Counter
from collections.abc import Sequence

from reflect.guard.shell.arguments import split_command
from reflect.index.terms import terms
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.skills.actions import command_key
from reflect.learn.skills.activities import STEPS_OF_OTHERS, governed_by
from reflect.model.note import Note
from reflect.model.skill import is_as_written, rule_in, rule_line, seal_of, steps_in
from reflect.text.inert import inert_in_skill
from reflect.text.markdown import Block

MOST_RULES = 14
_CODE = re.compile("`([^`]+)`")
_IN_ANY_STEP = frozenset(terms("git gh run use make get check change file user pr main branch"))


def line_of(pattern: Note) -> str:
    return rule_line(as_sentence(pattern.lesson), pattern.id)


def as_sentence(words: str) -> str:
    return inert_in_skill(words if words.endswith(tuple(".!?。！？…")) else f"{words}.")


def step_for(text: str, words: str, last_key: str = "") -> Block | None:
    """The step that some words are about: by what only it names, or else by the action that they followed."""
    steps = steps_in(text)
    # A step's first word and its code say what it is about. The rest is much the same in all of them.
    named = [" ".join([*step.words.split()[:1], *_CODE.findall(step.words)]) for step in steps]
    own = [set(terms(each)) - _IN_ANY_STEP for each in named]
    holders, said = Counter(term for each in own for term in each), set(terms(words))
    scores = [sum(1 / holders[term] for term in each & said) for each in own]
    if max(scores, default=0) >= 1:
        return steps[scores.index(max(scores))]
    followed = last_key.removeprefix("edit ").removeprefix("agent ").removeprefix("skill ")
    return next((step for step in steps if followed and followed in step.source), None)


def step_of(text: str, pattern: Note) -> Block | None:
    """A rule for committing stands where the skill commits, whatever else it names."""
    activity = governed_by(pattern)
    if activity and activity.name in STEPS_OF_OTHERS:
        for step in steps_in(text):
            commands = filter(None, map(split_command, _CODE.findall(step.words)))
            if activity.is_done_by(filter(None, map(command_key, commands))):
                return step
    return step_for(text, pattern.lesson)


def rewrite_skill(lessons: Lessons, skill: Note, body: str) -> Note:
    """One that was as we wrote it still is."""
    was_ours = is_as_written(skill)
    skill = lessons.rewrite(skill, body)
    return lessons.update(skill, {"written": seal_of(skill)}) if was_ours else skill


def follow_patterns(lessons: Lessons, skill: Note, gone: Sequence[str], reworded: Sequence[Note]) -> Note:
    """Takes out the lines of patterns that are gone, and renews those that changed. A line that was edited stays.

    An accepted skill reaches agents as it is, so it takes only a wording that the person has accepted too.
    """
    renewed = {pattern.id: line_of(pattern) for pattern in reworded if pattern.accepted or not skill.accepted}
    lines = []
    for line in lessons.change.body_of(skill).split("\n"):
        rule = rule_in(line)
        if rule and not rule.edited and rule.pattern in renewed:
            lines.append(line[: line.index("- ")] + renewed[rule.pattern])
        elif not rule or rule.edited or rule.pattern not in gone:
            lines.append(line)
    body = re.sub(r"(?m)^## (?:Rules|Do|Don't)\n+(?=## |\Z)", "", "\n".join(lines))
    return rewrite_skill(lessons, skill, body)
