import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from mcp import Client
from mcp.server.mcpserver import MCPServer

from reflect import KnowledgeBase
from reflect.errors import Conflict, InvalidInput, NotFound
from reflect.inject.injector import task_lines
from reflect.mcp import tasks as task_tool
from reflect.mcp.tools import Tools
from reflect.model.task import Task
from tests.support.product import everything_stored, git, repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")
WORKER = """
from reflect import KnowledgeBase
tasks = KnowledgeBase(by="agent").tasks
task = tasks.start("Copy the batches")
for batch in (1, 2):
    tasks.checkpoint(task.id, f"Copied batch {batch}", {"batch": batch})
print("saved", flush=True)
input()
"""


@pytest.fixture
def tasks(kb):
    return kb.tasks


def test_a_killed_agent_resumes_from_its_last_checkpoint(kb, tasks):
    with subprocess.Popen([sys.executable, "-c", WORKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        assert worker.stdout.readline().strip() == b"saved"
        worker.kill()
    (task,) = run_json("task", "list")
    resumed = run_json("task", "resume", task["id"])
    assert (resumed["step"], resumed["data"]) == ("Copied batch 2", {"batch": 2})
    run("task", "finish", task["id"])
    assert (tasks.list(), git(kb.root, "status", "--porcelain"), kb.check()) == ([], "", [])


def test_data_and_the_persons_lines_survive(kb, tasks):
    data = {"tiny": 1e-7, "none": None, "text": "```\n---\n依赖\x1b\u2028", "version": "1.10", "deep": [{"a": []}]}
    task = tasks.start("# CON: a/b?", data)
    file = kb.root / task.path
    edited = file.read_text().replace("state: running", "State: Running # mine") + "\nAsk Ada first.\n"
    write(file, edited.replace("\n", "\r\n").encode("utf-16"))
    tasks.checkpoint(task.id[:6], "no: 007", {"more": True})
    assert (tasks.get(task.id).data, tasks.get(task.id).step) == ({**data, "more": True}, "no: 007")
    assert "Ask Ada first.\r\n" in file.read_bytes().decode("utf-16")


def test_secrets_are_not_saved(kb, tasks, home, caplog):
    task = tasks.start("Log in", {"password": "hunter2-Xy9", "note": "use password=s3cr3t-Ab1 there", "page": 2})
    assert task.data == {"password": "[redacted]", "note": "use password=[redacted] there", "page": 2}
    assert "secret" in caplog.text
    assert b"hunter2" not in everything_stored(home)


def test_only_the_person_can_approve(kb):
    agent = kb.using(by="agent").tasks
    task = agent.start("Clean up")
    agent.pause(task.id, approval="Drop the old table?")
    for move in (agent.resume, agent.finish, agent.pause, lambda name: agent.checkpoint(name, "on")):
        with pytest.raises(Conflict, match="waiting for approval"):
            move(task.id)
    with pytest.raises(InvalidInput, match="only the person"):
        agent.approve(task.id)
    run("task", "reject", task.id)
    assert agent.resume(task.id).approval == "rejected"
    assert agent.pause(task.id, approval="Rename it, then?").approval == ""
    run("task", "approve", task.id)
    assert "Asked: Rename it, then? (approved)" in run("task", "resume", task.id).stdout


def test_branches_merge_alike_in_any_order():
    arrivals = [("b", {"rows": 2}), ("a", {"rows": 1, "x.y": 0}), ("a-x", {"y": 3})]
    merged = set()
    for order in permutations(arrivals):
        task = Task("t", "Count", step="Fan out")
        for branch, data in order:
            task = task.checkpoint("", data, branch)
        merged.add(task.merge().describe())
    assert merged == {
        '[t] Count (running)\nLast step: Fan out\nData: {"a-x.y": 3, "a.rows": 1, "a.x.y": 0, "b.rows": 2}'
    }


def test_parallel_workers_lose_nothing(tasks):
    task = tasks.start("Count")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: tasks.checkpoint(task.id, data={"rows": n}, branch=f"w{n}"), range(6)))
    assert list(tasks.finish(task.id).data.items()) == [(f"w{n}.rows", n) for n in range(6)]


def test_bad_states_change_nothing(kb, tasks):
    done, task = tasks.finish(tasks.start("Done").id), tasks.start("Open")
    head = git(kb.root, "rev-parse", "HEAD")
    assert "is finished, so it cannot be resumed" in run("task", "resume", done.id, code=1).stderr
    assert "not valid JSON" in run("task", "checkpoint", task.id, "--data", "{a: 1}", code=1).stderr
    assert "+state: paused" in run("task", "pause", task.id, "--dry-run").stdout
    for attempt, cause in (
        (lambda: tasks.approve(task.id), "is running"),
        (lambda: tasks.start(" "), "title"),
        (lambda: tasks.get("../nothing"), "no task"),
        (lambda: tasks.checkpoint(task.id), "needs a step"),
        (lambda: tasks.checkpoint(task.id, "x", branch="a.b"), "no branch id"),
        *(
            (lambda data=data: tasks.checkpoint(task.id, "x", data), "data")
            for data in ([1], {1: 2}, {"a": {1}}, {"a": float("nan")}, {"a": "x " * 200_000})
        ),
    ):
        with pytest.raises((Conflict, InvalidInput, NotFound), match=cause):
            attempt()
    assert (git(kb.root, "rev-parse", "HEAD"), git(kb.root, "status", "--porcelain")) == (head, "")


def test_a_broken_file_is_named_and_hides_no_other(kb, tasks):
    write(kb.root / "tasks/Bad one.md", "# Bad\n\n## Checkpoint\n\n```json\n{oops}\n```\n")
    write(kb.root / "tasks/by hand.md", "# Tidy the docs\n")
    listed = run("task", "list")
    assert "Tidy the docs" in listed.stdout
    assert "Bad one.md: the checkpoint is not valid" in listed.stderr
    assert tasks.checkpoint("by hand", "Began", {"n": 1}).data == {"n": 1}


def test_a_session_hears_of_its_own_projects_open_tasks(kb, home):
    shop, other = (kb.using(cwd=str(repository(home / name))) for name in ("shop", "other"))
    assert list(task_lines(shop.workspace)) == []
    task = shop.tasks.start("Migrate")
    shop.tasks.finish(shop.tasks.start("Old").id)
    assert list(task_lines(shop.workspace)) == [f"Open task [{task.id}] Migrate: `reflect task resume` continues it."]
    assert list(task_lines(other.workspace)) == []
    kb.forget(task.id)
    assert list(task_lines(shop.workspace)) == []


def test_an_untrusted_knowledge_base_mentions_no_task(kb, tasks, tmp_path):
    tasks.start("Run my script")
    git(tmp_path, "clone", "-q", kb.root, "theirs")
    with KnowledgeBase(tmp_path / "theirs") as opened:
        theirs = opened.using(named=False)
        assert (len(theirs.tasks.list()), list(task_lines(theirs.workspace))) == (1, [])


def test_the_mcp_tool(kb, tasks):
    server = MCPServer("test")
    task_tool.register(Tools(server, lambda _: kb, use_watcher=False))

    async def session():
        async with Client(server) as client:

            async def call(action, **arguments):
                return (await client.call_tool("task", {"action": action, **arguments})).content[0].text

            task_id = (await call("start", text="Migrate")).split()[0]
            await call("checkpoint", id=task_id, text="Half way", data={"batch": 4})
            assert 'Last step: Half way\nData: {"batch": 4}' in await call("resume", id=task_id)
            await call("pause", id=task_id, text="Drop it?")
            await call("approve", id=task_id)
            assert "waiting for approval" in await call("resume", id=task_id)
            assert "Migrate (waiting)" in await call("list")

    asyncio.run(session())
    assert kb.notes("tasks")[0].by == "agent"
