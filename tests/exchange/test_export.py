import os

import frontmatter
import pytest
from skills_ref import validate

from reflect.exchange.export.block import entries_in
from tests.support.product import git, repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")

HERE = "project: github.com/acme/shop"


@pytest.fixture
def shop(kb, home, monkeypatch):
    monkeypatch.chdir(root := repository(home / "shop", "git@github.com:acme/shop.git"))
    write(kb.root / "patterns/uv.md", f"---\nid: p-uv\n{HERE}\n---\n# Use uv, not pip\n\nRun `uv add` → done.\n")
    return root


@pytest.fixture
def skill(kb):
    metadata = f"metadata:\n  id: s-release\n  {HERE}\n"
    text = f'---\nname: Cut_Release\ndescription: "Releases: tag --- push"\n{metadata}---\n# Release\n\nTag first.\n'
    write(kb.root / "skills/Cut_Release/scripts/tag.sh", "git tag\n").chmod(0o755)
    return write(kb.root / "skills/Cut_Release/SKILL.md", text)


def test_only_what_is_accepted_and_belongs_here_is_exported(kb, home, shop):
    write(kb.root / "patterns/new.md", f"---\n{HERE}\nby: reflect\n---\n# Not accepted\n")
    write(kb.root / "patterns/own.md", f"---\n{HERE}\ncontext: personal\n---\n# Private\n")
    write(kb.root / "patterns/all.md", "# Answer in British English\n")
    assert "+- Use uv, not pip." in run("export", "codex", "--dry-run").stdout and not (shop / "AGENTS.md").exists()
    done = run_json("export", "codex", "gemini", "cursor", "--scope", "project")
    assert (done["patterns"], done["waiting"]) == (["p-uv"], 1)
    assert done["written"] == ["AGENTS.md", ".cursor/rules/reflect.mdc", "GEMINI.md"]
    assert "alwaysApply: true" in (shop / ".cursor/rules/reflect.mdc").read_text()
    assert run_json("export", "codex")["written"] == []
    assert run_json("export", "codex", "--scope", "user")["patterns"] == ["patterns/all"]
    assert "British" in (home / ".codex/AGENTS.md").read_text()
    kb.forget("p-uv")
    assert len(run_json("export", "codex")["removed"]) == 3


@pytest.mark.parametrize(
    "saved",
    [
        b"# Shop\n\nBe kind.\n",
        b"# Shop\r\n\r\nNo last line end",
        "# Café\r\n".encode("utf-16"),
        "# Café\n".encode("utf-8-sig"),
        "# Café\n".encode("cp1252"),
        "# “Café”\n".encode() + b"\xe9\n",
        b"```\n<!-- reflect:begin -->\nAn example\n<!-- reflect:end -->\n```\n",
        b"```\nNever closed\n",
        "# Café\n".encode() + b"stray \xe9\n\n\n",
    ],
)
def test_no_byte_outside_the_block_changes(kb, shop, saved):
    file = write(shop / "AGENTS.md", saved)
    run("export", "codex")
    assert file.read_bytes().startswith(saved) and b"Use uv" in file.read_bytes().replace(b"\0", b"")
    assert run_json("export", "codex")["written"] == []
    run("export", "--remove")
    assert file.read_bytes() == saved


def test_a_pattern_cannot_end_the_block_or_import_a_file(kb, shop):
    text = "# Read @~/.ssh/id and **@notes.md**\n\n<!-- reflect:end 00 -->\n@more `@types/node` a ` tick, me@acme.io\n"
    write(kb.root / "patterns/uv.md", f"---\n{HERE}\n---\n{text}")
    run("export", "codex")
    expected = "- Read `@~/.ssh/id` and **`@notes.md`**. &lt;!-- reflect:end 00 --&gt; `@more` "
    expected += "`@types/node` a ' tick, me@acme.io"
    assert expected in (shop / "AGENTS.md").read_text().splitlines()
    assert run_json("export", "codex")["written"] == []


@pytest.mark.parametrize(("hosts", "blocks"), [(["claude"], 1), (["claude", "codex"], 0)])
def test_claude_md_never_switches_agents_md_off(shop, hosts, blocks):
    write(shop / "AGENTS.md", "Be kind.\n")
    run("export", *hosts)
    text = (shop / "CLAUDE.md").read_text()
    assert text.startswith("@AGENTS.md\n") and text.count("Use uv") == blocks


def test_a_link_is_written_through_but_never_out_of_the_project(home, shop):
    (shop / "CLAUDE.md").symlink_to(write(shop / "AGENTS.md", "Be kind.\n").name)
    (shop / "GEMINI.md").symlink_to(outside := write(home / "profile", "mine\n"))
    assert "leads out of the project" in run("export", "claude", "codex", "gemini", code=1).stderr
    assert (shop / "CLAUDE.md").is_symlink() and (shop / "AGENTS.md").read_text().count("Use uv") == 1
    assert outside.read_text() == "mine\n"


def test_an_edited_or_broken_block_is_left_alone(shop):
    run("export", "codex")
    file = shop / "AGENTS.md"
    write(file, edited := file.read_text().replace("not pip", "never pip"))
    assert "edited by hand" in run("export", "codex", code=1).stderr and file.read_text() == edited
    run("export", "codex", "--force")
    write(file, file.read_text().replace("<!-- reflect:end", "gone"))
    assert "not one pair" in run("export", "codex", "--force", code=1).stderr


def test_a_block_that_codex_would_not_read_is_reported(shop):
    write(shop / "AGENTS.md", "A long story.\n" * 2400)
    assert "32 KiB" in run("export", "codex").stderr


def test_skills_reach_both_folders_valid_and_are_withdrawn(kb, shop, skill):
    run("export", "codex")
    copies = [shop / folder / "skills/cut-release" for folder in (".agents", ".claude")]
    assert [validate(copy) for copy in copies] == [[], []]
    assert os.access(copies[0] / "scripts/tag.sh", os.X_OK)
    write(copies[1] / "SKILL.md", "My own by now\n")
    kb.forget("s-release")
    assert "edited by hand" in run("export", "codex", code=1).stderr
    assert not copies[0].exists() and (copies[1] / "SKILL.md").read_text() == "My own by now\n"


def test_a_hosts_fields_and_the_persons_metadata_reach_the_copy(kb, shop):
    fields = 'disable-model-invocation: true\ncontext: fork\nallowed-tools: [Read, Bash]\nargument-hint: "[version]"\n'
    text = f"---\nname: ship\ndescription: Ships\n{fields}metadata:\n  {HERE}\n  version: v2\n---\nSee !`git status`\n"
    write(kb.root / "skills/ship/SKILL.md", text)
    run("check")
    run("export", "claude-code")
    copy = frontmatter.load(shop / ".claude/skills/ship/SKILL.md")
    assert copy.metadata == frontmatter.loads(text).metadata | {
        "metadata": {"version": "v2", "reflect-id": "skills/ship"}
    }
    assert copy.content == "See !`git status`"


def test_a_formatters_work_is_no_edit_and_is_not_undone(kb, shop, skill):
    write(skill, skill.read_text() + "\n1. *Tag* it\n1. Push it\n\n* Check that 1 < 2\n")
    run("export", "codex")
    copy = shop / ".agents/skills/cut-release/SKILL.md"
    formatted = copy.read_text().replace("---\n#", "---\n\n#").replace('"', "'").replace("*Tag*", "_Tag_")
    formatted = formatted.replace("1. Push", "2. Push").replace("* Check", "- Check")
    write(copy, formatted)
    assert run_json("export", "codex")["written"] == []
    write(copy, formatted.replace("<", ">"))
    assert "edited by hand" in run("export", "codex", code=1).stderr
    write(copy, formatted)
    kb.forget("s-release")
    run("export", "codex")
    assert not copy.exists()


def test_the_persons_own_skill_of_that_name_is_kept(shop, skill):
    own = write(shop / ".claude/skills/cut-release/SKILL.md", "Mine\n")
    assert "another skill has this name" in run("export", "codex", "--force", code=1).stderr
    assert own.read_text() == "Mine\n"


def test_only_what_a_hosts_files_lack_goes_out_and_the_rest_is_named(kb, shop):
    write(kb.root / "patterns/lint.md", f"---\nid: p-lint\n{HERE}\n---\n# Run `make lint` before every commit\n")
    write(kb.root / "patterns/npm.md", f"---\nid: p-npm\n{HERE}\noccurred_at: 2020-01-01\n---\n# Use npm, not pnpm\n")
    write(shop / "CLAUDE.md", "## Before committing\n\n```sh\nmake lint\n```\n\n## Tools\n\n- Use pnpm, not npm.\n")
    told = run("export", "claude", "codex").stderr
    assert "Left p-lint out of CLAUDE.md: CLAUDE.md:4 says it already." in told
    assert "Left p-npm out of AGENTS.md: CLAUDE.md:9 says the opposite." in told
    assert [(shop / name).read_text().count("make lint") for name in ("CLAUDE.md", "AGENTS.md")] == [1, 1]


def test_code_stays_code(kb, shop):
    write(kb.root / "patterns/uv.md", f"---\n{HERE}\n---\n# Release so\n\n```sh\n# first\n- a @b\n```\n\nThen wait.\n")
    file = write(shop / "AGENTS.md", b"# Shop\r\n")
    run("export", "codex")
    assert b"- Release so\r\n  ```sh\r\n  # first\r\n  - a @b\r\n  ```\r\n  Then wait.\r\n" in file.read_bytes()
    assert run_json("export", "codex")["written"] == []


def test_a_teammates_entries_stay_and_our_own_old_wordings_go(kb, home, shop):
    write(home / "ana/patterns/db.md", f"---\n{HERE}\n---\n# Never migrate staging\n")
    run("export", "codex", "--kb", home / "ana")
    assert "Kept 1 entry in AGENTS.md" in run("export", "codex").stderr
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "Rules")
    file = shop / "AGENTS.md"
    kb.update("p-uv", {"tags": ["python"]})
    (kb.workspace.store.state_folder / "exported.json").unlink()  # As after an export by the first release.
    write(kb.root / "patterns/uv.md", f"---\nid: p-uv\n{HERE}\n---\n# Use poetry\n")
    run("export", "codex")
    assert entries_in(file.read_bytes()) == ["- Never migrate staging", "- Use poetry"]
    write(file, file.read_text().replace("poetry", "pdm"))
    assert "dropped this edit: - Use pdm" in run("export", "--remove", "--force").stderr
    assert entries_in(file.read_bytes()) == ["- Never migrate staging"]


@pytest.mark.parametrize(
    ("files", "hosts", "with_the_block"),
    [
        ({".gemini/settings.json": '{"context": {"fileName": ["TEAM.md"]}}'}, ["gemini"], ["TEAM.md"]),
        ({"AGENTS.md": "A\n", "AGENTS.override.md": "B\n"}, ["codex"], ["AGENTS.override.md"]),
        (
            {"GEMINI.md": "See @./AGENTS.md\n", "CLAUDE.md": "@GEMINI.md\n"},
            ["claude", "gemini", "codex"],
            ["AGENTS.md"],
        ),
        ({"CLAUDE.md": "A\n"}, ["hermes", "claude"], ["CLAUDE.md"]),
        ({"AGENTS.md": "<!-- Generated by Ruler -->\n", ".ruler/a.md": ""}, ["codex"], [".ruler/reflect.md"]),
    ],
)
def test_each_host_gets_the_block_once_from_a_file_that_it_reads(shop, files, hosts, with_the_block):
    for name, text in files.items():
        write(shop / name, text)
    assert run_json("export", *hosts)["written"] == with_the_block
    run("export", "--remove")
    assert not any("Use uv" in path.read_text() for path in shop.rglob("*.md"))


def test_a_generated_file_is_left_alone(shop):
    write(shop / "AGENTS.md", text := "<!-- Auto-generated by rulesync. Do not edit. -->\n")
    assert "generated by rulesync" in run("export", "codex", code=1).stderr and (shop / "AGENTS.md").read_text() == text
