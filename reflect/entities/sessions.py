"""The files, components, issues and pull requests that come up in session after session. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reflect.model.episode import split_episode
from reflect.model.note import Note

_NUMBERED = re.compile(r"(?i)(?:\b(?:PR|pull request)s?:? #?|/(?:pull|issues)/)(\d{1,6})\b(?![.,]\d)")
_LIKELY_NUMBERED = re.compile(r"(?i)(?:\bissues? |(?<![\w&#])#)([1-9]\d{1,4})\b(?![.,]\d)")
"""`#2` and "issue 2" are more often items of a list, and six digits are a colour."""
_CODE_SPAN = re.compile(r"`([^`\n]{3,200})`")
_COMPONENT = re.compile(r"(?:[A-Z][a-z0-9]+){2,}")
_SESSIONS = {"file": 2, "number": 2, "component": 3}
"""In so many sessions a name has to come up."""

_Name = tuple[str, str, str]
"""Its sort, its project, and its text."""


def recurring_names(episodes: Sequence[Note]) -> dict[str, list[str]]:
    """By an episode's id, the recurring names in it, the most mentioned first."""
    counts = {note.id: Counter(_names(note)) for note in episodes}
    sessions = Counter(name for own in counts.values() for name in own)
    recurring = {name for name, number in sessions.items() if number >= _SESSIONS[name[0]]}
    projects = defaultdict(set)
    for _, project, text in recurring:
        projects[text].add(project)

    def shown(name: _Name) -> str:
        """With the repository in front where two have such a name."""
        sort, project, text = name
        repository = project.rstrip("/").rpartition("/")[2] if len(projects[text]) > 1 else ""
        return f"{repository}{text}" if sort == "number" or not repository else f"{repository}:{text}"

    return {key: [shown(name) for name, _ in own.most_common() if name in recurring] for key, own in counts.items()}


def _names(episode: Note) -> Iterator[_Name]:
    project = episode.project or ""
    for number in (*_NUMBERED.findall(episode.text), *_LIKELY_NUMBERED.findall(episode.text)):
        yield "number", project, f"#{int(number)}"
    for section in split_episode(episode.text):
        for path in _CODE_SPAN.findall("\n".join(section.texts("Files"))):
            yield "file", project, path
    for code in _CODE_SPAN.findall(episode.text):
        if _COMPONENT.fullmatch(code):
            yield "component", project, code
