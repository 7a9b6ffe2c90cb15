"""Which project is meant by a repository that a session pushed to, or had a pull request in."""

import re
from collections.abc import Callable, Mapping, Sequence

from reflect.learn.projects.repositories import Repository
from reflect.store.projects.identity import identify, last_part


class Links:
    """Matches the links of each folder with the repositories on this machine."""

    def __init__(
        self, by_folder: Mapping[str, set[str]], repositories: Sequence[Repository], current_name: Callable[[str], str]
    ) -> None:
        self._by_folder = by_folder
        self._repositories = repositories
        self._current_name = current_name
        self._own: dict[str, set[str]] = {}
        """For each repository, the links of its own folders, and of others that link to it among several."""
        here = {each.name for each in repositories}
        for folder, links in by_folder.items():
            if (project := identify(folder)).marked:
                self._own.setdefault(project.name, set()).update(links)
            elif len(links) > 1:
                for name in links & here:
                    self._own.setdefault(name, set()).update(links)

    def projects_of(self, folder: str, namesakes: set[str]) -> set[str]:
        """Those that the folder's sessions link to. `namesakes` are the ones that its path points to."""
        return {self._project(link, namesakes) for link in self._by_folder.get(folder, ())}

    def _project(self, link: str, namesakes: set[str]) -> str:
        """A clone of the linked repository, else a fork, else the link itself.

        Old links name a repository's old owner, and a fork's name its upstream. So where no clone has the link as a
        remote, one of the same name will do: if its own sessions have that link too, or if the folder is named after
        it and they never link to the remote that it has.
        """
        clones, path = self._repositories, link.partition("/")[2]
        same_name = {each.name for each in clones if last_part(link) in map(last_part, each.remotes)}
        for matching in (
            {each.name for each in clones if link in each.names},
            {each.name for each in clones if link in each.remotes},
            {each.name for each in clones if any(_is_alias_for(url, path) for url in each.remotes)},
            {name for name in same_name if link in self._own.get(name, ())},
            {name for name in same_name & namesakes if name not in self._own.get(name, ())},
        ):
            if len(matching) == 1:
                return matching.pop()
            if matching:
                break
        return self._current_name(link)


def _is_alias_for(url: str, path: str) -> bool:
    """Whether the remote is this path behind a host from `~/.ssh/config`, such as `github-work` or `github.com-me`."""
    host, _, its_path = url.partition("/")
    return its_path == path and not re.search(r"\.[a-z]+$", host)
