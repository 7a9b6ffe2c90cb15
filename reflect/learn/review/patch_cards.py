"""The cards for one more line in a skill that the person has accepted or written."""

from functools import partial

from reflect.learn.lessons.lessons import Lessons
from reflect.learn.review.card import Card, Said
from reflect.learn.review.verdict import Verdict
from reflect.learn.shortlist import Shortlist
from reflect.learn.skills.patches import Patch, apply_patch, open_patches
from reflect.state.turn_log import open_turn_log
from reflect.text.markdown import fenced
from reflect.workspace import Workspace


def patch_cards(workspace: Workspace) -> list[Card]:
    """Somebody at another machine is offered no patch to a file of this one."""
    with open_turn_log(str(workspace.root)) as log:
        patches = [
            (patch, diff) for patch, diff in open_patches(workspace.index, log) if patch.skill or not workspace.remote
        ]
        turns = Shortlist(log).by_id(turn for patch, _ in patches for turn in patch.turns)
    return [
        Card(
            patch.id,
            "skill",
            patch.words,
            patch.project,
            f"/{patch.name} does not say this yet.",
            [Said.in_turn(turns[turn].said, turns[turn].said.text) for turn in patch.turns if turn in turns],
            body=fenced(diff.rstrip("\n"), "diff"),
            actions=("edit",),
            accept_label=f"Add to /{patch.name}",
            accept=partial(_accept, patch),
        )
        for patch, diff in patches
    ]


def _accept(patch: Patch, lessons: Lessons, verdict: Verdict) -> None:
    apply_patch(lessons, patch, verdict.lesson or "")
