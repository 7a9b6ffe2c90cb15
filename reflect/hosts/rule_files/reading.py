"""Reads the rule files that hosts load, with those that they import. A file that cannot be read costs only itself."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput
from reflect.hosts.rule_files import places
from reflect.hosts.rule_files.generated import EXPORTED_BLOCK, GeneratedBlock, generated_blocks, without_blocks
from reflect.hosts.rule_files.rules import Rule, rules_in, title_of
from reflect.model.problem import Problem
from reflect.store.git.working_tree import unignored
from reflect.store.projects.identity import switched_off
from reflect.store.redaction.private_passages import find_private
from reflect.text.decoding import text_of
from reflect.text.front_matter import read_front_matter
from reflect.text.markdown import mask_fences, without_comments
from reflect.text.paths import shown_path
from reflect.text.strings import printable

MAX_BYTES = 1_000_000
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[^\s`])*[^\s`.,;:!?)*_])")
_IMPORT_DEPTH = 5
_PROSE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt")
_HOSTS_FOLDER = re.compile(r"(?:^|/)\.(?:claude|cursor|github)/.*")
_OTHERS_CODE = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|\.venv)/")
_DOCS_FOLDERS = ("docs", "doc", ".agents")
_GLOB = re.compile(r"(?:\{[^}]*\}|[^,\[\]\"'\s])+")
_EVERY_FILE = ("*", "**", "**/*")


@dataclass
class RuleFile:
    """One file, however many hosts load it and under however many names."""

    path: Path
    """With its links resolved."""
    shown: str
    """From the top of the project, or from `~`."""
    is_users: bool
    """It is one of the person's own, for every project."""
    written: str
    folder: str = ""
    """The part of the project that it is for. Empty for all of it."""
    hosts: list[str] = field(default_factory=list)
    codex_reads: int | None = None
    """How many of its lines, if Codex cuts it short."""
    is_a_chapter: bool = False
    """It lies among the docs, and a file at the top points to it, so it is about the whole project."""
    is_claudes_fallback: bool = False
    """It is an `AGENTS.md` that Claude Code loads only for want of a `CLAUDE.md`."""

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        return read_front_matter(self.written).fields

    @cached_property
    def generated(self) -> list[GeneratedBlock]:
        return generated_blocks(self.written)

    @cached_property
    def text(self) -> str:
        """What people wrote for the agent, without private passages, and with every line in its place."""
        text = without_blocks(self.written, self.generated)
        for start, end, _ in reversed(find_private(text)):
            text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
        return without_comments(read_front_matter(text).body)

    @cached_property
    def rules(self) -> list[Rule]:
        return rules_in(self.text)

    @cached_property
    def title(self) -> str | None:
        return title_of(self.text)

    @property
    def statements(self) -> list[Rule]:
        return [statement for rule in self.rules for statement in rule.statements()]

    @property
    def exported(self) -> str:
        """The inside of the block that `reflect export` wrote."""
        found = EXPORTED_BLOCK.search(mask_fences(self.written))
        return self.written[found.start("text") : found.end("text")] if found else ""

    @property
    def scope(self) -> tuple[str, ...]:
        """Globs for the files that its rules are about. Empty for all."""
        globs = scope_in(self.fields)
        if not self.folder or self.is_a_chapter:
            return globs
        below = [glob if "/" in glob else f"**/{glob}" for glob in globs] or ["**"]
        return tuple(f"{self.folder}/{glob}" for glob in below)

    @property
    def is_always_loaded(self) -> bool:
        return not (self.folder or self.scope or is_on_request(self.path, self.fields))

    def given_to(self, line: int) -> list[str]:
        """The hosts whose every session starts with this line."""
        if not self.is_always_loaded:
            return []
        is_cut_off = self.codex_reads is not None and line > self.codex_reads
        return [host for host in self.hosts if not (host == "codex" and is_cut_off)]


@dataclass
class RuleFiles:
    """The files that were found, and why any was left out."""

    files: list[RuleFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    missing: list[Path] = field(default_factory=list)
    """Imports that lead to nothing."""


def read_rule_files(root: Path | None, hosts: Sequence[str] = places.HOSTS, *, nested: bool = True) -> RuleFiles:
    """The project's files and the user's. Without `nested`, git is not run, and sub-folders are not looked into."""
    reader = _Reader(root)
    folders = [root] if root else []
    if root and nested:
        folders += _folders_with_rules(root)
    for host in hosts:
        if root:
            for folder in folders:
                for path in places.in_a_folder(host, root, folder):
                    reader.load(host, path, inside=root, folder=folder.relative_to(root).as_posix().removesuffix("."))
            for path in places.above_the_project(host, root):
                reader.load(host, path)
        for path in places.of_the_user(host):
            reader.load(host, path, is_users=True)
    return reader.result()


def scope_in(fields: Mapping[str, Any]) -> tuple[str, ...]:
    """Cursor's `globs`, Copilot's `applyTo`, or the `paths` of Claude Code and Cline."""
    given = fields.get("paths") or fields.get("globs") or fields.get("applyTo") or []
    globs = given if isinstance(given, list) else _GLOB.findall(str(given))
    if _always_applies(fields) or any(glob in _EVERY_FILE for glob in globs):
        return ()
    return tuple(glob.removeprefix("./") for glob in globs if glob)


def is_on_request(path: Path, fields: Mapping[str, Any]) -> bool:
    """Cursor loads a rule without `alwaysApply` only for its globs, or when the agent asks for it."""
    return path.suffix == ".mdc" and bool(fields) and not _always_applies(fields)


def _always_applies(fields: Mapping[str, Any]) -> bool:
    return str(fields.get("alwaysApply")).lower() == "true"


def _folders_with_rules(root: Path) -> list[Path]:
    names = {"CLAUDE.md", "CLAUDE.local.md", ".cursorrules", *places.codex_names(root), *places.gemini_names(root)}
    folders = set()
    for name in unignored(root):
        if hosts_folder := _HOSTS_FOLDER.search(name):
            folders.add(name[: hosts_folder.start()])
        elif name.rpartition("/")[2] in names:
            folders.add(name.rpartition("/")[0])
    wanted = (folder for folder in sorted(folders) if folder and not _OTHERS_CODE.search(f"{folder}/"))
    return [root / folder for folder in wanted if not switched_off(str(root / folder))]


class _Reader:
    """Gathers the files of several hosts."""

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._files: dict[Path, RuleFile] = {}
        self._problems: dict[Problem, None] = {}
        self._missing: list[Path] = []

    def result(self) -> RuleFiles:
        files = list(self._files.values())
        at_the_top = "\n".join(file.written for file in files if not file.folder and not file.is_users)
        for file in files:
            if file.folder in _DOCS_FOLDERS and file.shown in at_the_top:
                file.is_a_chapter = True
            if "codex" in file.hosts and not file.is_users:
                data, limit = file.written.encode(), places.codex_limit(self._root)
                file.codex_reads = data.count(b"\n", 0, limit) if len(data) > limit else None
        return RuleFiles(files, list(self._problems), self._missing)

    def load(
        self,
        host: str,
        path: Path,
        *,
        inside: Path | None = None,
        folder: str = "",
        is_users: bool = False,
        chain: tuple[Path, ...] = (),
    ) -> None:
        """A cloned repository's files must stay `inside` it, or they could point at anything of the user's."""
        real = Path(os.path.realpath(path))
        try:
            if inside and not real.is_relative_to(inside):
                raise InvalidInput("it is a link that leads out of the project")
            if real not in self._files:
                self._files[real] = RuleFile(real, self._shown(real), is_users, _read(real), folder)
        except (InvalidInput, OSError) as error:
            self._leave_out(path, None, f"left out: {getattr(error, 'strerror', error)}")
            return
        file = self._files[real]
        file.folder = file.folder if folder else ""
        if host in file.hosts:
            return
        file.hosts.append(host)
        if host == "claude-code" and path.name == "AGENTS.md" and not chain:
            file.is_claudes_fallback = True
        if host not in places.FOLLOW_IMPORTS:
            return
        for line, target in _imports(file, path):
            if reason := self._why_not_followed(target, inside, (*chain, real)):
                self._leave_out(real, line, f"its import of {self._shown(target)} is not followed: {reason}")
            else:
                self.load(host, target, inside=inside, folder=folder, is_users=is_users, chain=(*chain, real))

    def _why_not_followed(self, target: Path, inside: Path | None, chain: Sequence[Path]) -> str | None:
        if not os.path.isfile(target):
            self._missing.append(target)
            return "there is no such file"
        if target in chain:
            return "the imports go round in a loop"
        if inside and not target.is_relative_to(inside):
            return "it leads out of the project"
        return f"hosts follow imports only {_IMPORT_DEPTH} deep" if len(chain) > _IMPORT_DEPTH else None

    def _leave_out(self, path: Path, line: int | None, message: str) -> None:
        self._problems[Problem(self._shown(path), line, message, "warning")] = None

    def _shown(self, path: Path) -> str:
        return shown_path(path, str(self._root) if self._root else None)


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(f"it is larger than {MAX_BYTES // 10**6} MB")
    return printable(text_of(path.read_bytes()))


def _imports(file: RuleFile, named: Path) -> Iterator[tuple[int, Path]]:
    """The line and the real path of each. Code, such as `@package.json`, holds no rules."""
    if "@" not in file.written:
        return
    for number, line in enumerate(mask_fences(file.text).split("\n"), 1):
        for name in _IMPORT.findall(re.sub(r"`[^`]*`", "", line)):
            target = named.parent / os.path.expanduser(name.replace("\\ ", " ").partition("#")[0])
            if target.suffix.lower() in _PROSE_SUFFIXES or target.name == "README":
                yield number, Path(os.path.realpath(target))
