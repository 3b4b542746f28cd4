"""Mailboxes on disk, as servers and mail programs leave them."""

import random
import string

from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Stored
from tests.support.mail import message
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


def invented(topic, count, seed=0):
    """Messages whose words come from the topic's own hundred, and from a hundred that all share."""
    chance, own, common = random.Random(f"{topic} {seed}"), _words(topic), _words("common")

    def text(length):
        return " ".join(chance.choice(chance.choice([own, common])) for _ in range(length))

    return [message(text(30), text(3)) for _ in range(count)]


def _words(topic):
    chance = random.Random(topic)
    return ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(100)]
