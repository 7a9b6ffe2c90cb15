"""Finds the rules that a turn states outright and that make sense alone, each whole, with its exception."""

import re
from dataclasses import dataclass

from reflect.model.stance import (
    LEAD_IN,
    is_for_once,
    is_standing,
    is_task_brief,
    pushes_back,
    why_no_lesson,
    without_lead_in,
)
from reflect.text.sentences import Span, sentence_spans
from reflect.text.strings import one_line
from reflect.text.words import fold

# Inside a longer request, a bare "always" or "never" mostly describes the feature.
_SHORT_TURN_CHARS = 140
_SHORT_RULE_WORDS = 8
_LONGEST_LESSON = 600
_LABEL = (
    r"(?:(?:change of plans?|new (?:rule|plan|policy)|standing orders?|(?:general|house|ground|golden) rules?|update"
    r"|correction|heads[ -]up|scratch that|on second thoughts?|i(?:'ve| have)? changed my mind|for future reference"
    r"|(?:just )?(?:so you know|to be clear)|one (?:last|other) thing|by the way|remember that|keep in mind(?: that)?"
    r"|(?:can you |could you )?(?:update|add to|note in|put in) (?:the |your )?(?:\w+\.md|memory),? (?:that|to say))"
    r"\s*[,.:;!–—-]*\s+)"
)
_OPENING = re.compile(rf"{LEAD_IN}{_LABEL}?{LEAD_IN}", re.IGNORECASE)
_FOR_GOOD = re.compile(
    r"\b(?:from now on|from here on|henceforth|as a (?:general )?rule(?! of)|standing orders?)\b"
    r"|(?:^|[,;:] (?:and |but )?|\b(?:and|but) )(?:going forward|for future reference|in (?:the )?future|next time)\b"
)
_OF_THE_PROJECT = re.compile(
    r"\b(?:in|for) (?:this|our) (?:repo|repository|project|codebase|code base|monorepo|team)\b"
    r"|^(?:this|our) (?:repo|repository|project|codebase|code base|monorepo|team) "
)
_HABIT = re.compile(
    r"^(?:whenever|every time|each time|any ?time) (?:you|we) [^,]{3,},? "
    r"(?:please |always |make sure |ask |run |update |add |use |check )"
    r"|^i (?:always|never) want\b|^you (?:should|must|need to|have to) (?:always|never)\b"
    r"|^we (?:don'?t|do not) (?:use|commit|keep|push|merge|allow|support|mock|squash|write|add|put)\b"
    r"|^(?:we|you) (?:should|must) .*\b(?:before|after|on|for|with) (?:each|every) "
    r"(?:pr|pull request|commit|release|change)\b"
)
_ONLY_A_PURPOSE = re.compile(r"\b(?:going forward|for future reference|as a rule)\b")
_WAY_OF_WORKING = re.compile(
    r"\b(?:commit\w*|push\w*|merg\w+|rebas\w+|squash\w*|amend\w*|branch\w*|prs?|pull requests?|git|tests?|lint\w*"
    r"|review\w*|deploy\w*|releas\w+|changelog|readme|comments|docstrings?|imports?|dependenc\w+|migrations?|secrets?"
    r"|cred(?:ential)?s?|hard-?cod\w+|mocks?|sub-?agents?|ask me)\b"
)
_ABOUT_THE_FEATURE = re.compile(
    r"\b(?:always|never) (?:only )?(?:show|display|render|hide|appear|scroll|stretch|highlight|be (?:visible|shown))\b"
)
# "Never do that" and "always show it" point at something that only this conversation knows.
_POINTS_BACK = re.compile(
    r"^(?:(?:from now on|from here on|going forward|in (?:the )?future|next time),? )?"
    r"(?:(?:we|you|i|should|must|please|want|to|make sure|always|never|don'?t|do not|ever) )*\w+ "
    r"(?:it|them|these|those|that|this|so|the same|like (?:this|that))\b"
    r"(?! (?:repo|repository|project|codebase|code base|monorepo|team)\b)(?!(?<=that) (?:the|an?|all|every|you)\b)"
    r"|^(?:it|they|that|these|those)\b|\b(?:see|as) (?:\S+ )?above\b"
)
_QUALIFIES = re.compile(
    r"^(?:the (?:only|one|sole) (?:exception|time|case)|(?:one |the )?exceptions?\b|except\b|unless\b|apart from"
    r"|other than|but\b|however\b|only\b|instead\b|otherwise\b|not even\b|even (?:if|when|for)\b|(?:an)?d not\b"
    r"|(?:this|that) (?:also |only |does not |doesn't )?(?:appl|includ|goes|holds|means)"
    r"|außer\b|sauf\b|salvo\b|excepto\b|exceto\b|кроме\b|除非|除了|ただし)"
    r"|\b(?:is|are)(?:n't| not)? (?:fine|ok|okay|allowed|exempt|(?:an|the)(?: only| one)? exceptions?)\b|\binstead$"
)
_CHOICE = re.compile(r"(?:we )?(?:always |never |only |don'?t |do not )?(?:use|prefer) ")
_NEGATIVE = re.compile(r"\b(?:never|not|don'?t|no|avoid)\b")
_LIST = re.compile(r"(?:[ \t]*\r?\n)+((?:[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+[^\n]+\n?)+|```.*?```)", re.DOTALL)
_AFTER_A_COLON = re.compile(r"(?<=:)[ \t]*\r?\n")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+")


@dataclass(frozen=True)
class Wording:
    """One lesson in a turn."""

    quote: str
    """The words of the turn that it rests on, exactly as typed."""
    lesson: str
    """One line, and below it the list or the commands that the line leads into."""


def outright_rules(text: str) -> list[Wording]:
    """Each standing rule in the person's own words, with the sentences around it that it needs."""
    if why_no_lesson(text):
        return []
    spans = sentence_spans(text)
    short = sum(end - start for start, end in spans) <= _SHORT_TURN_CHARS
    brief = is_task_brief(text) and not _LIST.search(text[spans[0][1] : spans[0][1] + 200])
    is_rule = [_is_rule(text[start:end], short=short, brief=brief) for start, end in spans]
    rules, done = [], 0
    for place, (start, _) in enumerate(spans):
        if not is_rule[place] or start < done:
            continue
        if place and spans[place - 1][0] >= done and _prepares(text, spans[place - 1], start):
            start = spans[place - 1][0]
        done = _end_of_rule(text, spans, is_rule, place)
        lesson = as_lesson(text[start:done])
        if not lesson.endswith(":") and len(lesson) <= _LONGEST_LESSON:
            rules.append(Wording(text[start:done], lesson))
    return rules


def with_exceptions(text: str, start: int, end: int) -> str:
    """The whole sentences that `text[start:end]` lies in, and those after them that limit what they say."""
    spans = sentence_spans(text)
    touched = [place for place, (first, last) in enumerate(spans) if first < end and last > start]
    if not touched:
        return text[start:end]
    last = _end_of_rule(text, spans, [False] * len(spans), touched[-1])
    return text[min(start, spans[touched[0]][0]) : max(end, last)]


def as_lesson(words: str) -> str:
    """The person's words without their "no, wait" or "change of plan", and with a list kept as a list."""
    listed = _LIST.search(words) or _AFTER_A_COLON.search(words)
    line = one_line((words[: listed.start()] if listed else words).replace("**", "")).lstrip("#\ufeff ")
    opening = _OPENING.match(line)
    line = line[opening.end() if opening else 0 :] or line
    # Only a plain word is capitalised: `src/app.py` and `iOS` would become other names.
    if re.match(r"[a-zà-öø-þа-я']+,?(?: |$)", line):
        line = line[0].upper() + line[1:]
    return f"{line}\n{words[listed.start() :].strip()}" if listed else line.rstrip(".!。！,; ")


def _bare(sentence: str) -> str:
    """Also without a label such as "new rule:" at its start."""
    return without_lead_in(sentence, _OPENING)


def _is_rule(sentence: str, *, short: bool, brief: bool) -> bool:
    bare = _bare(sentence)
    habit = bool(_HABIT.search(bare)) and not bare.endswith("?") and not is_for_once(bare)
    if not (habit or is_standing(sentence) or is_standing(bare)):
        return False
    if (_POINTS_BACK.search(bare) and not bare.endswith(":")) or sentence.endswith(("...", "…")):
        return False
    if _FOR_GOOD.search(fold(sentence)) or _FOR_GOOD.search(bare):
        return True
    if not habit and not is_standing(_ONLY_A_PURPOSE.sub("", bare)):
        return False
    if _OF_THE_PROJECT.search(bare):
        return True
    if brief or _ABOUT_THE_FEATURE.search(bare):
        return False
    return short or bool(_WAY_OF_WORKING.search(bare))


def _prepares(text: str, before: Span, start: int) -> bool:
    """As "Don't use pip here." does for "This repo uses uv."."""
    sentence = text[before[0] : before[1]]
    same_line = not text[before[1] : start].strip(" ")
    return (
        same_line and pushes_back(sentence) and not sentence.endswith("?") and not _POINTS_BACK.search(_bare(sentence))
    )


def _end_of_rule(text: str, spans: tuple[Span, ...], is_rule: list[bool], place: int) -> int:
    end = spans[place][1]
    rule = text[spans[place][0] : end]
    if rule.endswith(":") and (listed := _LIST.match(text, end)):
        end += len(listed[0].rstrip())
    elif rule.endswith(":") and len(text) - end <= _SHORT_TURN_CHARS:
        return len(text.rstrip())
    for later in range(place + 1, len(spans)):
        first, last = spans[later]
        if last <= end:
            continue
        gap, sentence = text[end:first], text[first:last]
        if _BULLET.sub("", gap).strip() or sentence.endswith("?"):
            break
        limits = _QUALIFIES.search(fold(sentence).rstrip(".!。 ")) or _QUALIFIES.search(without_lead_in(sentence))
        leans_on_it = is_standing(sentence) and not is_rule[later]
        goes_on = "\n" not in gap and (leans_on_it or _is_other_half(rule, sentence))
        if not limits and not goes_on:
            break
        end = last
    return end


def _is_other_half(rule: str, sentence: str) -> bool:
    """As "Use uv." is of "Never use pip.": one says what to use, and the other what not to."""
    first, second = _bare(rule), _bare(sentence)
    chooses = _CHOICE.match(second) and not is_for_once(second) and len(second.split()) <= _SHORT_RULE_WORDS
    if not chooses or bool(_NEGATIVE.search(first)) == bool(_NEGATIVE.search(second)):
        return False
    return not is_standing(sentence) or bool(_CHOICE.match(first))
