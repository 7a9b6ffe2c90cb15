"""How often a guard applied and was kept, before and after the person switched it on."""

from datetime import UTC, datetime
from pathlib import Path

from reflect.guard.replay.results import Replay
from reflect.model.note import Note
from reflect.store.git import history
from reflect.store.notes import notefile

_COMMITS_SEARCHED = 50


def switched_on(root: Path, note: Note) -> datetime | None:
    """Since when its guard has warned or blocked without a break. None if it does neither."""
    if not _is_on(note):
        return None
    since = None
    for commit in history.commits(root, note.path, _COMMITS_SEARCHED):
        versions = notefile.parse_file(note.path, history.file_at(root, commit.id, note.path) or b"").notes
        if not any(version.id == note.id and _is_on(version) for version in versions):
            break
        since = commit.at
    return since or datetime.fromtimestamp((root / note.path).stat().st_mtime, UTC)


def before_and_after(replay: Replay, moment: datetime | None) -> dict[str, dict[str, int]]:
    """Of the calls that ran: one that was blocked has neither kept the rule nor broken it."""
    periods = {name: {"applied": 0, "kept": 0} for name in ("before", "after")}
    for occasions, kept in ((replay.kept, 1), (replay.matches, 0), (replay.lapses, 0)):
        for occasion in (each for each in occasions if each.ran):
            counts = periods["after" if occasion.follows(moment, None) else "before"]
            counts["applied"] += 1
            counts["kept"] += kept
    return periods


def _is_on(note: Note) -> bool:
    return note.accepted and note.guard is not None and note.guard.action != "watch"
