"""Keeps a person's text as text in the files that hosts read, where some signs load a file or run a command."""

import re

_CODE_SPAN = re.compile(r"((?<![`\\])`[^`]+`(?!`))")


def inert(line: str) -> str:
    """Hosts load the file that an `@name` outside code points to, and Claude Code drops HTML comments."""
    parts = _CODE_SPAN.split(line.replace("<!--", "&lt;!--").replace("-->", "--&gt;"))
    for place in range(0, len(parts), 2):
        prose = parts[place].replace("`", "'").replace("\\@", "@")
        parts[place] = re.sub(r"(?<![^\W_])@\S*[^\s.,;:!?)*_]", lambda name: f"`{name[0]}`", prose)
    return re.sub("``", "` `", "".join(parts))


def inert_in_skill(line: str) -> str:
    """In a skill, Claude Code also runs code that follows a `!`, fills in `$1`, and loads `@name` even inside code."""
    line = inert(line).replace("!`", "! `")
    line = re.sub(r"(?<=\s)@", r"\\@", line)
    return re.sub(r"(?<!\\)\$(?=\d|ARGUMENTS|\{CLAUDE_)", r"\\$", line)
