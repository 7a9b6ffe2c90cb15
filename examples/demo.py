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

EXAMPLES = Path(__file__).parent
RECORDED_IN = "/home/dev/shop"
"""The folder that the transcripts name. Their sessions are filed under the scratch repository."""


class Demo:
    def __init__(self, home: Path) -> None:
        self.home, self.kb, self.shop = home, home / ".reflect" / "kb", home / "shop"
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("REFLECT_", "GIT_", "XDG_"))}
        models = kept.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        fixed = {"REFLECT_NOW": "2026-06-11T18:00:00Z", "REFLECT_WRITER": "laptop", "REFLECT_WATCH": "off", "TZ": "UTC"}
        fixed["REFLECT_HOOK_SECONDS"] = "30"  # On a busy machine, a hook that is out of time lets the call through.
        homes = {"HOME": str(home), "USERPROFILE": str(home), "REFLECT_HOME": str(self.kb.parent), "HF_HOME": models}
        agents = {"CLAUDE_CONFIG_DIR": str(home / ".claude"), "CODEX_HOME": str(home / ".codex")}
        self.env = {**kept, **fixed, **homes, **agents}

    def run(self) -> None:
        self.lay_out()
        print("Six sessions with three agents, in one repository. What did the person have to repeat?")
        self.reflect("learn", "../transcripts", "../features")
        self.reflect("project", "merge", RECORDED_IN, ".", shown=False)

        print("\nWhich lines of their CLAUDE.md do anything?")
        self.reflect("audit", status=1)

        self.guard_the_finish()
        self.make_a_skill()
        self.reflect("recall", "how many attempts does the carrier allow?", "-k", "1")
        print("$ git -C ~/.reflect/kb log --oneline", flush=True)
        self.git("--no-pager", "log", "--oneline", cwd=self.kb)

    def lay_out(self) -> None:
        """A repository with a rule file, and the transcripts of sessions in it."""
        self.shop.mkdir()
        shutil.copy(EXAMPLES / "rules.md", self.shop / "CLAUDE.md")
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("remote", "add", "origin", "https://github.com/acme/shop.git")
        self.git("add", "CLAUDE.md")
        self.git("-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "--quiet", "-m", "Add rules")
        for folder in ("transcripts", "features", "releases"):
            shutil.copytree(EXAMPLES / folder, self.home / folder)

    def guard_the_finish(self) -> None:
        patterns = json.loads(self.reflect("list", "patterns", "--json", shown=False))
        lesson = next(pattern["id"] for pattern in patterns if pattern.get("guard", {}).get("finish"))
        print("\nThe lesson that was said three times came with a guard. It is tried on the history, and switched on.")
        self.reflect("guard", "replay", lesson)
        self.reflect("guard", "set", lesson, "block")

        print("\nIn the next session the agent edits a file and wants to finish. It is sent back:\n")
        edit = {"file_path": str(self.shop / "shop/cart.py"), "old_string": "0.9", "new_string": "0.8"}
        self.hook("SessionStart", source="startup")
        self.hook("PreToolUse", tool_name="Edit", tool_input=edit, tool_use_id="1")
        self.hook("PostToolUse", tool_name="Edit", tool_input=edit, tool_use_id="1", tool_response={})
        print(self.hook("Stop", last_assistant_message="The discount is 20% now.")["reason"])

    def make_a_skill(self) -> None:
        print("\nThree more sessions each asked for a release. The job becomes a skill.")
        self.reflect("learn", "../releases")
        self.reflect("show", "s-release")
        self.reflect("accept", "s-release")
        print("\nThe next time that a prompt asks for it, the agent is told:\n")
        told = self.hook("UserPromptSubmit", prompt="Cut a release")["hookSpecificOutput"]["additionalContext"]
        print(next(line for line in told.split("\n") if "skill" in line))

    def reflect(self, *arguments: str, stdin: str = "", shown: bool = True, status: int = 0) -> str:
        if shown:
            print(f"\n$ reflect {shlex.join(arguments)}", flush=True)
        command, output = [sys.executable, "-m", "reflect", *arguments], None if shown else subprocess.PIPE
        done = subprocess.run(command, input=stdin, stdout=output, encoding="utf-8", env=self.env, cwd=self.shop)
        if done.returncode != status:
            sys.exit(f"reflect {arguments[0]} exited with {done.returncode}")
        return done.stdout

    def hook(self, event: str, **fields: object) -> dict:
        """What Claude Code would be answered."""
        payload = json.dumps({"hook_event_name": event, "session_id": "friday", "cwd": str(self.shop), **fields})
        return json.loads(self.reflect("hook", "claude-code", stdin=payload, shown=False) or "{}")

    def git(self, *arguments: str, cwd: Path | None = None) -> None:
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-05-01T09:00:00Z")
        subprocess.run(["git", *arguments], cwd=cwd or self.shop, env=self.env | dates, check=True)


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
