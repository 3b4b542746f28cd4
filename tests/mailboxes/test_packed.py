import bz2
import gzip
import lzma
import random
import shutil
import zipfile
from compression import zstd

import lz4.frame
import pytest

from filterd.errors import FilterdError
from filterd.mailboxes.paths import read_path
from filterd.mailboxes.walker import open_mailbox
from tests.support.mail import HAM, message
from tests.support.mailboxes import mail_in, samples, write, write_maildir
from tests.support.programs import SAMPLES

each_format = pytest.mark.parametrize("kind", [gzip, bz2, lzma, zstd, lz4.frame])


@each_format
def test_compressed_files_are_known_by_content(tmp_path, kind):
    box = (SAMPLES / "ham.mbox").read_bytes()
    joined = kind.compress(box[:5000]) + kind.compress(box[5000:])
    write(tmp_path, {"1": kind.compress(HAM), "2": joined})
    assert mail_in(tmp_path) == [HAM, *samples("ham")]


@each_format
def test_a_file_cut_short_is_reported(tmp_path, kind):
    write(tmp_path, {"1": kind.compress(HAM)[:-20], "2": HAM})
    cut, whole = read_path(tmp_path)
    assert "damaged or cut short" in cut.reason
    assert whole.raw == HAM
    with pytest.raises(FilterdError, match="damaged or cut short"):
        mail_in(tmp_path / "1")


@pytest.mark.parametrize("kind", [bz2, lzma, zstd])
def test_a_bomb_is_refused(tmp_path, kind):
    write(tmp_path, {"bomb": kind.compress(HAM) + kind.compress(bytes(2**20)) * 10_000})
    with pytest.raises(FilterdError, match="expands over 250 times"):
        mail_in(tmp_path / "bomb")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_a_damaged_member_of_a_zip_costs_no_other(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "mail.zip", "w", method) as archive:
        archive.writestr("1", message("spoilt"))
        archive.writestr("2", HAM)
    data = bytearray(path.read_bytes())
    data[35:55] = b"\xff" * 20
    path.write_bytes(data)
    assert mail_in(path) == [HAM]


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1.eml", HAM + bytes(60 * 2**20))
    with pytest.raises(FilterdError, match="expands over 250 times"):
        mail_in(tmp_path / "bomb.zip")


@pytest.mark.parametrize("kind", ["tar", "gztar", "xztar", "zip"])
def test_an_archive_is_read_as_its_folder_would_be(tmp_path, kind):
    top = tmp_path / "in/ann/Maildir"
    write_maildir(top, [HAM, gzip.compress(message("packed"))])
    write(top, {".Junk/cur/1": message("junk"), "tmp/1": message("half"), "dovecot.index": b"\1"})
    (top / ".Junk/cur/2").hardlink_to(top / ".Junk/cur/1")
    archive = tmp_path / shutil.make_archive(tmp_path / "backup", kind, tmp_path / "in")
    assert mail_in(archive) == [HAM, message("packed")]
    with open_mailbox(archive) as box:
        inbox, junk = box.folders
        assert (inbox.user, inbox.role, junk.role) == ("ann", "good", "junk")
        assert [entry.read().raw for entry in junk.entries()] == [message("junk")] * 2


@pytest.mark.parametrize("kind", ["tar", "gztar", "zip"])
def test_a_damaged_archive_gives_mail_or_a_clear_error(tmp_path, kind):
    write_maildir(tmp_path / "in", samples("ham")[:3])
    archive = tmp_path / shutil.make_archive(tmp_path / "backup", kind, tmp_path / "in")
    whole, chance, refused = archive.read_bytes(), random.Random(1), 0
    for _ in range(300):
        at = chance.randrange(len(whole))
        archive.write_bytes(
            whole[:at] + chance.choice([b"", chance.randbytes(2) + whole[at + 2 :]])
        )
        try:
            mail_in(archive)
        except FilterdError:
            refused += 1
    assert refused
