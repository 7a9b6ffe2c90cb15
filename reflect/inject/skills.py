"""Names the accepted skill whose job a prompt asks for."""

import re
from collections.abc import Sequence

from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.terms import terms
from reflect.index.view import Newest
from reflect.inject.block import Block, line_for
from reflect.inject.chores import Asked
from reflect.inject.notes import newest
from reflect.model.call import skills_called
from reflect.model.note import Note
from reflect.model.skill import asks_of, skill_name
from reflect.text.sentences import own_sentences

_SAME_WORDS = 0.75
"""The share of the terms of one of a skill's asks that a sentence needs."""
_FILLERS = frozenset(terms("yes ok okay lets let go ahead now look take time new next latest"))
_NO_REQUEST = re.compile(
    r"(?i)^\W*(?:what|why|how|who|which|where|did|is|are|was|does)\b|\b(?:don['’]?t|do not|never|not yet)\b"
)
_COMMAND_OF = {"release": "npm publish", "open-pr": "gh pr create", "deploy": "deploy"}
"""For the activities whose requests `Asked` knows in any wording, one of their commands."""


def add_skill(block: Block, sources: Sequence[Source], scope: Scope, prompt: str) -> None:
    """One line, for the skill that fits best. None where the person has started a skill themselves."""
    skills = [] if skills_called(prompt) else newest(sources, scope, Newest.SKILLS)
    found = max(skills, key=lambda each: fit_of(each.note, prompt), default=None)
    if found and fit_of(found.note, prompt):
        name, item = skill_name(found.note), found.item({"asks for its job": 1.0})
        line = f"The person has a skill for this job: use `{name}`, or read it with `reflect show {found.note.id}`."
        block.add(item._replace(line=line_for(found.note.id, line), is_rule=True, sentences=()))


def fit_of(skill: Note, prompt: str) -> int:
    """How many words of one of the person's earlier requests a sentence has, if it has nearly all. Else 0."""
    requests = [sentence for sentence in own_sentences(prompt) if not _NO_REQUEST.search(sentence)]
    sentences, shared = list(map(_telling, requests)), [0]
    for ask in map(_telling, [*asks_of(skill), skill_name(skill).replace("-", " ")]):
        # One word, such as "merged", asks for a job only where it is about all that is said.
        for words in sentences if len(ask) > 1 else [set[str]().union(*sentences)]:
            if len(ask & words) >= _SAME_WORDS * len(ask) and len(words) <= 3 * len(ask):
                shared.append(len(ask & words))
    command = _COMMAND_OF.get(str(skill.extra.get("activity")))
    return max(shared) + bool(command and Asked(". ".join(requests)).means(command))


def _telling(words: str) -> set[str]:
    return {term for term in terms(words) if term not in _FILLERS and not any(map(str.isdigit, term))}
