"""Tells when a statement overturns an earlier one by naming only the new choice: "from now on use bun"."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from reflect.learn.likeness.opposition import Demand, demand_of
from reflect.learn.ranking.terms import terms
from reflect.text.words import fold


class Family(NamedTuple):
    """Tools or styles of which a project has one."""

    members: frozenset[str]
    purpose: frozenset[str]
    """Words for the job that they do, which therefore narrow no statement about them."""


_FAMILIES = [
    Family(frozenset(terms(members)), frozenset(terms(purpose)))
    for members, purpose in {
        "npm pnpm yarn bun": "install package manager dependencies scripts node javascript",
        "pip uv poetry pipenv conda pdm": "install package manager dependencies python environments",
        "jest vitest mocha jasmine": "run write tests testing unit runner framework",
        "pytest unittest": "run write tests testing unit runner framework",
        "playwright cypress selenium puppeteer": "run write tests testing e2e browser end",
        "tox nox": "run tests testing",
        "ruff flake8 pylint": "run lint linting linter python code",
        "ruff black yapf autopep8": "run format formatting formatter python code",
        "eslint biome oxlint": "run lint linting linter code",
        "prettier biome dprint": "run format formatting formatter code",
        "mypy pyright": "run type types check checking checker",
        "webpack vite parcel rollup esbuild": "build bundle bundling bundler",
        "maven gradle": "build run",
        "docker podman": "run build containers images",
        "tabs spaces": "indent indentation code 2 4 8",
        "rest graphql grpc": "api endpoints",
        "httpx aiohttp urllib": "http calls requests client",
        "axios fetch ky": "http calls requests client",
        "prisma drizzle typeorm sequelize": "orm database queries access",
        "mysql postgres postgresql mariadb": "database",
        "redux zustand mobx jotai": "state management store",
    }.items()
]
_CHANGE = re.compile(
    r"\b(?:change of plans?|changed my mind|scratch that|on second thoughts?|instead|switch\w*|mov(?:e|ed|ing) to"
    r"|migrat\w+ to|new (?:rule|plan|policy))\b"
)
_FILLING = frozenset(
    terms("change plan plans changed mind scratch switch switching moving move moved migrating new rule")
)


def comparable_terms(text: str) -> list[str]:
    """Its terms, and one for each family that it names a member of, so that rival choices find each other."""
    said = terms(text)
    return [*said, *(f"family {n}" for n, family in enumerate(_FAMILIES) if not family.members.isdisjoint(said))]


def other_choice(earlier: str, later: str, typed: str) -> Literal["replaces", "unclear"] | None:
    """What `later` does to `earlier`, if they choose differently. `typed` is `later` as it was said."""
    old, new = demand_of(earlier), demand_of(later)
    for family in _FAMILIES:
        before, now = _wanted(old) & family.members, _wanted(new) & family.members
        if before and now and not before & now:
            return _between_members(old, new, family)
    announced = bool(_CHANGE.search(fold(typed)))
    if announced and old.wanted and new.wanted and _swaps_one_word(old, new):
        return "replaces"
    named = [any(demand.chosen & family.members for family in _FAMILIES) for demand in (old, new)]
    one_each = len(old.chosen) == len(new.chosen) == 1 and old.chosen != new.chosen
    if one_each and old.scope and old.scope == new.scope and not any(named):
        return "replaces" if announced else "unclear"
    return "unclear" if one_each and announced and not new.scope and not new.shunned and not any(named) else None


def _wanted(demand: Demand) -> frozenset[str]:
    return frozenset(demand.terms).difference(*demand.shunned)


def _between_members(old: Demand, new: Demand, family: Family) -> Literal["replaces", "unclear"] | None:
    """A statement that also says something else, or holds in one place only, is not simply overturned."""
    before, now = (set(demand.terms) - family.members - family.purpose - _FILLING for demand in (old, new))
    if before == now:
        return "replaces"
    both_choose = old.chosen & family.members and new.chosen & family.members
    return "unclear" if both_choose and (before < now or now < before) else None


def _swaps_one_word(old: Demand, new: Demand) -> bool:
    first, second = ([term for term in demand.terms if term not in _FILLING] for demand in (old, new))
    edits = [edit for edit in SequenceMatcher(None, first, second).get_opcodes() if edit[0] != "equal"]
    return len(first) == len(second) > 1 and [(edit[0], edit[2] - edit[1]) for edit in edits] == [("replace", 1)]
