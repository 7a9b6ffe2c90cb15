"""The jobs that most projects have, each with the name that a person would type. Pure.

A routine need not be one of these. They give a name and an end to those that are, and gather patterns into checklists.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reflect.guard.shell.arguments import split_command
from reflect.learn.skills.actions import command_key
from reflect.model.note import Note

_PR = r"(?:prs?|pull requests?|mrs?|merge requests?)"
_DOCS = r"(?:docs|documentation|readmes?|wiki)"
_WHEN = r"(?:before|when|while|after|during|for|in|on) (?:you |each |every |any |an? |the )?"
_TESTS = r"test|jest|rspec|\btox\b|\bnox\b|\bci\b"


class Activity(NamedTuple):
    """The patterns are regular expressions that ignore case."""

    name: str
    does: str
    asked: str
    """In a request for it."""
    deed: str
    """In the key of an action that no run of it is without."""
    rule: str
    """In a lesson that governs it."""
    done: str
    work: str = ""
    """The step at which files are changed. Empty where the changes are made before the job is asked for."""

    def is_asked_in(self, words: str) -> bool:
        return bool(re.search(self.asked, words, re.IGNORECASE))

    def is_done_by(self, keys: Iterable[str]) -> bool:
        return any(re.search(self.deed, key, re.IGNORECASE) for key in keys)


ACTIVITIES = (
    Activity(
        "release",
        "Release a new version",
        asked=r"\breleas|\bpublish|\bbump|\btag\b",
        deed=r"\bpublish|release create|^git tag$|twine upload|npm version|(?:run|make|just) release",
        rule=rf"\b{_WHEN}(?:releas(?:e|ing)|publishing|bumping|version bump)\b|\brelease notes\b|^to release\b",
        done="The new version is tagged or published. Give its number.",
    ),
    Activity(
        "deploy",
        "Deploy",
        asked=r"\bdeploy|\bship\b|\broll ?out\b",
        deed=r"deploy|(?:terraform|tofu|kubectl) apply|helm upgrade",
        rule=rf"\b{_WHEN}deploy(?:ing|ment)?\b|^(?:never |always |don't |do not )?deploy\b",
        done="The deployment has ended without an error. Say what is now running, and where.",
    ),
    Activity(
        "migrate",
        "Change the database's schema",
        asked=r"\bmigrat",
        deed=r"migrat|^alembic",
        rule=r"\bmigrations?\b",
        done="The migration applies without an error.",
        work="Write the change",
    ),
    Activity(
        "after-merge",
        "Clean up after a pull request is merged",
        asked=r"\bmerged\b|\b(?:clean|delete|remove|prune).{0,30}\b(?:branch|worktree)",
        deed=r"^git (?:branch -d|worktree (?:remove|prune))",
        rule=rf"^(?:after|once|when) (?:an? |the |each )?(?:{_PR} |branch )?(?:is |has been |was )?merg(?:ed?|ing)\b",
        done="The main branch is up to date, and the merged branch is gone.",
    ),
    Activity(
        "update-dependencies",
        "Update the dependencies",
        asked=rf"dependabot|renovate|\bdependenc\w+ {_PR}|\b(?:update|upgrade|bump).{{0,20}}\b(?:dependenc|deps\b)",
        deed=r"^gh pr (?:list|checks|merge)|\b(?:update|upgrade|outdated|lock)$",
        rule=rf"\b{_WHEN}(?:adding|updating|upgrading|bumping) (?:an? )?(?:dependenc|package)|dependabot|renovate",
        done="Each update passes the checks, or you have said why it cannot.",
        work="Fix what the update breaks",
    ),
    Activity(
        "address-review",
        "Work through the review comments on a pull request",
        asked=r"\bcoment|\bcomments?\b|\bfeedback\b|\bfindings?\b|copilot|coderabbit|bugbot",
        deed=r"^gh api (?:pulls/(?:comments|reviews)|graphql)|^glab mr view",
        rule=r"\breview(?:ers?')? (?:comments?|findings?|items?|feedback)\b",
        done="Each comment is fixed, or you have said why it is not.",
        work="Check each comment against the code, and fix those that are right",
    ),
    Activity(
        "fix-ci",
        "Find out why CI fails, and fix it",
        asked=r"\bci\b|\bpipeline|\bworkflow.{0,20}fail|/actions/runs/|\bchecks.{0,20}(?:fail|red)",
        deed=r"^gh (?:run view|pr checks)|^glab ci",
        rule=r"\b(?:when|if) (?:the )?ci\b|\bci failures?\b",
        done="The check that failed passes, or you have named the cause.",
        work="Find the cause in the log, and fix it",
    ),
    Activity(
        "resolve-conflicts",
        "Bring the main branch into this one, and resolve the conflicts",
        asked=r"\bconflicts?\b|\brebase|\bmerge.{0,15}\b(?:main|master|develop)\b",
        deed=r"^git (?:rebase|merge)(?: --continue)?$",
        rule=r"\brebas(?:e|ing)\b|\bresolv\w+ (?:merge )?conflicts\b",
        done="The branch holds the main branch's commits, and no conflict is left.",
        work="Resolve each conflict",
    ),
    Activity(
        "work-on-issue",
        "Work on an issue from the tracker",
        asked=r"\bissues?\b|\bticket|#?\b\d{2,5}\b",
        deed=r"^(?:gh|glab) issue view",
        rule=rf"\b{_WHEN}(?:working on |implementing |fixing )(?:an? )?(?:issue|ticket)|^for an? (?:issue|ticket)\b",
        done="What the request asks about the issue is done. Say what you found and what you changed.",
        work="Make the change that the issue calls for",
    ),
    Activity(
        "review-changes",
        "Review the changes of a branch or a pull request",
        asked=r"(?<!for my )(?<!for )\breview",
        deed=r"^git diff \.\.\.|^gh pr diff|^(?:agent|skill) (?!.*plan).*review",
        rule=rf"\b{_WHEN}(?:code |pr )?review(?:s|ing)?\b(?! and approval)|^run .{{0,20}}\breviews?\b",
        done="You have reported each finding with its file, or said that there is none.",
        work="If you were asked to, fix what the review has found",
    ),
    Activity(
        "open-pr",
        "Put the work up as a pull request",
        asked=rf"\b(?:creat|open|submit|rais|mak|push|put up)\w*\b.{{0,40}}\b{_PR}\b",
        deed=r"^(?:gh pr|glab mr) create",
        rule=rf"\b(?:creat|open|submitt?|rais|hand)(?:e|ing)? (?:an? |the )?{_PR}\b"
        rf"|\b{_PR} (?:title|description|template|body)|\bin the {_PR}\b",
        done="The pull request is open. Give its address.",
    ),
    Activity(
        "fix-tests",
        "Find out why tests fail, and fix them",
        asked=r"\btest\S*.{0,30}\b(?:fail|broken|errors)|\b(?:failing|broken) .{0,15}test",
        deed=rf"^(?!edit|agent|skill).*(?:{_TESTS})",
        rule=r"\b(?:failing|flaky) tests?\b|\b(?:when|if) (?:a )?tests? fails?\b|\bskip(?:ping)? (?:the )?tests\b",
        done="The tests that failed pass.",
        work="Run the tests that fail, find the cause, and fix it",
    ),
    Activity(
        "update-docs",
        "Bring the documentation in line with the code",
        asked=rf"\b(?:updat|audit|stale|sync|match)\w*\b.{{0,60}}\b{_DOCS}\b|\b{_DOCS}\b.{{0,60}}\b(?:updat|stale)",
        deed=r"^edit .*\.(?:mdx?|rst|adoc)$",
        rule=rf"^(?:always )?(?:keep|update) .{{0,30}}\b{_DOCS}\b"
        rf"|\b{_WHEN}(?:writing|updating|editing) (?:the )?{_DOCS}",
        done="The documents say what the code does now.",
        work="Compare the documents with the code, and correct them",
    ),
    Activity(
        "commit",
        "Commit the work",
        asked=r"\bcommit\b(?!\w)",
        deed=r"^git commit",
        rule=rf"\b{_WHEN}commit(?:s|ting)?\b|\bcommit (?:messages?|subjects?|titles?)\b"
        r"|^(?:never |always |don't |do not )?(?:git )?commit\b",
        done="The work is committed. Give the commit's subject.",
    ),
    Activity(
        "write-tests",
        "Write tests",
        asked=r"(?!)",  # Which tests, and how, differs each time. Only its rules last.
        deed=r"(?!)",
        rule=rf"^(?:always )?(?:add|write) (?:\w+ )?tests\b|^{_WHEN}(?:writing |adding )?tests\b"
        r"|\btest (?:coverage|purposes)",
        done="The new tests pass.",
    ),
)
"""A run or a pattern belongs to the first that fits it, so a job stands before those that are its steps."""
BY_NAME = {activity.name: activity for activity in ACTIVITIES}
STEPS_OF_OTHERS = ("commit", "open-pr")
"""Their rules also hold in any job that commits, or opens a pull request."""


def activity_of(lesson: str) -> Activity | None:
    """The activity that a lesson's words say how to do."""
    return next((activity for activity in ACTIVITIES if re.search(activity.rule, lesson, re.IGNORECASE)), None)


def governed_by(pattern: Note) -> Activity | None:
    """The activity that a pattern says how to do: by its words, or by naming it and being about its command."""
    if activity := activity_of(pattern.lesson):
        return activity
    commands = [
        *(pattern.guard.commands if pattern.guard else ()),
        *(pattern.applies_to.commands if pattern.applies_to else ()),
    ]
    keys = [key for command in commands if (words := split_command(command)) and (key := command_key(words))]
    by_command = (BY_NAME[name] for name in ("release", "deploy", "open-pr", "commit"))
    return next((each for each in by_command if each.is_done_by(keys) and each.is_asked_in(pattern.lesson)), None)
