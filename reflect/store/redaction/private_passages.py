"""Which text stands between `<private>` and `</private>`, and where `<private>` is only a word of the text."""

import re
from typing import NamedTuple

_TAG = r"(?i)<\s{0,2}(?P<closes>[/\\]\s{0,2})?private\s{0,8}>"
_QUOTES = {"`": "`", '"': '"', "'": "'", "“": "”", "‘": "’", "„": "“"}
_NOTHING_PRIVATE = r"[\s./…]*|\s+(?:and|und)\s+"
"""Between two tags, this only shows how they are used."""
# Apple's logs print a bare <private> for each value that they hide.
_LOG_OR_MENTION = r"""(?xi)
    os_?log | nslog | com\.apple | \d\d:\d\d:\d\d | \w\[\d+(?::\w+)?\]
  | \b(?:logs?|logger|console)(?:[ ]\w+)?(?::|[ ](?:shows?|says?|prints?|has|have|reads?|output|full[ ]of)\b)
  | \b(?:prints?|printed|(?:shows?|showing|appears?|logged|redacted|masked)(?:[ ]up)?[ ]as|literal)[ ]<private>
  | <private>[ ](?:tags?|markers?|placeholders?|in[ ](?:the[ ])?(?:logs?|console))\b
"""


class Passage(NamedTuple):
    """A private passage with its tags. One that is not closed runs to the end of the text."""

    start: int
    end: int
    closed: bool


def find_private(text: str) -> list[Passage]:
    """The outermost passages, in order. An unclosed tag counts unless it is plainly a word of the text."""
    tags = list(re.finditer(_TAG, text)) if "<" in text else []
    passages: list[Passage] = []
    waiting: list[re.Match[str]] = []
    for tag in tags:
        if not tag["closes"]:
            waiting.append(tag)
        elif waiting and not (_is_quoted(tag) and _is_named(waiting[-1])):
            opening = waiting.pop()
            # A log line inside a passage does not use up the passage's closing tag.
            while waiting and _is_literal(opening) and not _is_literal(waiting[-1]):
                opening = waiting.pop()
            if re.fullmatch(_NOTHING_PRIVATE, text[opening.end() : tag.start()]):
                continue
            while passages and passages[-1].start > opening.start():
                passages.pop()
            passages.append(Passage(opening.start(), tag.end(), closed=True))
        elif passages and not _is_quoted(tag) and _holds_a_second_tag(text, passages[-1]):
            passages[-1] = passages[-1]._replace(end=tag.end())
    if unclosed := next((tag for tag in waiting if not _is_literal(tag)), None):
        passages = [each for each in passages if each.start < unclosed.start()]
        passages.append(Passage(unclosed.start(), len(text.rstrip("\r\n")), closed=False))
    return passages


def _holds_a_second_tag(text: str, passage: Passage) -> bool:
    return text.lower().count("<private", passage.start, passage.end) > 1


def _is_quoted(tag: re.Match[str]) -> bool:
    return _QUOTES.get(tag.string[tag.start() - 1 : tag.start()]) == tag.string[tag.end() : tag.end() + 1]


def _is_named(tag: re.Match[str]) -> bool:
    """In quotes of its own, with no text right behind them."""
    return _is_quoted(tag) and not tag.string[tag.end() + 1 : tag.end() + 2].isalnum()


def _is_literal(tag: re.Match[str]) -> bool:
    text = tag.string
    before = text[max(0, tag.start() - 300) : tag.start()].rpartition("\n")[2]
    after = text[tag.end() : tag.end() + 300].partition("\n")[0]
    if _is_named(tag):
        return True
    if after[:1].isalnum() or re.search(r"(?:^[\s>#*-]*|[.!?]\s+)$", before):
        return False
    in_code = before.count("`") % 2 and "`" in after
    is_a_value = re.search(r"\w=$", before) or re.match(r"[,;)\]}…]|[.:?!](?:\s|$)", after)
    if in_code or is_a_value or not text[tag.end() :].strip():
        return True
    lines_above = text[max(0, tag.start() - 300) : tag.start()].split("\n")[-3:]
    return bool(re.search(_LOG_OR_MENTION, "\n".join(lines_above) + tag[0] + after[:40]))
