"""The whole loop: Postfix, filterd, Dovecot, a mail program, retraining and Prometheus."""

import json
import math
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product

import pytest

from tests.support.loop import act, read, reporting_dovecot
from tests.support.mail import as_sent, fields, message
from tests.support.mailboxes import samples, write_maildir
from tests.support.postfix import running_postfix
from tests.support.programs import HOST, PROJECT, free_port, run, running_daemon, smtp, wait_until
from tests.support.prometheus import running_prometheus

USER = "office@example.org"
CELLS = list(product(["ham", "spam"], repeat=2))
LONG_LINE = b"x" * 2500 + b"\r\n"


def titled(raw, title):
    return re.sub(rb"(?im)^subject:", f"Subject: {title}".encode(), as_sent(raw), count=1)


class Site:
    """A word in each subject says what the message really is, and what its reader will do."""

    def __init__(self, stack, folder):
        self.folder, self.sent = folder, 0
        self.dovecot, settings = stack.enter_context(reporting_dovecot())
        delivery = f"virtual_transport = lmtp:inet:{HOST}:{self.dovecot.lmtp_port}"
        self.postfix = stack.enter_context(running_postfix(delivery))
        self.flags = ["--config", settings, "--tag-subject", "[SPAM]", "--workers", 2]
        self.flags += ["--listen", f"{HOST}:{free_port()}", "--metrics", f"{HOST}:{free_port()}"]
        self.daemon_stack = stack.enter_context(ExitStack())
        self.start_daemon()
        self.query = stack.enter_context(running_prometheus(folder, self.daemon.metrics_port))
        # Before the queue, long lines reach filterd whole, and are split after it has signed them.
        self.postfix.connect_filter("before-queue", self.daemon.port)

    def start_daemon(self):
        running = running_daemon(self.folder, self.postfix.return_port, *self.flags)
        self.daemon = self.daemon_stack.enter_context(running)

    def run(self, *words):
        return run(*words, "--state", self.daemon.state)

    def send(self, raw):
        with smtp(self.postfix.port) as client:
            client.sendmail("sender@example.net", USER, raw)
        self.sent += 1

    def delivered(self):
        def stored():
            return self.dovecot.delivered(USER) + self.dovecot.delivered(USER, "Junk")

        wait_until(lambda: len(stored()) >= self.sent, 120)
        return [fields(path.read_bytes()) for path in stored()]

    def true_counts(self, *words):
        found = [(one["X-Spam-Flag"], one["Subject"]) for one in self.delivered()]
        return Counter(
            ("spam" if flag else "ham", re.search(r"is-(\w+)", subject)[1])
            for flag, subject in found
            if any(word in subject for word in words)
        )

    def wait_for_counts(self, expected):
        series = 'sum(filterd_confusion_messages{{predicted="{}",actual="{}"}})'
        self.wait_for({series.format(*cell): expected[cell] for cell in CELLS})

    def wait_for(self, expected):
        wait_until(lambda: all(self.query(q) == [value] for q, value in expected.items()), 90)

    def score_and_model(self, raw):
        title = f"probe-{self.sent}."
        self.send(b"X-Probe: %s\r\n%s" % (title.encode(), raw))
        [status] = [one["X-Spam-Status"] for one in self.delivered() if one["X-Probe"] == title]
        return re.search(r"score=(\S+).* model=(\w+)", status).groups()


@pytest.fixture
def site(tmp_path):
    folders = []
    for label in ("ham", "spam"):
        folders += [f"--{label}", write_maildir(tmp_path / label, samples(label)[:-12])]
    run("filterd-train", "fit", *folders, "--state", tmp_path / "state")
    with ExitStack() as stack:
        yield Site(stack, tmp_path)


def test_the_loop_closes(site):
    site.wait_for_counts(Counter())
    deliver_and_move_mistakes(site)
    counts = sweep_what_was_read(site)
    see_that_every_panel_has_data(site)

    site.daemon_stack.close()
    site.wait_for({"up": 0})
    site.start_daemon()
    site.wait_for({"up": 1, "sum(filterd_judged_messages)": site.sent})
    site.wait_for_counts(counts)

    retrain_under_traffic_and_roll_back(site)
    site.wait_for_counts(counts)


def deliver_and_move_mistakes(site):
    ham, spam = samples("ham"), samples("spam")
    for title, mail in {
        "is-ham read": ham[-12:],
        "is-spam read": spam[-12:],
        # So that there are mistakes of both kinds, whatever the model makes of the rest.
        "is-ham read, wanted": spam[:2],
        "is-spam read, unwanted": ham[:3],
        "is-ham overlooked": spam[2:6],
    }.items():
        for number, raw in enumerate(mail):
            site.send(titled(raw, title) + LONG_LINE * (number % 2))
    assert site.true_counts("overlooked") == {("spam", "ham"): 4}
    in_junk = [fields(path.read_bytes()) for path in site.dovecot.delivered(USER, "Junk")]
    assert all(one["Subject"].startswith("[SPAM]") for one in in_junk)
    assert len(in_junk) == sum("X-Spam-Flag" in one for one in site.delivered())

    with site.dovecot.imap(USER) as client:
        act(client, "INBOX", "is-spam read", "MOVE", "Junk")
        act(client, "Junk", "is-ham read", "MOVE", "INBOX")
    true = site.true_counts(" read")
    site.wait_for_counts(Counter({cell: true[cell] for cell in CELLS if cell[0] != cell[1]}))


def sweep_what_was_read(site):
    with site.dovecot.imap(USER) as client:
        read(client, "INBOX", "is-ham read")
        read(client, "Junk", "is-spam read")
    site.run("filterd", "sweep", site.dovecot.root / "mail", "--min-age-hours", 0)
    true = site.true_counts(" read")
    assert all(true[cell] for cell in CELLS)
    # The four false positives that lie unread in Junk are in no cell.
    site.wait_for_counts(true)
    caught, flagged = true["spam", "spam"], true["spam", "ham"]
    [precision] = site.query(dashboard_queries()["Precision", "A"])
    assert precision == caught / (caught + flagged)
    site.wait_for({'sum(filterd_labelled_messages{source="unconfirmed"})': 4})
    return true


def dashboard_queries():
    panels = json.loads((PROJECT / "deploy/grafana/filterd.json").read_text())["panels"]
    return {
        (panel["title"], target["refId"]): target["expr"].replace("$__rate_interval", "10m")
        for panel in panels
        for target in panel.get("targets", [])
    }


def see_that_every_panel_has_data(site):
    queries = dashboard_queries()
    assert len(queries) > 30
    for name, query in queries.items():
        values = site.query(query)
        assert values, name
        assert all(map(math.isfinite, values)), name


def retrain_under_traffic_and_roll_back(site):
    probe, stop = as_sent(samples("spam")[-1]), threading.Event()
    old = site.score_and_model(probe)

    def traffic():
        sent = 0
        while not stop.wait(0.05):
            site.send(message(subject=f"traffic {sent}"))
            sent += 1
        return sent

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(traffic)
        try:
            wait_until(lambda: models_of_traffic(site), 60)
            site.run("filterd-train", "retrain")
            site.wait_for({'filterd_retrainings_total{outcome="promoted"}': 1})
            wait_until(lambda: len(models_of_traffic(site)) == 2, 60)
        finally:
            stop.set()
    subjects = [one["Subject"] for one in site.delivered() if "traffic" in one["Subject"]]
    assert sorted(int(text.split()[-1]) for text in subjects) == list(range(sending.result()))
    new = site.score_and_model(probe)
    assert set(new).isdisjoint(old)
    assert models_of_traffic(site) == {old[1], new[1]}

    site.run("filterd-train", "rollback")
    wait_until(lambda: site.score_and_model(probe) == old, 60)


def models_of_traffic(site):
    statuses = [one["X-Spam-Status"] for one in site.delivered() if "traffic" in one["Subject"]]
    return {re.search(r"model=(\w+)", status)[1] for status in statuses}
