"""Mailboxes on disk, as servers and mail programs leave them."""

from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Stored
from tests.support.programs import SAMPLES


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def mail_in(path, exclude=()):
    return [found.raw for found in read_path(path, exclude) if isinstance(found, Stored)]


def samples(label):
    return mail_in(SAMPLES / f"{label}.mbox")


def write_maildir(folder, messages, flags="S", start=1_700_000_000):
    names = (f"cur/{start + 600 * number}.M1P1.mx:2,{flags}" for number in range(len(messages)))
    return write(folder, dict(zip(names, messages, strict=True)))
