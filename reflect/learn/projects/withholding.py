"""Which sessions a `.noreflect` marker keeps out, wherever their folder or the marker has gone since."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from reflect.hosts.transcripts.format import entries
from reflect.learn.projects.attribution import Attributor
from reflect.learn.projects.folders import UNKNOWN
from reflect.state.opt_outs import folders_once_marked, opted_out_until, record_opt_out, was_opted_out
from reflect.store.projects.identity import identify, marked_folder
from reflect.text.strings import path_slug


class Withholding:
    """Looks for markers once for each folder, and records those that it finds."""

    def __init__(self, attributor: Attributor) -> None:
        self._attributor = attributor
        self._origins = cache(self._find_origins)
        self._marker_over = cache(self._find_marker)
        self._covers = cache(self._is_covered)
        self._until = cache(opted_out_until)

    def applies(self, transcript: Path, folder: str, session: str = "") -> bool:
        """Whether what this transcript has from the folder, by this session or by any, must stay out."""
        if self._covers(folder, session):
            return True
        return bool(until := self._until(folder)) and os.path.exists(transcript) and transcript.stat().st_mtime < until

    def _is_covered(self, folder: str, session: str) -> bool:
        if marked := self._marker_over(folder):
            record_opt_out(marked, folder, session)
            return True
        return was_opted_out(folder, session) or any(map(was_opted_out, self._origins(folder)))

    def _find_marker(self, folder: str) -> str | None:
        return marked_folder(folder) or next(filter(None, map(marked_folder, self._origins(folder))), None)

    def _find_origins(self, folder: str) -> list[str]:
        """Even a doubtful one counts: leaving a session out can be mended, and a commit cannot."""
        here = identify(folder)
        if here.marked and self._attributor.attribute(folder).name == here.name:
            return []
        origins = sorted(self._attributor.origins(folder))
        if folder.startswith(UNKNOWN):
            origins += _folders_with_slug_above(folder.partition("/")[2])
        return origins


def _folders_with_slug_above(folder_slug: str) -> Iterator[str]:
    """The folders, there or once marked, that a folder with this slug may have been in."""

    def leads_there(folder: str) -> bool:
        return f"{folder_slug}-".startswith(f"{path_slug(folder)}-")

    yield from filter(leads_there, folders_once_marked())
    waiting = [Path.home().anchor]
    while waiting:
        above = waiting.pop()
        below = [each.path for each in entries(Path(above)) if path_slug(each.name) and leads_there(each.path)]
        waiting += filter(os.path.isdir, below)
        if not below:
            yield above
