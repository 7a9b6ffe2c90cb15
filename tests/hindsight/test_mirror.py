"""What reaches the bank, and that it gets there in the end."""

import json
import shutil

import pytest

from reflect.errors import Unavailable
from reflect.hindsight import mirror as mirror_module
from reflect.hindsight.client import Client
from reflect.hindsight.documents import search_tags
from reflect.hindsight.hindsight import Hindsight, catch_up
from reflect.reports.doctor.hindsight import findings
from tests.support.product import git, run, run_json, write


def listed(kb):
    with Hindsight(kb.workspace).mirror().client() as client:
        return {(each["document_metadata"] or {}).get("note", each["id"]): each for each in client.documents()}


def raw_recall(kb, query):
    with (mirror := Hindsight(kb.workspace).mirror()).client() as client:
        replies, request = [], client.connection.request

        def recorded(*arguments, **options):
            replies.append(request(*arguments, **options))
            return replies[-1]

        client.connection.request = recorded
        hits = client.recall(query, search_tags(mirror.owner, None), deep=True)
    assert "x-ignored-params" not in replies[0].headers
    return hits


def many(kb, number):
    """Dated, or their date would move from the file's to that of its first commit, and they would be sent again."""
    rows = [
        {"id": f"n{n}", "text": f"Shard {n} lives in rack {n * 7}.", "learned_at": "2026-01-05"} for n in range(number)
    ]
    write(kb.root / "memories/shards.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return {row["id"] for row in rows}


def test_chosen_kinds_go_with_both_dates_and_their_tags(server, open_kb):
    kb = open_kb("shadow")
    note = kb.remember(
        "Staging runs Postgres", type="fact", project="acme", occurred_at="2026-01-05", context="agent:qa"
    )
    write(kb.root / "episodes/chat.md", "We talked about Postgres.")
    assert run_json("hindsight", "sync")["sent"] == [note.id]
    [document] = listed(kb).values()
    assert {"agent:qa", "project:acme", "type:fact"} < set(document["tags"])
    assert document["document_metadata"]["occurred_at"] == "2026-01-05T00:00:00Z"
    assert document["document_metadata"]["learned_at"] == note.to_json()["learned_at"]
    assert git(kb.root, "status", "--porcelain") == "?? episodes/"


def test_edits_corrections_and_deletions_follow(server, open_kb):
    kb = open_kb("shadow")
    edited = write(kb.root / "memories/a b/history.md", "The queue is RabbitMQ.")
    removed = write(kb.root / "memories/removed.md", "The cache is Memcached.")
    wrong, forgotten = kb.remember("The port is 5433."), kb.remember("The region is Dublin.")
    Hindsight(kb.workspace).sync()
    edited.write_text("The queue is Kafka.")
    removed.unlink()
    kb.correct(wrong.id, "The port is 6543.")
    kb.forget(forgotten.id)
    planned = run_json("hindsight", "sync", "--dry-run")
    assert (len(planned["sent"]), len(planned["deleted"]), len(listed(kb))) == (2, 3, 4)
    assert run("hindsight", "sync").stdout == "Sent 2 notes, deleted 3.\n"
    assert sorted(hit["text"] for hit in raw_recall(kb, "the port queue")) == [
        "The port is 6543.",
        "The queue is Kafka.",
    ]
    assert run("hindsight", "sync").stdout == "Sent 0 notes, deleted 0.\n"


def test_a_purge_names_the_mirror_and_the_next_sync_takes_the_text_out(server, open_kb):
    (kb := open_kb("shadow")).remember("The door code is zeppelin42 on weekdays.")
    Hindsight(kb.workspace).sync()
    assert "reflect hindsight sync" in run("purge", "--matching", "zeppelin42", "--yes").stderr
    run("hindsight", "sync")
    [hit] = raw_recall(kb, "door code")
    assert "zeppelin42" not in json.dumps([hit, listed(kb)])


def test_a_new_date_on_the_same_text_takes_effect(server, open_kb):
    note = (kb := open_kb("shadow")).remember("The cutover is done.", occurred_at="2026-01-05")
    Hindsight(kb.workspace).sync()
    kb.update(note.id, {"occurred_at": "2026-03-09"})
    Hindsight(kb.workspace).sync()
    assert [hit["mentioned_at"][:10] for hit in raw_recall(kb, "cutover")] == ["2026-03-09"]


def test_secrets_and_control_characters_stay_here_and_cause_no_drift(server, open_kb):
    kb = open_kb("shadow")
    write(
        kb.root / "memories/odd.md", "Deploy\x1b[0m\a with\tcafé <private>hunter2</private> 日本語\r\nand wait.\x7f\n"
    )
    Hindsight(kb.workspace).sync()
    [hit] = raw_recall(kb, "deploy")
    assert "[private]" in hit["text"] and "hunter2" not in json.dumps([hit, listed(kb)])
    assert Hindsight(kb.workspace).sync(reconcile=True).sent == []


def test_reconcile_repairs_each_kind_of_drift_and_leaves_what_is_not_ours(server, open_kb):
    many(kb := open_kb("shadow"), 4)
    (mirror := Hindsight(kb.workspace).mirror()).sync()
    items = {each.note.id: each.item() for each in mirror.documents().values()}
    with mirror.client() as client:
        client.delete(items["n0"]["document_id"])
        orphan = {**items["n3"], "document_id": "orphan", "metadata": {}}
        foreign = {"document_id": "theirs", "content": "Somebody else's shard."}
        client.retain([{**items["n1"], "content": "Tampered."}, {**items["n2"], "tags": []}, orphan, foreign])
    assert mirror.sync().sent == []
    for flags in (["--dry-run"], []):
        done = run_json("hindsight", "reconcile", *flags)
        assert (done["sent"], done["deleted"]) == (["n0", "n1", "n2"], ["orphan"])
    assert (set(listed(kb)), mirror.sync(reconcile=True).sent) == ({*items, "theirs"}, [])
    run("hindsight", "clear")
    assert set(listed(kb)) == {"theirs"}


def test_a_restart_in_mid_queue_loses_nothing(server, open_kb, monkeypatch):
    ids = many(kb := open_kb("shadow"), 9)
    monkeypatch.setattr(mirror_module, "BATCH", 3)
    kb.workspace.readable().progress = lambda what, done, _: (what, done) == ("Mirroring notes", 3) and server.kill()
    with pytest.raises(Unavailable, match="cannot be reached"):
        Hindsight(kb.workspace).sync()
    status = run_json("hindsight", "status", code=1)
    assert (status["mirrored"], status["waiting"]) == (3, 6)
    right = open_kb("shadow").correct("n0", "Shard 0 has moved.")
    server.start()
    done = run_json("hindsight", "sync")
    assert (len(done["sent"]), len(done["deleted"])) == (7, 1)
    assert set(listed(kb)) == ids - {"n0"} | {right.id}


def test_a_wrong_key_is_named_though_the_server_is_healthy(server, open_kb, monkeypatch):
    kb = open_kb("shadow")
    assert [each.severity for each in findings(kb.workspace)] == ["ok"]
    monkeypatch.setenv("HINDSIGHT_API_KEY", "wrong")
    [finding] = findings(kb.workspace)
    assert "Invalid API key" in finding.message and "HINDSIGHT_API_KEY" in finding.remedy


def test_lost_state_sends_nothing_again_and_a_lost_bank_is_filled_within_the_hour(stand_in, open_kb, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:00:00Z")
    ids = many(kb := open_kb("shadow"), 120)
    catch_up(kb.workspace)
    shutil.rmtree(kb.workspace.store.state_folder)
    assert Hindsight(kb.workspace).sync().sent == []
    stand_in.banks.clear()
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T10:00:00Z")
    catch_up(kb.workspace)
    assert set(listed(kb)) == ids


def test_a_note_that_landed_without_an_answer_is_still_deleted(stand_in, open_kb):
    note = (kb := open_kb("shadow")).remember("The port is 5433.")
    stand_in.fault = lambda *asked: "items" in asked[2] and stand_in.answer(*asked) and (504, "Gateway Timeout")
    run("hindsight", "sync", code=1)
    assert set(listed(kb)) == {note.id}
    kb.forget(note.id)
    catch_up(kb.workspace)
    assert listed(kb) == {}


def test_a_refused_note_holds_up_no_other_and_is_tried_again_when_edited(stand_in, open_kb):
    ids, bad = many(kb := open_kb("shadow"), 3), write(kb.root / "memories/bad.md", "poison")
    refusal = 422, {"detail": [{"loc": ["body", "items", 0], "msg": "Not this one", "input": "poison"}]}
    stand_in.fault = lambda method, path, body: "poison" in json.dumps(body) and refusal
    assert "body.items.0: Not this one" in run("hindsight", "sync", code=1).stderr
    assert (set(listed(kb)), [each.severity for each in findings(kb.workspace)]) == (ids, ["ok", "warning"])
    bad.write_text("mended")
    assert run("hindsight", "sync").stdout == "Sent 1 note, deleted 0.\n"


def test_two_knowledge_bases_can_share_a_bank(stand_in, open_kb, home, monkeypatch):
    monkeypatch.setenv("REFLECT_HINDSIGHT_BANK", "team-{agent}")
    one, two = open_kb("shadow", home / "one"), open_kb("shadow", home / "two")
    for kb in (one, two):
        write(kb.root / "memories/same.md", f"Staging of {kb.root.name}")
        Hindsight(kb.workspace).sync()
    assert len(stand_in.banks["team-all"]) == 2
    assert [hit["text"] for hit in raw_recall(one, "staging")] == ["Staging of one"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((500, {"detail": "[Errno 111] Connection refused"}), "500: [Errno 111] Connection refused"),
        ((503, {"status": "unhealthy", "error": "no database"}), "503: no database"),
        ((200, "<html>Sign in</html>"), "not as Hindsight does"),
        ((200, {"hello": "world"}), "not as Hindsight does"),
    ],
)
def test_each_failure_names_its_cause(stand_in, open_kb, reply, cause):
    stand_in.fault = lambda *_: reply
    with (
        Client(open_kb("shadow").workspace.store.settings.hindsight, "bank") as client,
        pytest.raises(Unavailable) as raised,
    ):
        client.documents()
    assert cause in str(raised.value)


@pytest.mark.parametrize(("name", "value"), [("bank", "a/{nope}"), ("url", "localhost"), ("mode", "off")])
def test_a_setting_that_cannot_work_is_named_and_nothing_is_sent(stand_in, open_kb, monkeypatch, name, value):
    open_kb("shadow")
    monkeypatch.setenv(f"REFLECT_HINDSIGHT_{name.upper()}", value)
    assert f"hindsight.{name}" in run("hindsight", "sync", code=1).stderr
    assert stand_in.requests == []
