"""Running the scheduled jobs, and the tiers that they keep."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from reflect.errors import InvalidInput, ReflectError
from reflect.model.strength import TIERS
from reflect.reports.doctor.finding import Finding
from reflect.text.strings import count
from reflect.upkeep import schedule
from reflect.upkeep.schedule import Result

if TYPE_CHECKING:
    from reflect.api.learning import Learning
    from reflect.index.index import Index
    from reflect.upkeep.jobs import Work
    from reflect.upkeep.tiers import Move, Placed


class Upkeep:
    """The scheduled jobs and the tiers, as `kb.upkeep`."""

    def __init__(self, kb: "Learning") -> None:
        self._kb = kb

    def run(self, jobs: Sequence[str] | str = (), *, only_due: bool = False, dry_run: bool = False) -> list[Result]:
        """Runs these jobs, or all seven, and commits what they change as one. A job that fails stops no other."""
        store, names = self._kb.store, schedule.job_names([jobs] if isinstance(jobs, str) else jobs)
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
        store = self._kb.store
        if not (store.settings.watcher.upkeep and store.exists and (jobs := schedule.due(store))):
            return []
        if not (store.commits and self._kb.mounts()[0].trusted):
            jobs = [job for job in jobs if job not in schedule.CHANGE_FILES]
        return self.run(jobs, only_due=True) if jobs else []

    def last(self) -> dict[str, Result]:
        """The last result of each job that has run on this machine."""
        return schedule.last_results(self._kb.store)

    def tiers(self, tier: str | None = None) -> list["Placed"]:
        """The notes in force, in one tier or all, the strongest first."""
        from reflect.upkeep.tiers import check_tier, placed

        check_tier(tier)
        index = self._kb.readable()
        found = [each for each in placed(index, index.notes(where="n.usable")) if tier in (None, each.tier)]
        return sorted(found, key=lambda each: (TIERS.index(each.tier), -each.strength, each.id))

    def place(self, id: str) -> "Placed":
        """One note's tier, freshness and strength."""
        from reflect.upkeep.tiers import placed

        return placed(index := self._kb.readable(), [index.get(id)])[0]

    def pin(self, id: str, tier: str | None, *, dry_run: bool = False) -> "Move":
        """Holds a note in a tier on this machine, which also keeps it from expiring here. None unpins it."""
        from reflect.upkeep.tiers import pin

        if self._kb.by != "person":
            raise InvalidInput("only the person can pin a note", "Ask them to run `reflect tier pin`.")
        return pin(index := self._kb.readable(), index.get(id), tier, dry_run=dry_run)

    def moves(self, id: str | None = None) -> list["Move"]:
        """This machine's moves between tiers, of one note or of all, oldest first."""
        from reflect.upkeep.tiers import logged_moves

        return logged_moves(str(self._kb.root), id and self._kb.readable().get(id).id)

    def _run_job(self, job: str, dry_run: bool) -> Result:
        from reflect.upkeep import jobs

        try:
            work = jobs.Work(self._kb.readable(), self._kb.llm, dry_run)
            summary = _audit(work) if job == "audit" else jobs.JOBS[job](work)
        except (ReflectError, OSError) as error:
            return Result(job, "failed", str(error))
        summary = "; ".join([summary, *work.warnings])
        return Result(job, "warning" if work.warnings else "ok", summary, "", work.details, [*work.paths], work.diff)


def _audit(work: "Work") -> str:
    """Here and not with the other jobs, because it is a report: upkeep and reports do not import each other."""
    from reflect.reports.check import check

    problems = check(work.index)
    work.details["problems"] = [vars(problem) for problem in problems]
    work.warnings += [f"see `reflect check`, starting with {problem.path}" for problem in problems[:1]]
    return f"{count(len(problems), 'problem')} in {count(sum(work.index.catalogue.counts().values()), 'note')}"


def findings(index: "Index") -> Iterator[Finding]:
    """For `doctor`: each job's last result, and the entities that drifted."""
    last = schedule.last_results(index.store)
    for result in (last[job] for job in schedule.EVERY if job in last):
        message = f"{result.job}, {result.at[:16].replace('T', ' ')} UTC: {result.summary}"
        if result.status == "ok":
            yield Finding("upkeep", "ok", message)
        else:
            yield Finding("upkeep", "warning", message, f"`reflect upkeep {result.job}` runs it again.")
    if never := [job for job in schedule.EVERY if job not in last]:
        remedy = "The watcher runs them, or `reflect upkeep`."
        yield Finding("upkeep", "info", f"not run yet: {', '.join(never)}", remedy)
    for found in last["drift"].details.get("drifting", ()) if "drift" in last else ():
        message = (
            f"the {found['recent']} recent notes about {found['entity']} differ from the {found['older']} before them"
            f" (MMD² {found['mmd']}, p = {found['p_value']})"
        )
        yield Finding("drift", "warning", message, "See whether the older ones still hold: `reflect entity show`.")
