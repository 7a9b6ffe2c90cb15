"""Wording that settles a turn without statistics: a standing rule, a push back, or no lesson at all."""

import re

from reflect.text.sentences import own_sentences
from reflect.text.words import fold, words

LEAD_IN = (
    r"(?:(?:no+|nope|nah|nein|non|wait|hey|hmm+|oh|ah|ugh|um+|yes|yeah|yep|sorry|thanks|thank you|good|great|well|right"
    r"|stop|again|look|remember|reminder|note|important|rule|one more thing|for the record|no worries)\s*[,.:;!–—-]+\s*"
    r"|(?:ok|okay|so|and|but|also|actually|please|pls|btw|fyi|bitte)\b[,.:;!]*\s+)*"
)
_LEAD_IN = re.compile(LEAD_IN)
# "Always fails on CI" reports a fault, where "always run the linter" gives an order.
_ORDER = r"(?:embed|alias|(?!(?:mind|the|an?|been|seen|heard|got|had|\w+[^e]ed|\w+[^su]s|\w{3,}ing)\b)[a-z]+)"
_TOOL = r"(?!(?:the|this|that|these|those|it|an?|one)\b)[a-z][\w.+#-]*"
_PROJECT = r"(?:this|our) (?:repo|repository|project|codebase|code base|monorepo|team)"
_CHOOSES = r"(?:only |always |never |don'?t |do not |no longer )?use"
_STANDING = re.compile(
    "|".join(
        [
            rf"(?:^|[,;:–—] (?:and |but |so |please )?|\b(?:you|we) (?:should|must) |^we )(?:always|never) {_ORDER}",
            r"\b(?:make sure|remember|be sure) (?:to|you) (?:always|never)\b|^(?:don'?t|do not) ever\b",
            r"\b(?:from now on|from here on|going forward(?! with)|henceforth|for future reference|as a rule)\b",
            r"^(?:in (?:the )?future|next time),? (?:please |always |never |don'?t |do not |use |ask |run |make sure)",
            rf"^(?:we|{_PROJECT}) {_CHOOSES}s? .*\b(?:here|not|never|instead of|(?:in|for) {_PROJECT})\b",
            rf"^(?:don'?t|do not|only use|use|avoid) .{{2,60}} in {_PROJECT}\b",
            rf"^no (?!.*\b(?:is|are|was|were|found|works?|i|it)\b).{{2,60}} in {_PROJECT}(?:$|[,;:]| please)",
            rf"^in {_PROJECT},? (?:we|use|don'?t|do not|no|always|never)\b|^{_PROJECT} (?:only )?uses\b",
            rf"^(?:use|prefer) {_TOOL}(?: \S+)?,? (?:not|never|instead of) {_TOOL}(?: here)?$",
            rf"^(?:don'?t|do not) use {_TOOL}(?: here)?[,;] use {_TOOL}(?: instead)?$",
            r"^(?:immer|niemals|toujours|siempre|nunca|sempre|всегда|никогда не) (?!noch|wieder|pas|que|el |la |le )\w",
            r"\bimmer \S+ (?:statt|anstatt|verwenden|benutzen|nutzen)",
            r"\b(?:utilise|usa|use) (?:toujours|siempre|sempre)",
            r"\b(?:ab jetzt|ab sofort|désormais|dorénavant|de ahora en adelante|a partir de (?:ahora|agora)|впредь)\b",
            r"(?:^|[,、 ])(?:以后|以後|今后|今後).{0,20}(?:别|別|不要|都|一律|请|請|必须|必須|用)",
            r"一律(?:使?用|不)|永[远遠]不要",
            r"(?:今後|これから|次から)は.*(?:て|ください|こと|ように|ないで)|(?:必ず|常に).*(?:ください|こと|して$)",
            r"(?:앞으로|항상|절대).*(?:줘|세요|마|써|해)$",
        ]
    )
)
_THIS_ONCE = re.compile(
    r"\b(?:for now|this time|right now|just this|today|yet|for this (?:one|task|pr|session|run|change|step))\b"
    r"|暂时|暫時|这次|這次|今回|一旦"
)
_PUSHES_BACK = re.compile(
    r"^(?:don'?t|do not|stop \w+ing|quit \w+ing|avoid)\b(?! (?:worry|mind|know|see|think|understand|bother))"
    rf"|^never {_ORDER}"
    r"|\b(?:use|uses|using|prefer)\b.*(?:\binstead\b|\brather than\b|,? not (?!sure)\w)"
    r"|(?<!do )\bwe (?:don'?t|do not|never|always|only|use)\b|\bwhy (?:are|did|do|aren'?t|didn'?t) (?:you|we)\b"
    r"|\byou (?:should|must|keep|forgot)\b|\bi (?:told|asked) you\b|\bshould(?: not|n'?t| never| always)\b"
    r"|不要|别用|別用|ないで|やめて|하지 ?마|\b(?:statt|anstatt|au lieu de|en vez de|вместо)\b"
)
_NAMES_NOTHING = re.compile(
    r"(?:don'?t|do not|never|stop) (?:do(?:ing)?|re-?try(?:ing)?|try(?:ing)?)(?: (?:that|this|it|so|again|please))*"
)
_COURTESY = re.compile(
    r"\b(?:no (?:worries|problem|thanks|rush)|never ?mind|don'?t worry(?: about (?:it|that))?|thank you|go (?:ahead|on)"
    r"|carry on|keep going|(?:looks|sounds|all) good|do (?:it|that|both)|try again|that'?s (?:fine|all|it|ok)"
    r"|ok|okay|yes|yeah|yep|y|no|nope|sure|thanks|thx|please|great|good|nice|perfect|cool|done|lgtm|continue|proceed"
    r"|hi|hello|retry|and|now|then|just|danke|weiter|merci|gracias)\b"
    r"|続けて(?:ください)?|ありがとう(?:ございます)?|お願いします|はい|继续|繼續|谢谢|謝謝|好的|没事|계속"
)
_NOTICE = re.compile(
    r"\s*(?:<(?:reflect|[a-z]+[-_][\w-]+)[ >]|\[(?:request interrupted|system|reflect)\b)", re.IGNORECASE
)
_LONGEST_RULE = 300
_MOST_SENTENCES = 6


def without_lead_in(sentence: str, lead_in: re.Pattern[str] = _LEAD_IN) -> str:
    """The folded sentence without its "no, wait" or "ok so", and without its full stop."""
    folded = fold(sentence)
    if found := lead_in.match(folded):
        folded = folded[found.end() :]
    return folded.rstrip(".!。 ")


def is_standing(sentence: str) -> bool:
    """The sentence says of itself that it holds beyond this task."""
    bare = without_lead_in(sentence)
    if len(bare) > _LONGEST_RULE or bare.endswith("?") or _THIS_ONCE.search(bare) or _NAMES_NOTHING.fullmatch(bare):
        return False
    return bool(_STANDING.search(bare))


def is_task_brief(text: str) -> bool:
    """A long request or a pasted prompt, whose "always" and "never" mostly hold for one task."""
    return len(own_sentences(text)) > _MOST_SENTENCES


def is_for_once(sentence: str) -> bool:
    """The sentence limits itself, as with "for now" or "this time"."""
    return bool(_THIS_ONCE.search(fold(sentence)))


def states_rule(text: str) -> bool:
    """One sentence is a standing rule, and the turn is no task brief."""
    return not is_task_brief(text) and any(map(is_standing, own_sentences(text)))


def pushes_back(text: str) -> bool:
    """Tells the agent to do otherwise, and not just this once."""
    bare = [without_lead_in(sentence) for sentence in own_sentences(text)]
    if any(map(_THIS_ONCE.search, bare)):
        return False
    return any(_PUSHES_BACK.search(each) and not _NAMES_NOTHING.fullmatch(each) for each in bare)


def why_no_lesson(text: str) -> str | None:
    """Why the turn plainly cannot be a rule, or None if it might be."""
    if _NOTICE.match(text) and text.rstrip().endswith((">", "]")):
        return "a notice, not the person's words"
    own = fold(" ".join(own_sentences(text)))
    if not own:
        return "no words of the person's own"
    if not any(len(word) > 1 or word > "\x7f" for word in words(_COURTESY.sub(" ", own))):
        return "only a courtesy or a go-ahead"
    return None
