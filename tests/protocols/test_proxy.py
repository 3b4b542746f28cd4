"""What the real proxy does to mail."""

import base64
import re
import subprocess
import time

import dkim
import pytest

from filterd.message.limits import MAX_SCANNED_BYTES
from tests.support import needs
from tests.support.mail import HAM, SPAM, as_sent, below_our_fields, fields, message
from tests.support.programs import check, running_daemon, smtp


def test_real_mail_is_byte_identical_below_our_fields(
    spamassassin, spamassassin_model, sink, tmp_path
):
    paths = sorted(spamassassin.glob("test/*/*"))
    sent = [as_sent(path.read_bytes()) for path in paths]
    assert len(sent) == 1814
    assert any(len(line) > 1000 for raw in sent for line in raw.splitlines())
    with (
        running_daemon(tmp_path, sink.port, "--model", spamassassin_model) as daemon,
        smtp(daemon.port) as client,
    ):
        for raw in sent:
            client.sendmail("sender@example.net", "rcpt@example.org", raw)
    checked = check("--model", spamassassin_model, *paths)
    for raw, relayed, verdict in zip(sent, sink.messages, checked, strict=True):
        assert below_our_fields(relayed) == raw
        assert ("X-Spam-Flag" in fields(relayed)) == verdict["spam"]
        assert float(fields(relayed)["X-Spam-Score"]) == pytest.approx(verdict["score"], abs=0.1)


@pytest.mark.parametrize(
    "raw",
    [
        b"\r\n",
        b"no header at all\r\n",
        b"Subject: no body\r\n",
        b".\r\n..\r\n",
        message("x" * 3_000_000),
        HAM + bytes(range(14, 256)) + b"\0\r\n",
    ],
    ids=range(6),
)
def test_odd_mail_is_scored_and_unchanged(raw, daemon, sink):
    daemon.send(raw)
    assert [below_our_fields(relayed) for relayed in sink.messages] == [raw]


def test_spam_gets_spamassassins_fields_even_when_padded(daemon, sink):
    daemon.send(SPAM + b"padding\r\n" * MAX_SCANNED_BYTES)
    header = fields(sink.messages[0][:2000])
    assert header["X-Spam-Status"].startswith("Yes, score=1000.0 required=5.0 ")
    assert (header["X-Spam-Score"], header["X-Spam-Level"]) == ("1000.0", "*" * 50)
    assert (header["X-Spam-Flag"], header["X-Spam"]) == ("YES", "Yes")
    assert sink.messages[0].count(b"padding") == MAX_SCANNED_BYTES


def test_only_our_verdict_remains_on_spam_that_brings_its_own(daemon, sink):
    forged = b"X-Spam-Status: No,\r\n score=-9\r\nx-spam-flag : NO\r\nX-SPAM: no\r\n"
    daemon.send(forged + SPAM)
    assert below_our_fields(sink.messages[0]) == SPAM
    assert fields(sink.messages[0])["X-Spam-Status"].startswith("Yes,")


def test_a_sieve_rule_that_looks_for_yes_files_only_spam(daemon, sink):
    sieve_test = needs.program("sieve-test")
    daemon.send(message("yes", "Yes, Bayes", "X-Spam-Status: Yes\n"))
    daemon.send(SPAM)
    with needs.open_folder() as folder:
        (folder / "dovecot.conf").write_text(
            f"mail_uid = nobody\nmail_gid = nogroup\nmail_location = maildir:{folder}\n"
        )
        (folder / "rule.sieve").write_text(
            'require "fileinto"; if header :contains "X-Spam-Status" "yes" { fileinto "Junk"; }'
        )
        filed = []
        for raw in sink.messages:
            (folder / "mail.eml").write_bytes(raw)
            command = [sieve_test, "-c", "dovecot.conf", "rule.sieve", "mail.eml"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            filed.append("Junk" in done.stdout)
    assert filed == [False, True]


def test_a_strict_dkim_signature_over_oddly_folded_fields_survives(daemon, sink):
    openssl = needs.program("openssl")
    key = subprocess.check_output([openssl, "genrsa", "2048"], stderr=subprocess.DEVNULL)
    public = subprocess.check_output([openssl, "rsa", "-pubout", "-outform", "DER"], input=key)
    record = b"v=DKIM1; p=" + base64.b64encode(public)
    raw = (
        b"From:desk@example.net\r\nSubJect:\r\n\t  oddly \r\n folded\t \r\n"
        b"X-Spam-Score: 0\r\nTo:   a@example.org,\r\n\t\tb@example.org\r\n\r\n.text  \r\n\r\n"
    )
    signature = dkim.sign(
        raw,
        b"mail",
        b"example.net",
        key,
        canonicalize=(b"simple", b"simple"),
        include_headers=[b"from", b"subject", b"to"],
    )
    daemon.send(signature + raw)

    def verifies(data):
        return dkim.verify(data, dnsfunc=lambda _name, timeout: record)

    assert verifies(sink.messages[0])
    assert not verifies(sink.messages[0].replace(b"oddly \r\n", b"oddly\r\n"))


def test_our_fields_stay_ascii(daemon, sink):
    raw = message("Größe: http://bücher.example/日本", "Prämie 🎁 =?utf-8?q?=0D=0AX-Evil:_1?=")
    daemon.send(raw)
    assert sink.messages[0].removesuffix(raw).isascii()
    assert below_our_fields(sink.messages[0]) == raw


def test_a_thousand_recipients_pass(daemon, sink):
    with smtp(daemon.port) as client:
        assert not client.sendmail("", [f"r{n}@example.org" for n in range(1000)], HAM)
    assert "recipients=1000" in daemon.log


def test_slow_data_outlasts_the_idle_limit(sink, tmp_path):
    with (
        running_daemon(tmp_path, sink.port, "--idle-timeout", 2) as daemon,
        smtp(daemon.port) as client,
    ):
        client.ehlo(), client.mail("a@example.net"), client.rcpt("b@example.org")
        client.docmd("DATA")
        for _ in range(10):
            client.send(b"slow\r\n")
            time.sleep(0.3)
        assert client.docmd(".")[0] == 250


@pytest.mark.parametrize("length", [10_000, 1_000_000])
def test_an_overlong_command_is_no_reason_to_bounce(length, daemon):
    with smtp(daemon.port) as client:
        client.ehlo()
        assert client.docmd("MAIL", "x" * length)[0] == 451
        assert client.mail("a@example.net")[0] == 250


def test_each_message_gets_one_log_line_without_body_text(daemon):
    daemon.send(message("secret words", extra='Message-ID: <a\n b" verdict=spam \x1b[2J>\n'))
    [line] = [line for line in daemon.log.splitlines() if "outcome=" in line]
    assert re.search(r'outcome=accepted verdict=ham score=\S+ model=\w+ id=\w+ message_id="', line)
    assert r'"<a\n b\" verdict=spam \u001b[2J>"' in line
    assert 'from="sender@example.net" recipients=1' in line
    assert line.endswith('reply="250 Ok"')
    assert "secret" not in daemon.log
