import hashlib
import random

import pytest

from filterd import load_model
from filterd.feedback.keys import add_key, load_keyring
from filterd.feedback.labels import label_message
from filterd.feedback.stamp import content_digest
from filterd.message.headers import read_header
from filterd.message.stamping import stamp
from filterd.protocols.filtering import filter_message
from tests.support.mail import HAM, SPAM


@pytest.fixture
def keyring(tmp_path):
    add_key(tmp_path)
    return load_keyring(tmp_path)


def delivered(raw, keyring):
    return stamp(raw, filter_message(raw, load_model(), keyring).fields)


def stamp_of(raw, keyring):
    return label_message(raw, "spam", "", keyring).stamp


@pytest.mark.parametrize("raw", [HAM, b" indented\r\n" + HAM, b"bare text\r\n", b""], ids=range(4))
def test_a_stamp_survives_a_mailbox_and_a_new_key(raw, keyring, tmp_path):
    stored = b"Return-Path: <>\nMessage-ID: <1@mx>\n" + delivered(raw, keyring).replace(b"\r", b"")
    add_key(tmp_path)
    newer = load_keyring(tmp_path)
    assert newer.signing_id != keyring.signing_id
    assert stamp_of(stored, newer).verdict == "ham"


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"r=ham", b"r=spam"), (b"id=", b"id=0"), (b"Friday", b"Monday"), (b"Proofs", b"Prize")],
)
def test_a_changed_stamp_or_message_is_not_counted(old, new, keyring):
    assert stamp_of(delivered(HAM, keyring).replace(old, new), keyring) is None


@pytest.mark.parametrize("size", [0, 100, 70_000, 1_500_000])
@pytest.mark.parametrize("letters", [b"abc\n", b"abcdefgh \t\n>"])
def test_the_digest_is_that_of_version_1_at_any_size(letters, size):
    body = bytes(random.Random(size).choices(letters, k=size))
    lasting = body.translate(None, b" \t\n>")[: 2**20]
    expected = hashlib.sha256(b"Re:a\n" + lasting).hexdigest()[:32]
    assert content_digest(*read_header(b"Subject: Re: >a\n\n" + body)) == expected


def test_a_copied_or_foreign_stamp_is_not_counted(keyring, tmp_path):
    assert stamp_of(delivered(HAM, keyring).replace(HAM, SPAM), keyring) is None
    assert stamp_of(delivered(HAM, keyring), load_keyring(tmp_path / "elsewhere")) is None
