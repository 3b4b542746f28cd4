import gzip
import mailbox

import pytest

from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.reader import read_message
from tests.support.mail import HAM, message
from tests.support.programs import SAMPLES

SEPARATOR = b"From a@example.net Mon Mar  2 09:00:00 2026\n"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def mail_in(path, exclude=()):
    return [found.raw for found in read_path(path, exclude) if isinstance(found, Stored)]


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
    files |= {"notes.txt": b"Note: no mail\n", "a.gz": gzip.compress(HAM), "b": b"", ".x": HAM}
    write(tmp_path, files)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone").symlink_to("nowhere")
    assert mail_in(tmp_path) == [message("nine"), message("ten"), message("old")]
    assert [found.reason for found in read_path(tmp_path) if isinstance(found, Skipped)] == [
        "hidden",
        "compressed or encrypted",
        "empty",
        "not a regular file",
        "not mail (no mail header)",
    ]
    assert message("old") not in mail_in(tmp_path, {tmp_path / "old"})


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
