"""Whether an agent's last message waits for the person's answer."""

import re

_ENDING_CHARS = 500
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_QUESTION = r"\?[*_)\"'”]*(?:\s|$)|[？؟]"
_REQUEST = r"please (?:confirm|choose|pick|clarify|tell me)|let me know (?:which|whether|what|how)|your call\b"


def asks_the_person(message: str) -> bool:
    """Only its ending counts, which may be a question and then a list of choices."""
    ending = re.sub(_CODE, "", message[-4 * _ENDING_CHARS :])[-_ENDING_CHARS:]
    return bool(re.search(f"{_QUESTION}|{_REQUEST}", ending.lower()))
