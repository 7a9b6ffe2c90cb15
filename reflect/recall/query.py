"""Parses a question into what each retriever needs, and picks the plan."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any, Literal

from reflect.index.links import names_within
from reflect.index.terms import STOP_WORDS, terms
from reflect.model.windows import Window, find_window
from reflect.text.strings import one_line

Plan = Literal["exact", "semantic", "entity", "timeline", "last"]
Lookup = Callable[[Collection[str]], Iterable[tuple[str, str, Collection[str]]]]
"""For names that a query may hold: the kind of link that has each, the name, and all the names of that entity."""

MAX_TERMS = 64
_ALIAS_WEIGHT = 0.8
_AUTHOR_WEIGHT = 0.3
_QUOTED = re.compile(r'"([^"]{2,200})"|`([^`]{2,200})`|“([^”]{2,200})”')
_IDENTIFIER = re.compile(r"\w_\w|[a-z][A-Z]|\w[./:]\w|\w(\+\+|#)|^--?\w|\d[A-Za-z]|[A-Za-z]-?\d|^\d{3,}$")
_CHANGES = re.compile(
    r"(?i)\b(what(?:'s| has| have| had)? (?:been )?(?:changed|happened|was done|is new)|time ?line(?: of| for)?"
    r"|history of|what did (?:we|i|you) (?:do|change|decide|learn|work on|get done|ship)"
    r"|in (?:chronological )?order(?! to)|^changes)\b"
)
_RESUMES = re.compile(
    r"""(?xi)\b(?:
        (?:(?:pick[ ]up|continue|resume|carry[ ]on)[ ](?:from[ ])?)?
        where[ ](?:did[ ]|had[ ]|have[ ])?(?:i|we|you)[ ]
        (?:(?:leave|left)[ ](?:off|things|it)|stop(?:ped)?\b(?![ ]\w+ing)|get[ ]to)
      | where[ ](?:was[ ]i|were[ ]we)(?=\W*$)
      | what[ ](?:was[ ]i|were[ ]we)[ ](?:last[ ])?(?:doing|working[ ]on)
      | what(?:['’]s|[ ]is|[ ]was)[ ](?:left|still)[ ](?:open|to[ ]do)
      | ^(?:let['’]s[ ]|please[ ])?(?:continue|resume|pick[ ]up)(?:[ ](?:with|from|on|my|our|the|last|previous|['’]s))*
        (?:[ ](?:work|session|task)\b|(?=\W*$))
    )"""
)
_ANY_WORK = re.compile(r"(?i)\b(?:last (?:time|session)|(?:this|the) (?:project|repo|repository)|here|let['’]s)\b")
_ANCHOR = re.compile(r"(?i)\b(since|after|before|until)\s+(?:the\s+|we\s+|our\s+)?([^,;?!]{2,120}?)\s*(?:[,;?!]|\.?$)")
_ASKS_WHEN = re.compile(
    r"(?i)^\W*(?:when|since when|(?:for )?how long|(?:in |on )?(?:which|what) (?:year|month|date|day))\b"
)
_NEGATION = re.compile(
    r"(?i)(?:\b(?P<firm>except(?: for)?|excluding|other than|not about|unrelated to|but not)|\bwithout|,\s*not)"
    r"\s+(?:the\s+|using\s+)?(?P<what>\w[\w.+#-]*)"
)
_TYPE_HINTS = {
    "procedure": r"how (?:do|to|can|should)|steps?|procedures?|runbooks?",
    "preference": r"prefer\w*|conventions?|rules?|should (?:i|we)",
    "event": r"happened|incidents?|outages?|events?|when did",
    "entity": r"who is|who are",
    "relation": r"depends? on|related to|connected to|owns",
    "observation": r"keeps? \w+ing|recurring|usually|tends? to",
}


@dataclass
class Query:
    """A question, taken apart."""

    text: str
    """What is embedded: the question without the parts that other retrievers answer."""
    weights: dict[str, float] = field(default_factory=dict)
    """Keywords. Those that came from an alias weigh less than those that were typed."""
    phrases: list[str] = field(default_factory=list)
    """Quoted text and identifiers, which a passage gains by holding as they were written."""
    entities: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    negated: dict[str, bool] = field(default_factory=dict)
    """Each unwanted word, and whether it rules a passage out or only lowers it."""
    rewrites: dict[str, list[str]] = field(default_factory=dict)
    window: Window | None = None
    anchor: tuple[str, str, str] | None = None
    """A preposition, the event that it names and the whole phrase. The event's date has to be looked up."""
    asks_when: bool = False
    suggested: tuple[str, ...] = ()
    """Note ids from another search engine, best first."""
    specificity: float = 0.0
    """The share of its words that are identifiers, numbers or quoted."""
    plan: Plan = "semantic"

    @property
    def only_lists(self) -> bool:
        """It has no subject, so time alone decides."""
        return self.plan in ("timeline", "last") and not terms(self.text)

    def distance(self, moment: float) -> float:
        """Sorts times from the window's closed end: the latest first, or after "since" the earliest."""
        return moment if self.window and not self.window.end and self.plan != "last" else -moment

    def to_json(self) -> dict[str, Any]:
        parts = {
            **vars(self),
            "window": self.window and self.window.to_json(),
            "anchor": self.anchor and self.anchor[1],
        }
        return {name: value for name, value in parts.items() if value and name != "plan"}


def parse(
    question: str,
    now: datetime,
    lookup: Lookup,
    *,
    zone: tzinfo | None = None,
    timeline: bool = False,
    unasked: bool = False,
) -> Query:
    """`now` is what "yesterday" is counted from. `timeline` forces that plan, and `unasked` rules out `last`."""
    text = " ".join(question.split())
    query = Query(text, window=find_window(text, now, zone), asks_when=bool(_ASKS_WHEN.match(text)))
    query.types = [name for name, hint in _TYPE_HINTS.items() if re.search(rf"(?i)\b(?:{hint})\b", text)]
    timeline = timeline or bool(_CHANGES.search(text))
    if query.window:
        text = text.replace(query.window.phrase, " ")
    elif (anchor := _ANCHOR.search(text)) and (timeline or anchor[1].lower() == "since") and terms(anchor[2]):
        query.anchor = anchor[1].lower(), anchor[2], anchor[0].rstrip(",;?!.")
    resumes = not (timeline or unasked) and _RESUMES.search(one_line(text))
    if resumes:
        text = _ANY_WORK.sub(" ", one_line(text).replace(resumes[0], " "))
    text = _take_negations(query, _CHANGES.sub(" ", text) if timeline else text)
    query.text = " ".join(_take_names(query, text, lookup).split())
    query.weights = {**query.weights, **dict.fromkeys(terms(query.text)[:MAX_TERMS], 1.0)}
    if query.window and not (timeline or resumes):  # "Friday" and "2026-06-08" may be words of the note, too.
        query.weights = {**dict.fromkeys(terms(query.window.phrase), _AUTHOR_WEIGHT), **query.weights}
    _take_phrases(query, text)
    query.plan = "last" if resumes else _plan(query, timeline=timeline)
    return query


def _take_phrases(query: Query, text: str) -> None:
    """Notes what is quoted or looks like an identifier, and how much of the question that is."""
    quoted = ["".join(groups) for groups in _QUOTED.findall(text)]
    words = [word.strip("?!,.;:()[]{}'\"`") for word in _QUOTED.sub(" ", query.text).split()]
    identifiers = [word for word in words if _IDENTIFIER.search(word)]
    query.phrases = list(dict.fromkeys(phrase.casefold() for phrase in (*quoted, *identifiers)))[:MAX_TERMS]
    content = len(quoted) + sum(word.lower() not in STOP_WORDS for word in words if word)
    query.specificity = round((len(quoted) + len(identifiers)) / max(content, 1), 2)


def _plan(query: Query, *, timeline: bool) -> Plan:
    if timeline or (query.window and not terms(query.text) and not query.authors):
        return "timeline"
    if query.specificity >= 0.5:
        return "exact"
    return "entity" if query.entities or query.authors else "semantic"


def _take_negations(query: Query, text: str) -> str:
    """Notes the unwanted words, and returns the text without those that rule a passage out."""
    for match in islice(_NEGATION.finditer(text), MAX_TERMS):
        if terms(match["what"]) and terms(text[: match.start()]):
            query.negated[match["what"].rstrip(".").casefold()] = bool(match["firm"])
    # After "without" or "not", the word stays in the question: the answer may well say "without Docker" too.
    return _NEGATION.sub(lambda match: " " if match["firm"] and query.negated else match[0], text)


def _take_names(query: Query, text: str, lookup: Lookup) -> str:
    """Notes the entities, authors and tags that the text names, and returns it without the authors."""
    names = names_within(re.sub(r"['’]s\b", "", text))
    found: Mapping[str, set[str]] = {"author": set(), "tag": set(), "entity": set()}
    for kind, name, aliases in lookup(names - STOP_WORDS):
        found.get(kind, found["entity"]).update((name, *aliases))
        if others := sorted(set(aliases) - {name}):
            query.rewrites[name] = others
            query.weights |= dict.fromkeys(terms(" ".join(others)), _ALIAS_WEIGHT)
    query.authors, query.tags, query.entities = (sorted(found[kind]) for kind in ("author", "tag", "entity"))
    # A name is in nearly every turn of a conversation, so as text it would only drown the rest of the question.
    rest = text
    for author in sorted(query.authors, key=len, reverse=True):
        rest = re.sub(rf"(?i)\b{re.escape(author)}\b(?:['’]s)?", "", rest)
        query.weights |= dict.fromkeys(terms(author), _AUTHOR_WEIGHT)
    return rest if terms(rest) else text
