"""One command as it was usually run, with a `<name>` for each part that varied. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from reflect.guard.shell.arguments import split_command

Words = tuple[str, ...]

UNKNOWN = "<argument>"
PLACEHOLDER = re.compile(r"<[a-z][a-z -]*>")
_NEVER_VARIES = re.compile(rf"{PLACEHOLDER.pattern}|origin|(?:origin/)?(?:main|master|develop|trunk)(?:\.+HEAD)?")
_LONGEST_WORD = 70
_FILTERS = ("--jq", "-q", "--template")
"""Like a pipe, these only shape what `gh` prints."""
_FIXED_AFTER = ("--json", "--format", "--state", "--limit", "-X", "--method")
"""What follows these is a choice of the agent's that any run could make again."""
_VALUE_OF = {
    "-m": "message",
    "-am": "message",
    "-b": "branch",
    "-B": "branch",
    "-c": "branch",
    "-k": "test",
    "-run": "test",
    "-t": "title",
    "--head": "branch",
}
_TEXT_FLAGS = ("-m", "-am", "--message", "--title", "--body", "--notes", "--body-file", "--notes-file")
_NAMING_FLAGS = ("--job", "--branch", "--head", "--base", "--filter", "--repo")
_OPERAND_OF = {
    r"git (?:checkout|branch|push|pull|fetch|rebase|merge)": "branch",
    r"git (?:add|rm)": "files",
    r"git worktree": "path",
    r"git (?:show|cherry-pick|revert)": "commit",
    r"git tag|gh release": "version",
    r"gh pr|glab mr": "pr",
    r"(?:gh|glab) issue": "issue",
    r"gh run": "run",
    r".*test": "tests",
}
_NUMBERED = {"pulls": "pr", "issues": "number", "runs": "run"}


def usual_form(key: str, by_session: Sequence[Sequence[Words]]) -> Words:
    """Given each session's commands with this key. The result is one of them, with only values replaced."""
    typed = [[_with_known_kinds(key, words) for words in commands] for commands in by_session]
    holders = Counter(word for commands in typed for word in {word for words in commands for word in words})
    enough = min(max(3, len(typed) / 3), len(typed))
    common = {word for word, sessions in holders.items() if sessions >= enough}
    forms = Counter(
        form for commands in typed for form in dict.fromkeys(_form(key, words, common) for words in commands)
    )

    def merit(form: Words) -> tuple[bool, int, float]:
        usualness = sum(holders[word] for word in form) / len(form)
        return UNKNOWN not in form, forms[form], usualness

    return max(reversed(forms), key=merit)  # Of equals, the latest.


def written(words: Words) -> str:
    """As it is typed at a shell."""
    parts = []
    for before, word in pairwise(("", *words)):
        if before in _TEXT_FLAGS and PLACEHOLDER.search(word):
            parts.append(f'"{word}"')
        elif re.fullmatch(r"[\w%+=:,./{}^~-][\w@%+=:,./{}^~-]*", PLACEHOLDER.sub("x", word)):
            parts.append(word)
        else:
            parts.append("'" + word.replace("'", "'\\''") + "'")
    return " ".join(parts)


def was_seen(command: str, seen: Words) -> bool:
    """Whether a command with placeholders is this one, or its start. A placeholder stands for any operands."""
    wanted = split_command(PLACEHOLDER.sub("\0", command))
    operands = "[^\1]+(?:\1(?!-)[^\1]+)*"
    pattern = "\1".join(operands if word == "\0" else re.escape(word).replace("\0", "[^\1]+") for word in wanted)
    return bool(wanted and re.match(f"{pattern}(?:\1|$)", "\1".join(seen)))


def _with_known_kinds(key: str, words: Words) -> Words:
    """A version, a number or a message is an argument even where two runs had the same."""
    kept: list[str] = []
    for before, word in pairwise(("", *words)):
        if words[0] == "gh" and (word in _FILTERS or before in _FILTERS):
            continue
        word = re.sub(r"(?<![\d.])\d+\.\d+\.\d+(?:-[a-z]+\.?\d*)?(?!\.?\d)", "<version>", word)
        word = re.sub(r"\b(\w+)/(?:\d+|\$\w+|\$\(.*\))(?=/|$)", lambda part: _numbered(part[1]), word, flags=re.DOTALL)
        is_number = (
            bool(re.fullmatch(r"#?\d+", word)) and key.startswith(("gh ", "glab ")) and before not in _FIXED_AFTER
        )
        is_text = before in _TEXT_FLAGS and key.startswith(("git ", "gh ", "glab ")) and "<version>" not in word[:40]
        is_local = word.startswith(("/", "~")) or re.search(
            r"[$`\n]|REDACTED|\[redacted\]|\[cut\]|…|^[0-9a-f]{7,40}$", word
        )
        if kept and (is_number or is_text or is_local or (len(word) > _LONGEST_WORD and before not in _FIXED_AFTER)):
            word = _placeholder(key, before, word)
        kept.append(word)
    return tuple(kept)


def _numbered(collection: str) -> str:
    return f"{collection}/<{_NUMBERED.get(collection, 'id')}>"


def _form(key: str, words: Words, common: set[str]) -> Words:
    form = [words[0]]
    for before, word in pairwise(words):
        stays = word in common or word in key.split() or before in _FIXED_AFTER or _NEVER_VARIES.fullmatch(word)
        is_setting = (
            before.startswith("--") and before not in _NAMING_FLAGS and word.isalpha() and not key.startswith("git ")
        )
        flag, equals, value = word.partition("=")
        if stays or is_setting or (word.startswith("-") and (not equals or value.isalpha())) or "repos/" in word:
            form.append(word)
        elif word.startswith("-"):
            form.append(f"{flag}={_placeholder(key, flag, value)}")
        else:
            form.append(_placeholder(key, before, word))
    return tuple(word for word, same in groupby(form) for _ in ([0] if PLACEHOLDER.fullmatch(word) else same))


def _placeholder(key: str, before: str, word: str) -> str:
    if before in _TEXT_FLAGS or before in _NAMING_FLAGS:
        return f"<{_VALUE_OF.get(before) or before.lstrip('-')}>"
    if before in _VALUE_OF and (key.startswith("git ") or "test" in key):
        return f"<{_VALUE_OF[before]}>"
    if key.startswith("git ") and re.search(r"\w(?:\.\.|~|\^)|^[0-9a-f]{7,40}$", word):
        return "<commit>"
    if key == "git worktree add" and not word.startswith((".", "/", "~", "$")) and not before.endswith("add"):
        return "<branch>"
    named = next((name for command, name in _OPERAND_OF.items() if re.match(command, key)), None)
    if named is None and re.search(r"[/.]", word) and " " not in word:
        named = "url" if "://" in word else "path"
    return f"<{named}>" if named else UNKNOWN
