"""The messages inside one that forwards them as attachments, or in SpamAssassin's report."""

import re
from collections.abc import Sequence
from email.message import Message
from email.parser import BytesParser
from typing import Any

from filterd.message.decoding import decode_field
from filterd.message.headers import Headers, header_as_stored

_DAEMON = re.compile(rb"mailer[-_ ]?daemon|mail delivery s", re.IGNORECASE)


class _Sealed(Message):
    """The parser leaves an attached message as its bytes, which its stamp needs."""

    def get_content_maintype(self) -> str:
        kind = super().get_content_maintype()
        return "application" if kind == "message" else kind

    def get_param(self, *names: Any, **options: Any) -> Any:
        """Without its charset, which would go to `codecs` as the sender wrote it."""
        value = super().get_param(*names, **options)
        return value[2] if isinstance(value, tuple) else value


def unwrap(raw: bytes) -> list[bytes]:
    """One level only. A bounce gives nothing: what it holds is the user's own mail."""
    try:
        outer = BytesParser(_Sealed).parsebytes(raw)
        parts = list(outer.walk())
    except RecursionError:
        return []
    # SpamAssassin's wrapper round a bounce has the bounce's sender.
    is_wanted = _is_original if _is_bounce(parts, header_as_stored(raw)) else _holds_message
    payloads = [part.get_payload(decode=True) for part in parts if is_wanted(part)]
    return [payload for payload in payloads if isinstance(payload, bytes) and payload.strip()]


def _holds_message(part: Message) -> bool:
    return (
        part.get_content_type() in ("message/rfc822", "message/global")
        or _is_original(part)
        or decode_field(part.get_filename("").encode(errors="replace")).lower().endswith(".eml")
    )


def _is_original(part: Message) -> bool:
    """SpamAssassin's report_safe 2 calls it text/plain."""
    return part.get_param("x-spam-type") == "original"


def _is_bounce(parts: Sequence[Message], headers: Headers) -> bool:
    """Or a receipt, or another site's complaint. Many servers write no report that says so."""
    return (
        any(part.get_content_type().endswith(("/report", "delivery-status")) for part in parts)
        or headers.keyword(b"auto-submitted") == b"auto-replied"
        or b"x-failed-recipients" in headers
        or headers.get(b"return-path").strip() == b"<>"
        or any(_DAEMON.search(headers.get(name)) for name in (b"from", b"return-path"))
    )
