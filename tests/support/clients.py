"""The real Claude Code, Codex and Gemini CLI, as `.ci/install-hosts` installs them, against a scripted model.

session = clients.start("codex", "Run the tests.", [Shell("make test"), Mcp("recall", {"query": "uv"}), "Done."])
turn = session.say("No, use uv.", ["Noted."])
assert "use uv" in turn.requests[0].text
"""

import json
import os
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.scripted_model import Reply

BIN = Path(__file__).parents[2] / ".tools" / "hosts" / "node_modules" / ".bin"
PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini": "gemini"}
AGENTS = {*PROGRAMS.values(), "copilot", "cursor", "cursor-agent", "hermes"}
TIMEOUT = 120

CLAUDE_IN_AN_EDITOR = {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", "ANTHROPIC_AUTH_TOKEN": "scripted"}
CODEX_CONFIG = """\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[projects.{project}]
trust_level = "trusted"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


@dataclass(frozen=True)
class Shell:
    command: str

    def reply(self, host):
        if host == "codex":
            return Reply(tool="exec_command", arguments={"cmd": self.command})
        return Reply(tool="run_shell_command" if host == "gemini" else "Bash", arguments={"command": self.command})


@dataclass(frozen=True)
class Read:
    path: Path

    def reply(self, host):
        if host == "codex":  # It has no tool for reading.
            return Shell(f"cat {shlex.quote(str(self.path))}").reply(host)
        return Reply(tool="read_file" if host == "gemini" else "Read", arguments={"file_path": str(self.path)})


@dataclass(frozen=True)
class Mcp:
    tool: str
    arguments: dict = field(default_factory=dict)
    server: str = "reflect"

    def reply(self, host):
        if host == "codex":
            return Reply(tool=self.tool, namespace=f"mcp__{self.server}", arguments=self.arguments)
        name = f"mcp_{self.server}_{self.tool}" if host == "gemini" else f"mcp__{self.server}__{self.tool}"
        return Reply(tool=name, arguments=self.arguments)


@dataclass(frozen=True)
class Turn:
    """One prompt. `requests[n]` is what the model had been told when it took step `n` of the script."""

    requests: list
    stdout: str
    stderr: str


@dataclass
class Session:
    clients: "Clients"
    host: str
    cwd: Path
    approve_hooks: bool
    typed: bool = False
    """A person types the prompts, as in an editor. Otherwise the run is headless, and teaches nothing."""
    thread: str | None = None
    turns: list = field(default_factory=list)

    @property
    def requests(self):
        return [request for turn in self.turns for request in turn.requests]

    def say(self, prompt, script=("Done.",)):
        """Takes a turn, and fails unless the client used the whole script. It continues the latest session in `cwd`."""
        model = self.clients.model
        seen = len(model.requests)
        model.queue(*(step.reply(self.host) if isinstance(step, Shell | Read | Mcp) else step for step in script))
        if self.typed and self.host == "codex":
            result = self._say_through_app_server(prompt)
        else:
            env = CLAUDE_IN_AN_EDITOR if self.typed else {}
            result = self.clients.run(self.host, *self._arguments(prompt), cwd=self.cwd, env=env)
        unused = list(model.replies)
        model.replies.clear()
        assert (result.returncode, unused) == (0, []), f"{self.host}:\n{result.stdout}\n{result.stderr}"
        self.turns.append(Turn(model.requests[seen:], result.stdout, result.stderr))
        return self.turns[-1]

    def _say_through_app_server(self, prompt):
        """As Codex's editor extension does. The hooks must have been approved."""
        options = {"cwd": str(self.cwd), "approvalPolicy": "never", "sandbox": "danger-full-access"}
        with self.clients.codex_app_server() as server:
            if self.thread:
                server.call("thread/resume", threadId=self.thread, **options)
            else:
                self.thread = server.call("thread/start", **options)["thread"]["id"]
            server.call("turn/start", threadId=self.thread, input=[{"type": "text", "text": prompt}])
            server.wait_for(lambda message: message.get("method") == "turn/completed")
        return subprocess.CompletedProcess(["codex", "app-server"], 0, "", "")

    def _arguments(self, prompt):
        if self.host == "codex":
            approve = ["--dangerously-bypass-hook-trust"] if self.approve_hooks else []
            return ["exec", "-s", "danger-full-access", *approve, *(["resume", "--last"] if self.turns else []), prompt]
        if self.host == "gemini":
            return ["--approval-mode", "yolo", *(["--resume", "latest"] if self.turns else []), "-p", prompt]
        allow = ["--permission-mode", "dontAsk", "--allowedTools", "Bash,Write,Edit,mcp__reflect"]
        return [*allow, *(["--continue"] if self.turns else []), "-p", prompt]


class AppServer:
    """The JSON-RPC of `codex app-server`."""

    def __init__(self, process):
        self._process = process
        self.call("initialize", clientInfo={"name": "tests", "version": "1"})
        print(json.dumps({"method": "initialized"}), file=process.stdin, flush=True)

    def call(self, method, **params):
        print(json.dumps({"id": method, "method": method, "params": params}), file=self._process.stdin, flush=True)
        answer = self.wait_for(lambda message: message.get("id") == method)
        assert "result" in answer, answer
        return answer["result"]

    def wait_for(self, wanted):
        return next(filter(wanted, map(json.loads, self._process.stdout)))


class Clients:
    """All three clients in one scratch `home`, with a git repository, `project`, to work in."""

    def __init__(self, model, home, scratch):
        assert (BIN / "claude").exists(), "the clients are not installed: run .ci/install-hosts"
        self.model, self.home, self.project = model, home, scratch / "shop"
        # Codex wants its home outside the temporary folder, so that folder is moved.
        (scratch / "tmp").mkdir()
        self.env = {
            "HOME": str(home),
            "PATH": f"{BIN}{os.pathsep}{system_tools(scratch / 'bin')}",
            "TMPDIR": str(scratch / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "REFLECT_HOME": str(home / ".reflect"),
            "REFLECT_WATCH": "off",
            "REFLECT_HOOK_SECONDS": str(TIMEOUT),
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Claude Code is to wait for an MCP server that starts slowly.
            "MCP_CONNECTION_NONBLOCKING": "0",
            **dict.fromkeys(("MCP_CONNECT_TIMEOUT_MS", "MCP_TIMEOUT"), str(TIMEOUT * 1000)),
            "MOCK_API_KEY": "scripted",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": "scripted",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            **{name: value for name, value in os.environ.items() if name == "HF_HOME" or name.startswith("HF_HUB_")},
        }
        settings = {
            # A login shell takes the machine's PATH from /etc/profile, and with it the machine's own agents.
            ".profile": f"export PATH={shlex.quote(self.env['PATH'])}\n",
            ".codex/config.toml": CODEX_CONFIG.format(url=model.url, project=json.dumps(str(self.project))),
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS, indent=2),
        }
        # Codex passes no REFLECT_WATCH to the MCP server, whose first recall would leave a watcher running.
        settings[".reflect/config.toml"] = "watch = false\n"
        for name, text in settings.items():
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).write_text(text)
        subprocess.run(["git", "init", "-q", self.project], env=self.env, check=True)

    def start(self, host, prompt, script=("Done.",), *, cwd=None, approve_hooks=True, typed=False):
        """A new session after its first turn. A step is a `Shell`, an `Mcp`, or what `ScriptedModel.queue` takes."""
        session = Session(self, host, cwd or self.project, approve_hooks, typed)
        session.say(prompt, script)
        return session

    def run(self, host, *arguments, cwd=None, env=None):
        """Runs a client with any arguments, such as `mcp list`."""
        with self._open(host, arguments, cwd, subprocess.DEVNULL, env) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    @contextmanager
    def codex_app_server(self):
        with self._open("codex", ["app-server"], None, subprocess.PIPE) as process:
            try:
                yield AppServer(process)
                process.communicate(timeout=TIMEOUT)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def codex_hooks(self):
        """The hooks as Codex itself lists them, each with `key`, `currentHash` and `trustStatus`."""
        with self.codex_app_server() as server:
            return server.call("hooks/list", cwds=[str(self.project)])["data"][0]["hooks"]

    def approve_codex_hooks(self):
        """Records what Codex's review screen does when the person approves every hook."""
        hooks = self.codex_hooks()
        with (self.home / ".codex" / "config.toml").open("a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def make_codex_wait_for_mcp(self, project=None):
        """It goes ahead without a server that is still starting, and a scripted model is quicker than any real one."""
        config, table = (project or self.home) / ".codex/config.toml", "[mcp_servers.reflect]\n"
        waiting = f"{table}required = true\nstartup_timeout_sec = {TIMEOUT}\n"
        config.write_text(config.read_text().replace(table, waiting))

    def transcripts(self, host):
        pattern = {"claude-code": ".claude/projects", "codex": ".codex/sessions", "gemini": ".gemini/tmp/*/chats"}[host]
        return sorted(self.home.glob(f"{pattern}/**/*.jsonl"))

    def _open(self, host, arguments, cwd, stdin, env=None):
        return subprocess.Popen(
            [BIN / PROGRAMS[host], *arguments],
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )


def system_tools(folder):
    """A folder for PATH with the system's programs in it, and none of its agents."""
    folder.mkdir()
    programs = {program.name: program for place in ("/bin", "/usr/bin") for program in Path(place).iterdir()}
    for name in programs.keys() - AGENTS:
        (folder / name).symlink_to(programs[name])
    return folder
