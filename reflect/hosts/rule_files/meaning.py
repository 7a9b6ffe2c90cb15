"""What a rule says once its heading or label is read with it, and whether that is an order. Pure."""

import re
from typing import NamedTuple

from reflect.hosts.rule_files.rules import Rule
from reflect.text.words import is_latin

_FILLER = r"(?: (?:do|ever|these|this|the|following|any|of|things|commands|files|actions|patterns|rules?|examples?))*"
_FORBIDS = re.compile(
    r"(?:(?:critical|important|you|what|things|agents?|claude):? )*"
    r"(?:never|do not|don'?ts?|must (?:not|never)|should (?:not|never)|cannot|not to|(?:to )?avoid|forbidden|prohibited"
    r"|banned|not allowed|bad|wrong|incorrect|anti-?patterns?)"
    rf"(?: (?P<verb>use|run|commit|edit|modify|touch|change|add|call|import|delete|push))?{_FILLER}",
    re.IGNORECASE,
)
_OCCASION = re.compile(
    r"(?i)(?:(?:always|required|mandatory|run|checks?|checklist|steps):? )*((?:before|after|when|whenever|if) .+)"
)
_RECURS = re.compile(r"(?i)before |.*\b(?:chang|edit|modif)")
_CHECKLIST = re.compile(r"(?i)(?:\w+ )?pre-?(commit|push|pr) (?:checklist|checks|steps|requirements|verification)")
_CHECKLIST_OCCASIONS = {"commit": "Before committing", "push": "Before pushing", "pr": "Before opening a PR"}
_IS_NEGATIVE = re.compile(r"(?i)(?:never|do not|don'?t|no|not|avoid)\b|.*\b(?:instead|rather than)\b")
_IS_FOR_A_PART = re.compile(r"(?i)\W*(?:in|for|on|inside|under|only|during|examples?|option \w+)\b")
_OUTRIGHT = re.compile(r"(?i)\b(?:never|always|must|forbidden|do not)\b")
_CROSSED_OUT = re.compile(r"[❌🚫⛔✗]\ufe0f? *")
_ORDERS = re.compile(
    r"(?i)(?<!\bis )(?<!\bare )\b(?:never|always)\b(?!-| \w{3,}(?<!e)ed\b)"
    r"|\b(?:must|should|do not|don't|avoid|prefer|forbidden|prohibited|mandatory|make sure|ensure)\b"
    r"|^(?:no|only|be|indent|install|prefix|wrap|mock|squash|rebase|push|remove|explain|answer|spell|treat|do) "
    r"|(?:^|[.:;,—→] )(?:use|run|add|keep|write|follow|check|read|update|create|include|put|ask|commit|build|call|fix"
    r"|verify|handle|delegate|please)\b(?![-:(])"
)


class Meaning(NamedTuple):
    """A rule as one text that stands alone."""

    text: str
    governor: str = ""
    """The heading or the label that went into it, as it is written."""


def meaning_of(rule: Rule) -> Meaning:
    """ "Force-push" under "Never" is "Never force-push". A command under "Before a commit" is to be run then."""
    words = _own_words(rule)
    if crossed_out := _CROSSED_OUT.match(words):
        return Meaning(_forbidden(words[crossed_out.end() :], None))
    for governor in rule.labels[-1:] or rule.headings[::-1][:2]:
        if forbids := _FORBIDS.fullmatch(_bare(governor)):
            verb = forbids["verb"] or ("run" if rule.kind == "command" else None)
            return Meaning(_forbidden(words, verb), governor)
    for governor in (*rule.labels[::-1], *rule.headings[-1:]):
        occasion = occasion_in(governor)
        if occasion and _is_only_code(words) and _RECURS.match(occasion):
            return Meaning(f"{occasion}, run {words}", governor)
        if occasion and rule.kind == "prose" and _ORDERS.match(words):
            return Meaning(f"{occasion}, {_lower(words)}", governor)
    return Meaning(words)


def occasion_in(governor: str) -> str | None:
    """When the rules under this heading or label hold, if it says so."""
    bare = _bare(governor)
    if checklist := _CHECKLIST.fullmatch(bare):
        return _CHECKLIST_OCCASIONS[checklist[1].lower()]
    found = _OCCASION.fullmatch(bare)
    if not found or re.match(r"(?i)when (?:not )?to ", found[1]):
        return None
    words = [word.lower() if word.istitle() and found[1].istitle() else word for word in found[1].split()]
    return " ".join([words[0].capitalize(), *words[1:]])


def has_a_condition_above(rule: Rule) -> bool:
    """A label or heading such as "For a release", which its meaning does not show."""
    above = [each for each in (*rule.headings[-1:], *rule.labels) if each != meaning_of(rule).governor]
    return any(occasion_in(each) or _IS_FOR_A_PART.match(each) for each in above)


def is_order(rule: Rule) -> bool:
    """It tells the agent what to do, and does not only describe the project."""
    meaning = meaning_of(rule)
    if meaning.governor or rule.kind in ("prose", "heading"):
        return gives_an_order(meaning.text)
    return bool(_OUTRIGHT.search(" ".join([rule.words, *rule.labels[-1:]])))


def gives_an_order(text: str) -> bool:
    """Other scripts than the Latin one get the benefit of the doubt."""
    words = re.sub(r"`[^`]*`", "…", text)
    return bool(_ORDERS.search(words)) or not is_latin(words)


def _own_words(rule: Rule) -> str:
    if rule.kind != "command" or re.match(r"[A-Z][\w ]+:", rule.words):
        return _unmarked(rule.words)
    command, _, comment = rule.words.partition(" #")
    is_a_condition = re.search(r"(?i)\b(?:if|when|only|optional\w*|unless|for)\b", comment)
    return f"`{command.strip()}`" + (f" ({comment.strip()})" if is_a_condition else "")


def _forbidden(words: str, verb: str | None) -> str:
    if _IS_NEGATIVE.match(words):
        return words
    verb = verb or ("use" if words.startswith("`") else None)
    return f"Never {verb.lower()} {words}" if verb else f"Never {_lower(words)}"


def _is_only_code(words: str) -> bool:
    return bool(re.fullmatch(r"`[^`]+`(?: *(?:\(.*\)|[-–—:] .*))?\.?", words))


def _bare(governor: str) -> str:
    """Without emphasis, emoji, numbering, a closing remark in brackets or a colon."""
    text = re.sub(r"\s*\([^)]*\)\W*$", "", _unmarked(governor))
    return re.sub(r"^[^A-Za-z`]+|(?<=[\w`)])[^\w`)]+$", "", text)


def _unmarked(words: str) -> str:
    return re.sub(r"(`[^`]*`)|\*\*", lambda found: found[1] or "", words).replace("’", "'")


def _lower(words: str) -> str:
    return words[0].lower() + words[1:] if words[1:2].islower() else words
