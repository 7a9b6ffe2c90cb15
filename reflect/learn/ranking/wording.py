"""Picks the words of a turn that hold its lesson: to embed, to quote and to use as a title."""

import re
from functools import lru_cache

from reflect.learn.ranking.cues import SAID, found
from reflect.model.outright import as_lesson, outright_rules, with_exceptions
from reflect.model.stance import LEAD_IN, is_standing, pushes_back, why_no_lesson
from reflect.text.sentences import own_sentences, sentence_spans
from reflect.text.words import fold, unspaced_letters

_EMBEDDED_CHARS, _LEAST_FRAGMENT = 120, 20
_QUOTED_CHARS = 300
_TITLE_CHARS = 70
_TERSE_CHARS = 30
_LEAD_IN = re.compile(LEAD_IN, re.IGNORECASE)
_STRONG = {"always", "never", "from now on", "every time", "prohibition", "stop doing", "we do", "preference"}
_WEAK = {"remember", "rule file", "convention", "instead", "this, not that", "should", "must", "make sure", "use"}
_WEAK |= {"this project", "we don't", "you should", "why did you", "existing", "no longer", "no such thing"}
_TELLING = {name: SAID[name] for name in _STRONG | _WEAK}


@lru_cache(maxsize=1 << 14)
def salience(sentence: str) -> int:
    """How much one sentence sounds like a lesson."""
    cues = set(found(_TELLING, fold(sentence)))
    return 4 * is_standing(sentence) + pushes_back(sentence) + 2 * len(cues & _STRONG) + len(cues & _WEAK)


def _cost(text: str) -> int:
    """A Chinese, Japanese or Korean letter takes about as many tokens as four Latin ones."""
    return len(text) + 3 * unspaced_letters(text)


def embedding_text(text: str) -> str:
    """The most telling sentences, in their order; empty for a turn that plainly holds no lesson."""
    if why_no_lesson(text):
        return ""
    own = [" ".join(sentence.split()) for sentence in own_sentences(text)]
    kept, room = {}, _EMBEDDED_CHARS
    for place in sorted(range(len(own)), key=lambda place: -salience(own[place])):
        if room < _LEAST_FRAGMENT:
            break
        kept[place] = own[place][: room * len(own[place]) // _cost(own[place])]
        room -= _cost(kept[place]) + 1
    return " ".join(kept[place] for place in sorted(kept))


def lesson_sentence(text: str) -> str:
    """The one or two sentences that hold the lesson, exactly as typed."""
    spans = sentence_spans(text)
    if not spans:
        return text.strip()[:_QUOTED_CHARS]
    own = [text[start:end] for start, end in spans]
    marks = [-1 if why_no_lesson(sentence) else salience(sentence) for sentence in own]
    best = marks.index(max(marks))
    start, end = spans[best]
    neighbours = [place for place in (best + 1, best - 1) if 0 <= place < len(spans)]
    for other in sorted(neighbours, key=lambda place: -marks[place]):
        first, last = sorted((spans[best], spans[other]))
        gap = text[first[1] : last[0]]
        adjoins = not gap.strip() and gap.count("\n") < 2
        needs_context = "\n" not in gap and (len(spans) == 2 or end - start < _TERSE_CHARS)
        adds = marks[other] > 0 or (marks[other] == 0 and needs_context)
        if adjoins and adds and last[1] - first[0] <= _QUOTED_CHARS:
            return text[first[0] : last[1]]
    return _shorten(text[start:end], 2 * _QUOTED_CHARS)


def lesson_in(text: str) -> str:
    """What a turn would teach in the person's own words, whole: its outright rule, or its most telling sentences."""
    if rules := outright_rules(text):
        return rules[0].lesson
    start = text.find(point := lesson_sentence(text))
    return as_lesson(with_exceptions(text, start, start + len(point)))


def _shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit + 1)
    return text[: space if space > 0 else limit]


def title_for(text: str) -> str:
    """The lesson in the person's own words, without its lead-in, in at most 70 characters."""
    lesson = " ".join(lesson_sentence(text).replace("**", "").split()).lstrip("#\ufeff ")
    lead_in = _LEAD_IN.match(lesson)
    title = (lesson[lead_in.end() if lead_in else 0 :] or lesson).rstrip(".!。！,;: ")
    if len(title) > _TITLE_CHARS and (own := own_sentences(title)):
        title = max(own, key=salience).rstrip(".!。！,;: ")
    if len(title) > _TITLE_CHARS:
        title = _shorten(title, _TITLE_CHARS - 1).rstrip(",;:–—- ") + "…"
    # Only a plain word is capitalised: `src/app.py` and `iOS` would become other names.
    return title[0].upper() + title[1:] if re.match(r"[a-zà-öø-þа-я']+,?(?: |$)", title) else title
