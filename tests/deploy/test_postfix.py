"""The files in deploy/postfix, with Debian's Postfix."""

import smtplib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support import needs
from tests.support.docs import doc_block
from tests.support.mail import HAM, SPAM, as_sent, fields, message
from tests.support.postfix import running_postfix, wiretap
from tests.support.programs import (
    check,
    free_port,
    is_listening,
    run,
    running_daemon,
    smtp,
    wait_until,
)

both_positions = pytest.mark.parametrize("position", ["after-queue", "before-queue"])
OFFICE = "office@example.org"


@contextmanager
def filtered_postfix(folder, position, *settings):
    with (
        running_postfix(*settings) as postfix,
        running_daemon(folder, postfix.return_port, "--position", position) as daemon,
    ):
        postfix.connect_filter(position, daemon.port)
        yield postfix, daemon


def send(postfix, raw, sender="sender@example.net", to=OFFICE, options=()):
    with smtp(postfix.port) as client:
        return client.sendmail(sender, to, raw, options)


@both_positions
def test_all_real_mail_arrives_with_the_verdict_that_check_gives(
    position, spamassassin, spamassassin_model, tmp_path
):
    paths = sorted(spamassassin.glob("test/*/*"))
    mail = {f"{n}@example.net": as_sent(path.read_bytes()) for n, path in enumerate(paths)}
    flags = "--position", position, "--model", spamassassin_model, "--workers", 2
    with (
        running_postfix() as postfix,
        running_daemon(tmp_path, postfix.return_port, *flags) as daemon,
        wiretap(daemon.port) as tap,
        ThreadPoolExecutor(8) as clients,
    ):
        postfix.connect_filter(position, tap.port)
        list(clients.map(lambda sender: send(postfix, mail[sender], sender), mail))
        wait_until(lambda: len(postfix.delivered()) >= len(mail), 300)
        headers = [fields(path.read_bytes()) for path in postfix.delivered()]
        learnt = run("filterd", "learn", "--ham", "--state", daemon.state, *postfix.delivered())
    assert len(headers) == len(tap.messages) == 1814
    delivered = {header["Return-Path"].strip("<>"): header for header in headers}
    assert delivered.keys() == mail.keys()
    (tmp_path / "received").mkdir()
    for sender, raw in tap.messages:
        (tmp_path / "received" / sender).write_bytes(raw)
    for verdict in check("--model", spamassassin_model, tmp_path / "received"):
        header = delivered.pop(verdict["path"].rpartition("/")[2])
        [status] = header.get_all("X-Spam-Status")
        assert status.startswith("Yes" if verdict["spam"] else "No")
        assert float(header["X-Spam-Score"]) == pytest.approx(verdict["score"], abs=0.1)
    assert not delivered
    assert learnt.count("delivered it as") == 1814, "a stamp did not survive delivery"


def test_before_the_queue_a_client_hears_of_every_failure(tmp_path):
    with filtered_postfix(tmp_path, "before-queue") as (postfix, daemon):
        with pytest.raises(smtplib.SMTPRecipientsRefused, match="550"):
            send(postfix, HAM, to="gone@example.org")
        postfix.run(f"postconf -MX 127.0.0.1:{postfix.return_port}/inet; postfix stop")
        wait_until(lambda: not is_listening(postfix.port))
        postfix.run("postfix start")
        with pytest.raises(smtplib.SMTPDataError) as refused:
            send(postfix, HAM)
        assert refused.value.smtp_code // 100 == 4
        assert "cannot be reached" in daemon.log
        assert not postfix.delivered()


def test_after_the_queue_mail_waits_while_filterd_is_down(tmp_path):
    port = free_port()
    with running_postfix() as postfix:
        postfix.connect_filter("after-queue", port)
        send(postfix, SPAM)
        wait_until(lambda: "status=deferred" in postfix.log)
        with running_daemon(tmp_path, postfix.return_port, "--listen", f"127.0.0.1:{port}"):
            wait_until(lambda: postfix.run("postfix flush") or postfix.delivered())
        assert fields(postfix.delivered()[0].read_bytes())["X-Spam-Flag"] == "YES"


@both_positions
def test_the_way_back_makes_no_open_relay(position, tmp_path):
    with filtered_postfix(tmp_path, position) as (postfix, _daemon):
        for recipient in ("a@example.com", "a%example.com@example.org"):
            with pytest.raises(smtplib.SMTPRecipientsRefused):
                send(postfix, HAM, to=recipient)


@both_positions
def test_international_mail_and_bounces_pass(position, tmp_path):
    with filtered_postfix(tmp_path, position) as (postfix, _daemon):
        send(postfix, message("Grüße"), "büro@example.net", options=["SMTPUTF8", "BODY=8BITMIME"])
        send(postfix, HAM, sender="")
        wait_until(lambda: len(postfix.delivered()) == 2)
        senders = {path.read_text().splitlines()[0] for path in postfix.delivered()}
    assert senders == {"Return-Path: <büro@example.net>", "Return-Path: <>"}


def test_added_headers_do_not_push_a_message_over_the_size_limit(tmp_path):
    with filtered_postfix(tmp_path, "before-queue", "message_size_limit = 100000") as (postfix, _):
        send(postfix, message("x" * 99_800))
        assert wait_until(postfix.delivered)[0].stat().st_size > 100_000


@both_positions
def test_postfixs_own_rules_apply_once(position, tmp_path):
    settings = (
        "header_checks = regexp:{ {/^Subject:/ PREPEND X-Checked: once} }",
        "virtual_alias_maps = inline:{ sales@example.org=office@example.org }",
        "always_bcc = archive@example.org",
    )
    with filtered_postfix(tmp_path, position, *settings) as (postfix, _daemon):
        send(postfix, HAM, to="sales@example.org")
        wait_until(lambda: postfix.log.count("(delivered to mail") == 2)
        assert postfix.delivered()[0].read_bytes().count(b"X-Checked") == 1
        assert (postfix.root / "mail/archive.mbox").read_bytes().count(b"X-Checked") == 1


def test_a_stamp_survives_an_mbox_and_a_hop_that_splits_lines(tmp_path, sink):
    settings = "relay_domains = example.com", f"relay_transport = relay:[127.0.0.1]:{sink.port}"
    raw = message("From here on\n" + "long" * 600, extra="Content-Length: 1\nReturn-Path: <>\n")
    with filtered_postfix(tmp_path, "after-queue", *settings) as (postfix, daemon):
        send(postfix, raw, to=["archive@example.org", "far@example.com"])
        wait_until(lambda: sink.messages and "(delivered to mailbox)" in postfix.log)
        stored = (postfix.root / "mail/archive.mbox").read_bytes()
    assert b">From here" in stored
    assert max(map(len, sink.messages[0].splitlines())) == 998
    for copy in (stored, sink.messages[0]):
        assert "delivered it as" in run(
            "filterd", "learn", "--ham", "--state", daemon.state, stdin=copy
        )


@both_positions
def test_the_documented_check_and_the_way_out(position, tmp_path):
    needs.program("swaks")
    with filtered_postfix(tmp_path, position) as (postfix, _daemon):
        postfix.run(doc_block("postfix check").replace(":25", f":{postfix.port}"))
        [path] = wait_until(postfix.delivered)
        assert fields(path.read_bytes())["X-Spam-Flag"] == "YES"
        path.unlink()
        reloads = postfix.log.count("reload")
        postfix.run(doc_block("postfix undo"))
        wait_until(lambda: postfix.log.count("reload") > reloads)

        def arrives_untouched():
            send(postfix, SPAM)
            return any(b"X-Spam" not in path.read_bytes() for path in postfix.delivered())

        wait_until(arrives_untouched)
