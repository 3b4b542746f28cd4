import lzma
import sqlite3
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd import FilterdError
from filterd.feedback.forgetting import withdraw
from filterd.feedback.labels import Label
from filterd.feedback.stamp import Stamp
from filterd.feedback.store import Cell, open_store
from tests.support.programs import PROJECT


def label(number, actual, reporter="", model="m", predicted="ham"):
    return Label(
        str(number), b"raw", Stamp(str(number), model, predicted, number, ""), reporter, actual
    )


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["ham", "spam"]), st.sampled_from("abc")))
)
def test_each_message_counts_once_under_the_majority_of_last_labels(tmp_path_factory, reports):
    last = {}
    with open_store(tmp_path_factory.mktemp("store") / "labels") as store:
        store.database.execute("PRAGMA synchronous = OFF")  # test_durability.py waits for the disk.
        for number, actual, reporter in reports:
            store.record(label(number, actual, reporter))
            last.setdefault(number, {})[reporter] = actual
        votes = [Counter(labels.values()) for labels in last.values()]
        agreed = ["spam" if vote["spam"] > vote["ham"] else "ham" for vote in votes]
        assert store.totals().confusion == Counter(Cell("m", "ham", actual) for actual in agreed)


def test_what_was_stored_by_a_fast_clock_gives_way(tmp_path):
    now, tomorrow = int(time.time()), int(time.time()) + 86400
    with open_store(tmp_path / "labels") as store:
        store.note_time("sweep", tomorrow)
        store.note_time("sweep", now)
        assert store.time_of("sweep") == now
        for number in (1, 2):
            store.record(label(number, "spam"), at=tomorrow)
        assert store.record(label(1, "ham")) == "ham"
        assert withdraw(store, "2", "", now)


def test_models_before_the_last_ten_fold_into_older(tmp_path):
    with open_store(tmp_path / "labels") as store:
        for number in range(13):
            store.record(label(number, "spam", model=f"m{number}"))
        counts = {cell.model: count for cell, count in store.totals().confusion.items()}
    assert counts == {"older": 3} | {f"m{number}": 1 for number in range(3, 13)}


def test_an_unstamped_message_is_kept_but_not_counted(tmp_path):
    with open_store(tmp_path / "labels") as store:
        store.record(Label("key", b"raw", None, "", "spam"))
        assert not store.totals().confusion
        [kept] = store.labelled()
    assert (kept.actual, kept.raw, kept.source, kept.model) == ("spam", b"raw", "operator", None)


def test_writers_that_meet_at_a_new_store_lose_nothing(tmp_path):
    def report(number):
        with open_store(tmp_path / str(number // 8)) as store:
            store.record(label(number, "spam"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(report, range(160)))
    for name in range(20):
        with open_store(tmp_path / str(name)) as store:
            assert store.totals().confusion.total() == 8


def test_a_newer_store_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "labels")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(FilterdError, match="format 3"), open_store(tmp_path / "labels"):
        pass


def test_a_store_of_format_1_is_upgraded_whole_by_whoever_comes_first(tmp_path):
    path, released = tmp_path / "labels", PROJECT / "tests/released/format-1/labels.sqlite.xz"
    path.write_bytes(lzma.decompress(released.read_bytes()))
    with closing(sqlite3.connect(path)) as old:
        rows = old.execute("SELECT key, actual, model, zlib_content FROM messages").fetchall()
        reports = old.execute("SELECT message, reporter, actual FROM reports").fetchall()

    def read(_number):
        with open_store(path) as store:
            votes = [(row[0], *vote[:2]) for row in rows for vote in store.votes(row[0])]
            return list(store.labelled()), votes, store.totals()

    with ThreadPoolExecutor(4) as pool:
        for kept, votes, totals in pool.map(read, range(4)):
            assert {(k.key, k.actual, k.model, k.raw) for k in kept} == {
                (*row[:3], zlib.decompress(row[3])) for row in rows
            }
            assert sorted(votes) == sorted(reports)
            assert totals.sources == Counter((k.source, k.actual) for k in kept)
            assert totals.confusion.total() == 1


@pytest.mark.parametrize("lines", [1, 100_000])
def test_a_message_of_any_size_is_kept_whole(tmp_path, lines):
    raw = b"".join(b"This is line %d.\n" % number for number in range(lines))
    with open_store(tmp_path / "labels") as store:
        store.record(Label("key", raw, None, "", "ham"))
        assert store.content("key") == raw
