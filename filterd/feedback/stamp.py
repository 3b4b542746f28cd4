"""The signed X-Spam-Filterd field. With it, delivery writes to no database."""

import hashlib
import hmac
import os
import re
import time
from functools import lru_cache

from msgspec import Struct

from filterd.feedback.keys import Keyring
from filterd.message.headers import Headers, header_as_stored
from filterd.message.stamping import SHADOW_NAMES, Field

FIELD_NAME = "X-Spam-Filterd"

_STAMP = re.compile(
    rb"(?P<signed>v=1;k=(?P<key>\w+);id=(?P<id>\w+);m=(?P<model>\w+);r=(?P<verdict>ham|spam);"
    rb"t=(?P<time>\d{1,12});d=(?P<digest>\w+);)s=(?P<signature>\w+)"
)
# Servers split long lines and change line ends, and mbox files put ">" before "From ".
_CHANGED_IN_LINES = b" \t\r>"
_DIGESTED_BYTES, _BLOCK_BYTES = 1024 * 1024, 32 * 1024


class Stamp(Struct, frozen=True):
    delivery_id: str
    model_id: str
    verdict: str
    time: int
    digest: str


def content_digest(headers: Headers, body: bytes) -> str:
    """Of the header only Subject counts: Postfix adds, drops or rewrites the others."""
    subject = _lasting(headers.first.get(b"subject", b""))
    digest, room = hashlib.sha256(subject[:1000] + b"\n"), _DIGESTED_BYTES
    for start in range(0, len(body), _BLOCK_BYTES):
        content = _lasting(body[start : start + _BLOCK_BYTES])[:room]
        digest.update(content)
        if not (room := room - len(content)):
            break
    return digest.hexdigest()[:32]


def new_stamp(model_id: str, verdict: str, digest: str) -> Stamp:
    return Stamp(os.urandom(12).hex(), model_id, verdict, int(time.time()), digest)


def stamp_field(stamp: Stamp, keyring: Keyring) -> Field:
    key_id = keyring.signing_id
    text = (
        f"v=1; k={key_id}; id={stamp.delivery_id};\r\n"
        f"\tm={stamp.model_id}; r={stamp.verdict}; t={stamp.time};\r\n"
        f"\td={stamp.digest};"
    )
    signature = _sign(keyring.keys[key_id], b"".join(text.encode().split()))
    return FIELD_NAME, f"{text}\r\n\ts={signature}"


def find_stamp(raw: bytes, digest: str, keyring: Keyring) -> Stamp | None:
    """The stamp that one of our keys made for this very content, if the message has one."""
    for match in written_stamps(raw):
        parts = {name: part.decode() for name, part in match.groupdict().items()}
        key = keyring.keys.get(parts["key"])
        is_ours = key and hmac.compare_digest(parts["signature"], _sign(key, match["signed"]))
        if is_ours and parts["digest"] == digest:
            return Stamp(parts["id"], parts["model"], parts["verdict"], int(parts["time"]), digest)
    return None


def written_stamps(raw: bytes) -> list[re.Match[bytes]]:
    """All that have a stamp's form, whoever made them."""
    headers = header_as_stored(raw)
    names = FIELD_NAME, SHADOW_NAMES[FIELD_NAME]
    values = [value for name in names for value in headers.get_all(name.lower().encode())]
    return [match for value in values if (match := _STAMP.fullmatch(b"".join(value.split())))]


def _lasting(data: bytes) -> bytes:
    """What delivery leaves as it is. Base64 loses only LF, and `replace` is far faster at that."""
    if any(map(data.__contains__, _CHANGED_IN_LINES)):
        return data.translate(None, _CHANGED_IN_LINES + b"\n")
    return data.replace(b"\n", b"")


def _sign(key: bytes, text: bytes) -> str:
    signature = _keyed(key).copy()
    signature.update(text)
    return signature.hexdigest()


@lru_cache(8)
def _keyed(key: bytes) -> hmac.HMAC:
    """Setting up a key costs more than signing a stamp with it."""
    return hmac.new(key, digestmod="sha256")
