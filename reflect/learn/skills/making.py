"""The stage of learning that makes and keeps up skills, for each project that has something new."""

from typing import TYPE_CHECKING

from reflect.learn.lessons.lessons import Lessons
from reflect.model.note import digest
from reflect.store.projects.identity import Project

if TYPE_CHECKING:
    from reflect.learn.judge.reader import Judge


def make_skills(lessons: Lessons, judge: "Judge | None", asked: Project | None, *, background: bool) -> None:
    """A judge is asked only about one project's routines, or with None about all.

    It reads many sessions, so in the background it runs once for each new session, and not for each new turn.
    """
    log = lessons.log
    query = "SELECT project, count(*), count(DISTINCT session) FROM said WHERE project NOT NULL GROUP BY 1 ORDER BY 1"
    for project, turns, sessions in log.database.execute(query).fetchall():
        own_judge = judge if asked is None or project in asked.names else None
        accepted = [note.id for note in lessons.of_kind("skill") if note.accepted and note.project in (project, None)]
        if sessions < 3 and not accepted:
            continue
        mark = f"skills {'judged' if own_judge else 'made'} {project}"
        state = [str(sessions), digest(*sorted(accepted)), str(turns)]
        compared = 2 if background and not own_judge else 3
        if (log.mark(mark) or "").split()[:compared] == state[:compared] and not (own_judge and own_judge.again):
            continue
        from reflect.learn.skills.project import ProjectSkills

        if ProjectSkills(lessons, project, turns).update(own_judge):
            log.set_mark(mark, " ".join(state))
            log.set_mark(f"skills made {project}", " ".join(state))
            log.set_mark("promoted", "")  # The checklists' patterns may now have a skill to join.
