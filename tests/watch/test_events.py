"""Which events of the file system lead to which work."""

import os
import threading

import pytest
from watchdog import events

from reflect.watch.events import Changes
from tests.support.product import eventually, write


@pytest.fixture
def changes(home):
    write(home / "notes/memories/a.md", "Port 8080")
    watching = Changes(str(home / "notes"), threading.Event())
    assert watching.start() is None
    assert watching.take() is None
    yield watching
    watching.stop()


def test_a_change_of_permissions_is_a_change(changes, home):
    os.chmod(home / "notes/memories/a.md", 0o600)
    assert eventually(changes.take) == {"memories/a.md"}


@pytest.mark.parametrize("path", ["", "notes"])
def test_lost_events_lead_to_a_scan(changes, home, path):
    changes.dispatch(events.EventsLostEvent(path and str(home / path), is_directory=True))
    assert changes.take() is None


def test_a_rename_that_changes_only_the_case_leads_to_a_scan(changes, home):
    (home / "notes/memories/a.md").rename(home / "notes/memories/A.md")
    eventually(lambda: changes.take() is None)
