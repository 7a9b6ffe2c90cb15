import os
import tempfile

import pytest

from tests.support.clients import Clients
from tests.support.scripted_model import ScriptedModel


@pytest.fixture(autouse=True)
def clients(home, tmp_path, monkeypatch):
    """The fresh clients. This process takes their environment too, so whatever it starts finds no other agent."""
    with ScriptedModel() as model:
        clients = Clients(model, home, tmp_path)
        for name in list(os.environ):
            if not name.startswith("PYTEST_"):
                monkeypatch.delenv(name)
        for name, value in clients.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(tempfile, "tempdir", clients.env["TMPDIR"])
        yield clients
