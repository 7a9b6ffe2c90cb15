"""A skill before it is a file, and the Markdown that it becomes. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reflect.learn.skills.actions import Action
from reflect.learn.skills.approvals import left_to_the_person, who_decided
from reflect.learn.skills.runs import Run
from reflect.model.skill import DONE, RULES, STEPS
from reflect.text.inert import inert_in_skill
from reflect.text.strings import one_line

FEWEST_STEPS, MOST_STEPS = 2, 12
_ARGUMENTS = ("<version>", "<pr>", "<issue>")
"""Those that the person gives. The agent makes up a message or a branch's name itself."""
_ACRONYMS = re.compile(r"\b(?:pr|ci|mr|api|ui)(?=s?\b)")


class Step(NamedTuple):
    text: str
    actions: Sequence[Action] = ()
    """What its commands were seen as."""
    rules: Sequence[str] = ()
    """The ids of the patterns that stand at it."""


class Draft(NamedTuple):
    """A checklist has no steps."""

    name: str
    does: str
    asks: Sequence[str]
    """How the person has asked for it."""
    steps: Sequence[Step]
    done: str
    judged: bool = False

    @property
    def description(self) -> str:
        quotes = ", ".join(f"“{one_line(ask, 100)}”" for ask in self.asks)
        when = (
            f"Use when the user says something like {quotes}."
            if quotes
            else "Use whenever you are asked to, or about to."
        )
        return inert_in_skill(f"{one_line(self.does, 300).rstrip('.。')}. {when}")


def body_of(draft: Draft, runs: Sequence[Run] = ()) -> str:
    """Without the patterns' lines. `runs` tell who decided on each step that publishes, deletes or merges."""
    title = _ACRONYMS.sub(lambda word: word[0].upper(), draft.name.replace("-", " "))
    lines = [f"# {title[0].upper()}{title[1:]}", ""]
    # A pull request that first appears in a late step is one that an earlier step has opened.
    opening, every = (" ".join(step.text for step in steps) for steps in (draft.steps[:3], draft.steps))
    if arguments := [f"`{name}`" for name in _ARGUMENTS if name in (opening if name == "<pr>" else every)]:
        lines += [f"Arguments: {', '.join(arguments)}. If the request does not say, look it up or ask.", ""]
    lines += [STEPS if draft.steps else RULES, ""]
    for number, step in enumerate(draft.steps, start=1):
        lines.append(f"{number}. {_sentence(step.text)} {who_decided(step.actions, runs)}".rstrip())
    keys = [action.key for step in draft.steps for action in step.actions]
    ending = [_sentence(draft.done), *left_to_the_person(runs, keys)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, "", DONE, "", " ".join(ending)]))


def _sentence(text: str) -> str:
    line = inert_in_skill(one_line(text, 500)).lstrip("#>-* ")
    return line if line.endswith(tuple(".!?。…")) else f"{line}."
