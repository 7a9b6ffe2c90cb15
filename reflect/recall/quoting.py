"""Answers a question in the notes' own words, or not at all. Pure."""

import re
from collections.abc import Sequence

from reflect.index.terms import terms
from reflect.model.episode import AGENT, run_together
from reflect.recall.request import Hit
from reflect.text.markdown import quoted_words
from reflect.text.sentences import split_sentences
from reflect.text.strings import one_line

_QUOTED, _QUOTE_CHARS, _REPORT_CHARS = 4, 400, 600
_STRONG, _STRONG_EPISODE = 0.5, 0.75
"""The share of the best score that a result needs to be quoted too."""
_MARKUP = re.compile(r"^(?:(?:#{1,6}|>)\s+)+")


def quotes(question: str, hits: Sequence[Hit]) -> list[tuple[str, Hit]]:
    """Nothing if no result bears on the question. In a long history, something always shares a word with it."""
    hits = [hit for hit in hits if hit.answers]
    wanted, best = set(terms(question)), max((hit.score for hit in hits), default=0)
    strong = [hit for hit in hits if hit.score >= best * (_STRONG_EPISODE if hit.note.kind == "episode" else _STRONG)]
    if strong and strong[0].note.kind != "episode":  # Else the question is about what happened, and not about a rule.
        strong = lessons_first(strong)
    return [(_quote(hit, wanted), hit) for hit in strong[:_QUOTED]]


def lessons_first(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: hit.note.kind != "pattern" and hit.note.type != "observation")


def _quote(hit: Hit, wanted: set[str]) -> str:
    if hit.note.kind != "episode":
        return _in_quotes(_excerpt(hit.text or hit.note.title, wanted))
    parts = hit.text.split("\n\n")
    reports = [part for part in reversed(parts) if part.startswith(AGENT)]
    said = split_sentences(quoted_words(hit.text))
    if not reports:  # Without the person's words either, it is commits and files, or was written by hand.
        return _in_quotes(" … ".join(_raised_and_settled(said, wanted)) or _excerpt(hit.text, wanted))
    report = max(reports, key=lambda part: _shared(part, wanted))
    stated = [each for each in said if _shared(each, wanted) and _adds_something(each, wanted)]
    chosen, quoted = _raised_and_settled(stated, wanted), []
    for part in parts:  # In the order spoken, since the person may have overruled the agent.
        if part == report:
            quoted.append(f"The agent: “{one_line(run_together(part.removeprefix(AGENT)), _REPORT_CHARS)}”")
        elif own := [each for each in split_sentences(quoted_words(part)) if each in chosen]:
            quoted.append(f"You: {_in_quotes(' … '.join(own))}")
    return " ".join(quoted)


def _adds_something(sentence: str, wanted: set[str]) -> bool:
    """Whether it is more than the question again."""
    return not sentence.endswith(("?", "？")) and len(set(terms(sentence)) - wanted) > 2


def _excerpt(text: str, wanted: set[str]) -> str:
    """A short note whole, and of a longer one the sentence with most of the question's terms."""
    lines = [_MARKUP.sub("", line) for line in split_sentences(text) if not line.startswith("## ")]
    if len(lines) < 3 and not text.startswith("#"):
        return " ".join(lines)
    return max(lines or [text], key=lambda line: _shared(line, wanted))


def _raised_and_settled(said: Sequence[str], wanted: set[str]) -> list[str]:
    """Two of the person's sentences at most. One turn tends to raise a matter, and a later one to settle it."""
    if len(said) < 3:
        return list(said)
    first, second, *_ = sorted(said, key=lambda each: -_shared(each, wanted))
    return [each for each in dict.fromkeys(said) if each == first or (each == second and _shared(each, wanted))]


def _shared(text: str, wanted: set[str]) -> int:
    return len(wanted.intersection(terms(text)))


def _in_quotes(text: str) -> str:
    return f"“{one_line(text, _QUOTE_CHARS)}”"
