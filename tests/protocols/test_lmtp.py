"""LMTP on both sides, in front of Debian's Dovecot."""

import smtplib

import pytest

from tests.support.dovecot import running_dovecot
from tests.support.mail import SPAM, fields
from tests.support.programs import HOST, running_daemon

USERS = ["first@example.org", "full@example.org", "last@example.org"]


@pytest.mark.parametrize("way", ["tcp", "unix"])
def test_one_recipient_over_quota_costs_the_others_nothing(way, tmp_path):
    with running_dovecot(quotas={"full@example.org": 10}) as dovecot:
        relay = ["--relay", f"unix:{dovecot.lmtp_socket}"] if way == "unix" else []
        with running_daemon(tmp_path, dovecot.lmtp_port, "--protocol", "lmtp", *relay) as daemon:
            for users in (USERS[::2], USERS, USERS):
                with smtplib.LMTP(HOST, daemon.port, "client.test", timeout=30) as client:
                    client.ehlo()
                    recipients = "".join(f"RCPT TO:<{user}>\r\n" for user in users)
                    client.send(f"MAIL FROM:<>\r\n{recipients}DATA\r\n")
                    codes = [client.getreply()[0] for _ in range(len(users) + 2)]
                    assert codes == [250] * (len(users) + 1) + [354]
                    client.send(SPAM + b".\r\n")
                    for user in users:
                        code, text = client.getreply()
                        assert code == (552 if user == USERS[1] else 250)
                        assert user.encode() in text
            assert daemon.total("filterd_messages_total", protocol="lmtp", verdict="spam") == 3
        assert [len(dovecot.delivered(user)) for user in USERS] == [3, 0, 3]
        assert fields(dovecot.delivered(USERS[2])[0].read_bytes())["X-Spam-Flag"] == "YES"
