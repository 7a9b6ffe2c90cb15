"""What a correction's words rule out, and what they ask for in its place."""

import re
from typing import NamedTuple

from reflect.text.words import plain_quotes

_NEGATION = (
    r"(?<![\w`.-])(?:don'?t|do not|never|must not|mustn'?t|should not|shouldn'?t|stop|avoid|instead of|rather than"
    r"|no more|not|no(?! (?:use|run|add|do|put|call|please)\b)|niemals|nie|nicht|keine?n?|anstatt|statt)[ ]+"
    r"|别用|不要用|不要使用"
)
_CLAUSE_END = r"[,;:!?.](?:\s|$)|[\n，。；！(（](?<!\w\()|\s[-–—]+\s|—|\s(?:but|because|since|just|use|sondern)\s"
_REQUEST = r"(?<![\w-])(?:use|using|uses|prefer|switch to|with|run|via|immer|nutze|benutze|verwende|nimm)[ ]+|用\s*"
# After these, "not" reports or asks; it does not forbid.
_NO_ORDER = r"(?:\b(?:why|did|does|is|was|are|has|have|had|could|can|will|if|when|i|it'?s|there'?s|says?|said)|\")\s*$"
# In "you used pip instead of uv" the contrast names what was wanted.
_REPORT = r"\b(?:why|would|you(?:'re| are| were| keep| just| still)* (?:used|using|ran|running|did|wrote|added))\b"
_CONTRASTS = ("instead of", "rather than", "not")
_EDIT = r"(?:edit|touch|modify|modifying|change|changing|write|writing|overwrite|update|hand-edit)(?:ing)?"
_FILLER_WORDS = """
    use using run running call calling do doing add adding pass passing put leave leaving a an the any ever again here
    please anymore directly manually by hand in this our repo repository project codebase code command commands flag
    option statements statement calls with plain bare raw all at to on into under inside folder directory anything
    bitte mehr verwenden benutzen nutzen hier
"""
_FILLER = frozenset(_FILLER_WORDS.split())


class Ban(NamedTuple):
    """One thing that a correction rules out."""

    terms: tuple[str, ...]
    """What is ruled out, without the filler. A condition ("before the tests pass") stays in, so it fits no call."""
    quoted: str | None
    """The same, where it is all one span in backticks."""
    editing: bool
    """It is about changing files."""
    running: bool
    """The person said "run"."""


def find_bans(correction: str) -> list[Ban]:
    """What follows "never", "instead of" and their like, where that is an order and no report or question."""
    text, masked = _prepare(correction)
    bans = []
    for negation in re.finditer(_NEGATION, masked, re.IGNORECASE):
        if re.search(_NO_ORDER, masked[max(0, negation.start() - 12) : negation.start()], re.IGNORECASE):
            continue
        sentence = re.split(r"[.!?]\s|\n", masked[: negation.start()])[-1]
        if negation[0].lower().strip() in _CONTRASTS and re.search(_REPORT, sentence, re.IGNORECASE):
            continue
        end = re.compile(_CLAUSE_END, re.IGNORECASE).search(masked, negation.end())
        if end and end[0].startswith("?"):
            continue
        words = re.findall(r"`[^`]+`|\S+", text[negation.end() : end.start() if end else len(text)])
        kept = [word for word in words if word.lower() not in _FILLER]
        editing = bool(kept and re.fullmatch(_EDIT, kept[0], re.IGNORECASE))
        kept = kept[1:] if editing else kept
        quoted = kept[0].strip("`") if len(kept) == 1 and kept[0].startswith("`") else None
        terms = tuple(term.strip("'\"") for word in kept for term in word.strip("`").split())
        if terms or editing:
            bans.append(Ban(terms, quoted, editing, bool({"run", "running"}.intersection(words))))
    return bans


def find_requests(correction: str) -> list[str]:
    """What follows "use" and its like: one word, or a span in backticks."""
    text, masked = _prepare(correction)
    requests = []
    for cue in re.finditer(_REQUEST, masked, re.IGNORECASE):
        clause = re.split(r"[,;.!?，。]", masked[: cue.start()])[-1]
        clause = re.sub(r"(?i)^\s*no $", "", clause)
        ruled_out = re.search(rf"(?:{_NEGATION}|n't |别|不要)(?:\w+ )?$|\b(?:why|did)\b", clause, re.IGNORECASE)
        named = re.compile(r"`([^`]+)`|([\w./-]*\w)", re.ASCII).match(text, cue.end())
        if named and not ruled_out and not re.match(r"[^.!,\n]*\?", masked[named.end() :]):
            requests.append(named[1] or named[2].lower())
    return requests


def _prepare(correction: str) -> tuple[str, str]:
    """The text, and a copy with its code spans blanked so that nothing in them ends a clause."""
    text = plain_quotes(correction[:2000]).replace("\r", "")
    text = re.sub(r"(?<!\w)(['\"])([^'\"`\n]{1,80})\1(?!\w)", r"`\2`", text)
    return text, re.sub(r"`[^`\n]+`", lambda span: "`" * len(span[0]), text)
