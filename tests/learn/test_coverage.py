import pytest

from reflect.inject.injector import Injector
from reflect.learn.coverage.matching import says
from tests.hook.hooking import context, hook
from tests.reports.auditing import PROJECT, commit
from tests.support.product import repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")


@pytest.fixture
def shop(kb, home, monkeypatch):
    monkeypatch.chdir(root := repository(home / "shop", "git@github.com:acme/shop.git"))
    return root


def taught(kb, name, text, *days):
    write(
        kb.root / f"patterns/{name}.md", f"---\nid: {name}\nproject: {PROJECT}\noccurred_at: {days[0]}\n---\n# {text}\n"
    )
    for day in days:
        fields = f"project: {PROJECT}\noccurred_at: {day}\nsupports: [{name}]\nsource: {{session: s{day}}}"
        write(kb.root / f"corrections/{name}-{day}.md", f"---\n{fields}\n---\n> {text}\n")


def at_start(kb, shop, host="claude-code"):
    return Injector(kb.using(cwd=shop).workspace).inject("start", host, "")["text"]


@pytest.mark.parametrize(
    ("line", "lesson", "same"),
    [
        ("Always run `make lint` before committing.", "Run `make lint` before every commit.", True),
        ("Never commit `.env` files; they hold secrets.", "Never commit `.env` files, because they leak.", True),
        ("Use the PR template.", "Use the pull request template.", True),
        ("Run `make lint` before committing.", "Run `make test` before committing.", False),
        ("Run `make lint` before committing.", "Run `make lint` and the browser tests before committing.", False),
        ("Never amend commits after a review has started.", "Never amend commits.", False),
        ("Never mock the database, except in unit tests.", "Never mock the database.", False),
        ("Mock the database.", "Never mock the database.", False),
        ("Never mock the database.", "Mock the database.", False),
        ("Wrap lines at 100 characters.", "Wrap lines at 120 characters.", False),
    ],
)
def test_a_line_covers_a_lesson_only_if_it_says_all_of_it(line, lesson, same):
    assert says(line, lesson) == same


def test_a_covered_lesson_is_spared_only_the_host_that_loads_the_file_and_only_while_the_line_stands(kb, shop):
    taught(kb, "cents", "Store money in whole cents", "2026-01-01")
    commit(
        shop,
        "2026-02-01",
        CLAUDE_md="@docs/rules.md\n",
        docs__rules_md="# Money\n\n- Always store money in whole cents.\n",
    )
    assert run_json("list", "patterns")[0]["covered_by"] == [{"path": "docs/rules.md", "line": 3}]
    assert at_start(kb, shop) == "" and "cents" in at_start(kb, shop, "codex")
    write(shop / "docs/rules.md", "- Be kind.\n")
    assert "cents" in at_start(kb, shop) and run_json("show", "cents")["covered_by"] == []
    write(shop / "AGENTS.md", "- Store money in whole cents.\n")
    assert at_start(kb, shop, "codex") == ""


@pytest.mark.parametrize(("days", "reminded"), [(["2026-01-01"], False), (["2026-01-01", "2026-03-01"], True)])
def test_a_covered_lesson_that_had_to_be_said_again_still_comes_when_it_is_needed(kb, shop, days, reminded):
    taught(kb, "schema", "Keep `db/schema.sql` sorted by table", *days)
    commit(shop, "2026-02-01", CLAUDE_md="- Keep `db/schema.sql` sorted by table.\n")
    slow = {"REFLECT_HOOK_SECONDS": "60"}
    assert context(hook("SessionStart", shop, source="startup", env=slow)) == ""
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(shop / "db/schema.sql"), "new_string": "a"}}
    assert ("sorted by table" in context(hook("PreToolUse", shop, env=slow, **edit))) == reminded


def test_a_lesson_that_a_later_rule_contradicts_is_held_back_until_it_is_said_again(kb, shop):
    taught(kb, "npm", "Always use npm, never pnpm", "2026-01-01")
    commit(shop, "2026-02-01", CLAUDE_md="- Always use pnpm, never npm.\n")
    assert at_start(kb, shop) == "" and "reflect forget npm" in run("audit").stdout
    taught(kb, "npm", "Always use npm, never pnpm", "2026-01-01", "2026-03-01")
    assert "Always use npm" in at_start(kb, shop) and run_json("audit")["outdated"] == ["CLAUDE.md:1"]


def test_a_rule_for_one_part_neither_covers_nor_overrules_a_lesson_for_all(kb, shop):
    taught(kb, "npm", "Always use npm, never yarn", "2026-01-01")
    taught(kb, "cents", "Store money in whole cents", "2026-01-01")
    rules = "# Shop\n## Mobile\n- Always use yarn, never npm.\n## Web\n- Always use npm, never yarn, here.\n"
    commit(shop, "2026-02-01", CLAUDE_md=f"{rules}## In exports\n- Store money in whole cents.\n")
    assert run_json("audit")["outdated"] == [] and "cents" in at_start(kb, shop)
    write(shop / "CLAUDE.md", rules.partition("## Web")[0])
    assert "Always use npm" in at_start(kb, shop)


def test_what_was_imported_from_a_file_or_exported_to_it_is_not_given_beside_it(kb, shop):
    write(shop / "CLAUDE.md", "- Hats are sold in pairs.\n")
    taught(kb, "cents", "Store money in whole cents", "2026-01-01")
    run("import")
    run("export", "claude")
    assert at_start(kb, shop) == ""
    assert "Hats" in (given := at_start(kb, shop, "codex")) and "cents" in given


def test_claude_code_is_still_given_what_was_exported_to_an_agents_md_that_nothing_imports(kb, shop):
    taught(kb, "cents", "Store money in whole cents", "2026-01-01")
    run("export", "codex")
    assert "cents" in at_start(kb, shop) and at_start(kb, shop, "codex") == ""
