"""From commands as they were run to a skill's steps."""

import pytest

from reflect.guard.shell.arguments import split_command
from reflect.learn.skills.actions import actions_of, command_key
from reflect.learn.skills.templates import usual_form, was_seen, written
from reflect.model.call import ToolCall
from reflect.text.inert import inert_in_skill


@pytest.mark.parametrize(
    ("script", "keys", "risk"),
    [
        ("cd /shop && ls | grep x; python -c 'print(1)'", [], None),
        ("timeout 60 uv run pytest -q | tail", ["pytest"], None),
        ("git -C /shop branch -D old", ["git branch -d"], "deletes"),
        ("git switch -c fix", ["git checkout -b"], None),
        ("npm run build && npm publish", ["npm run build", "npm publish"], "publishes"),
        ("npm publish --dry-run", ["npm publish"], None),
        ("gh pr merge 7 --squash", ["gh pr merge"], "merges"),
        ("gh api repos/acme/shop/pulls/7/comments", ["gh api pulls/comments"], None),
        ("gh api repos/acme/shop/pulls/7/comments -f body=x", ["gh api --method pulls/comments"], "publishes"),
        ("./scripts/deploy.sh staging", ["deploy.sh staging"], "publishes"),
        ("cat .agents/skills/ship/SKILL.md", ["skill ship"], None),
    ],
)
def test_a_call_is_known_by_the_job_that_it_does(script, keys, risk):
    actions = list(actions_of(ToolCall("Bash", script), "/shop", "/shop"))
    assert [action.key for action in actions] == keys
    assert next((action.risk for action in actions if action.risk), None) == risk


@pytest.mark.parametrize(
    ("commands", "usual"),
    [
        (["git tag v1.2.0", "git tag v1.2.0", "git tag v1.3.0"], "git tag v<version>"),
        (["git push -u origin a", "git push -u origin b", "git push"], "git push -u origin <branch>"),
        (["git checkout main", "git checkout main", "git checkout x"], "git checkout main"),
        (["git add a.py b.py", "git add c.py", "git add a.py"], "git add <files>"),
        (["git commit -m 'Fix it'"] * 3, 'git commit -m "<message>"'),
        (["gh pr view 7 --json body --jq .body", "gh pr view 9 --json body"], "gh pr view <pr> --json body"),
        (["gh api repos/a/b/pulls/7/comments"] * 2, "gh api repos/a/b/pulls/<pr>/comments"),
        (["git worktree remove /home/me/a", "git worktree remove /home/me/a"], "git worktree remove <path>"),
        (["npm view @acme/web version"] * 3, "npm view '@acme/web' version"),
    ],
)
def test_what_varied_becomes_an_argument(commands, usual):
    by_session = [[split_command(command)] for command in commands]
    assert written(usual_form(command_key(by_session[0][0]), by_session)) == usual


@pytest.mark.parametrize(
    ("command", "seen", "same"),
    [
        ("git add <files>", "git add a b", True),
        ('git commit -m "<message>"', "git commit -m 'Fix it'", True),
        ("git tag v<version>", "git tag v1.0.0", True),
        ("gh pr create", "gh pr create --fill", True),
        ("git push --force", "git push origin", False),
        ("git push origin main", "git push origin maintenance", False),
        ("npm publish; rm -rf x", "npm publish", False),
    ],
)
def test_a_command_counts_as_seen_only_word_for_word(command, seen, same):
    assert was_seen(command, split_command(seen)) == same


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("see @.env first", "see `@.env` first"),
        ("run !`rm -rf x` now", "run ! `rm -rf x` now"),
        ("`echo hi !` and `id`", "`echo hi ! ` and `id`"),
        ("`cat @.env`", "`cat \\@.env`"),
        ("```! id```", "'''! id'''"),
        ("costs $5, not $ARGUMENTS", "costs \\$5, not \\$ARGUMENTS"),
        ("mail me@example.com", "mail me@example.com"),
    ],
)
def test_a_persons_words_load_and_run_nothing(text, safe):
    assert inert_in_skill(text) == safe == inert_in_skill(safe)
