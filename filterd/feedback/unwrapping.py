"""The messages inside one that forwards them as attachments, or in SpamAssassin's report."""

from email.message import Message
from email.parser import BytesParser


class _Sealed(Message):
    """The parser leaves an attached message as its bytes, which its stamp needs."""

    def get_content_maintype(self) -> str:
        kind = super().get_content_maintype()
        return "application" if kind == "message" else kind


def unwrap(raw: bytes) -> list[bytes]:
    """One level only. A bounce gives nothing: what it holds is the user's own mail."""
    try:
        outer = BytesParser(_Sealed).parsebytes(raw)
        parts = list(outer.walk())
    except RecursionError:
        return []
    if any(part.get_content_type().endswith("delivery-status") for part in parts):
        return []
    payloads = [part.get_payload(decode=True) for part in parts if _holds_message(part)]
    return [payload for payload in payloads if isinstance(payload, bytes) and payload.strip()]


def _holds_message(part: Message) -> bool:
    return (
        part.get_content_type() in ("message/rfc822", "message/global")
        # SpamAssassin's report_safe 2 calls it text/plain.
        or part.get_param("x-spam-type") == "original"
        or part.get_filename("").lower().endswith(".eml")
    )
