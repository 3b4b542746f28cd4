"""deploy/postfix/milter.sh with Debian's Postfix, and spamass-milter in front of spamd."""

import shutil
import smtplib
import socket

import dkim
import pytest

from tests.support import needs
from tests.support.adapters import connect_milter, milter_offer, running, running_adapters
from tests.support.docs import run_shell
from tests.support.mail import HAM, SPAM, fields, message
from tests.support.postfix import running_postfix
from tests.support.programs import HOST, free_port, is_listening, run, smtp, wait_until


@pytest.fixture(scope="module")
def postfix():
    with running_postfix() as server:
        server.milter_port = free_port()
        connect_milter(server, server.milter_port)
        yield server


def filtering(postfix, folder, *flags):
    return running_adapters(folder, "--milter", f"{HOST}:{postfix.milter_port}", *flags)


def deliver(postfix, raw):
    before = set(postfix.delivered())
    with smtp(postfix.port) as client:
        client.sendmail("sender@example.net", "office@example.org", raw)
    [path] = wait_until(lambda: set(postfix.delivered()) - before, 60)
    return path.read_bytes()


def test_only_our_fields_remain_and_nothing_else_changes(postfix, tmp_path):
    odd = (
        "X-Odd:no space\nX-Folded:  two\n\t lines \nX-Spammer: stays\nDate: x\nMessage-ID: <1@a>\n"
    )
    forged = "x-spam-status: No\nX-Spam-Flag : NO\n"
    forged += "X-SPAM-STATUS: No,\n again\nX-Spam: no\nX-Spam-Level:\n"
    kept = message(extra=odd).replace(b"\r", b"")
    with filtering(postfix, tmp_path) as daemon:
        stored = deliver(postfix, b"X-Spam-Status: Yes\r\n" + message(extra=forged + odd))
        assert daemon.total("filterd_messages_total", protocol="milter", verdict="ham") == 1
    assert stored.endswith(kept)
    names = [name for name in fields(stored).keys() if name.lower().startswith("x-spam-")]  # noqa: SIM118
    assert names == ["X-Spam-Status", "X-Spam-Score", "X-Spam-Level", "X-Spam-Filterd"]
    assert b"X-Spam:" not in stored
    assert 'client=127.0.0.1 from="sender@example.net" recipients=1' in daemon.log
    assert "delivered it as ham" in run(
        "filterd", "learn", "--ham", "--state", daemon.state, stdin=stored
    )


def test_a_dkim_signature_survives(postfix, tmp_path):
    needs.program("openssl")
    key = run_shell("openssl genrsa -traditional 2048 | tee key", tmp_path).encode()
    public = "".join(run_shell("openssl rsa -in key -pubout", tmp_path).splitlines()[1:-1])
    raw = message(subject="Oddly\n\t  folded ")
    raw = dkim.sign(raw, b"s", b"example.net", key, canonicalize=(b"simple", b"simple")) + raw
    with filtering(postfix, tmp_path):
        stored = deliver(postfix, raw)
    assert b"X-Spam-Status" in stored
    assert dkim.verify(stored, dnsfunc=lambda *_, **__: f"v=DKIM1; p={public}")


@pytest.mark.parametrize(
    ("subject", "tagged"),
    [
        (b"Subject: Test\r\n", "[SPAM] Test"),
        (b"subject:a\r\n b\r\n", "[SPAM] a\n b"),
        (b"", "[SPAM]"),
    ],
)
def test_a_tagged_subject_keeps_the_stamp_valid(subject, tagged, postfix, tmp_path):
    with filtering(postfix, tmp_path, "--tag-subject", "[SPAM]") as daemon:
        stored = deliver(postfix, SPAM.replace(b"Subject: Test\r\n", subject))
    assert fields(stored).get_all("Subject") == [tagged]
    assert "delivered it as" in run(
        "filterd", "learn", "--spam", "--state", daemon.state, stdin=stored
    )


def test_spam_is_refused_if_asked_and_a_missing_filterd_only_defers(postfix, tmp_path):
    with filtering(postfix, tmp_path, "--refuse-above", 15, "--position", "before-queue"):
        with pytest.raises(smtplib.SMTPDataError, match=r"550.*refused as spam"):
            deliver(postfix, SPAM)
        assert deliver(postfix, HAM)
        client = smtp(postfix.port)
        client.ehlo()
        client.mail("sender@example.net")
        client.rcpt("office@example.org")
    with client:
        assert client.data(HAM)[0] == 451
    with pytest.raises(smtplib.SMTPSenderRefused, match="451"):
        deliver(postfix, HAM)


def test_an_upload_may_outlast_idle_timeout_but_silence_may_not(postfix, tmp_path):
    """Postfix tells a milter nothing until it has the whole message."""
    before = set(postfix.delivered())
    with filtering(postfix, tmp_path, "--idle-timeout", 2), smtp(postfix.port) as client:
        client.ehlo()
        client.send("MAIL FROM:<sender@example.net>\r\nRCPT TO:<office@example.org>\r\nDATA\r\n")
        assert [client.getreply()[0] for _ in range(3)] == [250, 250, 354]
        with socket.create_connection((HOST, postfix.milter_port), timeout=60) as silent:
            silent.sendall(milter_offer())
            silent.makefile("rb").read()
        client.send(SPAM + b".\r\n")
        assert client.getreply()[0] == 250
    [path] = wait_until(lambda: set(postfix.delivered()) - before, 60)
    assert fields(path.read_bytes())["X-Spam-Flag"] == "YES"


def test_shadow_mode_leaves_the_other_filters_fields(postfix, tmp_path):
    with filtering(postfix, tmp_path, "--shadow"):
        header = fields(deliver(postfix, b"X-Spam-Flag: NO\r\nX-Filterd-Flag: NO\r\n" + SPAM))
    assert (header.get_all("X-Spam-Flag"), header.get_all("X-Filterd-Flag")) == (["NO"], ["YES"])


def test_the_script_keeps_other_milters_and_may_run_twice(postfix, tmp_path):
    folder = tmp_path / "etc"
    shutil.copytree(postfix.root / "etc", folder)
    script = (postfix.root / "deploy/postfix/milter.sh").read_text().replace("postfix reload", "")
    script = f"postconf smtpd_milters=unix:opendkim\n{script}{script}postconf -h smtpd_milters"
    milters = run_shell(script, folder, MAIL_CONFIG=str(folder))
    assert milters == f"unix:opendkim, inet:{HOST}:{postfix.milter_port}\n"


def test_spamass_milter_tags_but_drops_the_stamp(postfix, tmp_path):
    port = postfix.milter_port
    with running_adapters(tmp_path) as daemon:
        command = [needs.program("spamass-milter"), "-p", f"inet:{port}@{HOST}", "-r", 2000]
        command += ["--", "-d", HOST, "-p", daemon.spamd_port]
        with running(command, lambda: is_listening(port)) as process:
            spam, ham = (fields(deliver(postfix, raw)) for raw in (SPAM, HAM))
            process.kill()  # It takes five seconds to notice SIGTERM.
    assert (spam["X-Spam-Flag"], spam["X-Spam-Filterd"], ham["X-Spam-Flag"]) == ("YES", None, None)
    assert ham["X-Spam-Status"].startswith("No, score=")
