"""Finds the knowledge base that the person means by a path, a folder's name or a server's URL."""

import os

from reflect.errors import InvalidInput, NotFound
from reflect.state import trust
from reflect.store import home
from reflect.workspace import Workspace


def team_folders(workspace: Workspace) -> list[str]:
    """The clones in the setting `team.kbs`."""
    names = workspace.store.settings.team.kbs
    return [os.path.realpath(os.path.expanduser(name)) for name in names if "://" not in name]


def find_mount(workspace: Workspace, name: str) -> trust.Mount:
    """By its path, the path of the project that holds it, or a mounted server's URL."""
    if "://" in name:
        if not os.path.isdir(root := trust.mirror_folder(name)):
            raise NotFound(f"nothing has been fetched from {name}", "Mount it first: `reflect mount add URL`.")
        return trust.mount("team", root)
    root = os.path.realpath(os.path.join(workspace.cwd, os.path.expanduser(name)))
    if not home.is_knowledge_base(root) and home.is_knowledge_base(os.path.join(root, "kb")):
        root = os.path.realpath(os.path.join(root, "kb"))
    origin = next((mount.origin for mount in workspace.mounts() if mount.root == root), None)
    if not home.is_knowledge_base(root) and not (origin and os.path.isdir(root)):
        raise NotFound(f"there is no knowledge base at {root}", "A knowledge base is a folder with a reflect.toml.")
    return trust.mount(origin or "named", root)


def share_destination(workspace: Workspace, to: str | None) -> tuple[str, str]:
    """The origin and the folder of the knowledge base to share to."""
    folders = team_folders(workspace)
    if to in (None, "project") and workspace.current_project:
        if os.path.islink(root := os.path.join(workspace.project.root, "kb")):
            raise InvalidInput(f"{root} is a symbolic link, and those are never followed")
        return "project", root
    if to and "://" in to:
        raise InvalidInput("a mounted server is only read", "Share to a clone of its repository instead.")
    found = folders if to in (None, "team") else [root for root in folders if os.path.basename(root) == to]
    if not found and to not in (None, "team", "project"):
        mount = find_mount(workspace, str(to))
        return "project" if mount.origin == "project" else "team", mount.root
    if len(found) != 1:
        remedy = "Run this in a project, or name a knowledge base with --to PATH."
        raise InvalidInput(
            "there are several team knowledge bases" if found else "there is nowhere to share to", remedy
        )
    return "team", find_mount(workspace, found[0]).root
