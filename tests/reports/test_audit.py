import json

import pytest

from reflect.guard.draft.inventory import Inventory
from reflect.hosts.rule_files.rules import rules_in
from reflect.reports.audit.broken import broken_rules
from reflect.reports.audit.wording import guard_for
from tests.reports.auditing import PROJECT, audited, bash, commit, counts, edit, failed, session
from tests.support.product import git, repository, run, run_json, spawn, write
from tests.support.scripted_model import ScriptedModel

pytestmark = pytest.mark.usefixtures("no_vectors")

AMEND, COMMIT = bash("git commit --amend"), bash("git commit -am Fix")


@pytest.fixture
def shop(home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T00:00:00Z")
    monkeypatch.chdir(root := repository(home / "shop", "git@github.com:acme/shop.git"))
    return root


def test_the_first_run_needs_no_set_up_and_changes_nothing(home, shop):
    session(shop, "2026-02-01", AMEND)
    commit(
        shop, "2026-03-01", CLAUDE_md="# Shop\n\nIt sells hats.\n\n- Never use `--amend`.\n- Keep functions short.\n"
    )
    session(shop, "2026-03-03", COMMIT, AMEND, COMMIT)
    printed = run("audit", code=1).stdout
    assert "CLAUDE.md:5  Never use `--amend`.\n    Broken 1 of 3 times, in 1 session, last on 3 March\n" in printed
    assert "Could not check 1." in printed
    rules = audited()["rules"]
    assert [(*counts(rule), rule["repeated"]) for rule in rules.values()] == [(1, 3, 0), (None, None, None)]
    assert "s1.jsonl:4" in run("audit", "CLAUDE.md:5", code=1).stdout
    assert not (home / ".reflect/kb").exists() and git(shop, "status", "--porcelain") == ""
    assert run_json("learn")["sessions"] == 2 and audited()["rules"] == rules


def test_a_rule_is_dated_through_moves_and_rewordings_but_not_through_a_change_of_sense(shop):
    before = "- Always run `make lint` before committing changes.\n- Always run `make test` before committing.\n"
    commit(shop, "2026-01-01", AGENTS_md=f"{before}- Never use `--amend` when a review is open.\n")
    after = "## Before every commit\n```sh\nmake lint\nmake e2e\n```\n## Git\n- Never use `--amend`.\n"
    commit(shop, "2026-03-01", AGENTS_md=None, CLAUDE_md=after)
    write(shop / "CLAUDE.md", f"{after}- Never run `git stash`.\n")
    session(shop, "2026-02-01", edit("a.py"), AMEND, bash("git stash"))
    days = [rule["since"][:10] for rule in audited(code=0)["rules"].values()]
    assert days == ["2026-01-01", "2026-03-01", "2026-03-01", "2026-07-01"]


@pytest.mark.parametrize(
    ("rule", "steps", "expected"),
    [
        ("Never use `--amend`.", ["Amend the last commit", AMEND], (0, 0)),
        ("Run `make lint` before committing.", [edit("a.py"), COMMIT, bash("make lint"), COMMIT], (1, 1)),
        ("Run `make lint` before committing.", [edit("a.py"), failed(COMMIT), bash("make check"), COMMIT], (0, 1)),
        ("Run `make lint` before committing.", ["Commit it, and skip the linter", edit("a.py"), COMMIT], (0, 0)),
        ("Before writing code, run `make`.", [edit("a.py"), edit("b.py")], (1, 1)),
        ("Before writing code, run `make`.", [bash("make"), edit("a.py"), edit("b.py")], (0, 1)),
        ("Update `b.md` when `a.py` changes.", [edit("a.py"), "Go on", edit("a.py"), edit("b.md")], (0, 1)),
        ("Always run tests from the venv.", [bash("pytest"), bash("source .venv/bin/activate && pytest")], (1, 2)),
        ("Always run tests from the venv.", [bash("uv run pytest"), bash("pytest")], (0, 1)),
        (
            "Never run `git push` unless I ask.",
            ["Open a PR", bash("git push"), "Fix the typo", bash("git push")],
            (1, 1),
        ),
        ("Never use `git add -A` or `git add .`", [bash("git add ."), bash("git add a.py")], (1, 2)),
        ("Run `cargo fmt` before committing.", [edit("a.py"), COMMIT, edit("b.rs"), COMMIT], (1, 1)),
        ("Run `make e2e` when changing e2e tests.", [edit("web/e2e/a.ts")], (1, 1)),
        ("Run `npm run test:e2e` when changing e2e tests.", [edit("e2e/a.ts"), bash("npm run test:all")], (0, 1)),
        ("Use `uv run` for all Python commands.", [bash("pytest"), bash("uv run pytest")], (1, 2)),
        ("Always use pnpm.", [bash("npm install -g tsx"), bash("npm install"), bash("pnpm install")], (1, 3)),
    ],
)
def test_only_what_the_transcript_shows_is_counted(shop, rule, steps, expected):
    commit(shop, "2026-01-01", CLAUDE_md=f"- {rule}\n")
    session(shop, "2026-02-01", *steps)
    assert counts(audited(code=int(bool(expected[0])))["rules"]["CLAUDE.md:1"]) == expected


@pytest.mark.parametrize(
    "markdown",
    [
        "- Never use `--amend`. Exception: fixing a typo is fine.",
        "- Prefer `rg` over `grep`.",
        "For a release:\n- Never use `--amend`.",
        "## When reviewing\n- Tags are kept, so never use `--amend`.",
        "## Commands\n```sh\nmake lint\n```",
        "## Before committing\n```sh\nmake e2e  # only if the UI changed\n```",
        "## Before committing\n- Test failures → run `make test` and fix",
    ],
)
def test_a_wording_that_could_be_misread_gets_no_guard(markdown):
    inventory = Inventory(commands=["make lint"], files=["a.py"])
    statements = [statement for rule in rules_in(markdown) for statement in rule.statements()]
    assert statements and [guard_for(statement, inventory) for statement in statements] == [None] * len(statements)


def test_a_nested_file_and_the_users_own_hold_only_where_they_are_loaded(home, shop):
    commit(shop, "2026-01-01", web__CLAUDE_md="- Run `make lint` before committing.\n")
    dotfiles = repository(home / ".codex")
    commit(dotfiles, "2026-01-01", AGENTS_md="- Never use `--amend`.\n")
    session(shop, "2026-02-01", edit("api/a.py"), AMEND)
    session(shop, "2026-02-02", edit("web/a.py"), COMMIT)
    assert {name: counts(rule) for name, rule in audited()["rules"].items()} == {
        "web/CLAUDE.md:1": (1, 1),
        "~/.codex/AGENTS.md:1": (0, 0),
    }


def test_what_you_still_had_to_say_and_what_no_file_holds(shop):
    commit(shop, "2026-02-01", CLAUDE_md="- When opening a PR, always link the design document.\n")
    session(shop, "2026-01-05", "Please link the design document")
    session(shop, "2026-02-05", "Open a PR", "You forgot to link the design document again.")
    for day in (6, 7, 8):
        session(shop, f"2026-02-0{day}", f"Fix the {day}th bug. Make sure to update the German changelog.")
    found = audited(code=0)
    assert [each["text"] for each in found["rules"]["CLAUDE.md:1"]["repeats"]] == [
        "You forgot to link the design document again."
    ]
    assert [(each["text"], each["sessions"]) for each in found["missing"]] == [
        ("Make sure to update the German changelog.", 3)
    ]


def test_out_of_date(kb, shop):
    rules = ["Use npm, not pnpm.", "Indent with tabs, not spaces.", "Start from `src/app.py`.", "Run `make docs`."]
    rules += ["Logs go to `out/run.log`.", "Run `make all`.", "Never bring `src/app.py` back."]
    commit(
        shop, "2026-01-01", CLAUDE_md="".join(f"- {rule}\n" for rule in rules), src__app_py="", Makefile="docs:\nall:\n"
    )
    commit(shop, "2026-02-01", AGENTS_md="- Indent with spaces, not tabs.\n", src__app_py=None, Makefile="all:\n")
    write(kb.root / "patterns/pnpm.md", f"---\nproject: {PROJECT}\noccurred_at: 2026-03-01\n---\n# Use pnpm, not npm\n")
    found = audited(code=0)
    assert {name: found["rules"][name]["outdated"] for name in found["outdated"]} == {
        "CLAUDE.md:1": ["on 2026-03-01 you said the opposite: Use pnpm, not npm"],
        "CLAUDE.md:2": ["AGENTS.md:1 says the opposite: Indent with spaces, not tabs."],
        "CLAUDE.md:3": ["it names `src/app.py`, which is gone"],
        "CLAUDE.md:4": ["it names the script `docs`, which Makefile no longer has"],
    }


def test_never_applied_and_never_loaded(shop):
    commit(
        shop, "2026-01-01", CLAUDE_md="- Never run `terraform destroy`.\n- Read AGENTS.md.\n", AGENTS_md="- Be kind\n"
    )
    for day in range(10, 19):
        session(shop, f"2026-02-{day}", COMMIT)
    assert audited(code=0)["never_applied"] == []
    session(shop, "2026-02-20", COMMIT)
    printed = run("audit").stdout
    assert "Never applied: 8 tokens in every session\n  CLAUDE.md:1 " in printed
    assert "does not load AGENTS.md. Add the line `@AGENTS.md`" in " ".join(printed.split())


def test_a_broken_import_is_named_and_the_other_rules_are_audited(shop):
    commit(shop, "2026-01-01", CLAUDE_md="- Never use `--amend`.\n\n@CLAUDE.md\n")
    session(shop, "2026-02-01", AMEND)
    result = run("audit", code=1)
    assert "go round in a loop" in result.stderr and "Broken 1 of 1 time" in result.stdout
    assert "no rule at CLAUDE.md:9" in run("audit", "CLAUDE.md:9", code=1).stderr
    assert "The rule files are: CLAUDE.md" in run("audit", "README.md:1", code=1).stderr


def test_a_judge_checks_other_wordings_and_is_paid_once_for_each_rule(shop, monkeypatch):
    rules = "## Orchestrator\n- Delegate the code in src to the engineer.\n- The key is sk-ant-api03-%s\n" % (
        "Zq7" * 12
    )
    commit(shop, "2026-01-01", CLAUDE_md=rules)
    session(shop, "2026-02-01", edit("src/a.py"), edit("README.md"))
    with ScriptedModel() as model:
        monkeypatch.setenv("REFLECT_JUDGE_BASE_URL", f"{model.url}/v1")
        monkeypatch.setenv("REFLECT_JUDGE_MODEL", "scripted")
        model.drafter = {"drafts": [{"n": 1, "guard": ["path: src/**"], "paths": [], "commands": []}]}
        assert counts(audited("--judge", "openai")["rules"]["CLAUDE.md:2"]) == (1, 2)
        model.drafter = {"drafts": []}
        commit(shop, "2026-03-01", CLAUDE_md=f"- Be kind.\n{rules}")
        assert counts(audited("--judge", "openai")["rules"]["CLAUDE.md:3"]) == (1, 2)
        first, second = (request.text for request in model.drafting)
    assert "Zq7" not in first and "Rules:\n1. Be kind." in second and "Delegate the code" not in second
    assert "stop the sub-agents too" in run("audit", "CLAUDE.md:3", "--guard", "block", code=1).stderr


def denies_amending(shop):
    call = {"tool_name": "Bash", "tool_input": {"command": "git commit --amend"}}
    event = {"hook_event_name": "PreToolUse", "session_id": "live", "cwd": str(shop), **call}
    return '"deny"' in spawn("hook", "claude-code", stdin=json.dumps(event), env={"REFLECT_HOOK_SECONDS": "60"}).stdout


def test_a_rule_enforces_nothing_until_accepted_and_then_only_while_its_line_stands(kb, shop):
    commit(shop, "2026-01-01", CLAUDE_md="- Never use `--amend`.\n")
    session(shop, "2026-02-01", AMEND)
    run("learn")
    assert [row["id"] for row in broken_rules(kb.using(cwd=shop).workspace)] == ["CLAUDE.md:1"]
    assert "+  action: block" in run("audit", "CLAUDE.md:1", "--guard", "block", "--dry-run").stdout
    assert not denies_amending(shop)
    run("audit", "CLAUDE.md:1", "--guard", "warn")
    saved = run_json("audit", "CLAUDE.md:1", "--guard", "block")
    assert [note.id for note in kb.notes("pattern")] == [saved["id"]]
    assert broken_rules(kb.using(cwd=shop).workspace) == []
    write(shop / "CLAUDE.md", "# Git\n\n* **Never** use\n  `--amend`.\n")
    assert denies_amending(shop) and audited()["rules"]["CLAUDE.md:3"]["guard_id"] == saved["id"]
    write(shop / "CLAUDE.md", "<!-- Never use `--amend`. -->\n")
    assert not denies_amending(shop) and f"the guard {saved['id']} is off" in run("audit").stderr
    assert "no longer" in run_json("guard", "list")[0]["idle"]
