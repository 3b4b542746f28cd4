import pytest

from filterd.mailboxes.stored import Stored
from filterd.model.features import extract
from filterd.model.recipe import DEFAULT_RECIPE
from filterd_training.corpus import gather, in_time_order
from filterd_training.gist import Unparsed, gists_of
from tests.support.mail import message

NOON = 1772452800  # 2 March 2026, UTC.
RECEIVED = "Received: by mx.example.org; Mon, 2 Mar 2026 13:00:00 +0100\n"


@pytest.mark.parametrize(
    ("name", "content", "received"),
    [
        ("1000000000.M1P2.mx:2,S", message(extra=RECEIVED), NOON),
        (f"{NOON}.M1P2.mx:2,S", message(), NOON),
        ("box", b"From a@example.net Mon Mar  2 12:00:00 2026\n" + message(), NOON),
        ("box", b"From 17@xxx Mon Mar 02 13:00:00 +0100 2026\n" + message(), NOON),
        ("box", b"From - Thu Jan  1 00:00:00 1970\n" + message(), None),
        ("1.eml", message(extra="Date: Mon, 2 Mar 2026 12:00:00 +0000\n"), None),
    ],
)
def test_the_time_of_receipt_is_never_the_senders_word(tmp_path, name, content, received):
    (tmp_path / name).write_bytes(content)
    [example] = gather([tmp_path], [], []).examples
    assert (example.received, example.weight, example.confirmed) == (received, 1, True)


def test_mail_without_a_time_keeps_its_place(tmp_path):
    later = RECEIVED.replace("13:", "14:")
    for name, extra in {"1": later, "9": RECEIVED, "10": ""}.items():
        (tmp_path / name).write_bytes(message(subject=name, extra=extra))
    ordered = in_time_order(gather([tmp_path], [], []))
    assert [example.message.subject for example in ordered.examples] == ["9", "10", "1"]


def test_mail_in_spamassassins_wrapper_trains_as_it_arrived(tmp_path):
    parts = "--b\n\nSpam detection software...\n--b\nContent-Type: message/rfc822{}\n\n{}\n--b--"
    for name, mark in {"1": "; x-spam-type=original", "2": ""}.items():
        body = parts.format(mark, "Subject: inner\n\nbuy pills")
        extra = "Content-Type: multipart/mixed; boundary=b\n"
        (tmp_path / name).write_bytes(message(body, "outer", extra))
    examples = gather([], [tmp_path], []).examples
    assert [example.message.subject for example in examples] == ["inner", "outer"]
    stored = [Unparsed(Stored("", (tmp_path / name).read_bytes())) for name in "12"]
    for gist, example in zip(gists_of(stored, DEFAULT_RECIPE), examples, strict=True):
        assert bytes(gist.features) == extract(example.message, DEFAULT_RECIPE).tobytes()
