"""The repositories that are on this machine now."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from reflect.hosts.transcripts.format import entries
from reflect.store.git import history
from reflect.store.git.repository import branch_names
from reflect.store.git.runner import GitError
from reflect.store.projects import project_records
from reflect.store.projects.identity import (
    after_merges,
    belongs_to_another,
    git_folders,
    is_still_at,
    last_part,
    normalise_remote,
    own_names,
    remotes,
)

_MERGED_BRANCH = re.compile(r"(?m)^Merge (?:pull request #\d+ from [^/\s]+/(\S+)|branch '([^']+)')")
_MERGES_READ = 2000
_PROTECTED = ("Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures")
"""macOS asks the person before a program may look inside these."""


@dataclass(frozen=True)
class Repository:
    """One clone, with its worktrees."""

    name: str
    folder: str
    names: tuple[str, ...]
    """Those that it has, and those that it had."""
    remotes: tuple[str, ...]
    replaced: tuple[str, ...]
    """The names that `name` has taken the place of, and that nothing else goes by."""

    @cached_property
    def short_names(self) -> set[str]:
        """What a worktree tool may have called it."""
        return set(map(last_part, self.names))

    @cached_property
    def branches(self) -> set[str]:
        """Those that it has, and those that it has merged."""
        root = Path(self.folder)
        try:
            names = branch_names(root)
            merges = "\n".join(history.merge_subjects(root, _MERGES_READ))
        except GitError:
            return set()
        return {*names, *map("".join, _MERGED_BRANCH.findall(merges))}


def recorded_repositories() -> list[Repository]:
    """Each one that a hook or a transcript has shown, and that is still where it was last seen."""
    found = []
    for identity, record in project_records.read_all("repositories"):
        if is_still_at(identity, record["folder"]):
            former = set(record["names"]).difference(own_names(record["folder"]))
            free = [name for name in sorted(former) if not belongs_to_another(name, identity)]
            found.append(_repository(record["folder"], free))
    return found


def neighbours(known: Sequence[Repository], home: str) -> list[Repository]:
    """The clones beside the known ones, and those of the same name one folder over, as `~/oss/api` is to `~/work/api`.

    Somebody who works only in worktrees has no session in the clone itself.
    """
    folders_in, places = cache(_folders_in), set[Path]()
    for folder in (Path(each.folder) for each in known):
        places.update(folders_in(folder.parent))
        for area in [folder.parent] if str(folder.parent) == home else [folder.parent, folder.parent.parent]:
            places.update(other / folder.name for other in folders_in(area))
    clones = {str(place) for place in places if os.path.isdir(place / ".git")} - {each.folder for each in known}
    return [_repository(folder, ()) for folder in sorted(clones)]


def _folders_in(area: Path) -> list[Path]:
    if len(area.parts) < 3:  # Such as /home and /tmp, which are not one person's.
        return []
    found = (each for each in entries(area) if each.is_dir(follow_symlinks=False))
    return [Path(each.path) for each in found if not each.name.startswith(".") and each.name not in _PROTECTED]


def _repository(folder: str, earlier_names: Sequence[str]) -> Repository:
    now = own_names(folder)
    names = tuple(dict.fromkeys((*now, *earlier_names)))
    urls = tuple(map(normalise_remote, remotes(git_folders(folder)[1])))
    # A remote that it still has, as a fork has its upstream, is not renamed. Nor is one given up for a path.
    replaced = (name for name in names[1:] if os.path.isabs(name) or not (name in urls or os.path.isabs(now[0])))
    return Repository(after_merges(now[0]), folder, names, urls, tuple(replaced))
