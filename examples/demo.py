"""The whole loop on invented transcripts, in a scratch folder. It reads and changes nothing of yours.

With `--write DIR`, it saves the knowledge base that comes out as DIR, which is how `kb/` is made.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TRANSCRIPTS = Path(__file__).with_name("transcripts")
RELEASES = Path(__file__).with_name("releases")
PROJECT = "/home/dev/shop"


class Demo:
    def __init__(self, home: Path) -> None:
        self.home, self.kb = home, home / ".reflect" / "kb"
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("REFLECT_", "GIT_", "XDG_"))}
        models = kept.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        fixed = {"REFLECT_NOW": "2026-06-11T18:00:00Z", "REFLECT_WRITER": "laptop", "REFLECT_WATCH": "off"}
        fixed["REFLECT_HOOK_SECONDS"] = "30"  # On a busy machine, a hook that is out of time lets the call through.
        self.env = {**kept, **fixed, "HOME": str(home), "REFLECT_HOME": str(self.kb.parent), "HF_HOME": models}

    def reflect(self, *arguments: str, stdin: str | None = None, shown: bool = True) -> str:
        if shown:
            print(f"\n$ reflect {shlex.join(arguments)}", flush=True)
        command, output = [sys.executable, "-m", "reflect", *arguments], None if shown else subprocess.PIPE
        return subprocess.run(
            command, input=stdin or "", stdout=output, text=True, env=self.env, cwd=self.home, check=True
        ).stdout

    def run(self) -> None:
        shutil.copytree(TRANSCRIPTS, self.home / "transcripts")
        self.reflect("learn", "transcripts")
        patterns = json.loads(self.reflect("list", "patterns", "--json", shown=False))
        lesson = next(pattern["id"] for pattern in patterns if pattern.get("guard", {}).get("command") == "pip install")
        self.reflect("guard", "replay", lesson)
        self.reflect("guard", "set", lesson, "block")

        command = "cd app && pip install httpx"
        print(f"\nIn the next session the agent tries `{command}`. The hook stops it, and tells it:")
        event = {"hook_event_name": "PreToolUse", "session_id": "friday", "cwd": PROJECT, "tool_name": "Bash"}
        payload = json.dumps({**event, "tool_input": {"command": command}})
        answer = json.loads(self.reflect("hook", "claude-code", stdin=payload, shown=False))
        print(answer["hookSpecificOutput"]["permissionDecisionReason"])

        print("\nThree earlier sessions each asked for a release. The job becomes a skill:")
        shutil.copytree(RELEASES, self.home / "releases")
        self.reflect("learn", "releases")
        self.reflect("show", "s-release")
        self.reflect("accept", "s-release")
        print("\nThe next time that a prompt asks for it, the agent is told:")
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "monday", "cwd": PROJECT}
        payload = json.dumps({**event, "prompt": "Cut a release"})
        answer = json.loads(self.reflect("hook", "claude-code", stdin=payload, shown=False))
        print(next(line for line in answer["hookSpecificOutput"]["additionalContext"].split("\n") if "skill" in line))

        self.reflect("stats")
        self.reflect("recall", "how many attempts does the carrier allow?", "-k", "1")
        print("$ git log", flush=True)
        subprocess.run(
            ["git", "--no-pager", "log", "--format=%h %s%n%w(0,4,4)%b"], cwd=self.kb, env=self.env, check=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", type=Path, metavar="DIR")
    target = parser.parse_args().write
    with tempfile.TemporaryDirectory(prefix="reflect-demo-") as folder:
        (demo := Demo(Path(folder).resolve())).run()
        if target:
            if (target / "reflect.toml").exists():
                shutil.rmtree(target)
            shutil.copytree(demo.kb, target, ignore=shutil.ignore_patterns(".git"))
