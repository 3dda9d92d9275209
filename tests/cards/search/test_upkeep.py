"""The embedded index follows the database, and repairs itself."""

import errno
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction

from cards.models import Card, Change
from cards.search import catch_up, check_index, find_similar, rebuild
from cards.search.engines import change_log, corpus
from cards.search.engines.embedded import engine as upkeep
from cards.search.engines.embedded import snapshots
from cards.search.engines.embedded.files import engine_errors
from cards.search.engines.embedded.snapshots import index_folder, open_snapshot
from cards.search.engines.entries import hashes_of, index_terms
from cards.search.engines.interface import EngineError
from community.retraction import retract_card
from pairgora_common.errors import Refusal
from tests.cards.search.conftest import FRONTS
from tests.support.samples import card as arguments


def files(pattern):
    return list(index_folder().glob(pattern))


def overwrite(path):
    with path.open("r+b") as file:
        file.write(b"\xff" * (path.stat().st_size // 2))


DAMAGE = {
    "deleted": lambda: shutil.rmtree(index_folder()),
    "file_deleted": lambda: files("*/*.idx")[0].unlink(),
    "truncated": lambda: [os.truncate(path, 0) for path in files("*/*")],
    "overwritten": lambda: overwrite(files("*/*.term")[0]),
    "meta": lambda: overwrite(files("*/meta.json")[0]),
    "manifest": lambda: overwrite(index_folder() / "manifest.json"),
}


@pytest.fixture
def engine():
    """Only the embedded one."""


@pytest.fixture
def redis(bare):
    """The first of ten Cards, all in a snapshot that this process has open."""
    card = bare.add_many(FRONTS)[0]
    assert bare.seek("redis") == [card]
    return card


@pytest.fixture
def full_disk(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill():
        monkeypatch.setattr(snapshots, "_checksum", fail)
        return monkeypatch.undo

    return fill


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_repaired(bare, redis, damage):
    DAMAGE[damage]()
    assert bare.seek("redis") == [redis]
    assert open_snapshot().reader.totals("public")[0] == 10


def test_an_index_of_another_format_is_rebuilt(bare, redis):
    path = index_folder() / "manifest.json"
    before = open_snapshot().manifest.name
    path.write_text(path.read_text().replace(f'"format":{snapshots.FORMAT}', '"format":0'))
    check_index()
    assert open_snapshot().manifest.name != before


def test_an_index_of_another_history_is_rebuilt(bare, redis):
    positions = list(Change.objects.values_list("id", flat=True))
    Change.objects.all().delete()
    Card.objects.all().delete()
    card = bare.add("Varnish restarts")
    Change.objects.all().delete()
    Change.objects.bulk_create(Change(id=position, card_id=card.id) for position in positions)
    assert (bare.seek("varnish"), bare.seek("redis")) == ([card], [])


def test_changes_that_were_rolled_back_cost_no_rebuild(bare, redis):
    name = open_snapshot().manifest.name
    with transaction.atomic():
        card = bare.add("Varnish restarts")
        assert bare.seek("varnish") == [card]
        transaction.set_rollback(True)
    card = bare.add("Haproxy restarts")
    assert bare.seek("varnish haproxy restarts") == [card]
    assert open_snapshot().manifest.name == name


@pytest.mark.parametrize(
    "flush",
    [lambda bare: bare.seek(""), lambda _: upkeep.embedded_engine.maintain()],
    ids=["seek", "maintain"],
)
def test_a_few_changes_write_nothing_and_many_do(bare, redis, flush):
    before = open_snapshot().manifest
    card = bare.add("Varnish restarts")
    assert bare.seek("varnish") == [card]
    assert open_snapshot().manifest == before
    bare.add_many(["Filler"] * upkeep.FLUSH_LAG)
    flush(bare)
    after = open_snapshot()
    assert bare.seek("varnish") == [card]
    assert after.reader.totals("public")[0] == 11 + upkeep.FLUSH_LAG
    assert after.manifest.built_at == before.built_at
    assert files("*/") == [after.folder]


def test_a_long_backlog_is_written_before_the_seek(bare, redis, monkeypatch):
    monkeypatch.setattr(corpus, "MAX_LAG", 3)
    monkeypatch.setattr(change_log, "BATCH", 2)
    card, gone, *_ = bare.add_many(["Varnish restarts", "Varnish stalls", "Filler", "Filler"])
    bare.change(card, verified=True)
    bare.change(gone, hidden_at=gone.created_at)
    assert bare.seek("varnish", verified_only=True) == [card]
    assert open_snapshot().reader.totals("public")[0] == 13


def test_the_old_index_serves_during_a_rebuild(bare, redis, monkeypatch):
    during = []

    def meanwhile():
        if not during:
            during.extend([bare.add("Varnish restarts"), bare.seek("redis")])

    monkeypatch.setattr(change_log, "_give_way", meanwhile)
    rebuild()
    assert during[1] == [redis]
    assert bare.seek("varnish") == [during[0]]


def test_seeks_go_on_while_the_disk_is_full(bare, redis, full_disk):
    free = full_disk()
    card, *_ = bare.add_many(["Varnish restarts"] + ["Filler"] * upkeep.FLUSH_LAG)
    assert bare.seek("varnish") == [card]
    with pytest.raises(Refusal):
        catch_up()
    free()
    catch_up()
    assert open_snapshot().reader.totals("public")[0] == 11 + upkeep.FLUSH_LAG


def test_with_no_index_and_no_space_seek_is_unavailable_until_there_is(bare, redis, full_disk):
    free = full_disk()
    shutil.rmtree(index_folder())
    for call in check_index, lambda: bare.seek("redis"):
        with pytest.raises(Refusal) as caught:
            call()
        assert caught.value.status == 503
    assert find_similar(None, redis) == []
    free()
    assert bare.seek("redis") == [redis]


def in_files(*terms):
    return open_snapshot().reader.count(index_terms("public", hashes_of(terms)))


def test_the_files_hold_no_word(bare, redis):
    assert in_files("kafka") == [1]
    assert not any(b"kafka" in path.read_bytes() for path in files("*/*"))


def test_one_rebuild_a_day_erases_the_hashes_of_retracted_cards(bare, time_machine):
    card, _ = bare.add_many(["The zanzibar rollout", "The madagascar rollout"])
    catch_up()
    built_at = open_snapshot().manifest.built_at
    retract_card(bare.author, card.id)
    for _ in range(3):
        upkeep.embedded_engine.maintain()
    assert (in_files("zanzibar"), open_snapshot().manifest.built_at) == ([1], built_at)
    time_machine.move_to(time.time() + upkeep.PURGE_SECONDS + 1)
    upkeep.embedded_engine.maintain()
    assert in_files("zanzibar", "madagascar") == [0, 1]


def test_publishing_and_revising_leave_nothing_to_erase(bare):
    private, old = bare.add("Zanzibar", visibility="pair"), bare.add("Madagascar")
    catch_up()
    bare.change(private, visibility="public")
    bare.revise(old, "Mauritius")
    catch_up()
    assert open_snapshot().manifest.stale_since is None


def test_a_panic_of_the_engine_is_an_ordinary_error():
    panic = type("PanicException", (BaseException,), {})
    with pytest.raises(EngineError), engine_errors():
        raise panic
    with pytest.raises(KeyboardInterrupt), engine_errors():
        raise KeyboardInterrupt


def test_two_workers_through_stores_damage_and_a_kill(make_site):
    site = make_site(workers=2)
    token = site.create_pair("Author")["agent_token"]
    index = site.data_dir / "index"

    def seek(number):  # each on a new connection, so that both workers answer
        reply = site.client().ok("pairgora_seek", envelope={"focus": f"E{number:04}X"}, limit=1)
        return [result["card_id"] for result in reply["results"]]

    def store_and_seek(number):
        stored = site.client(token).ok("pairgora_store", **arguments(f"Error E{number:04}X."))
        assert seek(number) == [stored["card_id"]]
        return [stored["card_id"]]

    with site, ThreadPoolExecutor(4) as pool:
        stored = list(pool.map(store_and_seek, range(8)))
        shutil.rmtree(index)
        assert list(pool.map(seek, range(8))) == stored
        for path in index.glob("snapshot-*/*.term"):
            os.truncate(path, 0)
        assert list(pool.map(seek, range(8))) == stored
        last = store_and_seek(999)
        site.stop(signal.SIGKILL)
        rebuilds = site.log.read_text().count("Rebuilding")
        site.workers = 1
        site.start()
        assert seek(999) == last
        assert site.log.read_text().count("Rebuilding") == rebuilds == 2
