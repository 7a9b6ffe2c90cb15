"""Records which repository a folder and a session belong to, while the folder is still there to say so."""

import os
from collections.abc import Iterable

from reflect.store.projects import project_records
from reflect.store.projects.identity import (
    former_names,
    git_folders,
    identify,
    main_folder,
    own_names,
    project_checkout,
    repository_id,
)


def record_repository(cwd: str, earlier_names: Iterable[str] = ()) -> None:
    """Notes where the repository around this folder is and what it is called, so that a rename can be followed."""
    checkout = project_checkout(os.path.realpath(cwd)) if os.path.isabs(cwd) else None
    if not checkout or not (identity := repository_id(git_folders(checkout)[1])):
        return
    main = main_folder(checkout)
    folder = main if os.path.exists(os.path.join(main, ".git")) else checkout
    now = own_names(folder)
    names = list(dict.fromkeys([*now, *former_names(git_folders(folder)[1], now), *earlier_names]))
    project_records.write("repositories", identity, {"folder": folder, "names": names})
    held = project_records.read("checkouts", project_records.key_of(checkout))
    project_records.write("checkouts", project_records.key_of(checkout), held | {identity: now[0]})


def projects_seen_at(checkout: str) -> list[str]:
    """The name of each repository that has been seen checked out in this very folder."""
    return list(project_records.read("checkouts", project_records.key_of(checkout)).values())


def record_session(session: str, cwd: str) -> None:
    """Notes where a session began. A worktree may be gone by the time that its transcript is read."""
    record_repository(cwd)
    if session and not session_record(session):
        project = identify(cwd)
        record = {"cwd": cwd, "root": project.root, "name": project.name if project.marked else ""}
        project_records.write("sessions", project_records.key_of(session), record)


def session_record(session: str) -> dict[str, str]:
    """The `cwd` that a hook saw, with its project's `root` and, in a repository, `name`. Empty if no hook fired."""
    return project_records.read("sessions", project_records.key_of(session))
