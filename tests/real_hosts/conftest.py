import os
import tempfile
from pathlib import Path

import pytest

from reflect.hosts.wiring.host import Host
from reflect.store import home as places
from reflect.store.kb_folders import state_folder
from reflect.store.locks import locked
from tests.hook.hooking import worked_off
from tests.support.clients import TIMEOUT, Clients
from tests.support.scripted_model import ScriptedModel


class ClientsBeforeWorkers(Clients):
    """The hooks' worker runs after each turn and is waited for, so that no hook or command races it for the index."""

    def run(self, *arguments, **options):
        with locked(Path(state_folder(places.personal_root())) / "work", "working"):
            result = super().run(*arguments, **options)
        worked_off()
        return result


@pytest.fixture(autouse=True)
def clients(home, tmp_path, monkeypatch):
    """The fresh clients. This process takes their environment too, so whatever it starts finds no other agent."""
    with ScriptedModel() as model:
        clients = ClientsBeforeWorkers(model, home, tmp_path)
        for name in list(os.environ):
            if not name.startswith("PYTEST_"):
                monkeypatch.delenv(name)
        for name, value in clients.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(tempfile, "tempdir", clients.env["TMPDIR"])
        monkeypatch.setattr(Host, "timeout", TIMEOUT)  # On a loaded machine the hosts must not stop a hook either.
        yield clients
