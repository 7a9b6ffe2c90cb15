import pytest

from reflect.store.projects.identity import identify, normalise_remote, switched_off
from tests.support.product import git, repository, run, run_json, write


def test_each_layer_overrides_the_one_before(kb, home, monkeypatch):
    assert run_json("config", "get", "recall.budget") == 2000
    run("config", "set", "--shared", "recall.budget", "1")
    assert run_json("config", "get", "recall.budget") == 1
    write(home / ".reflect/config.toml", "\ufeff# mine\r\n[recall]\r\nbudget = 2\r\n")
    assert run_json("config", "get", "recall.budget") == 2
    monkeypatch.setenv("REFLECT_RECALL_BUDGET", "3")
    assert run_json("config", "get", "recall.budget") == 3


def test_setting_one_keeps_the_comments(home):
    file = write(home / ".reflect/config.toml", "# mine\n[judge]\nmodel = 'x'  # cheap\n")
    run("config", "set", "judge.backend", "Codex")
    assert file.read_text() == "# mine\n[judge]\nmodel = 'x'  # cheap\nbackend = \"codex\"\n"
    run("config", "unset", "judge.backend")
    assert "backend" not in file.read_text()


def test_a_setting_is_changed_under_the_name_that_the_person_gave_it(home):
    file = write(home / ".reflect/config.toml", "[Half-Life]\nEvent = 0.00001\n")
    assert run_json("config", "get", "half_life.event") == 0.00001
    run("config", "set", "half_life.event", "2")
    assert file.read_text() == "[Half-Life]\nEvent = 2.0\n"


def test_it_says_when_a_change_has_no_effect():
    assert "Nothing to change" in run("config", "unset", "judge.model").stdout
    assert "REFLECT_WATCH is set, and overrides this" in run("config", "set", "watch", "true").stderr


def test_a_rule_of_hashes_between_settings_is_only_a_comment(kb):
    write(kb.root / "reflect.toml", f"format = 1\n{'#' * 80}\n[recall]\nbudget = 5\n")
    assert run_json("config", "get", "recall.budget") == 5


def test_a_knowledge_base_cannot_name_an_endpoint(kb):
    write(kb.root / "reflect.toml", 'format = 1\n[embedding]\nbase_url = "http://127.0.0.1:9"\n')
    result = run("config", "get", "embedding.base_url")
    assert result.stdout == "\n"
    assert "reflect.toml:3: embedding.base_url is ignored here" in result.stderr
    assert "cannot be shared" in run("config", "set", "--shared", "judge.backend", "claude", code=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[half_life]\nevent = -3\n", "config.toml:2: half_life.event: -3 is not a number of 0 or more"),
        ("[index]\n\nkeywords = 'lucene'\n", "config.toml:3: index.keywords: 'lucene' is not one of whoosh, tantivy"),
        ("[recall]\nbudget = 1e300\n", "config.toml:2: recall.budget: 1e+300 is too large"),
        ("watch = \n", "config.toml:1: not valid TOML"),
    ],
)
def test_a_bad_setting_names_its_file_and_line(home, text, message):
    write(home / ".reflect/config.toml", text)
    assert message in run("list", code=1).stderr
    assert message in run("doctor", code=1).stdout


def test_a_misspelt_setting_gets_a_suggestion():
    assert "did you mean recall.budget?" in run("config", "set", "recall.buget", "5", code=1).stderr


@pytest.mark.parametrize(
    "url",
    ["git@github.com:Acme/api.git", "https://me:pw@github.com/acme/api/", "ssh://git@github.com:22/acme/api.git"],
)
def test_every_form_of_a_remote_is_one_name(url):
    assert normalise_remote(url) == "github.com/acme/api"


def test_a_project_is_its_pin_else_its_remote_else_its_path(home):
    root = repository(home / "api")
    (inner := root / "src").mkdir()
    git(root, "worktree", "add", "-q", home / "api-fix", "-b", "fix")
    assert {identify(str(folder)).name for folder in (inner, home / "api-fix")} == {str(root)}
    git(root, "remote", "add", "origin", "git@github.com:acme/api.git")
    assert identify(str(home / "api-fix"))[::3] == ("github.com/acme/api", "fix")
    write(root / ".reflect-project", "\ufeffpayments\r\n")
    assert identify(str(inner)).names == ("payments", "github.com/acme/api", str(root))


@pytest.mark.parametrize("name", ["my  app", "仕事\u3000api"])
def test_a_project_keeps_its_notes_whatever_spaces_its_folder_has(no_vectors, home, monkeypatch, name):
    monkeypatch.chdir(repository(home / name))
    run("remember", "Ports start at 8080")
    assert [hit["project"] for hit in run_json("recall", "ports")["results"]] == [str(home / name)]


def test_the_nearest_marker_decides(home):
    write(home / "work/.noreflect", "")
    write(home / "work/open/.yesreflect", "")
    assert [switched_off(str(home / name)) for name in ("", "work/client/src", "work/open/src")] == [False, True, False]
