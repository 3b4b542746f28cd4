"""deploy/dovecot, with Debian's Dovecot. Its mail user has no access to the state."""

import json
from itertools import pairwise

from tests.support.loop import act, read, reporting_dovecot
from tests.support.mail import message
from tests.support.programs import run, running_daemon, wait_until

ANN = "ann@example.org"
OTHER_TRASH = """namespace inbox {
  mailbox Oubliette {
    auto = create
    special_use = \\Trash
  }
}"""


def mail(subject, tagged=False):
    return message(
        subject=subject, extra="X-Spam-Flag: YES\n" * tagged + f"Message-ID: <{subject}>\n"
    )


def labels(state):
    rows = map(json.loads, run("filterd", "labels", "--json", "--state", state).splitlines())
    lines = run("filterd", "labels", "--state", state).splitlines()
    assert all(row["votes"][0]["reporter"] == ANN for row in rows)
    return {line.split()[-1]: line.split()[2] for line in lines}


def test_moves_are_reported_and_spam_that_is_deleted_stays_spam(tmp_path, sink):
    with reporting_dovecot(OTHER_TRASH) as (dovecot, settings), dovecot.imap(ANN) as client:
        with running_daemon(tmp_path, sink.port, "--config", settings) as daemon:
            for subject in ("missed", "binned", "later"):
                dovecot.deliver(ANN, mail(subject))
            for subject in ("wanted", "deleted", "refiled", "flagged"):
                dovecot.deliver(ANN, mail(subject, tagged=True))
            assert len(dovecot.delivered(ANN, "Junk")) == 4
            for folder in ('"Deleted Items"', "Spam"):
                client.create(folder)

            read(client, "INBOX", "missed")
            act(client, "INBOX", "missed", "MOVE", "Junk")
            act(client, "INBOX", "binned", "MOVE", "Junk")
            act(client, "Junk", "binned", "MOVE", "Trash")
            act(client, "Junk", "wanted", "MOVE", "INBOX")
            act(client, "Junk", "deleted", "MOVE", '"Deleted Items"')
            act(client, "Junk", "refiled", "MOVE", "Spam")
            act(client, "Spam", "refiled", "MOVE", "Junk")
            act(client, "Junk", "flagged", "MOVE", "Oubliette")
            client.append("Junk", None, None, mail("uploaded"))
            client.append("Junk", r"(\Seen)", None, mail("agreed", tagged=True))
            client.append("INBOX", None, None, mail("restored", tagged=True))
            client.append("INBOX", None, None, mail("imported"))
            assert sum(path.name.endswith("S") for path in dovecot.delivered(ANN, "Junk")) == 2
            expected = dict.fromkeys(["missed", "binned", "uploaded", "agreed"], "spam")
            expected |= dict.fromkeys(["wanted", "restored"], "ham")
            wait_until(lambda: labels(daemon.state) == expected, 60)

        act(client, "INBOX", "later", "MOVE", "Junk")
        assert labels(daemon.state) == expected
        with running_daemon(tmp_path, sink.port, "--config", settings):
            wait_until(lambda: labels(daemon.state) == expected | {"later": "spam"}, 60)


def test_a_move_that_is_undone_leaves_no_wrong_report(tmp_path, sink):
    journeys = {
        "returned": ["Junk", "INBOX", "Junk"],
        "undeleted": ["INBOX", "Junk", "Trash", "INBOX"],
        "misdeleted": ["INBOX", "Trash", "Junk"],
        "cleared": ["INBOX", "Junk", '"Not Spam"'],
        "filed": ["INBOX", "Junk", "Koszty"],
        "binned": ["INBOX", "Junk", "Kosz"],
        "dug-out": ["INBOX", "Junk", '"Deleted Items"', "INBOX"],
        "detoured": ["INBOX", "Junk", "Spam", "INBOX"],
        "condemned": ["Junk", "INBOX", "Spam"],
        "buried": ["INBOX", "Junk", "Trash", '"Deleted Items"'],
    }
    with (
        reporting_dovecot() as (dovecot, settings),
        dovecot.imap(ANN) as client,
        running_daemon(tmp_path, sink.port, "--config", settings) as daemon,
    ):
        for subject, folders in journeys.items():
            dovecot.deliver(ANN, mail(subject, tagged=folders[0] == "Junk"))
            for source, target in pairwise(folders):
                client.create(target)
                act(client, source, subject, "MOVE", target)
        expected = dict.fromkeys(["misdeleted", "binned", "buried"], "spam")
        expected |= dict.fromkeys(["cleared", "filed", "detoured"], "ham")
        wait_until(lambda: labels(daemon.state) == expected, 60)
