"""The files in deploy/exim, with Debian's Exim."""

import smtplib

import pytest

from tests.support.adapters import exim_by_proxy, exim_by_spamd, running_adapters, send_from_outside
from tests.support.mail import HAM, SPAM, fields, message
from tests.support.programs import HOST, free_port, run, running_daemon, smtp, wait_until

ANY_LOGIN = "plain:\n driver = plaintext\n public_name = PLAIN\n server_condition = yes"
FORGED = b"X-Spam-Flag: NO\r\nx-spam-report : forged,\r\n and folded\r\nX-Spammer: stays\r\n"


def assert_stamped(path, daemon):
    header = fields(path.read_bytes())
    assert (header.get_all("X-Spam-Flag"), header["X-Spammer"]) == (["YES"], "stays")
    assert b"forged" not in path.read_bytes()
    assert "delivered it as spam" in run(
        "filterd", "learn", "--spam", "--state", daemon.state, path
    )


def test_by_spamd_the_stamp_is_added_and_a_missing_filterd_defers(tmp_path):
    port = free_port()
    domains = '{"example.org" = {block = ["example.net"]}}'
    with exim_by_spamd(port) as exim:
        with running_adapters(
            tmp_path, "--spamd", f"{HOST}:{port}", "--domains", domains
        ) as daemon:
            send_from_outside(exim.port, FORGED + SPAM)
            assert_stamped(wait_until(exim.delivered)[0], daemon)
            send_from_outside(exim.port, HAM, to=["archive@example.org"] * 2)
            [blocked] = wait_until(lambda: exim.delivered("archive"))
            assert fields(blocked.read_bytes())["X-Spam-Status"].endswith("policy=block")
        with pytest.raises(smtplib.SMTPDataError, match="451"):
            send_from_outside(exim.port, HAM)


def test_a_user_who_has_logged_in_is_not_scored_and_cannot_write_a_verdict():
    with exim_by_spamd(free_port(), authenticators=ANY_LOGIN) as exim:
        with smtp(exim.port) as client:
            client.login("ann", "test-password")
            client.sendmail("ann@example.org", "office@example.org", FORGED + SPAM)
        header = fields(wait_until(exim.delivered)[0].read_bytes())
    assert [name for name in header if name.lower().startswith("x-spam")] == ["X-Spammer"]


def test_by_proxy_mail_waits_for_filterd_and_is_filtered_once(tmp_path):
    port = free_port()
    with exim_by_proxy(port) as exim:
        with running_daemon(tmp_path, exim.port, "--listen", f"{HOST}:{port}") as daemon:
            send_from_outside(exim.port, FORGED + SPAM + message("long" * 1000))
            assert_stamped(wait_until(exim.delivered)[0], daemon)
            for stranger in ("gone@example.org", "a@example.com"):
                with pytest.raises(smtplib.SMTPRecipientsRefused):
                    send_from_outside(exim.port, HAM, to=stranger)
            assert daemon.total("filterd_messages_total") == 1
        send_from_outside(exim.port, HAM)
        wait_until(lambda: "T=filterd defer" in exim.log)
        assert len(exim.delivered()) == 1
