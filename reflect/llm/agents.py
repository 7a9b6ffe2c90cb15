"""The person's own agent as a back end: one call with its hooks and tools off, which leaves no transcript."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflect.llm.accounts import withheld_keys
from reflect.llm.answer import Schema, with_schema
from reflect.llm.apis import ANTHROPIC_INPUT, OUT_OF_ROOM
from reflect.llm.asking import Completion, Failure, TooLarge, UnknownModel, dig, token_count
from reflect.llm.limits import is_too_large, is_unknown_model, is_usage_limit

FOLDER_PREFIX = "reflect-judge-"
"""The transcript readers skip any session that ran in such a folder."""

_CODEX_FEATURES = ("hooks", "shell_tool", "multi_agent", "goals", "view_image", "apps", "plugins", "memories")
_CODEX_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    # `enabled=false` alone is a fatal error where the server is not registered.
    'mcp_servers.reflect={command="true",enabled=false}',
)
_GEMINI_SETTINGS = {
    "hooksConfig": {"enabled": False},
    # With no tool at all it sends an empty declaration, which the API refuses. This one can read and change nothing.
    "tools": {"core": ["list_background_processes"]},
    "skills": {"enabled": False},
    "context": {"fileName": "NONE.md"},
}
_LOGIN = re.compile(r"\b40[13]\b|unauthori[sz]ed|authenticat|auth method|api.key|\blog ?in\b|logged in", re.IGNORECASE)
_TRANSIENT = re.compile(
    r"\b(408|429|5\d\d)\b|rate.?limit|too many requests|overloaded|high demand|timed out|disconnected|connection",
    re.IGNORECASE,
)

Run = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Agent:
    """An agent's command-line program, as found on PATH."""

    name: str
    program: str
    model: str
    timeout: float

    def ask(self, system: str, prompt: str, schema: Schema) -> Completion:
        """Makes one call in a new empty folder."""
        try:
            with tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, ignore_cleanup_errors=True) as folder:
                # A prompt that began with a slash would be run as one of the agent's commands.
                return AGENTS[self.name](self, Path(folder).resolve(), system, f"Input:\n{prompt}", schema)
        except OSError as error:
            raise Failure(f"could not be run: {error}", "Check that it is installed properly.") from None

    def run(self, arguments: list[str], folder: Path, stdin: str, **variables: str) -> Run:
        """Runs the program to its end, marked so that our hooks ignore it."""
        command = [os.path.abspath(self.program), *arguments, *(["--model", self.model] if self.model else [])]
        # CLAUDECODE marks the inside of a session, where Claude Code may refuse to start another.
        withheld = {"CLAUDECODE", *withheld_keys(self.name, self.program)}
        inherited = {name: value for name, value in os.environ.items() if name not in withheld}
        with subprocess.Popen(
            command,
            cwd=folder,
            env={**inherited, **variables, "PWD": str(folder), "REFLECT_INNER": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout=self.timeout)
            except subprocess.TimeoutExpired:
                raise Failure(f"did not answer within {self.timeout:g} s", transient=True) from None
            finally:
                if process.returncode is None:  # Also on Ctrl-C, which does not reach another session.
                    _kill_group(process)
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def _kill_group(process: "subprocess.Popen[str]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
    process.wait()


def _claude(agent: Agent, folder: Path, system: str, prompt: str, schema: Schema) -> Completion:
    arguments = ["-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json"]
    arguments += [f"--system-prompt={system}", "--json-schema", json.dumps(dict(schema))]
    # Left alone, it sends the model every file that the text mentions as @path, and retries a bad key for minutes.
    run = agent.run(arguments, folder, prompt, CLAUDE_CODE_DISABLE_ATTACHMENTS="1", CLAUDE_CODE_MAX_RETRIES="1")
    result = next((found for found in _objects(run.stdout) if found.get("type") == "result"), {})
    usage = result.get("usage")
    tokens = token_count(usage, *ANTHROPIC_INPUT), token_count(usage, "output_tokens")
    if result.get("structured_output") is not None:
        return Completion(json.dumps(result["structured_output"]), *tokens)
    if result.get("stop_reason") in OUT_OF_ROOM:
        raise TooLarge(f"ran out of room before the end of its answer ({result['stop_reason']})", *tokens)
    gave_up = "structured_output" in str(result.get("subtype"))
    if not gave_up and (run.returncode or result.get("is_error") or not result):
        raise _failure(run, result.get("result"), *tokens)
    return Completion(str(result.get("result") or ""), *tokens)


def _codex(agent: Agent, folder: Path, system: str, prompt: str, schema: Schema) -> Completion:
    (folder / "schema.json").write_text(json.dumps(dict(schema)), encoding="utf-8")
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "--json"]
    arguments += [word for feature in _CODEX_FEATURES for word in ("--disable", feature)]
    arguments += [word for setting in _CODEX_SETTINGS for word in ("-c", setting)]
    arguments += ["--output-schema", "schema.json", "-o", "answer.json", "-"]
    run = agent.run(arguments, folder, f"{system}\n\n{prompt}")
    events = {str(event.get("type")): event for event in _objects(run.stdout)}
    reason = dig(events, "turn.failed", "error", "message")
    if "max_output_tokens" in str(reason):  # It was paid for, but Codex does not say how much.
        begun = str(dig(events, "item.completed", "item", "text") or "")
        return Completion(begun, cut_off=f"ran out of room before the end of its answer ({reason})")
    if run.returncode or not (folder / "answer.json").exists():
        raise _failure(run, reason)
    usage = dig(events, "turn.completed", "usage")
    text = (folder / "answer.json").read_text(encoding="utf-8", errors="replace")
    return Completion(text, token_count(usage, "input_tokens"), token_count(usage, "output_tokens"))


def _gemini(agent: Agent, folder: Path, system: str, prompt: str, schema: Schema) -> Completion:
    (folder / ".gemini").mkdir()
    (folder / ".gemini" / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS), encoding="utf-8")
    instructions = folder / "system.md"
    instructions.write_text(with_schema(system, schema), encoding="utf-8")
    arguments = ["-o", "json", "-e", "none", "--allowed-mcp-server-names", "none", "-p", "Answer as JSON."]
    try:
        # Only a trusted folder's settings are read, and they are what turns the hooks off.
        run = agent.run(
            arguments, folder, prompt, GEMINI_CLI_TRUST_WORKSPACE="true", GEMINI_SYSTEM_MD=str(instructions)
        )
    finally:
        _delete_gemini_transcripts(folder)
    result = next((found for found in _objects(f"{run.stdout}\n{run.stderr}") if "session_id" in found), {})
    if run.returncode or "response" not in result:
        code, message = dig(result, "error", "code"), dig(result, "error", "message")
        raise _failure(run, message and f"{message} (code {code})")
    models = dig(result, "stats", "models")
    usage = [dig(model, "tokens") for model in models.values()] if isinstance(models, dict) else []
    spent = (
        sum(token_count(one, "prompt") for one in usage),
        sum(token_count(one, "candidates", "thoughts") for one in usage),
    )
    return Completion(str(result["response"]), *spent)


def _delete_gemini_transcripts(folder: Path) -> None:
    """Gemini has no flag to keep no transcript. It marks what it stores for a folder with that folder's path."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    for place in ("tmp", "history"):
        for marker in (home / place).glob(f"{FOLDER_PREFIX}*/.project_root"):
            with contextlib.suppress(OSError):
                if os.fsdecode(marker.read_bytes().strip()) == str(folder):
                    shutil.rmtree(marker.parent)


def _objects(output: str) -> list[dict[str, Any]]:
    """The JSON objects that begin a line, among whatever warnings were printed around them."""
    found: list[Any] = []
    for start in re.finditer(r"^[{\[]", output, re.MULTILINE):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.JSONDecoder().raw_decode(output, start.start())[0]
            found += value if isinstance(value, list) else [value]  # Claude Code prints a list when set to verbose.
    return [value for value in found if isinstance(value, dict)]


def _failure(run: Run, reason: object, *tokens: int) -> Failure:
    cause = str(reason or "\n".join((run.stderr.strip() or run.stdout.strip()).splitlines()[-5:]) or "no output")
    message, name = f"failed with exit code {run.returncode}: {cause}", Path(run.args[0]).name
    # The login worked, so another is no help.
    if ineligible := re.search(r"IneligibleTierError\W*(.*)", f"{cause}\n{run.stderr}"):
        remedy = "Give Gemini CLI an API key (`/auth` in `gemini`), or choose another back end."
        return Failure(f"is not open to this Google account: {ineligible[1]}", remedy)
    if is_too_large(cause):
        return TooLarge(message, *tokens)
    if is_usage_limit(cause):
        return Failure(message, "Try again later.", transient=bool(_TRANSIENT.search(cause)))
    if is_unknown_model(cause):
        return UnknownModel(message)
    if _LOGIN.search(cause):
        return Failure(message, f"Run `{name}` once and log in, or check its API key.")
    if _TRANSIENT.search(cause):
        return Failure(message, transient=True)
    return Failure(message, f"Check that `{name}` works by itself and is up to date.")


Call = Callable[[Agent, Path, str, str, Schema], Completion]
AGENTS: dict[str, Call] = {"claude": _claude, "codex": _codex, "gemini": _gemini}
