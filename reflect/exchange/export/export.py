"""Puts accepted patterns and skills where agents read them without any hook, and withdraws what no longer holds."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.errors import InvalidInput, ReflectError
from reflect.exchange.export.block import has_block
from reflect.exchange.export.exported import Exported
from reflect.exchange.export.instruction_files import hosts_in_use, read
from reflect.exchange.export.own_entries import OwnEntries
from reflect.exchange.export.rule_blocks import RuleBlocks
from reflect.exchange.export.skills import files_in, is_current, is_untouched, skill_files
from reflect.hosts.wiring.registry import HOSTS, found_hosts, host_named, skill_folders
from reflect.index.source import Source
from reflect.model.note import Note
from reflect.model.skill import EXPORTED_MARK, skill_name
from reflect.store.atomic import replace_atomically
from reflect.store.projects.identity import Project
from reflect.text.diffs import unified_diff
from reflect.text.paths import shown_path
from reflect.workspace import Workspace


class _Skill(NamedTuple):
    files: Mapping[str, bytes]
    folder: Path


def project_for(workspace: Workspace, scope: str | None) -> Project | None:
    """The project whose files an export with this scope writes, or None for the user's own files."""
    if scope not in (None, "project", "user"):
        raise InvalidInput(f"the scope is {scope!r}; it must be project or user")
    if scope == "project" and not workspace.current_project:
        raise InvalidInput(f"{workspace.cwd} is in no project", "Run this inside a repository, or use --scope user.")
    return workspace.project if workspace.current_project and scope != "user" else None


def export(
    workspace: Workspace,
    hosts: Sequence[str],
    project: Project | None,
    *,
    remove: bool = False,
    force: bool = False,
    dry_run: bool = False,
    only_skills: bool = False,
) -> Exported:
    """Into a project's files go its own lessons; with no project, those for everywhere go into the user's.

    `remove` withdraws all that is ours. What an earlier export wrote is kept current whichever hosts are named.
    """
    done, root = Exported(dry_run=dry_run), Path(project.root) if project else None
    chosen = [host_named(name).name for name in hosts]
    if not chosen:
        chosen = list(found_hosts())
        if root:
            chosen += hosts_in_use(root)
    sources, patterns, skills = workspace.sources(unasked=True), [], dict[str, _Skill]()
    for source, note in _in_scope([] if remove else sources, project):
        if not note.accepted:
            done.waiting += 1
        elif note.kind == "pattern":
            patterns.append(note)
        elif skill_name(note) not in skills:
            folder = (source.index.store.root / note.path).parent
            # Trusting someone else's skill approves its text, not the scripts beside it.
            files = skill_files(note, folder if source.origin in ("personal", "named") else None)
            skills[skill_name(note)] = _Skill(files, folder)
            done.skills.append(note.id)
    plan, own = _Plan(done, root, force), OwnEntries(workspace, sources)
    if not only_skills:
        blocks = RuleBlocks(patterns, own, root, done, force=force)
        plan.rules(blocks, chosen or ["codex"])
        own.record([] if dry_run else blocks.entries)
    plan.skills(chosen, skills)
    plan.carry_out()
    return done


def _in_scope(sources: Sequence[Source], project: Project | None) -> Iterator[tuple[Source, Note]]:
    for source in sources:
        shipped = project is not None and source.index.store.root == Path(project.root, "kb")
        for note in source.index.notes("pattern", "skill"):
            if project:
                its_own = note.project in project.names or (shipped and not note.project)
                belongs = its_own and note.context != "personal"
            else:
                belongs = not note.project and source.origin != "project"
            for_one_reader = ":" in (note.context or "")  # Such as `agent:codex`.
            only_holds_a_guard = "rule" in note.source  # For a rule that stands in a file.
            if (
                belongs
                and not only_holds_a_guard
                and note.status == "active"
                and not for_one_reader
                and source.admits(note)
            ):
                yield source, note


class _Plan:
    """Gathers the edits of an export, and makes none until `carry_out`."""

    def __init__(self, done: Exported, project: Path | None, force: bool) -> None:
        self._done = done
        self._project = project
        self._force = force
        self._edits: dict[Path, bytes | None] = {}
        """By real path, so that a link is written through and never replaced."""
        self._executable: set[Path] = set()

    def rules(self, blocks: RuleBlocks, hosts: Sequence[str]) -> None:
        for target in blocks.targets(hosts):
            try:
                if blocks.has_patterns or has_block(read(target.path)):
                    self._edits.setdefault(self._real(target.path), blocks.content(target))
            except ReflectError as error:
                self._done.refused.append(f"{self._shown(target.path)}: {error}. {error.remedy}".strip())

    def skills(self, hosts: Sequence[str], skills: Mapping[str, _Skill]) -> None:
        wanted = {folder for host in ("codex", "claude-code", *hosts) for folder in skill_folders(host, self._project)}
        for parent in sorted({folder for host in HOSTS for folder in skill_folders(host, self._project)}):
            ours = {mark.parent.name for mark in parent.glob(f"*/{EXPORTED_MARK}")}
            for name in sorted(ours | (skills.keys() if parent in wanted else set())):
                try:
                    self._skill(self._real(parent / name), skills.get(name), name in ours)
                except ReflectError as error:
                    self._done.refused.append(f"{self._shown(parent / name)}: {error}. {error.remedy}".strip())

    def _skill(self, folder: Path, skill: _Skill | None, ours: bool) -> None:
        if not ours and folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InvalidInput("another skill has this name", "Rename either.")
        files = skill.files if skill else {}
        if ours and not self._force and not is_untouched(folder, files):
            raise InvalidInput("this copy was edited by hand", "Make the edit in the knowledge base, and use --force.")
        if ours and skill and not self._force and is_current(folder, files):
            return
        names = {*files, *files_in(folder), EXPORTED_MARK}
        self._edits |= {self._real(folder / name): files.get(name) for name in sorted(names)}
        self._executable |= {folder / name for name in files if skill and os.access(skill.folder / name, os.X_OK)}

    def _real(self, path: Path) -> Path:
        real = Path(os.path.realpath(path))
        if self._project and (
            not real.is_relative_to(self._project) or ".git" in real.relative_to(self._project).parts
        ):
            raise InvalidInput("it is a link that leads out of the project's files")
        return real

    def _shown(self, path: Path) -> str:
        return shown_path(path, str(self._project) if self._project else None)

    def carry_out(self) -> None:
        for path, after in self._edits.items():
            if after == (before := path.read_bytes() if path.is_file() else None):
                continue
            (self._done.removed if after is None else self._done.written).append(shown := self._shown(path))
            if self._done.dry_run:
                with contextlib.suppress(InvalidInput):  # A picture among a skill's files has no diff.
                    self._done.diff += unified_diff(shown, before, after)
            elif after is not None:
                replace_atomically(path, after)
                if path in self._executable:
                    path.chmod(path.stat().st_mode | 0o111)
            else:
                path.unlink()
        for mark in (path for path, after in self._edits.items() if path.name == EXPORTED_MARK and after is None):
            for folder in () if self._done.dry_run else sorted([mark.parent, *mark.parent.rglob("*")], reverse=True):
                with contextlib.suppress(OSError):  # It holds something that is not ours.
                    folder.rmdir()
