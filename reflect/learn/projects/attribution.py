"""Works out which project a folder belonged to, from the best evidence that there is. It never picks one of two."""

import os
import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from reflect.learn.projects.clues import Clues
from reflect.learn.projects.folders import UNKNOWN, is_folder_name
from reflect.learn.projects.layouts import Layout, layouts, named_for_branch, suffixes_after
from reflect.learn.projects.links import Links
from reflect.learn.projects.repositories import Repository, neighbours, recorded_repositories
from reflect.model.note import digest
from reflect.state import sightings
from reflect.store.projects import project_records
from reflect.store.projects.identity import Project, after_merges, identify, last_part, real_folder
from reflect.text.strings import path_slug

_TRUNKS = ("main", "master", "trunk", "develop", "dev")
_IN_ANY_REPOSITORY = re.compile(
    rf"(?:{'|'.join(_TRUNKS)}|HEAD|staging|production|gh-pages)$|dependabot|renovate|release"
)
_CURSOR_WORKTREE = re.compile(r"-cursor-worktrees-(.+)-[^-]+$")


class Attribution(NamedTuple):
    """The outcome for one folder."""

    name: str | None = None
    """None if the evidence does not single out one project."""
    candidates: frozenset[str] = frozenset()
    """Then, those that it points to."""


class Attributor:
    """Answers from the clues and the records as they stood when it was made."""

    def __init__(self, clues: Clues) -> None:
        self._clues = clues.by_kind()
        self.home = os.path.realpath(os.path.expanduser("~"))
        self._identify = cache(identify)
        self._layouts = cache(lambda folder: layouts(folder, self.home))
        self._outcomes: dict[str, Attribution] = {}

    @cached_property
    def repositories(self) -> list[Repository]:
        """Those on this machine."""
        return [*self._recorded_repositories, *neighbours(self._recorded_repositories, self.home)]

    @property
    def evidence_digest(self) -> str:
        """Changes when there is a new clue, record or merge, and so when an answer may."""
        clues = sum(len(values) for folders in self._clues.values() for values in folders.values())
        repositories = (f"{each.name} {each.folder} {each.remotes}" for each in self._recorded_repositories)
        merges, checkouts = project_records.read("merges", "all"), project_records.keys("checkouts")
        return digest(str(clues), str(merges), str(len(checkouts)), *repositories)

    def current_name(self, name: str) -> str:
        """What the project of this name is called now."""
        merged, successors = after_merges(name), self._successors.get(name, set())
        return next(iter(successors)) if merged == name and len(successors) == 1 else merged

    def belongs_under(self, name: str) -> str:
        """The project for what is filed under this name, which may be that of a folder."""
        if after_merges(name) != name or not is_folder_name(name):
            return self.current_name(name)
        if os.path.isdir(name) and len(set(map(self.current_name, sightings.projects_seen_at(name)))) > 1:
            return name  # Two repositories have been here, one after the other.
        return self.attribute(name).name or name

    def origins(self, folder: str) -> set[str]:
        """The checkouts that a folder may have been a worktree of."""
        outcome, folder = self.attribute(folder), real_folder(folder)
        found = {each.folder for each in self.repositories if each.name in (outcome.name, *outcome.candidates)}
        for place in (folder, *_folders_above(folder)):
            found |= self._clues["origin"].get(place, set())
        return found | {reading.origin for reading in self._layouts(folder) if reading.origin}

    def project(self, cwd: str, session: str = "", remote: str | None = None) -> Project:
        """The project of a session. It is `marked` if nothing that is learned later could change that."""
        here = self._identify(cwd, remote) if remote else self._identify(cwd)
        seen = sightings.session_record(session) if session else {}
        if seen.get("name") and real_folder(seen["cwd"]) == real_folder(cwd):
            witnessed = here.marked and seen["name"] in here.names
            return here if witnessed else self._named(seen["name"], seen["root"], marked=True)
        if here.marked and os.path.isdir(cwd):
            return here
        if remote and not self._identify(cwd).marked:
            return self._named(here.name, here.root, marked=True)
        name = self.attribute(cwd).name
        if name is None or name == here.name:
            return here
        return self._named(name, real_folder(cwd), marked=False)

    def attribute(self, folder: str) -> Attribution:
        """The repository that the folder is or was part of."""
        folder = real_folder(folder)
        if folder not in self._outcomes:
            self._outcomes[folder] = Attribution()  # Worktrees may name each other as their origin.
            self._outcomes[folder] = self._attribute(folder)
        return self._outcomes[folder]

    def _attribute(self, folder: str) -> Attribution:
        if (merged := after_merges(folder)) != folder:
            return Attribution(merged)
        if folder.startswith(UNKNOWN):
            return self._by_slug(folder.partition("/")[2])
        here = self._identify(folder)
        if os.path.isdir(folder):
            if here.marked:
                return Attribution(here.name)
            # A removed worktree often leaves its ignored files behind. Any other plain folder is its own project.
            if not (self._layouts(folder) or folder in self._clues["origin"]):
                return Attribution()
        if recorded := self._recorded(folder):
            return _sole(recorded)
        for above in _folders_above(folder):
            was_checkout = not os.path.isdir(above) and (self._recorded(above) or self._branches(above))
            if was_checkout and (outer := self.attribute(above)).name:
                return outer
        return Attribution(here.name) if here.marked else self._inferred(folder)

    def _recorded(self, folder: str) -> set[str]:
        """What a hook, a host or the person has said outright."""
        names = {*sightings.projects_seen_at(folder), *self._clues["remote"].get(folder, ())}
        names |= self._successors.get(folder, set())
        if after_merges(folder) != folder:
            names.add(folder)
        origins = (self.attribute(origin).name for origin in self._clues["origin"].get(folder, ()))
        return {self.current_name(name) for name in (*names, *origins) if name}

    def _inferred(self, folder: str) -> Attribution:
        """From the folder's path, its sessions' links and their branches."""
        readings = self._layouts(folder)
        for origin in (reading.origin for reading in readings if reading.origin):
            if name := self.attribute(origin).name:
                return Attribution(name)
        named = self._by_layout(readings)
        namesakes = named or self._namesakes(folder)
        if links := self._links.projects_of(folder, namesakes):
            return self._by_links(folder, links, namesakes)
        if candidates := named.union(*(self._by_other_worktrees.get(reading, ()) for reading in readings)):
            return _sole(candidates if len(candidates) == 1 else self._with_branch(folder, candidates) or candidates)
        # `shop-web` may be a worktree of `shop` or a repository of its own, so a name alone is not enough.
        if proven := self._with_branch(folder, namesakes) or self._named_for_branch(folder, namesakes):
            return _sole(proven)
        if readings and not namesakes:
            return _sole({name for branch in self._branches(folder) for name in self._worked_on.get(branch, ())})
        return Attribution(None, frozenset(namesakes))

    def _by_links(self, folder: str, links: set[str], namesakes: set[str]) -> Attribution:
        """A session may also open pull requests in other repositories than its own."""
        if agreed := links & namesakes:
            return _sole(agreed)
        if proven := self._with_branch(folder, namesakes):
            return _sole(proven)
        if in_path := {link for link in links if suffixes_after(last_part(link), folder)}:
            return _sole(in_path)
        return _sole(self._by_layout(self._layouts(folder)) or links | namesakes)

    def _by_layout(self, readings: Iterable[Layout]) -> set[str]:
        wanted = {reading.name for reading in readings}
        return {each.name for each in self.repositories if each.short_names & wanted}

    def _namesakes(self, folder: str) -> set[str]:
        """The repositories with the longest name that a part of the path starts with."""
        below_home = folder.removeprefix(self.home)
        found = [
            (len(short), each.name)
            for each in self.repositories
            for short in each.short_names
            if suffixes_after(short, below_home)
        ]
        return {name for length, name in found if length == max(found)[0]}

    def _with_branch(self, folder: str, names: set[str]) -> set[str]:
        """Those of these projects that know a branch that was checked out in the folder."""
        if not (branches := self._branches(folder)):
            return set()
        worked_on = {name for branch in branches for name in self._worked_on.get(branch, ())}
        in_git = {each.name for each in self.repositories if each.name in names and each.branches & branches}
        return names & worked_on | in_git

    def _named_for_branch(self, folder: str, names: set[str]) -> set[str]:
        """Those for which the folder is named as `repository-branch`. A worktree cannot be on the trunk."""
        if self._clues["branch"].get(folder, set()) & set(_TRUNKS):
            return set()
        return {
            each.name
            for each in self.repositories
            if each.name in names
            for short in each.short_names
            for suffix in suffixes_after(short, folder)
            if any(named_for_branch(suffix, branch) for branch in self._branches(folder))
        }

    def _by_slug(self, folder_slug: str) -> Attribution:
        """Cursor keeps only a slug of the path, which cannot be turned back but can be compared."""
        known = [*self._successors, *self._clues["origin"], *self._clues["branch"], *self._clues["remote"]]
        same = {self.attribute(folder).name for folder in known if path_slug(folder) == folder_slug}
        if names := {name for name in same if name}:
            return _sole(names)
        worktree = _CURSOR_WORKTREE.search(folder_slug)
        if worktree:
            return _sole({each.name for each in self.repositories if worktree[1] in map(path_slug, each.short_names)})
        near = (each.name for each in self.repositories if folder_slug.startswith(f"{path_slug(each.folder)}-"))
        return Attribution(None, frozenset(near))

    def _branches(self, folder: str) -> set[str]:
        """Those that were checked out in the folder, and could tell one repository from another."""
        return {branch for branch in self._clues["branch"].get(folder, ()) if not _IN_ANY_REPOSITORY.match(branch)}

    def _named(self, name: str, root: str, *, marked: bool) -> Project:
        name = self.current_name(name)
        older = (old for each in self._recorded_repositories if each.name == name for old in each.names)
        return Project(name, root, tuple(dict.fromkeys((name, *older))), None, marked)

    @cached_property
    def _recorded_repositories(self) -> list[Repository]:
        return recorded_repositories()

    @cached_property
    def _links(self) -> Links:
        return Links(self._clues["link"], self.repositories, self.current_name)

    @cached_property
    def _successors(self) -> dict[str, set[str]]:
        """For each name that is given up, the projects that had it."""
        found: dict[str, set[str]] = {}
        for each in self._recorded_repositories:
            for name in each.replaced:
                found.setdefault(name, set()).add(each.name)
        return found

    @cached_property
    def _worked_on(self) -> dict[str, set[str]]:
        """For each branch, the repositories on this machine in which a session was on it."""
        found: dict[str, set[str]] = {}
        for folder in self._clues["branch"]:
            if os.path.isdir(folder) and (project := self._identify(folder)).marked:
                for branch in self._branches(folder):
                    found.setdefault(branch, set()).add(project.name)
        return found

    @cached_property
    def _by_other_worktrees(self) -> dict[Layout, set[str]]:
        """For each layout, the projects that its worktrees belong to by their own evidence."""
        found: dict[Layout, set[str]] = {}
        for folder in {folder for folders in self._clues.values() for folder in folders}:
            for reading in self._layouts(folder):
                here = self._identify(folder)
                names = {here.name} if here.marked else self._recorded(folder)
                links = self._links.projects_of(folder, named := self._by_layout([reading]))
                # Where the layout's name is that of a repository here, a link to one of another name is no rival.
                if named:
                    links = {link for link in links if last_part(link) == reading.name}
                theirs = names or links
                alike = {name for name in theirs if last_part(name) == reading.name}
                found.setdefault(reading, set()).update(alike or (theirs if reading.pool else ()))
        return found


def _sole(names: set[str]) -> Attribution:
    return Attribution(next(iter(names))) if len(names) == 1 else Attribution(None, frozenset(names))


def _folders_above(folder: str) -> list[str]:
    path = PureWindowsPath(folder) if PureWindowsPath(folder).drive else PurePosixPath(folder)
    return [str(above) for above in path.parents]
