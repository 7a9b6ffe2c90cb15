"""How the scheduled jobs last went."""

from collections.abc import Iterator

from reflect.index.index import Index
from reflect.reports.doctor.finding import Finding
from reflect.upkeep import schedule


def findings(index: Index) -> Iterator[Finding]:
    """Each job's last result, and the entities that drifted."""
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
    if "drift" not in last:
        return
    for found in last["drift"].details.get("drifting", ()):
        message = (
            f"the {found['recent']} recent notes about {found['entity']} differ from the {found['older']} before them"
            f" (MMD² {found['mmd']}, p = {found['p_value']})"
        )
        yield Finding("drift", "warning", message, "See whether the older ones still hold: `reflect entity show`.")
