"""Patterns that govern one activity join the skill for it. Where there is none, three of them make a checklist."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.skills.activities import Activity, governed_by
from reflect.learn.skills.drafts import Draft
from reflect.learn.skills.history import checkouts_of
from reflect.learn.skills.own_skills import OwnSkill, own_skills
from reflect.learn.skills.patches import Patch, offer
from reflect.learn.skills.shelf import Shelf
from reflect.model.note import Note
from reflect.model.skill import is_as_written

_ENOUGH = 3


def keep_checklists(lessons: Lessons) -> None:
    """For all projects. A skill that the person has accepted or written is only offered patches."""
    groups: dict[tuple[str | None, Activity], list[Note]] = defaultdict(list)
    for pattern in most_said_first(lessons, lessons.of_kind("pattern")):
        if activity := governed_by(pattern):
            groups[pattern.project, activity].append(pattern)
    shelves = {project: Shelf(lessons, project) for project, _ in groups}
    for (project, activity), patterns in sorted(groups.items(), key=lambda group: -len(group[1])):
        _keep(lessons, shelves[project], activity, patterns)


def most_said_first(lessons: Lessons, patterns: Iterable[Note]) -> list[Note]:
    """Those that are in force for every reader of their project."""
    in_force = (pattern for pattern in patterns if pattern.status == "active" and not pattern.context)
    return sorted(in_force, key=lambda pattern: (-len(lessons.supporters(pattern)), pattern.lesson))


def _keep(lessons: Lessons, shelf: Shelf, activity: Activity, patterns: Sequence[Note]) -> None:
    project, made = patterns[0].project, shelf.made_for(activity)
    skill = next((note for note in shelf.skills if note.id == made), None)
    if skill and is_as_written(skill):
        shelf.join(skill, patterns)
    elif skill:
        _offer(lessons, OwnSkill.of_note(skill), shelf.new_to(skill, patterns))
    elif not made and len(_in_no_accepted_skill(shelf, patterns)) >= _ENOUGH:
        theirs = [*map(OwnSkill.of_note, shelf.skills), *own_skills(checkouts_of(lessons.log, project))]
        if own := next((each for each in theirs if each.name == activity.name), None):
            _offer(lessons, own, shelf.new_to(own.note, patterns) if own.note else patterns)
        elif shelf.has_room:
            does = f"{activity.does}, by the rules that the user has given for it"
            done = f"Each rule is kept, or you have said why it does not apply. {activity.done}"
            shelf.join(shelf.add(Draft(activity.name, does, (), (), done), activity, None), patterns)


def _in_no_accepted_skill(shelf: Shelf, patterns: Sequence[Note]) -> list[Note]:
    taken = {name for skill in shelf.skills if skill.accepted for name in skill.derived_from}
    return [pattern for pattern in patterns if pattern.id not in taken]


def _offer(lessons: Lessons, skill: OwnSkill, patterns: Sequence[Note]) -> None:
    offer(
        lessons.log, skill, [Patch.to(skill, each.project, each.lesson, pattern=each.id) for each in patterns[:_ENOUGH]]
    )
