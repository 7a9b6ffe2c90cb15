"""Which knowledge bases may be injected and enforced on this machine. Import-light: the tool hook asks too."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from reflect.store import home
from reflect.store.project import Project
from reflect.store.settings import Settings


class Mount(NamedTuple):
    """A knowledge base that recall and the guards read."""

    origin: str
    """`personal`, `project`, `team`, or `named` for one chosen by `--kb`, `REFLECT_KB` or the working folder."""
    root: str
    trusted: bool
    approved: frozenset[str] | None = None
    """The guards, important notes and skills that the person has seen, by fingerprint. None approves them all."""

    def approves(self, fingerprint: str | None) -> bool:
        return self.trusted and (fingerprint is None or self.approved is None or fingerprint in self.approved)


def trust_file(root: str) -> str:
    return os.path.join(home.state_folder(root), "trust.json")


def grant(root: str, approved: Iterable[str] | None = None) -> None:
    from pathlib import Path

    from reflect.store.atomic import replace_atomically

    home.make_private(home.state_folder(root))
    record = {"root": root, "approved": None if approved is None else sorted(approved)}
    replace_atomically(Path(trust_file(root)), json.dumps(record).encode())


def revoke(root: str) -> None:
    if os.path.exists(trust_file(root)):
        os.unlink(trust_file(root))


def mount(origin: str, root: str, *, named: bool = False) -> Mount:
    root = os.path.realpath(os.path.expanduser(root))
    try:
        with open(trust_file(root), "rb") as file:
            approved = json.load(file)["approved"]
        return Mount(origin, root, True, None if approved is None else frozenset(approved))
    except (OSError, ValueError, KeyError, TypeError):
        return Mount(origin, root, named or root == home.personal_root())


def mirror_folder(url: str) -> str:
    """Where the notes of a mounted server are kept, so that they answer like any team's, and while it is down."""
    from hashlib import sha256

    return home.state_path("servers", sha256(url.rstrip("/").encode()).hexdigest()[:12])


def mounts(root: str, named: bool, project: Project | None, settings: Settings) -> list[Mount]:
    """The knowledge base that is written to, then the others that apply here. Untrusted ones are listed as such."""
    personal = home.personal_root()
    found = [mount("personal" if root == personal else "named", root, named=named)]
    if not named and home.is_knowledge_base(personal):
        found.append(mount("personal", personal))
    shipped = os.path.join(project.root, "kb") if project and project.marked else None
    if shipped and not os.path.islink(shipped) and home.is_knowledge_base(shipped):
        found.append(mount("project", shipped))
    found += [mount("team", mirror_folder(name) if "://" in name else name) for name in settings.team.kbs]
    return [each for place, each in enumerate(found) if each.root not in [other.root for other in found[:place]]]
