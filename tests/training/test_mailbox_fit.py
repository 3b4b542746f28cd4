import os
import re
import threading
import time
from collections import Counter

import pytest

from filterd import load_model
from filterd_training.sources.collecting import survey
from filterd_training.sources.named import Sources
from filterd_training.sources.offers import Offer, Shelf
from filterd_training.sources.sampling import Census
from tests.support.docs import doc_block, replaced, run_shell
from tests.support.dovecot import PASSWORD, running_dovecot
from tests.support.mail import HAM
from tests.support.mailboxes import invented, samples, write, write_maildir
from tests.support.programs import SAMPLES
from tests.support.training import train, training_refusal

USER = "ann@example.org"
YEAR = 365 * 86400


def fitted(folder, *words):
    output = train("fit", *words, "--out", folder / "model")
    return load_model(folder / "model").id, output


def fill(dovecot):
    with dovecot.imap(USER) as client:
        for folder, label in (("INBOX", "ham"), ("Junk", "spam")):
            for number, raw in enumerate(samples(label)):
                # Times are part of what is learnt from, so they must not be those of this run.
                received = b"Received: by mx; Mon, 2 Mar 2026 12:%02d:00 +0000\n" % number
                client.append(folder, r"(\Seen)", None, received + raw)
        client.append("Trash", None, None, invented("trash", 1)[0])


@pytest.fixture(scope="module")
def plain_model(tmp_path_factory):
    with running_dovecot() as dovecot:
        fill(dovecot)
        return fitted(tmp_path_factory.mktemp("plain"), "--mailbox", dovecot.maildir(USER))[0]


@pytest.mark.parametrize("compression", ["gz", "bz2", "lz4", "zstd"])
def test_a_maildir_that_dovecot_compressed_gives_the_same_model(plain_model, tmp_path, compression):
    with running_dovecot(compression=compression) as dovecot:
        fill(dovecot)
        assert dovecot.delivered(USER)[0].read_bytes()[:2] in (b"\x1f\x8b", b"BZ", b"Do", b"(\xb5")
        assert fitted(tmp_path, "--mailbox", dovecot.maildir(USER))[0] == plain_model


def test_imap_gives_that_model_too_and_is_remembered_without_its_password(plain_model, tmp_path):
    with running_dovecot(tls=True) as dovecot:
        fill(dovecot)
        (tmp_path / "password").write_text(PASSWORD)
        script = replaced(
            doc_block("fit imap"),
            {"mail.example.org": f"localhost:{dovecot.imaps_port}", "~/.imap-password": "password"},
        )
        state = tmp_path / "state"
        run_shell(script, tmp_path, FILTERD_STATE=state, FILTERD_IMAP_CA_FILE=dovecot.certificate)
        assert load_model(state / "active.model").id == plain_model
        assert "nothing new" in train("retrain", "--state", state)
    record = next(state.glob("models/*.record")).read_bytes()
    assert PASSWORD.encode() not in record.replace(bytes(tmp_path / "password"), b"").replace(
        b"password_file", b""
    )


def test_the_choice_is_shown_first_and_the_mailbox_is_not_changed(tmp_path):
    mail = tmp_path / "vmail"
    for user in ("ann", "bo"):
        for folder in ("", ".Junk", ".Sent", ".Maybe spam", ".Lists.Abuse"):
            write_maildir(mail / user / folder, invented(folder, 10, seed=user))

    def stamps():
        return {path: path.stat().st_ctime_ns for path in mail.rglob("*")}

    before = stamps()
    script = replaced(doc_block("fit mailbox"), {"/var/vmail": mail})
    output = run_shell(script, tmp_path, FILTERD_STATE=tmp_path / "state")
    shown, learnt = output.split("Learnt from")
    for line in ("20 ham   INBOX of 2 users", "20 spam  Junk of 2", "Sent of 2 users (sent)"):
        assert line in shown
    assert "left out  Maybe spam of 2 users (unclear)" in shown
    assert learnt.startswith(" 20 ham and 40 spam")
    assert stamps() == before
    for words, cause in [
        (["--skip-folder", "Junk"], "no spam found .* --junk-folder"),
        (["--junk-folder", "Jnuk"], "no folder of the mailboxes is named Jnuk"),
    ]:
        assert re.search(cause, training_refusal("fit", "--mailbox", mail, *words))


@pytest.mark.parametrize("named", [True, False])
def test_unread_mail_that_lies_where_filterd_put_it_confirms_nothing(tmp_path, named):
    def stamped(verdict):
        field = f"X-Spam-Filterd: v=1; k=a; id=b;\r\n\tm=c; r={verdict}; t=1;\r\n".encode()
        return field + invented("pills", 1)[0]

    junk = tmp_path / ".Junk"
    write_maildir(junk, [stamped("spam"), stamped("ham"), invented("pills", 1)[0]], flags="")
    write_maildir(junk, [stamped("spam")], start=1_800_000_000)
    with survey(
        Sources(100, spam=[junk]) if named else Sources(100, mailboxes=[str(junk)])
    ) as found:
        examples = found.corpus().examples
    assert [example.confirmed for example in examples] == [False, True, True, True]
    assert examples[0].weight < examples[1].weight


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    content = (SAMPLES / "ham.mbox").read_bytes()
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[content], daemon=True).start()
    with survey(Sources(100, ham=[tmp_path / "pipe"])) as found:
        assert found.corpus().count("ham") == 40


def test_a_sample_is_bounded_recent_fair_and_steady():
    now = int(time.time())

    def offers(kind, count, spam, age=0, **more):
        return [Offer(f"{kind} {n}", spam, now - age, lambda: None, **more) for n in range(count)]

    def drawn(listed):
        census = Census([Shelf("", lambda: iter(listed))])
        return {offer.key for _shelf, offer in census.draw(1000)}

    ham = offers("new", 5000, False) + offers("old", 5000, False, YEAR)
    ham += offers("reported", 20, False, reported=True)
    spam = offers("flood", 9000, True, reporters=("eve",)) + offers(
        "ann", 300, True, reporters=("ann",)
    )
    sample = drawn(ham + spam)
    kinds = Counter(key.split()[0] for key in sample)
    assert (len(sample), kinds["flood"], kinds["ann"]) == (1000, 250, 250)
    assert 3 < kinds["new"] / kinds["old"] < 6
    assert kinds["reported"] >= 19
    assert len(drawn(ham[::-1] + offers("more", 100, False) + spam) - sample) < 25
    assert len(drawn(ham + spam[-10:])) == 1000


def test_mail_that_was_moved_to_junk_is_not_learnt_from_its_old_folder(tmp_path):
    separator, moved = b"From - Mon Mar  2 09:00:00 2026\n", b"X-Mozilla-Status: 0009\n"
    stale = [moved + raw for raw in samples("spam")[:10]]
    inbox = b"".join(separator + raw + b"\n" for raw in [*samples("ham"), *stale])
    write(tmp_path, {"Inbox": inbox, "old/cur/1:2,ST": samples("spam")[10], "old/cur/2:2,S": HAM})
    named = "--ham", tmp_path / "Inbox", "--ham", tmp_path / "old", "--spam", SAMPLES / "spam.mbox"
    _model, output = fitted(tmp_path, *named)
    assert re.search(r"11 .*marked as deleted", output)
    assert load_model(tmp_path / "model").description.data["spam"] == len(samples("spam"))


@pytest.mark.parametrize(
    "command",
    [
        "fit --ham {0}/Inbox --spam {0}/Junk --out {0}/Junk",
        "fit --data {0}/texts.csv --out {0}/texts.csv",
        "audit --mailbox {0} --out {0}/Inbox",
        "export --data {0}/texts.csv --format joblib --out {0}/Inbox",
    ],
)
def test_no_output_takes_the_place_of_mail(tmp_path, command):
    files = {"Inbox": (SAMPLES / "ham.mbox").read_bytes(), "Junk": HAM, "texts.csv": b"ham,Hi\n"}
    write(tmp_path, files)
    assert "would be overwritten" in training_refusal(*command.format(tmp_path).split())
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
