import json
import shutil
import subprocess
import tomllib

import pytest
import yaml

from reflect.errors import Conflict, InvalidInput, Unavailable
from reflect.hosts.wiring import HOSTS, found_hosts, inspect, plan_install, plan_uninstall, skill_folders

SKILL = "---\nname: reflect\ndescription: Judge what waits.\n---\nRun `reflect pending`.\n"
THEIRS = {"type": "command", "command": "other-tool hook gemini || true"}
JSON_FILES = [
    "",
    "{}",
    "{\n}\n",
    '{ "hooks": {}, "mcpServers": { } }',
    '{"hooks":null,"a":[1.10,"é"]}',
    '{\n\t"hooks": {\n\t\t"SessionStart": [],\n\t\t"stop": [ ]\n\t}\n}',
    '\ufeff{\r\n    "theme": "dark"\r\n}\r\n',
    '// Mine.\n{\n  "url": "http://a/*b*/" // Why, }\n  /* Later. */\n}\n',
    '{\n  "hooks": { // None yet.\n  },\n  "a": [1,],\n}\n',
    "// Only a comment",
    json.dumps({"hooks": {"SessionStart": [{"hooks": [THEIRS]}]}, "mcpServers": {"db": {"command": "db"}}}, indent=4),
]
TOML_FILES = [
    "",
    'model = "a" # Mine.',
    '[mcp_servers.db]\r\ncommand = "db"\r\n\r\n# Later.\r\n[tui]\r\n\r\n\r\n',
    "[mcp_servers]\n",
    'mcp_servers = { db = { command = "db" } }\n',
    'mcp_servers.db.command = "db"\n',
]
YAML_FILES = [
    "",
    "# Only a comment",
    "{}\n",
    "model: a  # Mine.\nhooks: {}\nmcp_servers:\n# The end.\n",
    "hooks:\r\n    pre_tool_call:\r\n        - command: mine  # Why.\r\n          timeout: 3\r\n\r\n# Next.\r\nb: 1",
    "hooks:\n  pre_llm_call: [{command: mine}]\n  on_session_end: []\nprompt: |\n  Two\n  lines\n",
]
CASES = [
    *(("gemini", ".gemini/settings.json", text) for text in JSON_FILES),
    *(("cursor", ".cursor/hooks.json", text) for text in JSON_FILES),
    *(("codex", ".codex/config.toml", text) for text in TOML_FILES),
    *(("hermes", ".hermes/config.yaml", text) for text in YAML_FILES),
]


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    """A program that prints its arguments, in the only folder on PATH: no agent on this machine can be found."""
    path = tmp_path / "Работа's $bin" / "reflect"
    save(path, '#!/bin/sh\nprintf "%s\\n" "$@"\nexit 2\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent))
    return path


@pytest.fixture
def project(home):
    (home / "shop").mkdir()
    return home / "shop"


@pytest.fixture
def plan(program):
    def plan(host, **options):
        return plan_install(host, **{"program": [str(program)], "project": None, "kb": None, "skill": SKILL, **options})

    return plan


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def load(path):
    return json.loads(path.read_text())


def tree(home):
    paths = [path for path in home.rglob("*") if ".reflect" not in path.parts]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def uninstall(host, project=None):
    plan_uninstall(host, project=project).apply()


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host", HOSTS)
def test_install_twice_and_uninstall_leaves_nothing(home, plan, project, host, scope):
    began, where = tree(home), project if scope == "project" else None
    first = plan(host, project=where)
    assert tree(home) == began
    first.apply()
    wiring = inspect(host, project)
    if (host, scope) == ("hermes", "project"):
        assert (wiring.scopes, first.edits) == ((), ())
        assert "nothing was wired" in first.notes[0]
    else:
        assert (wiring.scopes, wiring.skill, wiring.problems) == ((scope,), True, ())
        assert wiring.mcp == ((host, scope) != ("copilot", "project"))
        assert (skill_folders(host, where)[0] / "reflect/SKILL.md").read_text().startswith(SKILL)
    assert plan(host, project=where).edits == ()
    uninstall(host, where)
    assert tree(home) == began
    assert plan_uninstall(host, project=where).edits == ()


@pytest.mark.parametrize(("host", "name", "text"), CASES)
def test_settings_end_byte_for_byte_as_they_began(home, plan, host, name, text):
    file = save(home / name, text)
    began = tree(home)
    plan(host).apply()
    plan(host, kb=home / "another").apply()
    assert (inspect(host, None).scopes, inspect(host, None).mcp) == (("user",), True)
    installed = file.read_bytes().decode()
    assert all(comment in installed for comment in ("Mine.", "Why", "Later.", "Next.", "The end.") if comment in text)
    assert "\r\n" not in text or "\n" not in installed.replace("\r\n", "")
    uninstall(host)
    assert tree(home) == began


@pytest.mark.parametrize(("host", "name", "text"), CASES)
def test_uninstall_works_without_local_state(home, plan, host, name, text):
    file = save(home / name, text)
    plan(host).apply()
    shutil.rmtree(home / ".reflect")
    uninstall(host)
    left = file.read_text() if file.exists() else ""
    assert "reflect" not in left
    assert all(word in left for word in ("Mine.", "Why", "Later.", "other-tool", "db", "mine", "dark") if word in text)


def test_what_the_person_changed_meanwhile_stays(home, plan):
    plan("claude-code").apply()
    file = home / ".claude/settings.json"
    settings = load(file)
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    settings["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] = 9
    save(file, json.dumps({**settings, "theme": "dark"}))
    assert plan("claude-code").edits == ()
    uninstall("claude-code")
    assert file.read_text() == json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}, "theme": "dark"})


def test_what_follows_our_toml_table_stays(home, plan):
    file = save(home / ".codex/config.toml", 'model = "a"\n')
    plan("codex").apply()
    theirs = '\n# Mine.\n[projects."/a"]\ntrust_level = "trusted"\n'
    save(file, file.read_text() + '\n[mcp_servers.reflect.env]\nA = "b"\n' + theirs)
    plan("codex", kb=home / "kb").apply()
    assert tomllib.loads(file.read_text())["mcp_servers"]["reflect"]["env"] == {"A": "b"}
    uninstall("codex")
    assert file.read_text() == 'model = "a"\n' + theirs


def test_the_command_survives_a_shell_and_a_missing_program(home, plan, program):
    kb = home / 'my "kb"'
    plan("codex", kb=kb).apply()
    command = load(home / ".codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"]
    store = ["--kb", str(kb), "--home", str(home / ".reflect")]
    assert subprocess.check_output(command, shell=True, text=True).splitlines() == ["hook", "codex", *store]
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["reflect"]
    assert server == {"command": str(program), "args": ["mcp", *store]}
    program.unlink()
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0
    assert inspect("codex", None).problems == (f"{program} is gone or cannot be run. Run `reflect install` again.",)


def test_each_hosts_own_shape(home, plan, monkeypatch):
    monkeypatch.delenv("REFLECT_HOME")
    for host in HOSTS:
        plan(host, program=["/py", "-m", "reflect"]).apply()
    gemini = load(home / ".gemini/settings.json")["hooks"]
    handler = {"type": "command", "command": "/py -m reflect hook gemini || true", "timeout": 5000}
    assert (gemini["BeforeAgent"], "PreCompress" in gemini) == ([{"hooks": [handler]}], False)
    copilot = load(home / ".copilot/hooks/reflect.json")
    handler = {"type": "command", "bash": "/py -m reflect hook copilot --event agentStop || true", "timeoutSec": 5}
    assert (copilot["version"], copilot["hooks"]["agentStop"]) == (1, [handler])
    cursor = load(home / ".cursor/hooks.json")["hooks"]
    assert cursor["stop"] == [{"command": "/py -m reflect hook cursor || true", "timeout": 5}]
    hermes = yaml.safe_load((home / ".hermes/config.yaml").read_text())["hooks"]
    assert hermes["pre_llm_call"] == [{"command": "/py -m reflect hook hermes", "timeout": 5}]
    assert (home / ".claude.json").stat().st_mode & 0o777 == 0o600


def test_codexs_groups_keep_their_places(home, plan):
    file = save(home / ".codex/hooks.json", json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}}))
    plan("codex").apply()
    settings = load(file)
    settings["hooks"]["Stop"].append({"hooks": [THEIRS]})
    save(file, json.dumps(settings))
    plan("codex", program=["/moved/reflect"]).apply()
    programs = [group["hooks"][0]["command"].split()[0] for group in load(file)["hooks"]["Stop"]]
    assert programs == ["other-tool", "/moved/reflect", "other-tool"]
    assert "approve them" in plan_uninstall("codex", project=None).notes[0]


@pytest.mark.parametrize(
    ("host", "name", "text", "message"),
    [
        ("claude-code", ".claude.json", '{\n// A comment.\n"a" 1}', "not valid JSON: .* line 3"),
        ("claude-code", ".claude/settings.json", "[]", "must hold a mapping"),
        ("gemini", ".gemini/settings.json", '{"hooks": {"BeforeTool": {}}}', "hooks.BeforeTool must be a list"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("hermes", ".hermes/config.yaml", "a: b: c", "not valid YAML: .* line 1"),
        ("hermes", ".hermes/config.yaml", "a: &x\n  b: []\nhooks: *x\n", "cannot be edited"),
    ],
)
def test_a_file_that_cannot_be_edited_is_named(home, plan, host, name, text, message):
    save(home / name, text)
    with pytest.raises(InvalidInput, match=f"{name}.*{message}"):
        plan(host)


def test_a_linked_dotfile_stays_a_link(home, plan):
    real = save(home / "dotfiles/gemini.json", '{"a": 1}')
    real.chmod(0o640)
    (home / ".gemini").mkdir()
    (link := home / ".gemini/settings.json").symlink_to(real)
    plan("gemini").apply()
    assert (link.is_symlink(), "hooks" in load(real), real.stat().st_mode & 0o777) == (True, True, 0o640)
    uninstall("gemini")
    assert (link.is_symlink(), real.read_text()) == (True, '{"a": 1}')


def test_someone_elses_skill_and_server_are_left_alone(home, plan):
    skill = save(home / ".claude/skills/reflect/SKILL.md", "Mine.")
    state = save(home / ".claude.json", '{"mcpServers": {"reflect": {"command": "npx", "args": ["notes"]}}}')
    began = tree(home)
    planned = plan("claude-code")
    assert not {skill, state} & {edit.path for edit in planned.edits}
    assert sum("left alone" in note for note in planned.notes) == 2
    planned.apply()
    uninstall("claude-code")
    assert tree(home) == began


def test_our_skill_is_updated_until_the_person_edits_it(home, plan):
    skill = home / ".claude/skills/reflect/SKILL.md"
    plan("claude-code").apply()
    plan("claude-code", skill=f"{SKILL}Newer.\n").apply()
    edited = save(skill, skill.read_text().replace("Newer.", "Mine.")).read_text()
    plan("claude-code").apply()
    uninstall("claude-code")
    assert "Mine." in skill.read_text() == edited


def test_a_shared_skill_goes_with_the_last_host(home, plan):
    for planned in [plan("codex"), plan("gemini")]:
        planned.apply()
    uninstall("codex")
    assert inspect("gemini", None).skill
    uninstall("gemini")
    assert tree(home) == {}


def test_a_file_changed_after_planning_stops_everything(home, plan):
    planned = plan("claude-code")
    save(home / ".claude.json", "{}")
    with pytest.raises(Conflict, match=r"\.claude\.json changed"):
        planned.apply()
    assert tree(home) == {home / ".claude.json": b"{}"}


def test_a_failed_write_undoes_the_earlier_ones(home, plan, monkeypatch):
    save(home / ".claude.json", "{}")
    monkeypatch.setattr("os.access", lambda path, mode: path.name != ".claude.json")
    with pytest.raises(Unavailable, match=r"\.claude\.json cannot be written: it is read-only"):
        plan("claude-code").apply()
    assert tree(home) == {home / ".claude.json": b"{}"}


def test_keys_reach_neither_the_diff_nor_local_state(home, plan):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    file = save(home / ".gemini/settings.json", f'{{\n  "hooks": {{}},\n  "a": "{token}",\n  "mcpServers": {{}}\n}}')
    planned = plan("gemini")
    assert f"--- {file}\n+++ {file}\n" in planned.diff()
    assert '+    "BeforeAgent": [\n' in planned.diff()
    planned.apply()
    assert token not in planned.diff() + "".join(path.read_text() for path in home.glob(".reflect/**/*.json"))


def test_a_program_that_could_not_be_recognised_later_is_refused(plan):
    with pytest.raises(InvalidInput, match="does not end in `reflect`"):
        plan("codex", program=["/bin/other"])


def test_hosts_are_found_by_folder_or_program(home, program, monkeypatch):
    assert found_hosts() == []
    shutil.copy(program, program.with_name("claude"))
    monkeypatch.setenv("CODEX_HOME", str(program.parent))
    assert found_hosts() == ["claude-code", "codex"]


@pytest.mark.parametrize(
    ("host", "variable", "names"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ["settings.json", ".claude.json"]),
        ("codex", "CODEX_HOME", ["hooks.json", "config.toml"]),
        ("gemini", "GEMINI_CLI_HOME", [".gemini/settings.json"]),
        ("copilot", "COPILOT_HOME", ["hooks/reflect.json", "mcp-config.json"]),
        ("hermes", "HERMES_HOME", ["config.yaml"]),
    ],
)
def test_a_moved_home_is_followed(tmp_path, plan, monkeypatch, host, variable, names):
    monkeypatch.setenv(variable, str(tmp_path))
    assert [edit.path for edit in plan(host).edits[:-1]] == [tmp_path / name for name in names]


def test_codex_at_both_scopes_runs_twice(home, plan, project):
    plan("codex").apply()
    assert inspect("codex", home).problems == ()
    second = plan("codex", project=project)
    assert "runs each twice" in second.notes[-1]
    second.apply()
    assert (inspect("codex", project).problems, inspect("codex", project).approved) == (second.notes[-1:], "no")


def test_approval_comes_from_the_hosts_own_files(home, plan, project):
    hosts = ("claude-code", "gemini", "hermes", "cursor")
    for host in hosts:
        plan(host).apply()
    assert [inspect(host, project).approved for host in hosts] == ["no", "no", "no", "unknown"]
    save(home / ".claude.json", json.dumps({"projects": {str(project): {"hasTrustDialogAccepted": True}}}))
    save(home / ".gemini/trustedFolders.json", json.dumps({str(home): "TRUST_FOLDER"}))
    hooks = yaml.safe_load((home / ".hermes/config.yaml").read_text())["hooks"]
    approvals = [{"event": event, "command": entries[0]["command"]} for event, entries in hooks.items()]
    save(home / ".hermes/shell-hooks-allowlist.json", json.dumps({"approvals": approvals}))
    assert [inspect(host, project).approved for host in hosts] == ["yes", "yes", "yes", "unknown"]


@pytest.mark.parametrize(
    ("host", "name", "text", "problem"),
    [
        ("codex", ".codex/hooks.json", '{"version": 1}', "'version' makes Codex ignore"),
        ("codex", ".codex/hooks.json", "// Mine.\n{}", "ignores a file with comments"),
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
    ],
)
def test_what_switches_hooks_off_is_reported(home, plan, host, name, text, problem):
    file = save(home / name, text)
    planned = plan(host)
    assert problem in planned.notes[-1]
    planned.apply()
    assert inspect(host, None).problems == planned.notes[-1:]
    save(file, "{")
    assert "not valid JSON" in inspect(host, None).problems[0]
