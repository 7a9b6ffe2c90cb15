"""Finds a rule's words in a file, however they are wrapped or marked up. The tool hook imports this."""

import os
import re

from reflect.text.decoding import searchable_text

_COMMENT = r"(?ms)^[ \t]*<!--.*?-->"
_STARTS = r"(?:^|[.!?;:|\]#。])[^\w\n]{0,40}"
_ENDS = r"(?=[^\w\n]*(?:[.!?;:|#。]|$(?!\n[ \t]*(?:if|when|unless|except|after|before|until|without|on|in|for)\b)))"


def plain_words(text: str) -> str:
    """Only the words, with a space at either end, so that one text is found in another only as whole words."""
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def uncommented(text: str) -> str:
    """Without its HTML comments. None can start after the last `-->`, and trying each there would take very long."""
    before, end, after = text.rpartition("-->")
    return re.sub(_COMMENT, "", before + end) + after


def holds_whole(text: str, words: str) -> bool:
    """As sentences of their own. "Never amend" is not what "Never amend after a review" says."""
    wanted = r"\W+".join(plain_words(words).split())
    return bool(re.search(f"(?m){_STARTS}(?i:{wanted}){_ENDS}", text))


def still_says(root: str, shown: str, words: str) -> bool:
    """Whether the file, named from the top of this checkout or from `~`, holds these words outside its comments."""
    try:
        with open(os.path.join(root, os.path.expanduser(shown)), "rb") as file:
            text = searchable_text(file.read())
    except OSError:
        return False
    return holds_whole(uncommented(text), words)
