import io
import mailbox
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.mailboxes import compression, mbox
from filterd.mailboxes.paths import only_mail, read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.reader import read_message
from tests.support.mail import HAM, message
from tests.support.mailboxes import mail_in, write
from tests.support.programs import SAMPLES

SEPARATOR = b"From a@example.net Mon Mar  2 09:00:00 2026\n"
LINES = [SEPARATOR, b"Subject: b\n", b"\n", b">From me\n", b"words\n"]


def test_of_a_dovecot_maildir_only_the_mail_is_read(tmp_path):
    files = {
        "cur/1.M1.mx:2,S": message("one"),
        "new/2.M1.mx": message("two"),
        "tmp/3.M1.mx": message("half written"),
        ".Junk/cur/4.M1.mx:2,": message("junk"),
        "dovecot-uidlist": b"3 V1772441 N3\n1 :1.M1.mx\n",
        "dovecot-keywords": b"0 $Junk\n",
        "dovecot.index.log": b"\x01\x03(\0",
        "dovecot.index.cache": HAM,
        "subscriptions": b"V\t2\n\nJunk\n",
    }
    write(tmp_path, files)
    assert mail_in(tmp_path) == [message("one"), message("two")]
    skipped = [found.origin for found in read_path(tmp_path) if isinstance(found, Skipped)]
    assert skipped == [str(tmp_path / ".Junk")]


def test_a_folder_is_read_in_order_and_says_what_it_skips(tmp_path):
    files = {"10.eml": message("ten"), "9.eml": message("nine"), "old/cur/1": message("old")}
    files |= {"notes.txt": b"Note: no mail\n", "a": b"CRYPTED\3\7", "b": b"", ".x": HAM}
    write(tmp_path, files)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone").symlink_to("nowhere")
    assert mail_in(tmp_path) == [message("nine"), message("ten"), message("old")]
    assert [found.reason for found in read_path(tmp_path) if isinstance(found, Skipped)] == [
        "hidden",
        "encrypted by Dovecot's mail_crypt (read it over IMAP)",
        "empty",
        "not a regular file",
        "not mail (no mail header)",
    ]
    assert message("old") not in mail_in(tmp_path, {tmp_path / "old"})


HEADER_LINES = [b"TO : a", b"Date:", b"X-To: a", b"Total: 1", b" To: a", b"From a", b"a b: c", b""]


@given(st.lists(st.sampled_from(HEADER_LINES)), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_mail_is_what_the_reader_finds_a_mail_field_in(lines, line_end):
    raw = line_end.join(lines)
    headers = read_message(raw).headers
    is_mail = isinstance(only_mail(Stored("", raw)), Stored)
    assert is_mail == (b"to" in headers or b"date" in headers)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_an_mbox_splits_only_at_true_separators(tmp_path, line_end, mark):
    first = b"Subject: 1\n\nFrom here on\nNote: unquoted\nFrom 9:00 to 10:00\nwe meet\n"
    content = SEPARATOR + first + b"\n" + SEPARATOR + b"Subject: 2\n\n>From a\n>>From b\n\n"
    write(tmp_path, {"box": mark + content.replace(b"\n", line_end)})
    assert [
        (found.origin, found.raw.replace(line_end, b"\n")) for found in read_path(tmp_path)
    ] == [
        (f"{tmp_path}/box:1", first),
        (f"{tmp_path}/box:2", b"Subject: 2\n\nFrom a\n>From b\n"),
    ]


def test_an_mbox_is_split_as_the_standard_library_splits_it():
    box = mailbox.mbox(SAMPLES / "spam.mbox", create=False)
    assert mail_in(SAMPLES / "spam.mbox") == [box.get_bytes(key) for key in box.iterkeys()]
    box.close()


@pytest.mark.parametrize(
    "separator",
    [b"From MAILER-DAEMON\n", b"From a@example.net\n", b"From \n", SEPARATOR + b">" + SEPARATOR],
)
def test_an_mbox_splits_at_other_writers_separators(tmp_path, separator):
    write(tmp_path, {"box": (b"\n" + separator + b"Subject: a\n\ntext\n") * 3})
    assert [read_message(raw).subject for raw in mail_in(tmp_path)] == ["a"] * 3


@pytest.mark.parametrize("length_is_true", [True, False])
def test_a_content_length_counts_only_if_a_message_ends_there(tmp_path, length_is_true):
    body = b"I was sent this:\n" + SEPARATOR + b"Subject: inner\n\ntext\n"
    first = b"Subject: 1\nContent-Length: %d\n\n" % (len(body) - 9 * (not length_is_true)) + body
    write(tmp_path, {"box": SEPARATOR + first + b"\n" + SEPARATOR + b"Subject: 2\n\n"})
    subjects = [read_message(raw).subject for raw in mail_in(tmp_path)]
    assert subjects == (["1", "2"] if length_is_true else ["1", "inner", "2"])


@given(st.lists(st.lists(st.sampled_from(LINES)), min_size=1, max_size=6), st.integers(1, 200))
def test_an_mbox_gives_back_what_was_put_in_wherever_blocks_end(bodies, block):
    messages = [b"Subject: a\n\n" + b"".join(lines) for lines in bodies]
    quoted = [re.sub(rb"(?m)^(>*From )", rb">\1", raw) for raw in messages]
    content = b"".join(SEPARATOR + raw + b"\n" for raw in quoted)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compression, "_BLOCK", block)
        patch.setattr(mbox, "_LONGEST_HEADER", 100)
        assert [found.raw for found in mbox.read_messages(io.BytesIO(content), "")] == messages


def test_a_huge_message_is_cut_and_hides_none_after_it(tmp_path, monkeypatch):
    monkeypatch.setattr(mbox, "MAX_STORED_BYTES", 100_000)
    write(tmp_path, {"box": SEPARATOR + HAM + b"x" * 5_000_000 + b"\n\n" + SEPARATOR + HAM})
    huge, after = mail_in(tmp_path)
    assert (huge[: len(HAM)], after) == (HAM, HAM)
    assert len(huge) < 500_000


@pytest.mark.parametrize("name", ["7.emlx", "7.EMLX"])
def test_apple_mails_wrapping_is_taken_off(tmp_path, name):
    write(tmp_path, {name: b"%-10d\n" % len(HAM) + HAM + b"<?xml?><plist/>"})
    assert mail_in(tmp_path) == [HAM]


LONG = HAM + "Grüße 😀\r\n".encode() * 20_000


@pytest.mark.parametrize(
    "saved",
    [
        LONG.decode().encode("utf-16"),
        ("\ufeff" + LONG.decode()).encode("utf-16-be"),
        LONG.replace(b"\n", b"\r\n"),
        b">" + SEPARATOR + LONG,
    ],
    ids=range(4),
)
def test_a_message_is_the_same_however_it_was_saved(tmp_path, saved):
    assert mail_in(write(tmp_path, {"saved.eml": saved})) == [LONG]
