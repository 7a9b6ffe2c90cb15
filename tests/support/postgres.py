"""A real PostgreSQL with pgvector, on loopback and in a scratch folder. `.ci/install-postgres` provides it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

INSTALLED = Path(__file__).parents[2] / ".tools" / "postgres"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def reserved_port():
    """For a server that stops and starts again. While it is down, the system gives its port to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":  # Only there may a second socket listen where one is merely bound.
            holder.close()
        yield port


def _programs():
    config = INSTALLED / "bin" / "pg_config" if INSTALLED.exists() else shutil.which("pg_config")
    if config is None:
        raise RuntimeError("PostgreSQL is missing: run .ci/install-postgres")
    return Path(subprocess.check_output([config, "--bindir"], text=True).strip())


class Postgres:
    def __init__(self, *settings):
        self.settings, self.process = settings, None

    def __enter__(self):
        with ExitStack() as stack:
            self.port = stack.enter_context(reserved_port())
            self.url = f"postgresql://reflect@127.0.0.1:{self.port}/postgres"
            self.folder, self.programs = Path(tempfile.mkdtemp(prefix="reflect-postgres-")), _programs()
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            stack.callback(self.kill)
            self.as_user = {"cwd": self.folder}
            if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
                self._prepare_for("nobody")
            options = ["--username=reflect", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
            initdb = [self.programs / "initdb", *options, "data"]
            subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self.as_user)
            self.start()
            self._started = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._started.close()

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
        deadline = time.monotonic() + 300
        while True:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.05)

    def kill(self):
        """As in a crash: every connection is cut, and nothing is flushed."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(300)


@pytest.fixture(scope="session")
def postgres_url():
    with Postgres("fsync=off") as server:
        yield server.url


@pytest.fixture
def postgres():
    """One of the test's own, to kill and start again."""
    with Postgres() as server:
        yield server
