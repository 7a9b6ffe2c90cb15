"""The skills and slash commands that the person has already: in their agents' folders, or in the knowledge base."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.hosts.wiring.registry import HOSTS, host_named, skill_folders
from reflect.learn.skills.routines import Routine
from reflect.learn.skills.steps import usual_actions
from reflect.model.note import Note
from reflect.model.skill import EXPORTED_MARK, skill_name
from reflect.text.decoding import searchable_text

_IN_A_PROJECT = (
    ".claude/commands/**/*.md",
    ".cursor/commands/*.md",
    ".gemini/commands/**/*.toml",
    ".github/prompts/*.prompt.md",
    ".codex/skills/*/SKILL.md",
    ".gemini/skills/*/SKILL.md",
    ".cursor/skills/*/SKILL.md",
)
_IN_A_HOME = {
    "claude-code": ("commands/**/*.md", "plugins/cache/*/*/*/commands/*.md", "plugins/cache/*/*/*/skills/*/SKILL.md"),
    "codex": ("prompts/*.md", "skills/*/SKILL.md"),
    "gemini": ("commands/**/*.toml", "skills/*/SKILL.md"),
    "cursor": ("commands/*.md", "skills/*/SKILL.md"),
}
_FEWEST_COMMANDS = 3
_ANY_JOB_HAS = ("git add", "git commit", "git push", "git fetch", "git pull", "git checkout")


class OwnSkill(NamedTuple):
    """One that is not ours to write again."""

    name: str
    text: str
    file: Path | None = None
    note: Note | None = None

    @classmethod
    def of_note(cls, note: Note) -> "OwnSkill":
        return cls(skill_name(note), note.text, note=note)

    @property
    def can_be_patched(self) -> bool:
        """A plugin's files are replaced at its next update, and Gemini CLI's commands are not Markdown."""
        return self.file is None or (self.file.suffix == ".md" and not _is_of_a_plugin(self.file))


def own_skills(roots: Iterable[str]) -> list[OwnSkill]:
    """In these checkouts, and then in the user's folders. Not the copies that `reflect export` wrote."""
    found = []
    for file in dict.fromkeys(_files(roots)):
        name = file.parent.name if file.name == "SKILL.md" else file.name.partition(".")[0]
        if name != "reflect" and file.is_file() and not file.with_name(EXPORTED_MARK).exists():
            try:
                found.append(OwnSkill(name.lower(), searchable_text(file.read_bytes()), file))
            except OSError:
                continue  # Then no agent can read it either.
    return found


def own_skill_for(routine: Routine, name: str, skills: Sequence[OwnSkill]) -> OwnSkill | None:
    """One by which they have asked for the job, one with the name that ours would have, or one with its commands."""
    for skill in skills:
        if sum(skill.name in run.skills for run in routine.runs) >= len(routine.runs) / 2 or skill.name == name:
            return skill
        if sum(run.via == skill.name for run in routine.runs) >= len(routine.runs) / 4:
            return skill
    usual = (each.action for each in usual_actions(routine.runs, 0.5))
    keys = [action.key for action in usual if action.kind == "command" and not action.only_looks]
    if len(keys) < _FEWEST_COMMANDS or set(keys) <= set(_ANY_JOB_HAS):
        return None
    theirs = (skill for skill in skills if not (skill.file and _is_of_a_plugin(skill.file)))
    telling = [key for key in keys if key not in _ANY_JOB_HAS]
    enough = max(2, 2 * len(telling) / 3)
    having = [skill for skill in theirs if sum(key in skill.text for key in telling) >= enough]
    return min(having, key=lambda skill: len(skill.text), default=None)


def _files(roots: Iterable[str]) -> Iterator[Path]:
    for root in (*map(Path, roots), None):
        for folder in sorted({folder for host in HOSTS for folder in skill_folders(host, root)}):
            yield from sorted(folder.glob("*/SKILL.md"))
        for pattern in _IN_A_PROJECT:
            yield from sorted(root.glob(pattern)) if root else ()
    for host, patterns in _IN_A_HOME.items():
        for pattern in patterns:
            yield from sorted(host_named(host).home().glob(pattern))


def _is_of_a_plugin(file: Path) -> bool:
    return "/plugins/cache/" in file.as_posix()
