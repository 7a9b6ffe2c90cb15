"""Puts accepted patterns and skills where agents read them without any hook, and withdraws what no longer holds."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from reflect.errors import InvalidInput, ReflectError
from reflect.exchange.export.block import has_block, rule_line, with_rules
from reflect.exchange.export.instruction_files import RuleFile, hosts_in_use, rule_files
from reflect.exchange.export.skills import files_in, is_current, is_untouched, skill_files
from reflect.hosts.wiring.registry import HOSTS, found_hosts, host_named, skill_folders
from reflect.index.source import Source
from reflect.model.note import Note
from reflect.model.skill import EXPORTED_MARK, skill_name
from reflect.store.atomic import replace_atomically
from reflect.store.projects.identity import Project
from reflect.text.diffs import unified_diff
from reflect.text.paths import shown_path
from reflect.text.strings import count
from reflect.workspace import Workspace

BLOCK_CHARS = 4000
_CODEX_READS_BYTES = 32 * 1024


@dataclass
class Exported:
    """What an export did: the ids that went out, and the paths that were written or removed."""

    patterns: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    waiting: int = 0
    """Patterns and skills that would be exported if the person accepted them."""
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """Files that were left as they are, each with the reason."""
    notices: list[str] = field(default_factory=list)
    diff: str = ""
    dry_run: bool = False

    def to_json(self) -> dict[str, Any]:
        """What `reflect export --json` prints."""
        return dict(vars(self))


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
    sources: Sequence[Source], hosts: Sequence[str], project: Project | None, *, force: bool, dry_run: bool
) -> Exported:
    """Into a project's files go its own lessons; with no project, those for everywhere go into the user's.

    With no sources, everything is withdrawn. What an earlier export wrote is kept current whichever hosts are named.
    """
    done, root = Exported(dry_run=dry_run), Path(project.root) if project else None
    chosen = [host_named(name).name for name in hosts] or [*found_hosts(), *(hosts_in_use(root) if root else ())]
    patterns, skills = [], dict[str, _Skill]()
    for source, note in _in_scope(sources, project):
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
    plan = _Plan(done, root, force)
    plan.rules(chosen or ["codex"], _fitting(patterns, done))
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
            if belongs and note.status == "active" and not for_one_reader and source.admits(note):
                yield source, note


def _fitting(patterns: Sequence[Note], done: Exported) -> list[str]:
    """The best-proved that fit, in an order that new evidence does not change."""
    lines, room, left_out = dict[str, str](), BLOCK_CHARS, 0
    for pattern in sorted(patterns, key=lambda note: (not note.important, -note.proof_count, note.id)):
        if len(line := rule_line(pattern)) >= room:
            left_out += 1
        elif line not in lines.values():
            lines[pattern.id], room = line, room - len(line) - 1
    if left_out:
        done.notices.append(f"{count(left_out, 'pattern')} did not fit the block's {BLOCK_CHARS:,} characters")
    done.patterns = sorted(lines)
    return [lines[name] for name in done.patterns]


class _Plan:
    """Gathers the edits of an export, and makes none until `carry_out`."""

    def __init__(self, done: Exported, project: Path | None, force: bool) -> None:
        self._done = done
        self._project = project
        self._force = force
        self._edits: dict[Path, bytes | None] = {}
        """By real path, so that a link is written through and never replaced."""
        self._executable: set[Path] = set()

    def rules(self, hosts: Sequence[str], lines: Sequence[str]) -> None:
        earlier = [host for host in HOSTS for file in rule_files([host], self._project) if has_block(_read(file.path))]
        for file in rule_files([*hosts, *earlier], self._project):
            try:
                self._rule_file(file, lines)
            except ReflectError as error:
                self._done.refused.append(f"{self._shown(file.path)}: {error}. {error.remedy}".strip())
        if without := [host for host in hosts if lines and not rule_files([host], self._project)]:
            self._done.notices.append(f"no instruction file of the user's is known for {', '.join(without)}")

    def _rule_file(self, file: RuleFile, lines: Sequence[str]) -> None:
        before = _read(file.path)
        if not lines and not has_block(before):
            return
        path = self._real(file.path)
        if path in self._edits:
            return
        after = with_rules(
            before if path.exists() else file.opening, [] if file.imports_block else lines, force=self._force
        )
        emptied = not lines and after in (b"", file.opening) and not file.path.is_symlink()
        self._edits[path] = None if emptied else after
        if file.path.name == "AGENTS.md" and lines:
            if after.rfind(b"<!-- reflect:end") > _CODEX_READS_BYTES:
                self._done.notices.append("Codex reads only 32 KiB of AGENTS.md: move the block further up in it")
            if file.path.with_name("AGENTS.override.md").exists():
                self._done.notices.append(
                    "Codex reads AGENTS.override.md in place of AGENTS.md, and so misses the block"
                )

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


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
