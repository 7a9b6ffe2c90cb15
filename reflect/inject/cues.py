"""When a lesson is needed, as far as its own words tell: a path, a type of file, a command or a chore. Pure."""

import re
from functools import lru_cache

from reflect.inject.chores import chores_mentioned, chores_of
from reflect.model.applies_to import AppliesTo
from reflect.model.note import Note

_EXTENSIONS = (
    "c|cc|cpp|cs|css|csv|dart|env|ex|go|gradle|graphql|h|html|ini|ipynb|java|js|json|jsx|kt|lock|lua|md|mdx|mjs|php|po"
    "|proto|py|rb|rs|rst|scss|sh|sql|svelte|svg|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml"
)
_WORD = re.compile(r"[A-Za-z0-9_.*~@:/{}-]+")
_FILE = re.compile(rf"[\w.*/-]*\.(?:{_EXTENSIONS})|(?:[\w.-]+/)*(?:Dockerfile|Makefile|\.gitignore)", re.ASCII)
_FOLDER = re.compile(r"(?:[\w.*-]+/)+\**", re.ASCII)
_NOT_A_FILE = re.compile(r"(?i)(?:node|next|nuxt|vue|react|express|three|d3|chart)\.js|\.\./.*|/.*")
_KINDS_OF_FILE = {
    r"\bpython (?:files?|code|modules?)|\bdocstrings?": ("*.py",),
    r"\btypescript (?:files?|code)": ("*.ts", "*.tsx"),
    r"\bjavascript (?:files?|code)": ("*.js", "*.jsx", "*.mjs"),
    r"\bgo (?:files?|code)": ("*.go",),
    r"\brust (?:files?|code)": ("*.rs",),
    r"\b(?:shell|bash) scripts?": ("*.sh",),
    r"\bmarkdown\b": ("*.md",),
    r"\bya?ml files?": ("*.yml", "*.yaml"),
    r"\bcss\b|\bstylesheets?": ("*.css", "*.scss"),
    r"\bsql files?": ("*.sql",),
    r"\bterraform\b": ("*.tf",),
    r"\breadmes?\b(?!\.)": ("README*",),
    r"\bchangelogs?\b(?!\.)": ("CHANGELOG*",),
    r"\bdockerfiles?\b": ("Dockerfile*",),
    r"\bmigrations\b(?!/)|\bmigration files?": ("migrations/",),
    r"\bgithub (?:actions|workflows?)|\bci workflows?": (".github/workflows/",),
    r"\btest files?": ("test_*", "*_test.*", "*.test.*", "*.spec.*"),
}
_PROGRAMS = "alembic|bun|cargo|docker|gh|git|go|helm|just|kubectl|make|mise|npm|npx|pip|pnpm|poetry|terraform|uv|yarn"
_QUOTED_COMMAND = re.compile(rf"`((?:{_PROGRAMS})(?: (?:run|pr|compose))? [a-z][\w:-]*)[^`]*`")


def needed_at(note: Note) -> AppliesTo:
    """What its file says, or else, for a pattern, what its words do."""
    return note.applies_to or (cues_in(note.lesson) if note.kind == "pattern" else AppliesTo())


@lru_cache(maxsize=2048)
def cues_in(lesson: str) -> AppliesTo:
    paths = [f"*{path}" if _is_only_an_ending(path) else path for path in paths_named(lesson)]
    paths += [glob for words, globs in _KINDS_OF_FILE.items() if re.search(words, lesson.lower()) for glob in globs]
    commands = [command for chore in chores_mentioned(lesson) for command in chore.commands]
    commands += _QUOTED_COMMAND.findall(lesson)
    return AppliesTo(tuple(dict.fromkeys(paths)), tuple(dict.fromkeys(commands)))


def paths_named(text: str) -> list[str]:
    """The files, and the folders that end in a slash. `and/or` is neither."""
    words = (word.lstrip("@").removeprefix("./").rstrip(".:") for word in _WORD.findall(text))
    paths = (word for word in words if _FILE.fullmatch(word) or _FOLDER.fullmatch(word))
    return [path for path in paths if not _NOT_A_FILE.fullmatch(path)]


def comes_in_time(needed: AppliesTo) -> bool:
    """Whether a tool call can bring the lesson before it is needed. Most commands have no step that tells of them."""
    return any(needed) and all(map(chores_of, needed.commands))


def _is_only_an_ending(path: str) -> bool:
    return path != ".env" and bool(re.fullmatch(rf"\.(?:{_EXTENSIONS})", path))
