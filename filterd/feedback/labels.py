"""Somebody's word on what a message is."""

import hashlib
from dataclasses import dataclass

from filterd.feedback.keys import Keyring
from filterd.feedback.stamp import Stamp, content_digest, find_stamp
from filterd.message.reader import read_header

OPERATOR = ""


@dataclass(frozen=True, slots=True)
class Label:
    """`message_key` is the same for every stored copy of one delivery."""

    message_key: str
    raw: bytes
    stamp: Stamp | None
    reporter: str
    actual: str


def label_message(raw: bytes, actual: str, reporter: str, keyring: Keyring) -> Label:
    headers, body = read_header(raw)
    digest = content_digest(headers, body)
    stamp = find_stamp(raw, digest, keyring)
    identity = b"\n".join([digest.encode(), headers.get(b"from"), headers.get(b"message-id")])
    key = stamp.delivery_id if stamp else hashlib.sha256(identity).hexdigest()
    return Label(key, raw, stamp, reporter, actual)
