"""Each kind of guard, with calls that fire and near misses that do not."""

import pytest

from reflect.errors import InvalidInput
from reflect.model.guard import parse_guard
from tests.guard.live_session import LiveSession
from tests.guard.scenes import PROJECT, pattern
from tests.support.product import git, repository, write

HEREDOC = "git commit -m \"$(cat <<'EOF'\nFix it\n\n{}\nEOF\n)\""


@pytest.fixture
def shop(home, no_vectors, monkeypatch):
    monkeypatch.chdir(folder := repository(home / "shop", f"https://{PROJECT}.git"))
    for name in ("README.md", "a.go", "docs/plans/old.md", "app/b.go"):
        write(folder / name, "first\n")
    write(folder / ".gitignore", "secret-plan.md\n.worktrees\n")
    git(folder, "checkout", "-qB", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Begin")
    return folder


def guard(fields):
    pattern("p-rule", f"{fields}, action: block", head=f"project: {PROJECT}")


def assert_table(shop, *, fires, passes, before=lambda session: None):
    def is_stopped(script):
        before(session := LiveSession(shop))
        return '"deny"' in session.run(script)

    assert [script for script in fires if not is_stopped(script)] == []
    assert [script for script in passes if is_stopped(script)] == []


def test_a_commit_on_main(shop):
    guard("command: git commit, branch: [main, master]")
    git(shop, "worktree", "add", "-qb", "tax", shop.parent / "tax")
    git(repository(shop.parent / "other", "https://example.com/acme/other.git"), "checkout", "-qB", "main")
    assert_table(
        shop,
        fires=[
            "git commit -m x",
            "git add -A && git commit -m x",
            "cd app && rtk git commit --amend",
            "git checkout a.go && git commit -am x",
            "git checkout tax -- app && git commit -m x",
            "git commit -m x && git checkout -b work",
            "git -c user.name=x commit -C HEAD",
            "cd ../tax && git switch master && git commit -m x",
        ],
        passes=[
            "git checkout -b work && git commit -m x",
            "git switch -c work; git commit -m x",
            "git checkout tax && git commit -m x",
            "git branch -m work && git commit -m x",
            "git checkout $BRANCH && git commit -m x",
            "gh pr checkout 7 && git commit -m x",
            "git -C ../tax commit -m x",
            "env -C ../tax git commit -m x",
            "cd ../other && git commit -m x",
            "cd $SOMEWHERE && git commit -m x",
            "git worktree add -b new .worktrees/new && cd .worktrees/new && git commit -m x",
            "git commit --dry-run",
            "echo git commit",
        ],
    )
    assert_table(shop.parent / "tax", fires=["git -C ../shop commit -m x"], passes=["git commit -m x"])
    assert_table(shop.parent / "other", fires=["cd ../shop; git commit -m x"], passes=["git commit -m x"])
    git(shop, "checkout", "-q", "--detach")
    assert_table(shop, fires=[], passes=["git commit -m x"])


def test_a_commit_of_plans(shop):
    guard("command: git commit, changed: docs/plans/**")
    assert LiveSession(shop).edit("docs/plans/new.md") == ""
    write(shop / "a.go", "second\n")
    assert_table(
        shop,
        fires=[
            "git add -A && git commit -m x",
            "git add . ; git commit -m x",
            "cd docs && git add plans && git commit -m x",
            "git add '*.md' && git commit -m x",
            "git add -f docs/plans/secret-plan.md && git commit -m x",
            "echo plan > docs/plans/other.md && git add docs/plans/other.md && git commit -m x",
        ],
        passes=[
            "git commit -m 'Follow docs/plans/new.md'",
            "git commit -am x",
            "git add a.go && git commit -m x",
            "git add -u && git commit -m x",
            "cd app && git add . && git commit -m x",
            "git add . ':!docs/plans' && git commit -m x",
            "git add -A && git reset docs/plans && git commit -m x",
            "rm docs/plans/new.md && git add -A && git commit -m x",
            "git rm docs/plans/old.md && git commit -m x",
            "git add -A",
        ],
    )
    git(shop, "add", "-A")
    unstaged = "git restore --staged docs && git commit -m x"
    assert_table(shop, fires=["git commit -m x"], passes=["git commit -m x a.go", unstaged])


def test_a_commit_message(shop):
    guard("command: git commit, text: Co-Authored-By")
    write(shop / "signed.txt", "Fix\n\nCo-Authored-By: A\n")
    assert_table(
        shop,
        fires=[
            "git commit -m Fix -m 'Co-Authored-By: A'",
            "git commit -m Fix --trailer Co-Authored-By:A",
            HEREDOC.format("Co-Authored-By: A"),
            "git commit -F - <<EOF\nCo-Authored-By: A\nEOF",
            "echo 'Co-Authored-By: A' | git commit -F -",
            "git commit --file=signed.txt",
            'git commit -m "$(cat signed.txt)"',
            "echo 'Co-Authored-By: A' > /tmp/message && git commit -F /tmp/message",
        ],
        passes=[
            HEREDOC.format("Plain"),
            "git log --grep Co-Authored-By && git commit -m Fix",
            "echo Fix > signed.txt && git commit -F signed.txt",
            "git commit -F missing.txt",
        ],
    )


def test_lint_before_a_commit_of_go_files(shop):
    guard("command: git commit, changed: '**/*.go', unless: {ran: make lint}")
    assert_table(
        shop,
        before=lambda session: session.edit("app/b.go"),
        fires=[
            "git commit -am x",
            "make lint; git commit -am x",
            "make lint || git commit -am x",
            "make lint || true && git commit -am x",
            "git commit -am x && make lint",
            "make test && git commit -am x",
            "echo make lint && git commit -am x",
            "make lint && sed -i s/a/b/ a.go && git commit -am x",
        ],
        passes=[
            "make lint && git commit -am x",
            "make fmt lint && git add -A && git commit -m x",
            "(cd app && make lint) && git commit -am x",
            "make lint 2>&1 | tail -5 && git commit -am x",
            "make lint && echo x >> README.md && git commit -am x",
            "set -e\nmake lint\ngit commit -am x",
            "make lint || exit 1\ngit commit -am x",
            "if make lint; then git commit -am x; fi",
            "git commit -m x README.md",
        ],
    )


@pytest.mark.parametrize(
    ("steps", "fires"),
    [
        (["edit a.go", "pass make lint"], False),
        (["edit a.go", "pass make lint", "edit README.md"], False),
        (["edit a.go", "pass make lint", "refuse a.go"], False),
        (["edit a.go", "fail make lint", "pass mise exec -- make lint"], False),
        (["edit a.go", "fail make lint && make test"], False),
        (["edit a.go", "fail make lint"], True),
        (["edit a.go", "fail cd app && make lint && echo fine"], True),
        (["pass make lint", "edit a.go"], True),
        (["edit a.go", "pass make lint", "pass sed -i s/a/b/ app/b.go"], True),
        (["edit a.go", "pass make -C ../other lint"], True),
    ],
)
def test_a_run_counts_if_it_passed_after_the_last_edit(shop, steps, fires):
    guard("command: git commit, changed: '**/*.go', unless: {ran: make lint}")
    repository(shop.parent / "other", "https://example.com/acme/other.git")
    session = LiveSession(shop)
    for verb, what in (step.split(" ", 1) for step in steps):
        if verb in ("edit", "refuse"):
            session.edit(what, refused=verb == "refuse")
        else:
            session.run(what, passes=verb == "pass")
    assert ("Missing: run `make lint`" in session.run("git commit -am x")) == fires


def test_a_pull_request_names_its_issue(shop):
    guard(r"command: gh pr create, unless: {text: 'Closes #\d+'}")
    write(shop / "good.md", "Closes #7\n")
    assert_table(
        shop,
        fires=[
            "gh pr create --title x --body 'See #7'",
            "echo 'Closes #7' && gh pr create -t x -b y",
            "gh pr create --body-file README.md",
            "gh pr create --body \"$(cat <<'EOF'\nCosts $5 in $HOME\nEOF\n)\"",
            "gh pr create -R acme/shop -b x",
        ],
        passes=[
            "gh pr create --title x --body 'Closes #7'",
            "gh pr create -F good.md",
            "gh pr create --body \"$(cat <<'EOF'\nText\n\nCloses #7\nEOF\n)\"",
            "BODY='Closes #7'; gh pr create -b \"$BODY\"",
            'gh pr create -b "$MADE_ELSEWHERE"',
            "gh pr create --body-file missing.md",
            "gh pr create --fill",
            "gh pr create -R acme/other -b x",
            "gh pr view 7",
        ],
    )


@pytest.mark.parametrize(
    ("tool", "arguments", "fires"),
    [
        ("Skill", {"skill": "code-review"}, False),
        ("Skill", {"skill": "team:code-review"}, False),
        ("Agent", {"subagent_type": "code-review", "prompt": "Look."}, False),
        ("mcp__code-review__start", {}, False),
        ("Bash", {"command": "cat .agents/skills/code-review/SKILL.md"}, False),
        ("Skill", {"skill": "code-reviewer-notes"}, True),
        ("Agent", {"subagent_type": "Explore", "prompt": "code-review"}, True),
        ("Read", {"file_path": "code-review"}, True),
    ],
)
def test_a_review_before_a_pull_request(shop, tool, arguments, fires):
    guard("command: gh pr create, unless: {used: code-review}")
    session = LiveSession(shop)
    session.use(tool, **arguments)
    assert bool(session.run("gh pr create -b x")) == fires


@pytest.mark.parametrize(
    ("edits", "message", "held"),
    [
        (["README.md"], "Done.", True),
        (["README.md", "a.go"], "Done. `ls a?` shows it.", True),
        (["README.de.md", "README.md"], "Done.", False),
        (["a.go"], "Done.", False),
        (["../README.md"], "Done.", False),
        ([], "Done.", False),
        (["README.md"], "Which wording do you prefer?\n\n1. Short\n2. Long", False),
    ],
)
def test_the_translation_at_the_finish(shop, edits, message, held):
    guard("finish: true, changed: README.md, unless: {changed: README.de.md}")
    session = LiveSession(shop)
    for name in edits:
        session.edit(name)
    assert ("Missing: change `README.de.md` too" in session.finish(message)) == held


def test_a_guard_goes_by_the_folder_that_a_tool_is_given_and_by_the_file_systems_case(shop):
    guard("path: db/migrations/**")
    session = LiveSession(shop, "gemini")
    assert session.use("run_shell_command", command="rm migrations/1.sql", dir_path="db")
    assert not session.use("run_shell_command", command="rm db/migrations/1.sql", dir_path="app")
    git(shop, "config", "core.ignorecase", "false")
    assert not session.run("rm DB/Migrations/1.sql")
    git(shop, "config", "core.ignorecase", "true")
    assert session.run("rm DB/Migrations/1.sql")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"command": "git commit", "branch": []}, "branch is empty"),
        ({"command": "git commit", "unless": None}, "unless is empty"),
        ({"command": "git commit", "unless": {"ran": ""}}, "unless ran is empty"),
        ({"command": "git commit", "unless": {"run": "make"}}, "no field 'run'"),
        ({"command": "git commit", "unless": "make"}, "must be a mapping"),
        ({"finish": "perhaps"}, "true or false"),
        ({"finish": True, "command": "git"}, "not both"),
        ({"path": "a", "text": "b"}, "needs a command"),
    ],
)
def test_a_half_written_condition_is_refused_and_never_skipped(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_guard(fields)
