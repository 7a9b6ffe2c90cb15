"""`reflect serve` in a process of its own, on loopback."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import httpx

from tests.support.product import REFLECT, eventually


class Server:
    def __init__(self, *options, port=0, env=None):
        self.options, self.port, self.env = options, port, env or {}

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile()
        command = [REFLECT, "serve", "--port", *map(str, (self.port, *self.options))]
        self.process = subprocess.Popen(command, stdout=self._log, stderr=self._log, env=os.environ | self.env)
        try:
            eventually(lambda: " at http" in self.log or self.process.poll() is not None, 300)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.__exit__()
            raise
        self.url = re.search(r" at (http\S+)", self.log)[1]
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(300)
        finally:
            self.kill()
            self._log.close()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
