"""Tells a sentence that settles how something is to be from an order, a question, small talk and a log. English."""

import re
from collections.abc import Sequence

from reflect.index.terms import terms
from reflect.text.sentences import own_sentences

SETTLES = re.compile(
    r"(?i)\b(?:no|not|never|always|only|must|exactly|instead|rather|should|has to|have to|needs? to|stays?|keeps?"
    r"|means|every|any|each|except|unless|otherwise|before|after|first|rule|policy|convention|decided?|agreed|use)\b"
    r"|n['’]t\b"
)
_IS_FIRM = re.compile(
    r"(?i)\b(?:never|always|only|must|exactly|instead|rather than|has to|stays?|except|unless|rule|policy|convention"
    r"|decided|agreed|settled|chose|went with|going with|stick(?:ing)? (?:to|with)|we use|we keep|it is"
    r"|we(?:['’]re| are) using)\b"
    r"|^(?:no|nope|right|yes|correct|careful|neither|almost|exactly)\b ?[,.:—–-]|, not \w"
)
_GIVES_A_REASON = re.compile(
    r"(?i)\b(?:because|since|otherwise|so that|that['’]s (?:why|what|how)|the reason|due to|as the \w+ \w+ed"
    r"|requires?|rejects?|measured|caused|signed off|we tried)\b|, (?:so|as|for) (?!i\b|let|can|please|now|what|how)\w"
    r"| [—–-] (?:it|that|the|they|we|those)\b"
)
_LEAD_IN = r"(?:\W*\b(?:ok(?:ay)?|yes|yeah|no|and|also|then|now|just|please|so|but|first|next|hmm+|great|good)\b)*\W*"
_ORDERS = re.compile(
    rf"(?i)^{_LEAD_IN}(?:go|proceed|continue|do (?:it|that|this|both|all)|try|run|re-?run|check|look|see|review"
    r"|read|show|tell|explain|help|fix|implement|create|build|make (?:a|an|the|it|this|that)|add|write|update|remove"
    r"|delete|rename|move|refactor|investigate|analy[sz]e|find|search|ask|address|start|stop|wait|open|close|revert"
    r"|plan|get|give|send|ship|deploy|regenerate|clean|test|verify|confirm|consult|think|work|include|change|switch|consider"
    r"|merge|understand|take a look|we (?:should|need to|can|could|might|may|will))\b"
    r"|\b(?:let['’]?s|(?:can|could) (?:you|we)|please|you (?:should|can|need|may)|for now|go ahead|should be fixed)\b"
)
_IS_OF_THE_MOMENT = re.compile(
    r"(?i)\b(?:i|i['’](?:m|ve|ll|d)|my|maybe|probably|perhaps|seems?|looks? (?:good|like)|not sure|wonder\w*|this one"
    r"|(?:option|approach|step|phase) (?:[a-d]|\d)|above|below:|screenshot|prs?|pull requests?|commit(?:ted)?"
    r"|push(?:ed)?|rebase\w*|branch|worktree|ci|flaky|thanks?|by the way|btw|unrelated|heads.up)\b"
    r"|https?://|[@/]\w+/|…$|:$|\[…\]"
)
_ACKNOWLEDGES = frozenset(
    terms("""agreed approve approved awesome cool correct done exactly fine good great lgtm merged nice nope ok okay
    perfect right ship sounds sure thanks works yep yes yeah yup one way point go ahead""")
)
_STATEMENT_SHARE, _FIRM_SHARE = 0.7, 1 / 3
"""Of a deliberation's sentences, and of its turns."""


def statements(turn: str) -> list[tuple[int, str]]:
    """The person's own sentences that could be part of a decision, each with its place among all."""
    return [(place, sentence) for place, sentence in enumerate(own_sentences(turn)) if _is_a_statement(sentence)]


def is_a_deliberation(turns: Sequence[str]) -> bool:
    """Whether the person spent the session on saying how something is to be, and why. Most spend it on orders.

    Where several turns settle something, the trouble that the opening turn tells of counts as their reason.
    """
    said = [[sentence for _, sentence in statements(turn)] for turn in turns[1:]]
    sentences = [each for turn in turns[1:] for each in own_sentences(turn) if not _acknowledges(each)]
    firm = sum(any(map(_IS_FIRM.search, turn)) for turn in said)
    if sum(map(len, said)) < _STATEMENT_SHARE * len(sentences) or firm < max(_FIRM_SHARE * sum(map(bool, said)), 1):
        return False
    has_a_reason = any(_GIVES_A_REASON.search(sentence) for turn in said for sentence in turn)
    return has_a_reason or (firm > 1 and bool(statements(turns[0])))


def decision_in(turn: str) -> str:
    """Its statements, if they settle something firmly and give a reason."""
    said = [sentence for _, sentence in statements(turn)]
    return " ".join(said) if any(map(_IS_FIRM.search, said)) and any(map(_GIVES_A_REASON.search, said)) else ""


def _is_a_statement(sentence: str) -> bool:
    if "?" in sentence or "？" in sentence or _acknowledges(sentence):
        return False
    return not _ORDERS.search(sentence) and not _IS_OF_THE_MOMENT.search(sentence)


def _acknowledges(sentence: str) -> bool:
    return set(terms(sentence)) <= _ACKNOWLEDGES
