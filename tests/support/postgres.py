"""A real PostgreSQL with pgvector, on loopback and in a scratch folder. `.ci/install-postgres` provides it."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

INSTALLED = Path(__file__).parents[2] / ".tools" / "postgres"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _programs():
    config = INSTALLED / "bin" / "pg_config" if INSTALLED.exists() else shutil.which("pg_config")
    if config is None:
        raise RuntimeError("PostgreSQL is missing: run .ci/install-postgres")
    return Path(subprocess.check_output([config, "--bindir"], text=True).strip())


class Postgres:
    def __init__(self, *settings):
        self.port, self.settings, self.process = free_port(), settings, None
        self.url = f"postgresql://reflect@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self.folder, self.programs = Path(tempfile.mkdtemp(prefix="reflect-postgres-")), _programs()
        self.as_user = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self._prepare_for("nobody")
        options = ["--username=reflect", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"], check=True, stdout=subprocess.DEVNULL, **self.as_user
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def _prepare_for(self, user):
        shutil.chown(self.folder, user)
        self.as_user |= {"user": user, "extra_groups": []}
        # A checkout in a folder that only root may enter is out of that user's reach.
        if not all(folder.stat().st_mode & 0o001 for folder in self.programs.parents):
            copied = shutil.copytree(self.programs.parent, self.folder / "programs", symlinks=True)
            self.programs = copied / "bin"

    def start(self):
        import psycopg

        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", *self.settings]
        command = [self.programs / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.as_user)
        deadline = time.monotonic() + 60
        while True:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.05)

    def kill(self):
        """As in a crash: every connection is cut, and nothing is flushed."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(60)


@pytest.fixture(scope="session")
def postgres_url():
    with Postgres("fsync=off") as server:
        yield server.url


@pytest.fixture
def postgres():
    """One of the test's own, to kill and start again."""
    with Postgres() as server:
        yield server
