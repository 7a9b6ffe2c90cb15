import os
from unittest import mock

import pytest

from tests.support.product import agent, git, run, run_json, shell, transcript, write


class Machine:
    """A home of its own, with a git identity."""

    def __init__(self, folder, email):
        self.home = folder
        self.kb = folder / ".reflect" / "kb"
        self.env = {"HOME": str(folder), "REFLECT_HOME": str(folder / ".reflect")}
        write(folder / ".gitconfig", f"[user]\nname = {folder.name}\nemail = {email}\n")

    def active(self):
        return mock.patch.dict(os.environ, self.env)

    def run(self, *args, **options):
        with self.active():
            return run(*args, **options)

    def json(self, *args, **options):
        with self.active():
            return run_json(*args, **options)

    def git(self, root, *args, **options):
        """With this machine's own identity."""
        email = git(self.home, "config", "--file", ".gitconfig", "user.email")
        with self.active():
            return git(root, "-c", f"user.email={email}", *args, **options)

    def said(self, words, session, day="2026-06-08", command="pip install httpx"):
        turns = ("Add an HTTP client to the service", shell(command), words, agent("Understood."))
        return transcript(self.home / f"{session}.jsonl", *turns, day=day)

    def learn(self, *args, **options):
        return self.json("learn", self.said(*args, **options))

    def patterns(self):
        return self.json("list", "patterns", "--status", "active")

    def texts(self, kind="memories"):
        return sorted(note["text"] for note in self.json("list", kind))


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machine(tmp_path):
    return lambda name, email="dev@example.com": Machine(tmp_path / name, email)


@pytest.fixture
def laptops(no_vectors, machine, remote):
    """One person's two machines, in step."""
    first, second = machine("first"), machine("second")
    first.run("init", "--from", remote)
    first.run("sync")
    second.run("init", "--from", remote)
    return first, second
