"""filterd on port 25 as docs/postfix.md sets it up, and a client in another network."""

import shlex
import smtplib
import ssl
from contextlib import closing

import pytest

from tests.support import needs
from tests.support.docs import doc_block, replaced
from tests.support.dovecot import make_certificate
from tests.support.mail import SPAM, fields
from tests.support.network import CLIENT_ADDRESSES, SERVER_ADDRESSES, server_network
from tests.support.postfix import running_postfix
from tests.support.programs import HOST, is_listening, running_daemon, wait_until

TRUSTING = "mynetworks = 127.0.0.0/8", "mydestination = mx.example.org", "local_recipient_maps ="
ELSEWHERE = [
    "victim@example.com",
    "victim%example.com@mx.example.org",
    "example.com!victim@mx.example.org",
    "@mx.example.org:victim@example.com",
    '"victim@example.com"@mx.example.org',
]
DISGUISES = [
    "XCLIENT ADDR=127.0.0.1",
    "XFORWARD ADDR=127.0.0.1 SOURCE=LOCAL",
    "PROXY TCP4 127.0.0.1 127.0.0.1 4000 25",
]


def relay_attempts(client):
    client.ehlo()
    assert client.mail("a@example.net")[0] == 250
    codes = [client.docmd("RCPT", f"TO:<{victim}>")[0] for victim in ELSEWHERE]
    client.rset()
    return codes


@pytest.mark.parametrize("how", ["proxy", "xclient"])
def test_an_outside_client_can_deliver_but_not_relay(how):
    script, command = doc_block("postfix front"), doc_block("serve in front").replace("\\\n", "")
    if how == "xclient":
        script = script.replace(
            "upstream_proxy_protocol=haproxy", f"authorized_xclient_hosts={HOST}"
        )
        command = command.replace("--pass-client proxy", "")
    settings = *TRUSTING, "inet_protocols = all", "smtpd_error_sleep_time = 0"
    settings += ("smtpd_relay_restrictions = permit_mynetworks, reject_unauth_destination",)
    with (
        server_network() as outside,
        needs.open_folder() as folder,
        running_postfix(*settings) as postfix,
    ):
        postfix.run(script)
        wait_until(lambda: is_listening(10026))
        make_certificate(folder)
        flags = shlex.split(replaced(command, {"/etc/filterd": folder, "r filterd": "r nobody"}))
        context = ssl.create_default_context(cafile=folder / "certificate.pem")
        context.check_hostname = False
        with running_daemon(folder, 10026, *flags[2:]) as daemon:
            assert daemon.port == 25
            with smtplib.SMTP(HOST, 25, "client.test", timeout=30) as client:
                assert relay_attempts(client) == [250] * len(ELSEWHERE), "loopback is trusted"
            for server in SERVER_ADDRESSES:
                with outside(), smtplib.SMTP(server, 25, "client.test", timeout=30) as client:
                    assert relay_attempts(client) == [554] * len(ELSEWHERE)
                    assert all(client.docmd(line)[0] >= 500 for line in DISGUISES)
                    client.starttls(context=context)
                    client.sendmail("a@example.net", "office@example.org", SPAM)
                    assert relay_attempts(client) == [554] * len(ELSEWHERE)
            wait_until(lambda: len(postfix.delivered()) == 2)
        headers = [fields(path.read_bytes()) for path in postfix.delivered()]
    assert all(header["X-Spam-Flag"] == "YES" for header in headers)
    assert all(f"{ip}])" in "".join(h["Received"] for h in headers) for ip in CLIENT_ADDRESSES)


def test_a_slip_in_the_set_up_makes_no_open_relay(tmp_path):
    """Postfix is not told to expect filterd, or filterd is not told that it stands in front."""
    slips = ["--position front", "--position front --pass-client proxy", "--position before-queue"]
    with server_network() as outside, running_postfix(*TRUSTING) as postfix:
        for slip in slips:
            flags = "--listen", "0.0.0.0:2525", *slip.split()
            with (
                running_daemon(tmp_path, postfix.port, *flags),
                outside(),
                closing(smtplib.SMTP(local_hostname="a.test", timeout=30)) as client,
            ):
                code, _ = client.connect(SERVER_ADDRESSES[0], 2525)
                assert code == 421 or client.ehlo()[0] == 421
