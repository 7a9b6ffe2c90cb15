"""The folder that a session ran in, or what stands for it when its transcript names none."""

import os
from collections.abc import Sequence
from pathlib import PurePath, PureWindowsPath

from reflect.model.turn import Session, Turn
from reflect.state import sightings
from reflect.text.strings import path_slug

UNKNOWN = "unknown:"
"""Starts the name that stands for an unknown folder. As a project, it applies nowhere until it is merged."""

_FOLDERS_OF_SESSIONS = ("agent-transcripts", "chats")
"""Cursor and Gemini CLI keep one of these for each project."""


def session_folder(file: str, session: Session, turns: Sequence[Turn] = ()) -> str | None:
    """None only for a plain transcript without `cwd`: that is how a program says that it has no project."""
    if cwd := session.cwd or next((turn.cwd for turn in turns if turn.cwd), None):
        return cwd
    if session.host == "plain":
        return None
    if seen := sightings.session_record(session.id):
        return seen["cwd"]
    group = next((above.parent.name for above in PurePath(file).parents if above.name in _FOLDERS_OF_SESSIONS), "")
    return f"{UNKNOWN}{session.host}/{path_slug(group) or session.id}"


def is_folder_name(project: str) -> bool:
    """Whether a project is named by a folder, of any system, and not by a remote or a pin."""
    return os.path.isabs(project) or PureWindowsPath(project).is_absolute() or project.startswith(UNKNOWN)
