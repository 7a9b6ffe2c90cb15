"""Turns the filters that a caller gives into the parts of a `Scope`."""

import os
from collections.abc import Sequence
from datetime import date, datetime, tzinfo

from reflect.model.dates import parse_bound
from reflect.store import clock
from reflect.store.projects.identity import identify, normalise_remote
from reflect.workspace import Workspace

When = date | str
"""A `date`, a `datetime`, or text such as `2026-06-08` or `last Tuesday`."""
ALL_PROJECTS = "*"


def projects_meant(workspace: Workspace, project: str | None) -> tuple[str, ...] | None:
    """The names of the project with this name or folder, by default the working folder's. None stands for all."""
    if project is None:
        return workspace.project.names
    if os.path.isdir(project) and (os.path.isabs(project) or project.startswith(".")):
        return identify(os.path.abspath(project)).names
    return projects_named(project)


def projects_named(name: str | None) -> tuple[str, ...] | None:
    """The same for what is only ever a name, and never a folder to look at."""
    if name is None or name == ALL_PROJECTS:
        return None
    return name, normalise_remote(name)


def start_of(when: When | None, zone: tzinfo | None = None) -> datetime | None:
    return parse_bound(when, clock.now(), zone) if when else None


def end_of(when: When | None, zone: tzinfo | None = None) -> datetime | None:
    return parse_bound(when, clock.now(), zone, end=True) if when else None


def several(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
