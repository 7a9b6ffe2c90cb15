"""Running the scheduled jobs, and the tiers that they keep."""

from collections.abc import Sequence
from functools import partial

from reflect.errors import ReflectError
from reflect.model.strength import TIERS
from reflect.upkeep import schedule
from reflect.upkeep.schedule import Result
from reflect.upkeep.tiers import Move, Placed, check_tier, logged_moves, pin, placed
from reflect.workspace import Workspace


class Upkeep:
    """The scheduled jobs and the tiers, as `kb.upkeep`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def run(self, jobs: Sequence[str] | str = (), *, only_due: bool = False, dry_run: bool = False) -> list[Result]:
        """Runs these jobs, or all seven, and commits what they change as one. A job that fails stops no other."""
        store, names = self._workspace.store, schedule.job_names([jobs] if isinstance(jobs, str) else jobs)
        store.require_folder()
        if only_due:
            names = [job for job in schedule.due(store) if job in names]
        if not store.exists:
            return [Result(job, "skipped", "there is no knowledge base yet") for job in names]
        results = [
            schedule.run_alone(store, job, partial(self._run_job, job, dry_run), only_if_due=only_due, dry_run=dry_run)
            for job in names
        ]
        if not dry_run and any(result.paths for result in results):
            store.commit_pending()
        return results

    def run_due(self) -> list[Result]:
        """Runs the jobs that are due, as the watcher does. It costs one small query when nothing is due.

        Nothing is changed unasked in a knowledge base that is not trusted, or that leaves its changes uncommitted.
        """
        store = self._workspace.store
        if not (store.settings.watcher.upkeep and store.exists and (jobs := schedule.due(store))):
            return []
        if not (store.commits and self._workspace.mounts()[0].trusted):
            jobs = [job for job in jobs if job not in schedule.CHANGE_FILES]
        return self.run(jobs, only_due=True) if jobs else []

    def last(self) -> dict[str, Result]:
        """The last result of each job that has run on this machine."""
        return schedule.last_results(self._workspace.store)

    def tiers(self, tier: str | None = None) -> list[Placed]:
        """The notes in force, in one tier or all, the strongest first."""
        check_tier(tier)
        index = self._workspace.readable()
        found = [each for each in placed(index, index.usable_notes()) if tier in (None, each.tier)]
        return sorted(found, key=lambda each: (TIERS.index(each.tier), -each.strength, each.id))

    def place(self, id: str) -> Placed:
        """One note's tier, freshness and strength."""
        index = self._workspace.readable()
        return placed(index, [index.get(id)])[0]

    def pin(self, id: str, tier: str | None, *, dry_run: bool = False) -> Move:
        """Holds a note in a tier on this machine, which also keeps it from expiring here. None unpins it."""
        self._workspace.require_person("pin a note", "Ask them to run `reflect tier pin`.")
        index = self._workspace.readable()
        return pin(index, index.get(id), tier, dry_run=dry_run)

    def moves(self, id: str | None = None) -> list[Move]:
        """This machine's moves between tiers, of one note or of all, oldest first."""
        return logged_moves(str(self._workspace.root), id and self._workspace.readable().get(id).id)

    def _run_job(self, job: str, dry_run: bool) -> Result:
        from reflect.upkeep.jobs import JOBS, Work  # Slow to import, and most calls find nothing due.

        try:
            work = Work(self._workspace, self._workspace.readable(), dry_run)
            summary = JOBS[job](work)
        except (ReflectError, OSError) as error:
            return Result(job, "failed", str(error))
        summary = "; ".join([summary, *work.warnings])
        return Result(job, "warning" if work.warnings else "ok", summary, "", work.details, [*work.paths], work.diff)
