import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflect import InvalidInput, NotFound
from reflect.api.aio import AsyncKnowledgeBase
from tests.support.product import git, write


def test_threads_write_read_and_run_upkeep_on_one_object(kb):
    def work(number):
        note = kb.remember(f"Worker {number} owns the queue zq{number}")
        assert {each.status for each in kb.upkeep.run(["consolidate", "prune"])} <= {"ok", "skipped"}
        return note.id == kb.recall(f"zq{number}").results[0].id

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [True] * 12
    assert (len(kb.notes()), git(kb.root, "status", "--porcelain"), kb.check()) == (12, "", [])


def test_a_view_checks_its_arguments_and_one_path_is_not_taken_for_many(no_vectors, kb, home):
    with pytest.raises(InvalidInput, match="by is 'robot'"):
        kb.using(by="robot")
    assert (kb.using(cwd="shop").workspace.cwd, kb.using(cwd=r"E:\shop").workspace.cwd) == (
        str(home / "shop"),
        r"E:\shop",
    )
    kb.ingest(write(home / "runbook.md", "# Restoring\n\nStop the workers first.\n").name)
    assert any("Stop the workers" in note.text for note in kb.notes("knowledge"))


def test_coroutines_run_side_by_side_and_errors_arrive(no_vectors):
    async def main():
        async with AsyncKnowledgeBase() as kb:
            notes = await asyncio.gather(*(kb.remember(f"Shard zq{n} is full", entities=["db"]) for n in range(5)))
            assert (await kb.recall("zq3")).results[0].id == notes[3].id
            assert (await kb.tasks.finish((await kb.tasks.start("Resize")).id)).state == "finished"
            assert len((await kb.entities.show("db"))["notes"]) == 5
            with pytest.raises(NotFound):
                await kb.get("nothing")

    asyncio.run(main())


def test_the_loop_goes_on_while_a_write_waits_for_the_lock(no_vectors, kb):
    held, release = threading.Event(), threading.Event()

    def hold():
        with kb.workspace.store.lock():
            held.set()
            release.wait(60)

    async def main():
        writing = asyncio.create_task(AsyncKnowledgeBase(kb).remember("Late"))
        await asyncio.sleep(0.05)
        assert not writing.done()
        release.set()
        assert (await writing).text == "Late"

    threading.Thread(target=hold).start()
    held.wait()
    asyncio.run(main())
