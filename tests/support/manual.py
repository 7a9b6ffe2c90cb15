"""What the manual shows, for the tests in `tests/manual/` to run."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]


def text_of(page):
    return (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")


def commands(page, **placeholders):
    """The arguments of each `$ reflect …` line, in order, with `~` expanded and words such as ID filled in."""
    lines = re.findall(r"(?m)^\$ reflect\b(.*)", text_of(page))
    assert lines, f"{page} shows no command"
    return [
        [str(placeholders.get(word, word)) for word in shlex.split(line.replace("~", str(Path.home())), comments=True)]
        for line in lines
    ]


def python_blocks(page):
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", text_of(page))
    assert blocks, f"{page} shows no Python"
    return blocks
