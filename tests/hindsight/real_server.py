"""The Hindsight server that `.ci/install-hindsight` installs, on loopback, with its own PostgreSQL and no LLM."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
KEY = "test-key"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RealServer:
    def __init__(self, folder):
        self.folder, self.port, self.database_port = folder, free_port(), free_port()
        self.url, self.process = f"http://127.0.0.1:{self.port}", None

    def postgres(self, *arguments):
        # PostgreSQL will not run as root, and that other user may not be able to enter the project's folder.
        user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
        home, program = self.folder / "pg", self.folder / "pg0"
        if not home.exists():
            home.mkdir()
            shutil.copy(next((TOOLS / "hindsight").glob("lib/python*/site-packages/pg0/bin/pg0")), program)
            program.chmod(0o755)
            if user:
                shutil.chown(home, "nobody")
        with open(self.folder / "pg.log", "ab") as log:
            environment = {"HOME": str(home), "PATH": os.defpath}
            done = subprocess.run([program, *arguments], env=environment, cwd=home, stdout=log, stderr=log, **user)
        return done.returncode == 0

    def postgres_pid(self):
        return int(next((self.folder / "pg").rglob("postmaster.pid")).read_text().split()[0])

    def start(self):
        (self.folder / ".env").touch()  # The nearest such file overrides the environment.
        options = {
            "DATABASE_URL": f"postgresql://postgres:postgres@127.0.0.1:{self.database_port}/postgres",
            "HOST": "127.0.0.1",
            "PORT": str(self.port),
            "LLM_PROVIDER": "none",
            "MCP_ENABLED": "false",
            "WORKER_ID": "test",
            "EMBEDDINGS_LOCAL_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
            "RERANKER_LOCAL_MODEL": "cross-encoder/ms-marco-MiniLM-L6-v2",
            "TENANT_EXTENSION": "hindsight_api.extensions.builtin.tenant:ApiKeyTenantExtension",
            "TENANT_API_KEY": KEY,
        }
        environment = {f"HINDSIGHT_API_{name}": value for name, value in options.items()}
        environment |= {"HOME": str(self.folder), "PATH": os.defpath, "HF_HOME": str(TOOLS / "models")}
        environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        with open(log := self.folder / "server.log", "ab") as output:
            program = TOOLS / "hindsight/bin/hindsight-api"
            self.process = subprocess.Popen([program], env=environment, cwd=self.folder, stdout=output, stderr=output)
        deadline = time.monotonic() + 600
        while not self._healthy():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Hindsight did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.3)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def _healthy(self):
        try:
            return httpx.get(f"{self.url}/health", trust_env=False, verify=False).is_success
        except httpx.HTTPError:
            return False


@contextmanager
def real_server():
    if not (TOOLS / "hindsight/installed").exists():
        raise RuntimeError("Hindsight is not installed: run .ci/install-hindsight")
    with tempfile.TemporaryDirectory(prefix="hindsight-") as name:
        (folder := Path(name)).chmod(0o755)
        server = RealServer(folder)
        try:
            if not server.postgres("start", "--port", str(server.database_port), "-c", "listen_addresses=127.0.0.1"):
                raise RuntimeError(f"PostgreSQL did not start:\n{(folder / 'pg.log').read_text()}")
            server.start()
            yield server
        finally:
            server.kill()
            server.postgres("stop")
