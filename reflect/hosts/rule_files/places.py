"""Which rule files each host loads. A new host is one entry in `_IN_A_FOLDER`, and one in `of_the_user`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from reflect.errors import ReflectError
from reflect.hosts.wiring.host import folder_from
from reflect.hosts.wiring.registry import host_named
from reflect.hosts.wiring.settings_file import SettingsFile

FOLLOW_IMPORTS = ("claude-code", "gemini")
"""The hosts that load the file which an `@path` names."""
USERS_NAMES = {
    "claude-code": "CLAUDE.md",
    "codex": "AGENTS.md",
    "gemini": "GEMINI.md",
    "copilot": "copilot-instructions.md",
}
"""The usual name of the user's own file, in the host's folder."""
HERMES_NAMES = [".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md"]
"""It loads the first of these that is there."""
_READ_SUBFOLDERS = ("claude-code", "codex", "gemini", "copilot", "cursor")
_CLAUDES_OWN = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CURSORS_OWN = (".cursorrules", ".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md")
_OTHER_NAMES = (
    *(".claude/rules", ".cursorrules", ".cursor/rules", ".clinerules", ".cline/rules", ".hermes.md", "HERMES.md"),
    *(".github/copilot-instructions.md", ".github/instructions"),
)
_CODEX_BYTES = 32 * 1024


def of_the_user(host: str) -> list[Path]:
    """The files that it loads in every project."""
    if host == "cline":
        return _existing(Path.home(), "Documents/Cline/Rules/*.md", ".agents/AGENTS.md")
    if host == "opencode":
        return _existing(folder_from("XDG_CONFIG_HOME", Path.home() / ".config"), "opencode/AGENTS.md")
    home = host_named(host).home()
    if host == "codex":
        return _existing(home, "AGENTS.override.md", "AGENTS.md")[:1]
    if host == "gemini":
        return _existing(home, *dict.fromkeys(("GEMINI.md", *gemini_names(None))))
    if host == "claude-code":
        return _existing(home, "CLAUDE.md", "rules/**/*.md")
    return _existing(home, USERS_NAMES[host]) if host in USERS_NAMES else []


def above_the_project(host: str, root: Path) -> list[Path]:
    """Only Claude Code looks past the top of the repository."""
    if host != "claude-code":
        return []
    own = of_the_user(host)
    return [path for folder in reversed(root.parents) for path in _existing(folder, *_CLAUDES_OWN) if path not in own]


def in_a_folder(host: str, root: Path, folder: Path) -> list[Path]:
    """The files that it loads for work in this folder of the project, apart from those of the folders above."""
    return _IN_A_FOLDER[host](root, folder) if folder == root or host in _READ_SUBFOLDERS else []


def settings_files(root: Path | None) -> list[Path]:
    """Those that can rename a rule file."""
    own = [host_named("codex").home() / "config.toml", host_named("gemini").home() / "settings.json"]
    return [*own, root / ".codex/config.toml", root / ".gemini/settings.json"] if root else own


def to_watch(root: Path | None) -> list[Path]:
    """The paths at which a new file, or a change, alters what is loaded at the start of a session."""
    names = [*_CLAUDES_OWN, *codex_names(root), *gemini_names(root), *_OTHER_NAMES]
    paths = []
    if root:
        paths += [root / name for name in names]
        paths += [folder / name for folder in root.parents for name in _CLAUDES_OWN]
    homes = [host_named(host).home() for host in ("claude-code", "codex", "gemini", "copilot")]
    paths += [home / name for home in homes for name in (*USERS_NAMES.values(), "AGENTS.override.md", "rules")]
    return [*paths, *settings_files(root)]


def gemini_names(root: Path | None) -> list[str]:
    named = _setting(root, "settings.json", "context", "fileName") or _setting(root, "settings.json", "contextFileName")
    return _names(named) or ["GEMINI.md"]


def codex_names(root: Path | None) -> list[str]:
    """It loads the first of these that is there."""
    return ["AGENTS.override.md", "AGENTS.md", *_names(_setting(root, "config.toml", "project_doc_fallback_filenames"))]


def codex_limit(root: Path | None) -> int:
    """How many bytes of a project's file it reads."""
    limit = _setting(root, "config.toml", "project_doc_max_bytes")
    return limit if isinstance(limit, int) else _CODEX_BYTES


def _claude_code(root: Path, folder: Path) -> list[Path]:
    has_its_own = _existing(folder, *_CLAUDES_OWN) or _existing(root, *_CLAUDES_OWN)
    names = _CLAUDES_OWN if has_its_own or above_the_project("claude-code", root) else ("AGENTS.md",)
    return _existing(folder, *names, ".claude/rules/**/*.md")


def _hermes(root: Path, folder: Path) -> list[Path]:
    first = _existing(folder, *HERMES_NAMES)[:1]
    return first or _existing(folder, *_CURSORS_OWN)


_IN_A_FOLDER: dict[str, Callable[[Path, Path], list[Path]]] = {
    "claude-code": _claude_code,
    "codex": lambda root, folder: _existing(folder, *codex_names(root))[:1],
    "gemini": lambda root, folder: _existing(folder, *gemini_names(root)),
    "copilot": lambda _, folder: _existing(
        folder, "AGENTS.md", ".github/copilot-instructions.md", ".github/instructions/**/*.md"
    ),
    "cursor": lambda _, folder: _existing(folder, *_CURSORS_OWN),
    "cline": lambda _, folder: _existing(folder, "AGENTS.md", ".clinerules", ".clinerules/*.md", ".cline/rules/*.md"),
    "opencode": lambda _, folder: _existing(folder, "AGENTS.md"),
    "hermes": _hermes,
}
HOSTS = tuple(_IN_A_FOLDER)


def _existing(folder: Path, *patterns: str) -> list[Path]:
    found = (sorted(folder.glob(pattern)) if "*" in pattern else [folder / pattern] for pattern in patterns)
    return [path for paths in found for path in paths if _is_file(path)]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A folder above the project may be closed to this user.
        return False


def _setting(root: Path | None, file_name: str, *keys: str) -> Any:
    """The project's value, or else the user's. A host passes over a file that it cannot read, too."""
    for path in reversed(settings_files(root)):
        try:
            if path.name == file_name and _is_file(path) and (value := SettingsFile.read(path).get(*keys)) is not None:
                return value
        except ReflectError:
            continue
    return None


def _names(value: object) -> list[str]:
    """Only those that stay inside the folder."""
    given: Iterable[object] = value if isinstance(value, list) else [value]
    names = (name.strip() for name in given if isinstance(name, str))
    return [name for name in names if name and not Path(name).is_absolute() and ".." not in name and "*" not in name]
