"""What a lesson's words say of when it is needed, and what a prompt's words ask for."""

import pytest

from reflect.inject.chores import Asked
from reflect.inject.cues import cues_in


@pytest.mark.parametrize(
    ("lesson", "paths", "command"),
    [
        ("Never commit anything under `docs/plans/`.", ("docs/plans/",), "git commit"),
        ("Keep cli/README.md in step before a release", ("cli/README.md",), "gh release create"),
        ("Use the template for every pull request", (), "gh pr create"),
        ("Don't push the wiki early", (), "git push"),
        ("No default exports in .tsx files", ("*.tsx",), None),
        ("Shell scripts start with set -eu", ("*.sh",), None),
        ("Never run `terraform apply -auto-approve`", ("*.tf",), "terraform apply"),
        ("更新README.md時，直接改寫原句", ("README.md",), None),
        ("Use Node.js and/or Deno, e.g. as in https://example.com/a/b.html or ../other/x.py", (), None),
        ("Never store a commit hash; send push notifications", (), None),
    ],
)
def test_plain_cues(lesson, paths, command):
    cues = cues_in(lesson)
    assert (cues.paths, next(iter(cues.commands), None)) == (paths, command)


@pytest.mark.parametrize(
    ("prompt", "meant"),
    [
        ("open a PR for this", {"git commit", "git push", "gh pr create --draft"}),
        ("Looks good. Can you raise the pull request?", {"git commit", "git push", "gh pr create --draft"}),
        ("push it", {"git commit", "git push"}),
        ("fix the typo and commit", {"git commit"}),
        ("好，先commit", {"git commit"}),
        ("cut a patch release", {"npm publish"}),
        ("please run the unit tests", {"make test"}),
        ("now run terraform apply", {"terraform apply"}),
        ("what did the last commit change? review PR 12 too", set()),
        ("we only commit when a push arrives, and the release notes say so", set()),
        ("it prints:\n```\ngit commit failed, push rejected\n```", set()),
    ],
)
def test_what_a_prompt_asks_for(prompt, meant):
    commands = ["git commit", "git push", "gh pr create --draft", "npm publish", "make test", "terraform apply"]
    assert set(filter(Asked(prompt).means, commands)) == meant
