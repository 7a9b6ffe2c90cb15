"""Finds a rule's words in a file, however they are wrapped or marked up. The tool hook imports this."""

import os
import re

from reflect.text.decoding import searchable_text

_WORD = r"\w+"
COMMENT = r"(?ms)^[ \t]*<!--.*?-->"


def plain_words(text: str) -> str:
    """Only the words, with a space at either end, so that one text is found in another only as whole words."""
    return f" {' '.join(re.findall(_WORD, text.casefold()))} "


def still_says(root: str, shown: str, words: str) -> bool:
    """Whether the file, named from the top of this checkout or from `~`, holds these words outside its comments."""
    try:
        with open(os.path.join(root, os.path.expanduser(shown)), "rb") as file:
            text = searchable_text(file.read())
    except OSError:
        return False
    return plain_words(words) in plain_words(re.sub(COMMENT, "", text))
