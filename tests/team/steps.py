import json
import subprocess

from tests.support.product import git, write

UV = "Never use pip in this repo, always use uv."


def in_step(*machines):
    for each in (*machines, *machines[:-1]):
        each.run("sync")
    assert len({git(each.kb, "rev-parse", "HEAD") for each in machines}) == 1
    assert [git(each.kb, "status", "--porcelain") for each in machines] == [""] * len(machines)


def vouch(machine, pattern, command="pip install"):
    verdict = [{"id": pattern, "lasting": True, "guard": {"command": command, "action": "block"}}]
    machine.run("review", "--accept", "--apply", write(machine.home / "verdicts.json", json.dumps(verdict)))


def sign_commits(root, home):
    """With a new SSH key."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "signing-key"], check=True)
    for name, value in {"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": home / "signing-key"}.items():
        git(root, "config", name, str(value))
