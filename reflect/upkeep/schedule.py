"""When each job is due, the lock that it runs under, and its last result. Import-light: most calls find nothing due."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from reflect.errors import InvalidInput
from reflect.model.dates import format_time
from reflect.state.database import state_database
from reflect.store import clock
from reflect.store.locks import Busy, locked
from reflect.store.store import Store

EVERY = {
    "consolidate": timedelta(hours=4),
    "freshness": timedelta(hours=4),
    "prune": timedelta(days=1),
    "re-extract": timedelta(days=7),
    "re-embed": timedelta(days=7),
    "drift": timedelta(days=7),
    "audit": timedelta(days=1),
}
"""In the order in which they run."""
CHANGE_FILES = ("consolidate", "prune", "re-extract")
_RETRY = timedelta(hours=1)
# Cron starts on the minute and a job a little after it, which must not make a daily job skip every other day.
_SLACK = timedelta(minutes=5)
_SCHEMA = "CREATE TABLE IF NOT EXISTS results (job TEXT PRIMARY KEY, result TEXT)"


@dataclass(frozen=True)
class Result:
    """How one run of a job went. `details` holds what it changed or found, such as the `expired` ids."""

    job: str
    status: Literal["ok", "warning", "failed", "skipped"]
    summary: str
    at: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    diff: str = ""
    """Only for a dry run."""

    @property
    def next_due(self) -> datetime:
        """A job that failed is tried again sooner."""
        return datetime.fromisoformat(self.at) + (_RETRY if self.status == "failed" else EVERY[self.job])


def job_names(given: Iterable[str]) -> list[str]:
    """In running order, and all of them if none is given."""
    names = {job.replace("-", ""): job for job in EVERY}
    wanted = {name: name.lower().replace("-", "").replace("_", "") for name in given}
    if unknown := [name for name, plain in wanted.items() if plain not in names]:
        raise InvalidInput(f"{unknown[0]!r} is not a job", f"The jobs are {', '.join(EVERY)}.")
    return [job for plain, job in names.items() if not wanted or plain in wanted.values()]


def last_results(store: Store) -> dict[str, Result]:
    """By job, for those that have run on this machine."""
    with state_database(str(store.root), "upkeep", _SCHEMA) as database:
        return {job: Result(**json.loads(text)) for job, text in database.execute("SELECT * FROM results")}


def due(store: Store) -> list[str]:
    """The jobs to run now. A result from the future means that the clock was wrong, and holds nothing up."""
    now, last = clock.now(), last_results(store)
    waiting = {
        job for job in last.keys() & EVERY if last[job].at <= format_time(now) and now < last[job].next_due - _SLACK
    }
    return [job for job in EVERY if job not in waiting]


def run_alone(store: Store, job: str, work: Callable[[], Result], *, only_if_due: bool, dry_run: bool) -> Result:
    """Runs a job under its lock and keeps the result. A second runner does not wait, but skips it."""
    started = format_time(clock.now())
    try:
        with locked(store.state_folder / f"upkeep-{job}", f"running {job}", timeout=0):
            if only_if_due and job not in due(store):
                return Result(job, "skipped", "another reflect has just run it", started)
            if not dry_run:  # What `doctor` shows if this process is killed, or meets a bug.
                _keep(store, Result(job, "failed", "it was started, and has not finished", started))
            result = replace(work(), at=started)
            if not dry_run:
                _keep(store, result)
            return result
    except Busy as error:
        return Result(job, "skipped", str(error), started)


def _keep(store: Store, result: Result) -> None:
    # Ids hold words of their notes. Only what `doctor` shows is kept.
    kept = replace(result, details={"drifting": result.details.get("drifting", [])}, paths=[])
    with state_database(str(store.root), "upkeep", _SCHEMA) as database:
        database.execute("REPLACE INTO results VALUES (?, ?)", (result.job, json.dumps(asdict(kept))))
