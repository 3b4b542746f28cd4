"""Real mail gets one verdict, whichever way it comes in."""

import os
import random
import shlex
import smtplib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support import needs
from tests.support.adapters import (
    connect_milter,
    exim_by_proxy,
    exim_by_spamd,
    milter_fields,
    running,
    running_adapters,
    send_from_outside,
    spamc,
)
from tests.support.docs import doc_block, replaced, shell_environment
from tests.support.dovecot import running_dovecot
from tests.support.mail import as_sent, fields
from tests.support.postfix import running_postfix
from tests.support.programs import (
    HOST,
    PROJECT,
    check,
    free_port,
    is_listening,
    running_daemon,
    wait_until,
)

pytestmark = pytest.mark.soak
COUNT = 500 if os.environ.get("SOAK") else 100
# Each starts a Python.
PIPED = 100 if os.environ.get("SOAK") else 4


@pytest.fixture(scope="module")
def mail(spamassassin, spamassassin_model, tmp_path_factory):
    """By sender: each message as it is sent, and what `check` says of it."""
    folder = tmp_path_factory.mktemp("mail")
    paths = random.Random(0).sample(sorted(spamassassin.glob("test/*/*")), COUNT)
    for number, path in enumerate(paths):
        raw = path.read_bytes()
        raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
        (folder / f"{number}@example.net").write_bytes(as_sent(raw))
    verdicts = check("--model", spamassassin_model, folder)
    assert len(verdicts) == COUNT
    assert 0.1 < sum(verdict["spam"] for verdict in verdicts) / COUNT < 0.9
    names = [verdict["path"].rpartition("/")[2] for verdict in verdicts]
    return {
        name: ((folder / name).read_bytes(), v) for name, v in zip(names, verdicts, strict=True)
    }


@pytest.fixture(scope="module")
def daemon(spamassassin_model, tmp_path_factory):
    with running_adapters(tmp_path_factory.mktemp("all"), "--model", spamassassin_model) as found:
        yield found


def assert_same_score(header, verdict):
    assert header["X-Spam-Status"].startswith("Yes" if verdict["spam"] else "No")
    assert float(header["X-Spam-Score"]) == pytest.approx(verdict["score"], abs=0.1)


def test_the_same_bytes_get_the_same_score(mail, daemon, spamassassin_model, sink, tmp_path):
    model = "--model", spamassassin_model
    with (
        running_dovecot() as dovecot,
        running_daemon(tmp_path / "smtp", sink.port, *model) as proxy,
        running_daemon(tmp_path / "lmtp", dovecot.lmtp_port, *model, "--protocol", "lmtp") as lmtp,
        smtplib.LMTP(HOST, lmtp.port, "client.test", timeout=60) as client,
    ):
        for sender, (raw, verdict) in mail.items():
            proxy.send(raw)
            client.sendmail(sender, sender, raw)
            headers = [
                fields(sink.messages.pop()),
                fields(dovecot.delivered(sender)[0].read_bytes()),
                milter_fields(daemon.milter_port, raw),
                fields(spamc(daemon.spamd_port, raw, "-s", "9999999").stdout),
            ]
            assert len({header["X-Spam-Status"] for header in headers}) == 1
            assert_same_score(headers[0], verdict)


def test_so_they_do_through_procmail_and_pipe(mail, spamassassin_model, tmp_path):
    recipe = (PROJECT / "deploy/procmail/procmailrc").read_text().partition("\n\n")[0]
    (tmp_path / "rules").write_text(f"PATH={shell_environment()['PATH']}\n{recipe}\n:0\n|\n")
    command = [needs.program("procmail"), "-p", "-m", tmp_path / "rules"]
    environment = shell_environment(FILTERD_MODEL=str(spamassassin_model))
    for raw, verdict in list(mail.values())[:PIPED]:
        stored = raw.replace(b"\r\n", b"\n")
        stamped = subprocess.check_output(command, input=stored, env=environment)
        assert_same_score(fields(stamped), verdict)


@contextmanager
def postfix_by_milter(daemon, _model, _folder):
    with running_postfix() as postfix:
        connect_milter(postfix, daemon.milter_port)
        yield postfix.port, postfix.delivered


@contextmanager
def postfix_by_spamass_milter(daemon, _model, _folder):
    port = free_port()
    command = [needs.program("spamass-milter"), "-p", f"inet:{port}@{HOST}"]
    command += ["--", "-d", HOST, "-p", daemon.spamd_port, "-s", 9999999]
    with (
        running(command, lambda: is_listening(port)) as process,
        running_postfix(f"smtpd_milters = inet:{HOST}:{port}") as postfix,
    ):
        yield postfix.port, postfix.delivered
        process.kill()


@contextmanager
def postfix_and_dovecot_by_lmtp(_daemon, model, folder):
    port = free_port()
    with running_dovecot() as dovecot, running_postfix() as postfix:
        places = {"10025": port, "/run/dovecot/lmtp": dovecot.lmtp_socket}
        (folder / "deploy/lmtp").mkdir(parents=True)
        settings = replaced((PROJECT / "deploy/lmtp/filterd.toml").read_text(), places)
        (folder / "deploy/lmtp/filterd.toml").write_text(settings)
        postfix.run(replaced(doc_block("lmtp postfix"), places) + "postfix reload")
        command = [*shlex.split(doc_block("lmtp serve")), "--model", model]
        with running(command, lambda: is_listening(port), cwd=folder, env=shell_environment()):
            yield postfix.port, lambda: dovecot.delivered("office@example.org")


@contextmanager
def exim_through_spamd(daemon, _model, _folder):
    with exim_by_spamd(daemon.spamd_port) as exim:
        yield exim.port, exim.delivered


@contextmanager
def exim_through_the_proxy(_daemon, model, folder):
    port = free_port()
    flags = "--listen", f"{HOST}:{port}", "--model", model
    with exim_by_proxy(port) as exim, running_daemon(folder, exim.port, *flags):
        yield exim.port, exim.delivered


WAYS = [
    postfix_by_milter,
    postfix_by_spamass_milter,
    postfix_and_dovecot_by_lmtp,
    exim_through_spamd,
    exim_through_the_proxy,
]


def statuses_through(server, mail):
    with server as (port, delivered), ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda sender: send_from_outside(port, mail[sender][0], sender), mail))
        wait_until(lambda: len(delivered()) >= COUNT, 300)
        headers = [fields(path.read_bytes()) for path in delivered()]
    said = {header["Return-Path"].strip("<>"): header["X-Spam-Status"] for header in headers}
    assert (len(headers), said.keys()) == (COUNT, mail.keys())
    return said


def test_through_real_servers_the_verdicts_agree(mail, daemon, spamassassin_model, tmp_path):
    """Servers add fields and split long lines. All ways together may turn 1% of the verdicts."""
    turned = set()
    for way in WAYS:
        (folder := tmp_path / way.__name__).mkdir()
        for name, status in statuses_through(way(daemon, spamassassin_model, folder), mail).items():
            raw, verdict = mail[name]
            if status.startswith("Yes") != verdict["spam"]:
                turned.add(name)
            if name in turned or abs(float(status.split()[1][6:]) - verdict["score"]) > 0.1:
                longest = max(map(len, raw.splitlines()))
                print(f"{way.__name__}: {name}, {verdict['score']:.2f}, {status}, {longest=}")
    print(f"{len(turned)} of {COUNT} verdicts differ")
    assert len(turned) <= COUNT // 100
