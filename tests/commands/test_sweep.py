"""sweep, and what labels and forget do with its results."""

import json
import shutil
import time
from collections import Counter
from itertools import permutations

import pytest

from filterd.feedback.forgetting import DAY, expire
from filterd.feedback.recording import record_report
from filterd.feedback.report import Report
from filterd.feedback.stamp import Stamp, content_digest, stamp_field
from filterd.feedback.store import open_store
from filterd.message.headers import read_header
from filterd.message.stamping import SHADOW_NAMES, stamp
from filterd.state import State
from tests.support.docs import doc_block, run_shell
from tests.support.mail import message
from tests.support.mailboxes import write
from tests.support.programs import refusal, run, running_daemon, wait_until

ANN = "office@example.org"


class Server:
    def __init__(self, folder):
        self.root, self.state = folder / "vmail", State(folder / "state")
        self.state.prepare()

    def put(self, name, verdict, folder="", flags="", days=2, shadow=False):
        """Put a message in place, and take it out of where it was."""
        at, raw = int(time.time() - days * DAY), message(f"the body of {name}", name)
        signed = Stamp(name, "m", verdict, at, content_digest(*read_header(raw)))
        field, value = stamp_field(signed, self.state.signing_keyring())
        raw = stamp(raw, [(SHADOW_NAMES[field] if shadow else field, value)], shadow)
        for old in self.root.rglob(f"*.{name}.*"):
            old.unlink()
        maildir = self.root / "example.org/office/Maildir"
        (maildir / "cur").mkdir(parents=True, exist_ok=True)
        write(maildir / folder, {f"cur/{at}.{name}.mx:2,{flags}": raw})
        return raw

    def run(self, command, *words, **options):
        return run("filterd", command, "--state", self.state.root, *words, **options)

    def sweep(self):
        return self.run("sweep", self.root)

    def labels(self):
        with open_store(self.state.labels) as store:
            return {one.key: (one.actual, one.source) for one in store.labelled()}

    def counts(self):
        with open_store(self.state.labels) as store:
            return Counter({cell[1:]: count for cell, count in (+store.totals().confusion).items()})


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)


def test_only_what_somebody_read_or_moved_is_counted(server):
    server.put("kept", "ham", "", "S")
    server.put("rescued", "spam", ".Work", "S")
    server.put("unread", "ham")
    server.put("fresh", "ham", "", "S", days=0.5)
    server.put("ancient", "ham", "", "S", days=40)
    server.put("seen", "spam", ".Junk", "S")
    server.put("moved", "ham", ".Junk")
    server.put("ignored", "spam", ".Junk")
    server.put("shadowed", "ham", ".Junk", shadow=True)
    for folder in (".Trash", ".Sent", ".Drafts"):
        server.put(folder[1:], "ham", folder, "S")
    before = sorted(server.root.rglob("*"))
    assert "1 too recent" in server.sweep()
    assert "6 already labelled" in server.sweep()
    assert sorted(server.root.rglob("*")) == before
    assert server.labels() == {
        **dict.fromkeys(["kept", "rescued"], ("ham", "sweep")),
        **dict.fromkeys(["seen", "moved"], ("spam", "sweep")),
        **dict.fromkeys(["ignored", "shadowed"], ("spam", "unconfirmed")),
    }
    assert list(server.counts().values()) == [1, 1, 1, 1]


def test_later_moves_count_but_not_to_trash_nor_against_a_report(server):
    server.put("binned", "spam", ".Junk", "S")
    server.put("rescued", "spam", ".Junk")
    raw = server.put("reported", "ham", "", "S")
    server.sweep()
    server.put("binned", "spam", ".Trash", "S")
    server.put("rescued", "spam")
    server.run("learn", "--spam", "--reporter", ANN, stdin=raw)
    server.sweep()
    assert server.labels() == {
        "binned": ("spam", "sweep"),
        "rescued": ("ham", "sweep"),
        "reported": ("spam", "report"),
    }
    assert server.counts() == {("spam", "spam"): 1, ("spam", "ham"): 1, ("ham", "spam"): 1}


def test_what_is_forgotten_leaves_no_trace_and_is_not_swept_back(server):
    for name in ("private", "other"):
        server.put(name, "ham", "", "S")
    server.sweep()
    server.run("forget", "--id", "private")
    server.sweep()
    assert (set(server.labels()), server.counts()) == ({"other"}, {("ham", "ham"): 1})
    server.run("forget", "--reporter", ANN)
    server.sweep()
    assert (server.labels(), server.counts()) == ({}, {})
    stored = b"".join(map(type(server.root).read_bytes, server.state.root.glob("labels.*")))
    assert b"private" not in stored
    assert ANN.encode() not in stored
    assert "no such label" in refusal(
        "filterd", "forget", "--state", server.state.root, "--id", "x"
    )
    assert "say what to forget" in refusal("filterd", "forget", "--state", server.state.root)


def test_counts_outlive_retention_and_do_not_double(server, tmp_path, sink):
    old = server.put("old", "ham", "", "S", days=20)
    server.put("new", "ham", "", "S")
    server.sweep()
    with running_daemon(tmp_path, sink.port, "--retention-days", 10):
        wait_until(lambda: set(server.labels()) == {"new"}, 60)
    server.sweep()
    assert set(server.labels()) == {"new"}
    assert "not in the error counts" in server.run("learn", "--ham", stdin=old)
    assert server.counts() == {("ham", "ham"): 2}
    with open_store(server.state.labels) as store:
        assert expire(store, time.time() + 1) == 2
        assert not +store.totals().sources


def test_the_documented_commands_run_and_an_export_is_whole_and_private(server, tmp_path):
    kept = server.put("kept", "ham", "", "S")
    (tmp_path / "missed.eml").write_bytes(server.put("missed", "ham", ".Junk"))
    script = doc_block("sweep").replace("/var/vmail", "vmail") + doc_block("labels")
    output = run_shell(script, tmp_path, FILTERD_STATE=str(server.state.root))
    assert f"ham   sweep        {ANN}  kept" in output
    rows = map(json.loads, (tmp_path / "saved/labels.jsonl").read_text().splitlines())
    [path] = [tmp_path / "saved" / row["path"] for row in rows if row["label"] == "ham"]
    assert (path.read_bytes(), path.parent.name, path.stat().st_mode & 0o077) == (kept, "ham", 0)
    assert not server.labels()
    shutil.rmtree(server.state.root)
    line = refusal("filterd", "sweep", server.root, "--state", server.state.root)
    assert "not a state directory" in line


@pytest.mark.parametrize(
    ("copies", "label"),
    [
        ([("", "S"), (".Junk", "S")], ("ham", "sweep")),
        ([("", ""), (".Junk", "S")], None),
        ([("", ""), (".Work", "S")], ("ham", "sweep")),
        ([(".Junk", ""), (".Spam", "S")], ("spam", "sweep")),
        ([(".Junk", "S"), (".Spam", "")], ("spam", "sweep")),
    ],
)
def test_copies_in_one_persons_folders_give_the_same_label_each_time(server, copies, label):
    raw = server.put("twice", "spam", *copies[0])
    folder, flags = copies[1]
    maildir = server.root / "example.org/office/Maildir"
    write(maildir / folder, {f"cur/{int(time.time() - 2 * DAY)}.copy.mx:2,{flags}": raw})
    for _ in range(3):
        server.sweep()
        assert server.labels().get("twice") == label


def test_the_folders_named_to_fit_are_taken_alike_unless_the_sweep_names_them(server):
    for folder in ("", ".Rubbish", ".Lists"):
        for number in range(3):
            server.put(f"{folder[1:]}{number}", "ham", folder, "S")
    choices = "--junk-folder", "Rubbish", "--skip-folder", "Lists"
    run("filterd-train", "fit", "--state", server.state.root, "--mailbox", server.root, *choices)
    server.sweep()
    assert (server.labels()["Rubbish0"][0], server.labels().get("Lists0")) == ("spam", None)
    server.run("sweep", server.root, "--good-folder", "Lists")
    assert (server.labels()["Rubbish0"][0], server.labels()["Lists0"][0]) == ("spam", "ham")
    slip = "--state", server.state.root, server.root, "--skip-folder", "Lsits"
    assert "named Lsits" in refusal("filterd", "sweep", *slip)


def test_a_rollback_brings_back_the_earlier_choice_of_folders(server):
    for folder in ("", ".Junk", ".Lists"):
        for number in range(3):
            server.put(f"{folder[1:]}{number}", "ham", folder, "S")
    fit = "filterd-train", "fit", "--state", server.state.root, "--mailbox", server.root
    run(*fit)
    run(*fit, "--junk-folder", "Lists")
    run("filterd-train", "rollback", "--state", server.state.root)
    server.sweep()
    assert server.labels()["Lists0"] == ("ham", "sweep")


def test_a_withdrawn_label_is_swept_back_and_a_forgotten_one_is_not(server):
    raw = server.put("kept", "ham", "", "S")
    server.run("learn", "--spam", "--reporter", ANN, stdin=raw)
    assert "withdrawn" in server.run("learn", "--withdraw", "--reporter", ANN, stdin=raw)
    server.sweep()
    assert server.labels() == {"kept": ("ham", "sweep")}
    server.run("forget", "--reporter", ANN, "--id", "kept")
    assert "1 forgotten on request" in server.sweep()
    assert (server.labels(), server.counts()) == ({}, {})


@pytest.mark.parametrize("said", list(permutations(["ham", "spam", "forget"])))
def test_the_last_word_stands_in_whatever_order_spools_deliver(server, said):
    keyring, start = server.state.signing_keyring(), time.time() - 60
    for number, order in enumerate(permutations(range(3))):
        raw = server.put(f"order{number}", "ham")
        with open_store(server.state.labels) as store:
            for turn in order:
                record_report(store, Report(raw, said[turn], ANN, start + turn), keyring)
        expected = None if said[-1] == "forget" else (said[-1], "report")
        assert server.labels().get(f"order{number}") == expected


def test_mail_past_the_retention_is_not_swept(server, monkeypatch):
    monkeypatch.setenv("FILTERD_RETENTION_DAYS", "10")
    server.put("old", "ham", "", "S", days=20)
    server.put("new", "ham", "", "S")
    server.sweep()
    assert set(server.labels()) == {"new"}
