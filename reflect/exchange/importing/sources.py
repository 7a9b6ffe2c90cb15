"""From the sources that an import is given to the files that it reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.errors import InvalidInput
from reflect.exchange.importing.places import MEMORIES
from reflect.exchange.ingest.documents import existing, walk
from reflect.hosts.rule_files.places import HOSTS
from reflect.hosts.rule_files.reading import read_rule_files
from reflect.model.problem import Problem
from reflect.store.projects.identity import Project, identify
from reflect.text.paths import shown_path

SOURCES = (*HOSTS, "learnings", "docs")
_SUFFIXES = (".md", ".markdown", ".mdc", ".txt", ".jsonl")


class SourceFile(NamedTuple):
    """One file to import."""

    path: Path
    host: str | None
    by: str
    """`agent` for what an agent wrote, `person` for the user's own instructions, `reflect` for a repository's."""
    project: Project | None
    scope: tuple[str, ...] = ()

    @property
    def shown(self) -> str:
        return shown_path(self.path, self.project and self.project.root)


def files_of(sources: Sequence[str], project: Project | None, problems: list[Problem]) -> list[SourceFile]:
    """Each source is one of `SOURCES` or a path. A file that several of them have is there once."""
    found = list(_known([source for source in sources if source in SOURCES], project, problems))
    if paths := [source for source in sources if source not in SOURCES]:
        known = {file.path: file for file in reversed(list(_known(SOURCES, project, [])))}
        found += [known.get(file.path, file) for given in paths for file in _named(given, problems)]
    return list({file.path: file for file in reversed(found)}.values())[::-1]


def _known(sources: Sequence[str], project: Project | None, problems: list[Problem]) -> Iterator[SourceFile]:
    """The files in the hosts' own places."""
    hosts = [source for source in sources if source in HOSTS]
    rule_files = read_rule_files(Path(project.root) if project else None, hosts, nested=bool(hosts))
    problems += rule_files.problems
    for file in rule_files.files:
        by, owner = ("person", None) if file.is_users else ("reflect", project)
        yield SourceFile(file.path, file.hosts[0], by, owner, file.scope)
    for source in (source for source in sources if source in MEMORIES):
        for place in MEMORIES[source](project):
            # A cloned repository must not be able to point at the user's other files.
            shipped = project is not None and place.folder == Path(project.root)
            for path in sorted(place.folder.glob(place.pattern)):
                if path.is_file() and (not shipped or path.resolve().is_relative_to(place.folder)):
                    yield SourceFile(path.resolve(), source, "agent", project if place.of_project else None)


def _named(given: str, problems: list[Problem]) -> Iterator[SourceFile]:
    if not Path(given).expanduser().exists():
        raise InvalidInput(f"{given} is no file, folder or known source", f"The sources are {', '.join(SOURCES)}.")
    top = existing(given)
    for path in [path for path in walk(top, problems) if path.suffix.lower() in _SUFFIXES] if top.is_dir() else [top]:
        owner = identify(str(path.parent))
        # A home folder that is a repository, for dotfiles, is no project.
        in_project = owner.marked and Path(owner.root) not in (Path.home().resolve(), top)
        yield SourceFile(path, None, "agent", owner if in_project else None)
