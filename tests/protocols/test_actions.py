"""Tagging, refusing and shadow mode."""

import smtplib
from email import message_from_bytes, policy

import pytest

from filterd.message.tagging import with_tag
from tests.support.mail import HAM, SPAM, below_our_fields, fields
from tests.support.programs import run, running_daemon


@pytest.mark.parametrize("tag", ["[SPAM]", "[Müll]"])
@pytest.mark.parametrize(
    ("field", "shown"),
    [
        (b"Subject: Prize\r\n", " Prize"),
        (b"SUBJECT:Prize\r\n", " Prize"),
        (b"Subject:\r\n Big\r\n prize\r\n", " Big prize"),
        (b"Subject: =?utf-8?b?UHLDpG1pZQ==?=\r\n", " Prämie"),
        (b"Subject: =?iso-8859-1?q?Pr=E4?=\r\n =?iso-8859-1?q?mie?=\r\n", " Prämie"),
        (b"Subject: " + b"x" * 989 + b"\r\n", " " + "x" * 989),
        (b"Subject:\r\n", ""),
        (b"", ""),
    ],
    ids=range(8),
)
def test_a_mail_client_shows_the_tag_and_then_the_subject(tag, field, shown):
    body = b"To: a@example.org\r\n\r\nSubject: in the body\r\n"
    tagged = with_tag(field + body, tag)
    assert message_from_bytes(tagged, policy=policy.default).get_all("Subject") == [tag + shown]
    assert tagged.endswith(b"\r\n" + body)
    assert tagged.isascii()
    assert max(map(len, tagged.splitlines())) <= 998
    assert with_tag(tagged, tag) == tagged


def test_only_spam_is_tagged_and_its_stamp_still_fits(tmp_path, sink):
    with running_daemon(tmp_path, sink.port, "--tag-subject", "[SPAM]") as daemon:
        daemon.send(HAM), daemon.send(SPAM)
    tagged = SPAM.replace(b"Subject: ", b"Subject: [SPAM] ")
    assert list(map(below_our_fields, sink.messages)) == [HAM, tagged]
    learn = "filterd", "learn", "--spam", "--state", daemon.state
    assert "delivered it as" in run(*learn, stdin=sink.messages[1])


def test_shadow_mode_leaves_another_filters_verdict_alone(tmp_path, sink):
    theirs = b"X-Spam-Status: No, score=-1\r\nX-Spam-Flag: NO\r\n"
    with running_daemon(tmp_path, sink.port, "--shadow") as daemon:
        daemon.send(b"X-Filterd-Status: No\r\n" + theirs + SPAM)
    [relayed] = sink.messages
    assert relayed.endswith(theirs + SPAM)
    assert b"X-Spam" not in relayed.removesuffix(theirs + SPAM)
    assert [status[:3] for status in fields(relayed).get_all("X-Filterd-Status")] == ["Yes"]
    learn = "filterd", "learn", "--spam", "--state", daemon.state
    assert "delivered it as" in run(*learn, stdin=relayed)


def test_refused_spam_is_counted(tmp_path, sink):
    flags = "--position", "before-queue", "--refuse-above", 15
    with running_daemon(tmp_path, sink.port, *flags) as daemon:
        with pytest.raises(smtplib.SMTPDataError, match="550"):
            daemon.send(SPAM)
        assert daemon.total("filterd_messages_total", verdict="spam") == 1
        assert daemon.total("filterd_deliveries_total", outcome="rejected") == 1
    assert not sink.messages
