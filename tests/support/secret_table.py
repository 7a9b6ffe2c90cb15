"""Reads a table of texts in which each secret stands between « and ».

One case a line, with ⏎ for a line break. `# name` starts a kind. ‹a32› is 32 random letters and digits, and likewise
‹h› hexadecimal, ‹b› base64, ‹u› base64 for URLs, ‹l› lower case and digits, ‹U› upper case and digits, ‹d› digits.
"""

import random
import re
import string
from typing import NamedTuple

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALNUM,
    "h": "0123456789abcdef",
    "b": _ALNUM + "+/",
    "u": _ALNUM + "-_",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "d": string.digits,
}


class Case(NamedTuple):
    kind: str
    text: str
    secrets: list[str]
    clean: str


def read_cases(path, seed=0):
    cases, kind = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            kind = line[2:]
        elif line:
            marked = _with_noise(line.replace("⏎", "\n"), random.Random(f"{seed} {line}"))
            clean = re.sub("(?s)«.*?»", "[redacted]", marked)
            cases.append(Case(kind, re.sub("[«»]", "", marked), re.findall("(?s)«(.*?)»", marked), clean))
    return cases


def _with_noise(line, rng):
    return re.sub(r"‹(\w)(\d+)›", lambda noise: "".join(rng.choices(_ALPHABETS[noise[1]], k=int(noise[2]))), line)
