"""Plays a year of use on a moved clock, and exits 1 unless every claim about it holds.

    python -m benchmarks.year [--sessions 2000] [--days 365] [--seed 7] [--keep DIR]

Each day's sessions are written as Claude Code transcripts and learned. Upkeep runs what is due, an agent leaves a
note, and once a week the real hook starts a session. The real command learns on the last days of the first and the last
month, and its CPU time is the cost that is compared. The other days are learned in this process, to save start-ups.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

from benchmarks.measuring import REFLECT, scratch_home
from benchmarks.year_story import PROJECTS, START, Lesson, story, write_transcript

TIMED_DAYS = 5
TOP = 5
MOST_GROWTH = 2.0


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def run(*command: object, stdin: str = "", cwd: Path | None = None) -> str:
    done = subprocess.run([*map(str, command)], input=stdin, cwd=cwd, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr}")
    return done.stdout


class Year:
    def __init__(self, home: Path, lessons: list[Lesson]) -> None:
        from reflect import KnowledgeBase

        self.home, self.lessons = home, lessons
        self.folders = {name: home / "code" / name for name in PROJECTS}
        for name, folder in self.folders.items():
            run("git", "init", "-q", "-b", "main", folder)
            run("git", "-C", folder, "remote", "add", "origin", f"https://example.com/acme/{name}.git")
        self.kb = KnowledgeBase()
        self.kb.init()
        self.faults: dict[str, list[str]] = {name: [] for name in ("lost", "superseded", "budget", "dirty", "upkeep")}
        self.asked = self.reads = self.tempted = 0
        self.starts: list[int] = []

    def read(self, day: int, project: str, *, hook: bool) -> None:
        """Asks about every lesson in force, and with `hook` starts a session and asks about the reversed ones."""
        before = self._git_state()
        lessons = [lesson for lesson in self.lessons if lesson.project == project]
        ended = [lesson for lesson in lessons if lesson.until is not None and lesson.until <= day]
        if hook:
            self.starts.append(len(given := self._hook(project, f"day-{day}", "SessionStart", source="startup")))
            if len(given) > self.kb.workspace.store.settings.inject.start_chars:
                self.faults["budget"].append(f"day {day}: {len(given)} characters")
            if not given and any(lesson.holds_on(day) for lesson in lessons):
                self.faults["budget"].append(f"day {day}: nothing was given in {project}")
            if ended:
                given += self._hook(project, f"day-{day}", "UserPromptSubmit", prompt=ended[day % len(ended)].question)
                self.tempted += 1
            self.faults["superseded"] += [f"day {day}: {each.words}" for each in ended if each.words in given]
        for lesson in (lesson for lesson in lessons if lesson.holds_on(day) and not hook):
            self.asked += 1
            hits = self.kb.using(cwd=str(self.folders[project])).recall(lesson.question, TOP).results
            # Its episode holds the words too, but only a pattern or a correction shows that it was learned.
            notes = [hit.note for hit in hits if hit.note.kind in ("pattern", "correction")]
            evidence = self.kb.workspace.index.by_id(each for note in notes for each in note.standing.evidence).values()
            if not any(lesson.words in note.text for note in (*notes, *evidence)):
                self.faults["lost"].append(f"day {day}, {project}: {lesson.words}")
        self.reads += 1
        if (after := self._git_state()) != before or after[0]:
            self.faults["dirty"].append(f"day {day}: {after[0] or 'a commit was made'}")

    def tempt(self, day: int) -> None:
        """Opens a session on the very subject of each lesson that was reversed."""
        for number, lesson in enumerate(each for each in self.lessons if each.until is not None):
            self.tempted += 1
            if lesson.words in self._hook(lesson.project, f"end-{number}", "UserPromptSubmit", prompt=lesson.question):
                self.faults["superseded"].append(f"day {day}: {lesson.words}")

    def _hook(self, project: str, session: str, event: str, **rest: str) -> str:
        from reflect.state import queue

        payload = {"session_id": session, "cwd": str(self.folders[project]), "hook_event_name": event, **rest}
        answer = run(REFLECT, "hook", "claude-code", stdin=json.dumps(payload), cwd=self.folders[project])
        deadline = time.monotonic() + 120
        while queue.queued(str(self.kb.root)) and time.monotonic() < deadline:  # The worker that the hook started.
            time.sleep(0.1)
        return str(json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def _git_state(self) -> tuple[str, str]:
        return run("git", "-C", self.kb.root, "status", "--porcelain"), run("git", "-C", self.kb.root, "rev-parse", "@")


def play(home: Path, seed: int, days: int, sessions: int) -> bool:

    os.environ["REFLECT_NOW"] = START.isoformat()
    lessons, by_day = story(seed, days, sessions)
    year, month = Year(home, lessons), max(days // 12, TIMED_DAYS + 1)
    timed = {"first": range(month - TIMED_DAYS, month), "last": range(days - TIMED_DAYS, days)}
    command: dict[int, float] = {}
    warm: dict[int, float] = {}
    upkeep: dict[int, float] = {}
    for day, held in enumerate(by_day):
        os.environ["REFLECT_NOW"] = (START + timedelta(days=day, hours=20)).isoformat()
        for session in held:
            write_transcript(home, year.folders[session.project], session)
        started, costs = cpu_seconds(), command if any(day in span for span in timed.values()) else warm
        run(REFLECT, "--all") if costs is command else year.kb.learn(all_projects=True)
        costs[day] = cpu_seconds() - started
        if day % 7 == 0:
            year.kb.using(by="agent").remember(f"Scratch branch wip-{day} was pushed", type="event", half_life_days=10)
        started = cpu_seconds()
        year.faults["upkeep"] += [
            f"day {day}: {each.job}: {each.summary}" for each in year.kb.upkeep.run_due() if each.status == "failed"
        ]
        upkeep[day] = cpu_seconds() - started
        if day % 7 == 6:
            year.read(day, PROJECTS[day // 7 % len(PROJECTS)], hook=True)
        for project in PROJECTS if day % (3 * month) == month - 1 or day == days - 1 else ():
            year.read(day, project, hook=False)
        if day % month == 0:
            print(f"day {day}: {cpu_seconds():.0f} s of CPU so far", file=sys.stderr, flush=True)
    year.tempt(days - 1)

    first, last = (median(command[day] for day in span) for span in timed.values())
    faults, reversed_ = year.faults, sum(lesson.until is not None for lesson in lessons)
    claims = [
        (f"lessons in force are among the top {TOP} ({year.asked} questions)", faults["lost"], year.asked),
        (
            f"no superseded lesson is injected ({year.tempted} sessions after a reversal)",
            faults["superseded"],
            year.tempted,
        ),
        (
            f"the session start is in budget (at most {max(year.starts, default=0)} characters)",
            faults["budget"],
            year.starts,
        ),
        (f"reading leaves git clean ({year.reads} checks)", faults["dirty"], year.reads),
        ("no upkeep job fails", faults["upkeep"], days),
        (
            f"a day's `reflect` costs {first:.2f} s of CPU in the first month and {last:.2f} s in the last",
            [f"{last / first:.1f} times as much"] * (last > MOST_GROWTH * first),
            first,
        ),
    ]
    print(
        f"{sessions} sessions in {days} days, with {len(lessons)} planted lessons, {reversed_} of them reversed later"
    )
    for claim, broken, tested in claims:
        print(
            f"{'FAILED' if broken or not tested else 'ok':<7}{claim}", *(f"\n         {each}" for each in broken[:20])
        )
    for name, costs in (("learning without start-up", warm), ("upkeep", upkeep)):
        early, late = (
            [cost for day, cost in costs.items() if day in span] for span in (range(month), range(days - month, days))
        )
        print(f"{name}, median a day: {median(early):.2f} s in the first month, {median(late):.2f} s in the last")
    print(f"notes: {year.kb.workspace.index.catalogue.counts()}, {len(year.kb.notes(status='expired'))} expired")
    print(f"in all: {cpu_seconds():.0f} s of CPU")
    year.kb.close()
    return all(tested and not broken for _, broken, tested in claims)


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="play in this new folder, and leave it there")
    options = parser.parse_args()
    if options.days < 3 * TIMED_DAYS or options.sessions < options.days:
        parser.error(f"it takes at least {3 * TIMED_DAYS} days, and a session for each")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    with scratch_home(options.keep) as home:
        os.environ["REFLECT_HOOK_SECONDS"] = "60"  # What the hook says is measured here, not how a busy machine copes.
        return 0 if play(home, options.seed, options.days, options.sessions) else 1


if __name__ == "__main__":
    sys.exit(main())
