"""Reads an event's first sentences: what it is about, how it went, and why. The cue words are English."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reflect.index.terms import STOP_WORDS, terms
from reflect.model.note import Note
from reflect.text.strings import one_line

Outcome = Literal["failed", "fixed", "worked", "happened"]
_FAILS = (
    r"fail(?:ed|s|ing|ures?)?|broke|br(?:eaks|oken)|crash(?:ed|es|ing)?|tim(?:ed|es|ing) out|hung|hangs|errored|died"
    r"|(?:went|was|is) down|aborted|stalled|flaked|panicked|ran out|rejected"
)
_FIXES = r"fix(?:ed)?|resolved|solved|mitigated|repaired|cured|worked around|workaround"
_WORKS = r"succeed(?:ed|s)?|pass(?:ed|es)|work(?:ed|s)|went (?:through|fine|well)|ran (?:fine|cleanly)"
_CUE = re.compile(
    r"(?i)(?P<denied>(?:\b(?:not|never|no longer|no|without|stopped)|n['’]t) (?:\w+ )?)?"
    rf"\b(?:(?P<failed>{_FAILS})|(?P<fixed>{_FIXES})|(?P<worked>{_WORKS}|work\b(?<=t work)))\b"
)
# With an object, what stands in front of the verb is the cause: "a full disk broke the backup".
_HARMS = re.compile(r"(?i)(?:broke|breaks|crashed|stalled|aborted) (?:the|our|my) (?!next|same|second|third)")
_MEANS = re.compile(r"(?i)\b(?:by|with|after|through|via)\b|:")
_TIMES = """again today yesterday tonight morning afternoon evening night last week time twice second third still
monday tuesday wednesday thursday friday saturday sunday finally now ago due caused despite since because though"""
# Two failures that share only these have nothing in common.
_VAGUE = """error issue problem bug slow missing bad wrong invalid broken stale expired new old high low large full
flaky out up off down without got took long many much one two three job run step fail failure fix s ms"""
_FILLER = frozenset(terms(_TIMES))
_WEAK = _FILLER | frozenset(terms(_VAGUE))
_WORD = re.compile(r"\w(?:[\w./+#-]*[\w+#])?|[^\w\s]")
_READ_CHARS = 300


@dataclass(frozen=True)
class Happening:
    """A note read as something that happened. `subject` and `cause` are the telling terms of its two parts."""

    note: Note
    text: str
    outcome: Outcome
    before: str
    """The words in front of the cue, which are usually the subject."""
    after: str
    """The words behind it: a failure's cause, or a fix's object and means."""
    subject: frozenset[str]
    cause: frozenset[str]

    @cached_property
    def terms(self) -> frozenset[str]:
        """Those of the subject and the cause together."""
        return self.subject | self.cause

    @property
    def at(self) -> float:
        """When it happened, in seconds since the epoch."""
        return self.note.when.timestamp() if self.note.when else 0.0

    @property
    def fixed(self) -> frozenset[str]:
        """What a fix says it fixed, which may be nothing: "fixed by raising the timeout"."""
        named, *means = _MEANS.split(self.after, maxsplit=1)
        return topic(named) | (self.subject if means else frozenset())


def read_event(note: Note) -> Happening:
    """Splits a note's text at the word that says how it went."""
    text = one_line(re.sub(r"(?m)^[#>*\s-]+", "", note.text or note.title), _READ_CHARS)
    cues = list(_CUE.finditer(text))
    # "The failing deploy was fixed by …" is a fix, and "the fix failed" a failure.
    done = (cue for cue in cues if cue["fixed"] and (cue["fixed"].lower() != "fix" or len(cues) == 1))
    if (cue := next(done, None) or next((cue for cue in cues if not cue["fixed"]), None)) is None:
        return Happening(note, text, "happened", text, "", topic(text), frozenset())
    outcome: Outcome = "failed" if cue["failed"] else "fixed" if cue["fixed"] else "worked"
    if cue["denied"]:
        outcome = "worked" if outcome == "failed" else "failed"
    before, after = text[: cue.start()].strip(), text[cue.end() :].strip()
    if _HARMS.match(text, cue.start()):
        before, after = after, before
    return Happening(note, text, outcome, before, after, topic(before), topic(after))


def topic(text: str) -> frozenset[str]:
    """The stemmed words that say what a text is about: no numbers, times or vague words."""
    return frozenset(term for term in terms(text) if term not in _WEAK and not term[0].isdigit())


def phrases(text: str) -> list[str]:
    """The runs of telling words, as written: "on a DNS timeout again" gives "DNS timeout"."""
    runs: list[list[str]] = [[]]
    for word in _WORD.findall(text):
        if word.lower() not in STOP_WORDS and topic(word):
            runs[-1].append(word)
        else:
            runs.append([])
    return [" ".join(run) for run in runs if run]
