"""A run with the cache gives the model of a run without it, and parses only what is new."""

import errno
import os
import random
import shutil

import pytest
from distributed import Client, LocalCluster, get_client

from filterd import FilterdError, load_model
from filterd.feedback.forgetting import expire
from filterd.feedback.labels import label_message
from filterd.feedback.store import open_store
from filterd.state import State
from filterd_training import cluster, fitting, gist
from filterd_training.sources import cache, reading, sampling, shelves
from tests.support.docs import doc_block
from tests.support.mail import message
from tests.support.mailboxes import invented, write, write_maildir
from tests.support.programs import SAMPLES, run
from tests.support.training import learn, train, training_refusal

MESSAGES = 20 + 20 + 40 + 10


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache, "SETTLED_SECONDS", -1)
    write_maildir(tmp_path / "Maildir", invented("work", 20))
    write_maildir(tmp_path / "Maildir/.Junk", invented("pills", 20))
    write(tmp_path / "loose", {f"{n}.eml": raw for n, raw in enumerate(invented("loans", 10))})
    state = State(tmp_path / "state")
    fit("--state", state.root)
    return state


@pytest.fixture
def parsed(monkeypatch):
    seen, with_gist = [], gist._with_gist

    def watched(mail, message):
        seen.append(mail.stored)
        return with_gist(mail, message)

    monkeypatch.setattr(gist, "_with_gist", watched)
    return seen


def fit(*more):
    mail = "--mailbox", "Maildir", "--ham", SAMPLES / "ham.mbox", "--spam", "loose"
    return train("fit", *mail, *more)


def assert_as_without_cache(state, *more):
    fit("--out", "plain.model", *more)
    assert load_model(state.active_model).id == load_model("plain.model").id


def test_known_mail_is_not_parsed_and_known_files_are_not_opened(state, parsed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shelves, "read_mail_file", None)
        patch.setattr("filterd.mailboxes.maildir.read_mail_file", None)
        fit("--state", state.root)
        assert "nothing new" in train("retrain", "--state", state.root)
    assert not parsed
    assert state.features.stat().st_mode & 0o077 == 0
    assert_as_without_cache(state)


def test_a_label_is_parsed_once(state, parsed):
    for raw in invented("loans", 2, seed=1):
        learn(state, [raw], "spam", "ann")
        assert "promoted" in train("retrain", "--state", state.root)
    assert [stored.raw for stored in parsed] == invented("loans", 2, seed=1)


@pytest.mark.parametrize("folder", ["loose", "Maildir/cur"])
def test_a_file_that_changed_is_read_again_though_its_size_and_time_did_not(state, parsed, folder):
    path = min((state.root.parent / folder).iterdir())
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"a", b"e"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    fit("--state", state.root)
    assert [stored.origin for stored in parsed] == [str(path)]
    assert_as_without_cache(state)


def test_a_file_that_was_just_written_is_not_known_by_its_times(tmp_path):
    (tmp_path / "1").touch()
    os.utime(tmp_path / "1", (0, 0))
    assert cache.file_key(cache.OnDisk.at(tmp_path / "1")) is None


def test_files_that_were_new_at_the_last_run_are_not_parsed_again(state, parsed, monkeypatch):
    state.features.unlink()
    for seconds in (3600, -1):
        monkeypatch.setattr(cache, "SETTLED_SECONDS", seconds)
        fit("--state", state.root)
    assert len(parsed) == MESSAGES
    assert_as_without_cache(state)


def test_other_code_or_another_recipe_parses_everything(state, parsed, monkeypatch):
    fit("--state", state.root, "--trusted-authserv-id", "mx.example.org")
    assert len(parsed) == MESSAGES
    monkeypatch.setattr(cache, "edition", lambda: "0" * 16)
    fit("--state", state.root, "--trusted-authserv-id", "mx.example.org")
    assert len(parsed) == 2 * MESSAGES


def test_any_damage_empties_it_and_it_is_built_again(state, parsed):
    whole, chance = state.features.read_bytes(), random.Random(0)
    assert len(cache.Cache(state.features).gists) == MESSAGES
    for place in [0, 20, *chance.sample(range(len(whole)), 30), *range(len(whole))[-17:]]:
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            state.features.write_bytes(damaged)
            assert not cache.Cache(state.features).gists
    unfinished = write(state.root, {".features.cache.1234": b"half"}) / ".features.cache.1234"
    assert "nothing new" in train("retrain", "--state", state.root)
    assert (state.features.read_bytes(), unfinished.exists()) == (whole, False)


def test_a_full_disk_costs_only_the_cache(state, monkeypatch):
    def refuse(*_arguments, **_more):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache, "write_atomically", refuse)
    (state.root.parent / "loose/0.eml").unlink()
    assert "promoted" in train("retrain", "--state", state.root)
    assert not state.features.exists()


@pytest.mark.parametrize("way", ["forget", "retention"])
def test_a_message_that_has_gone_leaves_no_trace(state, way):
    with open_store(state.labels) as store:
        store.record(label_message(message("x", "my secret"), "ham", "ann", state.keyring()))
        train("retrain", "--state", state.root)
        assert b"my secret" in state.features.read_bytes()
        if way == "retention":
            expire(store, 2**40)
    if way == "forget":
        write(state.root, {".features.cache.1234": b"a killed run's, with my secret"})
        run("filterd", "forget", "--reporter", "ann", "--state", state.root)
        assert not list(state.root.glob("*features*"))
    train("retrain", "--state", state.root)
    assert b"my secret" not in state.features.read_bytes()


def test_duplicates_change_neither_the_recipe_nor_what_is_parsed(state, parsed, monkeypatch):
    monkeypatch.setattr(fitting, "SMALL_BELOW", 35)
    # As the sweep does, this labels mail that the folders have too.
    learn(state, invented("pills", 20), "spam")
    train("retrain", "--state", state.root)
    assert (len(parsed), state.features.exists()) == (20, True)
    shutil.copytree("loose", "copies")
    fit("--state", state.root, "--spam", "copies")
    assert_as_without_cache(state)


@pytest.mark.parametrize("limit", [50, 500])
def test_neither_cache_nor_held_listing_changes_the_sample(state, monkeypatch, limit):
    fit("--state", state.root, "--max-training-messages", limit)
    monkeypatch.setattr(sampling, "_MOST_HELD_BYTES", 30_000)
    assert_as_without_cache(state, "--max-training-messages", limit)


def test_two_dask_workers_read_the_mail_and_give_the_same_model(state, parsed, monkeypatch):
    monkeypatch.setattr(reading, "_TASK_BYTES", 2**16)
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        on_cluster = "--scheduler", workers.scheduler_address
        fit("--out", "cluster.model", *on_cluster)
        assert load_model("cluster.model").id == load_model(state.active_model).id
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert [count > 0 for count in done.values()] == [True, True]

        learn(state, invented("loans", 3, seed=1), "spam")
        assert "promoted" in train("retrain", "--state", state.root, *on_cluster)
        assert not parsed

        documented = doc_block("scheduler").replace("/var/vmail", "Maildir")
        documented = documented.replace("tcp://127.0.0.1:8786", workers.scheduler_address)
        assert "20 ham and 20 spam" in train(*documented.split()[1:], "--out", "documented.model")

        with monkeypatch.context() as patch:
            patch.setattr(cluster, "edition", os.getpid)
            refusal = training_refusal("retrain", "--state", state.root, *on_cluster)
        assert "another filterd" in refusal

        def lose_the_cluster():
            with cluster.on_cluster(workers.scheduler_address):
                waiting = get_client().submit(abs, 1, resources={"absent": 1})
                workers.close()
                waiting.result()

        with pytest.raises(FilterdError, match="was lost"):
            lose_the_cluster()
